//! The pages' guards. `scripts/team_pages.py` uses them in a browser.

use super::*;

/// Gives the cookie, and the CSRF token of its forms.
fn sign_in(team: &Team, token: &str) -> (String, String) {
    let cookie = team
        .request("POST /admin/sign-in")
        .form(&[("token", token)])
        .send()
        .is(303)
        .header("set-cookie");
    Text(cookie.clone())
        .mentions("HttpOnly")
        .mentions("SameSite=Strict")
        .omits(token);
    let cookie = cookie.split(';').next().unwrap().to_owned();
    let page = team
        .request("GET /admin")
        .header("Cookie", &cookie)
        .send()
        .is(200)
        .body
        .0;
    let csrf = page
        .split(r#"name="csrf" value=""#)
        .nth(1)
        .unwrap()
        .split('"')
        .next()
        .unwrap();
    (cookie, csrf.to_owned())
}

#[test]
fn a_change_needs_the_sign_ins_own_csrf_token_and_is_audited() {
    let home = Home::new(&Fofa::with_assets(0)).file(CONFIG, TOPICS);
    let (team, token) = (Team::start(&home), add(&home, "root", "--admin"));
    let ((cookie, csrf), (_, anothers)) = (sign_in(&team, &token), sign_in(&team, &token));
    let form = |action: &str, csrf: &str| {
        let fields = [("csrf", csrf), ("name", "new"), ("topic", "web")];
        team.request(&format!("POST /admin/{action}")).form(&fields)
    };
    for forged in ["", &anothers] {
        form("add", forged).header("Cookie", &cookie).send().is(403);
        form("add", forged).bearer(&token).send().is(403);
    }
    form("add", &csrf).send().is(401);
    form("add", &csrf)
        .header("Cookie", &cookie)
        .header("Origin", "https://evil.example")
        .send()
        .is(403);
    team.request("GET /mcp")
        .header("Cookie", &cookie)
        .send()
        .is(401);
    assert!(records(&home, &["--client", "root", "--plan", "clients"]).is_empty());

    for (action, status) in [
        ("add", 200),
        ("revoke", 303),
        ("sign-out", 303),
        ("add", 401),
    ] {
        form(action, &csrf)
            .header("Cookie", &cookie)
            .send()
            .is(status);
    }
    let done = records(
        &home,
        &["--client", "root", "--task", "new", "--outcome", "ok"],
    );
    assert_eq!(
        Vec::from_iter(done.iter().map(|record| &record["method"])),
        ["add", "revoke"]
    );
}

#[test]
fn a_sign_in_ends_with_its_admins_token() {
    let home = Home::new(&Fofa::with_assets(0));
    let team = Team::start(&home);
    let (cookie, _) = sign_in(&team, &add(&home, "root", "--admin"));
    home.run(&["clients", "revoke", "root"]).exits(0);
    add(&home, "root", "--admin");
    team.request("GET /admin")
        .header("Cookie", &cookie)
        .send()
        .is(401);
}

#[test]
fn a_form_that_is_sent_twice_acts_once() {
    let home = Home::new(&Fofa::with_assets(0)).file(CONFIG, TOPICS);
    let team = Team::start(&home);
    let (cookie, csrf) = sign_in(&team, &add(&home, "root", "--admin"));
    let fields = [
        ("csrf", &*csrf),
        ("name", "new"),
        ("topic", "web"),
        ("expires", "2099-03-31"),
    ];
    let adding = || {
        team.request("POST /admin/add")
            .form(&fields)
            .header("Cookie", &cookie)
    };
    let tokens = [adding().begin(), adding().begin()].map(|click| {
        let page = click.finish().is(200).body;
        page.mentions("Topic: web").mentions("2099-04-01 00:00");
        page.0.split("fofa_mcp_").nth(1).unwrap()[..64].to_owned()
    });
    assert_eq!(tokens[0], tokens[1]);
    home.run(&["clients", "revoke", "new"]).exits(0);
    eventually(|| adding().send().status == 409);
    let listed = home.run(&["clients", "list", "--json"]).stdout.json();
    assert_includes(&listed[0], json!({"name": "new", "state": "revoked"}));
    assert_eq!(
        records(&home, &["--task", "new", "--method", "add"]).len(),
        1
    );
}

#[test]
fn the_only_admin_cannot_be_revoked_on_the_page() {
    let home = Home::new(&Fofa::with_assets(0));
    let team = Team::start(&home);
    let (cookie, csrf) = sign_in(&team, &add(&home, "root", "--admin"));
    let revoke = || {
        team.request("POST /admin/revoke")
            .form(&[("csrf", &csrf), ("name", "root")])
            .header("Cookie", &cookie)
            .send()
    };
    revoke().is(400).body.mentions("only admin");
    add(&home, "second", "--admin --expires never");
    revoke().is(303);
}

#[test]
fn a_report_on_the_page_has_no_origin_and_leaves_no_file() {
    let home = demo_home("");
    let team = Team::start(&home);
    let [a, b, c] = three_clients(&home, &team);
    collect(&a);
    let report = b.http("GET /report?name=acme&lang=zh").send().is(200);
    assert!(
        report
            .header("content-security-policy")
            .starts_with("sandbox ")
    );
    report.head.omits("allow-same-origin");
    report.body.mentions("vpn.example.com").mentions("演示数据");
    b.http("GET /").send().body.mentions("acme").omits("page-");
    c.http("GET /").send().is(200).body.omits("acme");
    c.http("GET /report?name=acme").send().is(404);
    assert!(
        records(&home, &["--client", "b", "--method", "inventory_report"])[0]["file_sha256"]
            .is_string()
    );
}
