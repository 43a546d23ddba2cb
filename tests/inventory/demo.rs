//! What the README promises, with no key.

use std::collections::BTreeSet;

use super::*;

fn demo() -> Home {
    Home::new(&Fofa::with_assets(0))
        .unset("FOFA_KEY")
        .flags(&["--demo"])
}

#[test]
fn the_tour_runs_with_no_key_and_keeps_apart_from_real_inventories() {
    let mut home = demo();
    let text =
        |home: &Home, args: &[&str]| home.run(&[&["inventory"], args].concat()).exits(0).stdout;
    text(&home, &["collect", "acme", "example.com"])
        .mentions("demo data")
        .mentions("linked");
    let findings = text(&home, &["findings", "acme"]);
    for kind in [
        "databases",
        "remote desktop",
        "container",
        "industrial",
        "expire",
        "default pages",
        "old tls",
    ] {
        findings.mentions(kind);
    }
    text(
        &home,
        &[
            "query",
            "acme",
            r#"port="3389" || protocol="mysql""#,
            "--group-by",
            "country",
        ],
    )
    .mentions("US");
    home = home.env("FOFA_DEMO_DAY", 7);
    text(&home, &["collect", "acme"]);
    text(&home, &["changes", "acme"])
        .mentions("new")
        .mentions("gone")
        .mentions("changed");
    text(
        &home,
        &["report", "acme", "-o", "acme.html", "--lang", "zh"],
    );
    Text(std::fs::read_to_string(home.path("cwd/acme.html")).unwrap())
        .mentions("远程桌面")
        .mentions("演示数据");

    assert_eq!(column(&run(&home, &["list"]), "snapshots"), ["2"]);
    assert!(!home.path("data/inventories").exists());
    assert!(!home.path("data/audit.sqlite3").exists());
}

#[test]
fn two_small_calls_find_every_remote_desktop_and_database_on_the_domains_machines() {
    let home = demo();
    let mut server = home.serve();
    let collect = server
        .call(
            "inventory_collect",
            json!({"name": "acme", "targets": ["example.com"]}),
        )
        .ok();
    let findings = server
        .call("inventory_findings", json!({"name": "acme"}))
        .ok();
    assert!(collect.to_string().len() + findings.to_string().len() < 8000);
    assert_includes(
        &collect["summary"],
        json!({"complete": true, "targets_without_assets": 0}),
    );
    assert!(
        collect["summary"]["rows_fetched"].as_u64()
            < collect["summary"]["assets"].as_u64().map(|n| n + 300)
    );

    // The demo has the Business plan's `ip_filter`, which an inventory does without.
    let databases = [
        "mysql", "postgres", "redis", "elastic", "mongodb", "couchdb",
    ];
    let databases = databases
        .map(|protocol| format!(r#"protocol="{protocol}""#))
        .join(" || ")
        + r#" || (protocol="unknown" && port="1433")"#;
    for (check, services) in [
        ("remote-desktop", r#"protocol="rdp""#),
        ("database", &databases),
    ] {
        let query = format!(r#"ip_filter(domain="example.com") && ({services})"#);
        let rows = server
            .search(json!({"query": query, "fields": "ip,port"}))
            .ok()["data"]
            .clone();
        // One service can have several rows, under several names.
        let services: BTreeSet<_> = rows
            .as_array()
            .unwrap()
            .iter()
            .map(Value::to_string)
            .collect();
        let truth = services.len();
        let found = findings["data"]
            .as_array()
            .unwrap()
            .iter()
            .find(|row| row["check"] == check)
            .unwrap();
        assert!(truth > 20);
        assert_eq!(found["count"], truth);
        let listed = server
            .call(
                "inventory_query",
                json!({"name": "acme", "where": found["where"], "group_by": "ip,port"}),
            )
            .ok();
        assert_eq!(listed["summary"]["groups"], truth);
    }
}

#[test]
fn the_tool_list_stays_small_and_the_instructions_point_to_inventories() {
    let home = demo();
    let mut server = home.serve_without_handshake();
    Text::of(&server.initialize("2025-06-18")).mentions("inventory_collect");
    assert!(server.request("tools/list", json!({})).to_string().len() < 19_000);
    assert!(!home.path("data").exists());
}

#[test]
fn a_saved_title_that_addresses_the_model_still_comes_with_its_warning() {
    let home = demo();
    run(
        &home,
        &["collect", "acme", "promo.example.com", "--follow", "none"],
    );
    warnings(&run(&home, &["query", "acme"])).mentions("do not follow");
}

#[test]
fn an_agent_learns_what_to_fix_in_two_small_calls_and_answers_an_advisory_in_a_third() {
    let home = demo();
    let mut server = home.serve();
    let collected = server
        .call(
            "inventory_collect",
            json!({"name": "acme", "targets": "example.com"}),
        )
        .ok();
    let top = server
        .call("inventory_findings", json!({"name": "acme", "top": 10}))
        .ok();
    assert_eq!(column(&top, "severity"), ["high"; 10]);
    let bytes = collected.to_string().len() + top.to_string().len();
    assert!(bytes < 8000, "{bytes}");

    let advisory = json!({"name": "acme", "where": r#"software="ivanti""#});
    let found = server.call("inventory_query", advisory).ok();
    let versioned = regex::Regex::new(r"Ivanti [A-Za-z ]+ \d+\.\d+").unwrap();
    assert!(
        column(&found, "software")
            .iter()
            .any(|it| versioned.is_match(it)),
        "{found}"
    );
    Text::of(&found["data"]).omits("How we patched");
}
