//! What was not fetched, or may no longer be seen, never reads as "none".

use super::*;

const DOMAIN_SCOPE: &str = "[policy.settings]\nscope.domains = ['example.com']";

#[track_caller]
fn assert_databases_unchecked(home: &Home, reason: &str) {
    let summary = run(home, &["findings", "acme"])["summary"].clone();
    Text::of(&summary["clean"]).omits("database");
    let mut unchecked = summary["not_checked"].as_array().unwrap().iter();
    Text::of(unchecked.find(|it| it["check"] == "database").unwrap()).mentions(reason);
    home.run(&["inventory", "findings", "acme", "--fail-on", "high"])
        .exits(1);
}

#[test]
fn no_check_is_clean_where_what_it_looks_for_could_not_have_been_found() {
    let world = World::start(small_world());
    let home = world.home();
    stored::cut_short(&home, &["collect", "acme", "example.com", "--limit", "2"]);
    assert_databases_unchecked(&home, "not every address");
    assert_eq!(
        run(&home, &["findings", "acme"])["summary"]["clean"],
        json!([])
    );

    run(
        &home,
        &[
            "collect",
            "acme",
            "exampel.example",
            "--replace",
            "--limit",
            "100",
        ],
    );
    assert_databases_unchecked(&home, "no asset");

    run(&home, &["collect", "acme", "example.com", "--replace"]);
    home.replace(CONFIG, DOMAIN_SCOPE);
    assert_databases_unchecked(&home, "now bars");

    run(&home, &["collect", "acme", "192.0.2.0/24", "--replace"]);
    assert_databases_unchecked(&home, "not every address");

    let home = home.file(
        "cwd/a.csv",
        "host,port,protocol\nwww.example.com,443,https\n",
    );
    run(&home, &["import", "acme", "a.csv"]);
    assert_databases_unchecked(&home, "only web sites");
}

#[test]
fn a_new_service_fails_the_run_whatever_happened_in_between() {
    for config in ["default_fields = ['host']", "redact_patterns = ['Home']"] {
        let (world, home) = collected(small_world());
        stored::cut_short(&home, &["collect", "acme", "--limit", "1"]);
        home.replace(CONFIG, format!("[policy.settings]\n{config}"));
        world.set([small_world(), vec![service("192.0.2.1", 3306, "mysql")]].concat());
        let changes =
            run(&home, &["collect", "acme", "--limit", "100"])["summary"]["changes"].clone();
        let key = if config.starts_with("default") {
            "new"
        } else {
            "maybe_new"
        };
        assert_includes(&changes, json!({key: 1, "changed": 0}));
        home.run(&["inventory", "changes", "acme", "--fail-on", "new"])
            .exits(1);
    }
}

#[test]
fn targets_and_the_query_obey_a_later_policy_too() {
    let world = World::start(small_world());
    let home = world.home();
    run(
        &home,
        &[
            "collect",
            "acme",
            "vpn.example.com",
            "unreleased.example",
            "--query",
            r#"title="Kestrel""#,
        ],
    );
    home.replace(
        CONFIG,
        "[policy.settings]\nredact_patterns = ['vpn', 'Kestrel', 'unreleased']",
    );
    let by_target = Text::of(&run(&home, &["query", "acme", "-g", "target"]));
    by_target.mentions("redacted");
    for said in [
        by_target,
        home.run(&["inventory", "report", "acme"]).exits(0).stdout,
    ] {
        said.omits("vpn.example")
            .omits("Kestrel")
            .omits("unreleased");
    }
}

#[test]
fn a_target_in_where_is_read_as_in_a_list_and_an_unknown_one_is_named() {
    let (_world, home) = collected(small_world());
    run(&home, &["report", "acme", "-o", "a.csv"]);
    run(&home, &["import", "copy", "a.csv"]);
    for name in ["acme", "copy"] {
        assert_eq!(
            run(&home, &["query", name, r#"target="https://Example.com/""#])["summary"]["total"],
            4
        );
        warnings(&run(&home, &["query", name, r#"target="example.org""#]))
            .mentions("group by target");
    }
}

#[test]
fn a_machine_that_our_names_have_left_stays_for_as_long_as_it_runs() {
    let (world, home) = collected(small_world());
    world.set(small_world()[1..].into());
    for _ in 0..3 {
        assert_eq!(
            run(&home, &["collect", "acme"])["summary"]["ownership"]["candidate"],
            1
        );
    }
}

#[test]
fn a_domains_own_sites_are_neither_strangers_nor_paid_for_twice() {
    let world = World::start([small_world(), vec![site("example.com", "192.0.2.1")]].concat());
    let home = world.home();
    assert_eq!(
        run(&home, &["collect", "acme", "--query", QUERY])["summary"]["assets"],
        world.rows_served()
    );
    let result = run(
        &home,
        &[
            "collect",
            "acme",
            "https://www.example.com/",
            "--query",
            "none",
            "--replace",
        ],
    );
    assert_eq!(
        result["summary"]["ownership"],
        json!({"confirmed": 1, "linked": 1})
    );
    warnings(&run(
        &home,
        &["collect", "acme", "example.org", "--replace"],
    ))
    .mentions("no longer collected")
    .mentions("www.example.com");
}

#[test]
fn an_import_reads_every_key_and_refuses_what_would_be_misread() {
    let lines = "{\"host\":\"a.example.com\",\"port\":80}\n{\"ip\":\"192.0.2.1\",\"port\":1,\"protocol\":\"redis\"}";
    let home = Home::new(&Fofa::with_assets(0)).file("cwd/a.jsonl", lines);
    run(&home, &["import", "acme", "a.jsonl"]);
    assert_eq!(
        column(&run(&home, &["findings", "acme"]), "check"),
        ["database"]
    );
    for (row, cause) in [
        ("192.0.2.1,443,3/1/2020", "the day or the month"),
        ("Boston,443,", "for an address"),
        ("192.0.2.1,44\x003,", "port"),
    ] {
        home.replace("cwd/a.csv", format!("ip,port,cert.not_after\n{row}\n"));
        home.run(&["inventory", "import", "acme", "a.csv"])
            .exits(1)
            .stderr
            .mentions("line 2")
            .mentions(cause);
    }
}

#[test]
fn a_column_that_is_empty_on_every_https_site_is_not_checked() {
    let header = "host,port,protocol,cert.not_after,tls.version";
    let site = "www.example.com,443,https,,TLS 1.3";
    let service = "192.0.2.1,22,ssh,,";
    let world = World::start(small_world());
    let home = world
        .home()
        .file("cwd/both.csv", format!("{header}\n{site}\n{service}\n"))
        .file("cwd/service.csv", format!("{header}\n{service}\n"));

    run(&home, &["import", "both", "both.csv"]);
    let summary = run(&home, &["findings", "both"])["summary"].clone();
    Text::of(&summary["clean"]).omits("certificate");
    Text::of(&summary["clean"]).mentions("old-tls");
    Text::of(&summary["not_checked"]).mentions("no HTTPS site has a value in `cert.not_after`");

    run(&home, &["import", "service", "service.csv"]);
    let summary = run(&home, &["findings", "service"])["summary"].clone();
    Text::of(&summary["clean"]).mentions("expired-certificate");
}
