//! Probes, metrics, backups, and a server below a path.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

use super::*;

#[test]
fn readyz_fails_without_detail_on_a_refused_edit_a_broken_audit_and_rejected_keys() {
    let home = Home::new(&Fofa::always(Reply::bad_key()));
    let team = Team::start(&home);
    let ask = |path: &str| {
        team.request(&format!("GET {path}"))
            .header("Host", "10.0.0.7")
            .send()
    };
    let becomes = |status| eventually(|| ask("/readyz").status == status);
    becomes(200);

    home.replace(CONFIG, "[policy.settings.scope]\ndomain = ['example.com']");
    becomes(503);
    assert_eq!(ask("/readyz").body.json(), json!({"ok": false}));
    ask("/healthz").is(200);
    home.run(&["health", "--strict"]).exits(1);
    home.replace(CONFIG, "[policy.settings.scope]\ndomains = ['example.com']");
    becomes(200);
    home.run(&["health", "--strict"]).exits(0);

    let audit = home.path("data/audit.sqlite3");
    std::fs::remove_file(&audit).unwrap();
    std::fs::create_dir(&audit).unwrap();
    becomes(503);
    home.run(&["health", "--strict"])
        .exits(1)
        .stdout
        .mentions("audit");
    std::fs::remove_dir(&audit).unwrap();
    becomes(200);

    team.client(&add(&home, "a", ""))
        .search(json!({}))
        .fails("authentication_error");
    becomes(503);
}

#[test]
fn only_strict_health_fails_on_a_problem() {
    let home = Home::new(&Fofa::with_assets(0)).unset("FOFA_KEY");
    home.run(&["health"]).exits(0).stdout.mentions("PROBLEM");
    home.run(&["health", "--strict"]).exits(1);
    home.run(&["health", "--strict", "--json"])
        .exits(1)
        .stdout
        .json();
}

#[test]
fn metrics_have_calls_durations_spending_and_ages_and_names_stay_text() {
    let home = demo_home("");
    let team = Team::start(&home);
    let client = team.client(&add(&home, r#"a"} 9\"#, "--topic web --admin"));
    collect(&client);
    client.search(json!({})).ok();
    client.begin("made_up", json!({})).finish();
    let metrics = client.http("GET /metrics").send().is(200).body;
    let search = r#"topic="web",plan="fofa",method="fofa_search",outcome="ok""#;
    metrics
        .mentions(&format!("fofa_mcp_calls_total{{{search}}} 1\n"))
        .mentions(&format!(
            "fofa_mcp_call_duration_seconds_bucket{{{search},le=\"+Inf\"}} 1\n"
        ))
        .mentions(
            r#"fofa_mcp_spent{client="a\"} 9\\",topic="web",window="daily",unit="requests"} "#,
        )
        .mentions(r#"fofa_mcp_inventory_age_seconds{topic="web",inventory="acme"} "#)
        .omits("made_up");
    let sample = regex::Regex::new(r#"^fofa_mcp_\w+\{(\w+="([^"\\]|\\.)*",?)+\} [\d.]+$"#).unwrap();
    assert!(
        metrics
            .0
            .lines()
            .all(|line| line.starts_with("# ") || sample.is_match(line)),
        "{metrics:?}"
    );
}

#[test]
fn a_url_may_have_a_path_whether_or_not_the_proxy_strips_it() {
    let home = Home::new(&Fofa::with_assets(3))
        .file(CONFIG, "http.url = 'https://example.com/tools/fofa'");
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", "--admin"));
    let exported = client.call("fofa_export", json!({"query": QUERY})).ok();
    Text::of(&exported["url"]).mentions("https://example.com/tools/fofa/files/");
    for prefix in ["", "/tools/fofa"] {
        client
            .http(&format!("GET {prefix}{}", file_of(&exported)))
            .send()
            .is(200);
        let page = client
            .http(&format!("GET {prefix}/admin"))
            .send()
            .is(200)
            .body;
        page.mentions(r#"action="/tools/fofa/admin/add""#)
            .mentions("/tools/fofa/style.css");
        let signed_in = team
            .request(&format!("POST {prefix}/sign-in"))
            .form(&[("token", &client.token)])
            .send();
        signed_in
            .head
            .mentions("Path=/tools/fofa;")
            .mentions("location: /tools/fofa/");
    }
    client.http("GET /tools/fofa").send().is(200);
    let remote = analyst(&team, &client.token).env(
        "FOFA_MCP_URL",
        format!("http://{}/tools/fofa/mcp", team.address),
    );
    remote
        .run(&["export", QUERY, "-o", "-"])
        .exits(0)
        .stdout
        .mentions(&host_name(2));
}

#[test]
fn a_request_that_accepts_anything_is_served() {
    let home = Home::new(&Fofa::with_assets(3));
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", ""));
    client
        .request("tools/list", json!({}))
        .header("Accept", "*/*")
        .send()
        .is(200);
    client
        .request("tools/list", json!({}))
        .without("Accept")
        .send()
        .is(200);
}

#[test]
fn a_backup_under_load_restores_into_an_empty_home() {
    let home = demo_home("").file(".env", format!("FOFA_KEY={KEY}"));
    let team = Team::start(&home);
    let [a, b, _] = three_clients(&home, &team);
    collect(&a);
    analyst(&team, &a.token)
        .run(&[
            "inventory",
            "mark",
            "acme",
            "port=443",
            "--owner",
            "Network",
        ])
        .exits(0);
    let spent = a.search(json!({})).ok()["budget"]["requests_used"].clone();
    let recorded = records(&home, &["--client", "a"]);

    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Ordering::Relaxed) {
                b.call("inventory_collect", json!({"name": "acme"}));
            }
        });
        eventually(|| !records(&home, &["--client", "b"]).is_empty());
        let backup = home.run(&["backup", "home.tar.gz"]);
        is_done.store(true, Ordering::Relaxed);
        backup.exits(0).stderr.mentions("key is not among them");
    });
    home.run(&["backup", "home.tar.gz"])
        .exits(2)
        .stderr
        .mentions("exists");

    let restored = Home::new(&Fofa::with_assets(0)).flags(&["--demo"]);
    let mut unpack = Command::new("tar");
    unpack
        .arg("-xzf")
        .arg(home.path("cwd/home.tar.gz"))
        .arg("-C")
        .arg(restored.path(""));
    assert!(unpack.status().unwrap().success());
    assert!(!restored.path(".env").exists());
    #[cfg(unix)]
    for (path, mode) in [("data", 0o700), ("data/audit.sqlite3", 0o600)] {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(restored.path(path).metadata().unwrap().mode() & 0o777, mode);
    }
    assert_eq!(records(&restored, &["--client", "a"]), recorded);
    let team = Team::start(&restored);
    let a = team.client(&a.token);
    assert_eq!(
        a.call("fofa_health", json!({})).ok()["budget"]["requests_used"],
        spent
    );
    collect(&a);
    let owned = a
        .call(
            "inventory_query",
            json!({"name": "acme", "where": r#"owner="Network""#}),
        )
        .ok();
    assert_ne!(owned["data"], json!([]));
}
