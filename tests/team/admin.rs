//! The admin page's guards. `scripts/admin_page.py` uses the page in a browser.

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
    assert!(records(&home, &["--client", "root"]).is_empty());

    for (action, status) in [
        ("add", 200),
        ("add", 400),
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
