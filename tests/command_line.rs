//! The `search` command, its exit codes, and `--demo`.

use crate::support::*;

#[test]
fn search_prints_a_table_of_the_rows() {
    let fofa = Fofa::with_assets(3);
    let table = Home::new(&fofa).run(&["search", QUERY]).exits(0).stdout;
    table.mentions("port").mentions("title");
    for n in 0..3 {
        let row = table.0.lines().find(|line| line.contains(&host_name(n)));
        Text(row.expect(&table.0).into()).mentions(&format!("192.0.2.{n}"));
    }
    assert_eq!(fofa.last().query(), QUERY);
}

#[test]
fn json_prints_the_envelope_that_the_tool_gives() {
    let home = Home::new(&Fofa::with_assets(3));
    let printed = home
        .run(&["search", QUERY, "--json"])
        .exits(0)
        .stdout
        .json();
    let served = home
        .serve()
        .search(json!({"request_id": printed["request_id"]}))
        .ok();
    assert_eq!(printed, served);
}

#[test]
fn a_title_cannot_command_the_terminal() {
    let fofa = Fofa::always(Reply::rows(json!(["\u{1b}[2Jlogin\u{7}"])));
    let exit = Home::new(&fofa)
        .run(&["search", QUERY, "--fields", "title"])
        .exits(0);
    exit.stdout.mentions("login").omits("\u{1b}").omits("\u{7}");
}

#[test]
fn a_failed_call_exits_with_1() {
    let home = Home::new(&Fofa::always(Reply::bad_key()));
    let plain = home.run(&["search", QUERY]).exits(1);
    plain.stderr.mentions("账号无效");
    assert_eq!(plain.stdout.0, "");
    let envelope = home
        .run(&["search", QUERY, "--json"])
        .exits(1)
        .stdout
        .json();
    Outcome(envelope).fails("authentication_error");
}

#[test]
fn a_query_whose_quotes_the_shell_ate_gets_a_hint() {
    let fofa = Fofa::with_assets(3);
    Home::new(&fofa)
        .run(&["search", "app="])
        .exits(1)
        .stderr
        .mentions("shell")
        .mentions("quot");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn bad_usage_or_configuration_exits_with_2() {
    let home = Home::new(&Fofa::with_assets(3));
    for args in [&["search"][..], &["--no-such-flag"], &["no-such-command"]] {
        home.run(args).exits(2).stderr.mentions("--help");
    }
    // The demo is offered, but never stands in for a missing key.
    let keyless = home.unset("FOFA_KEY").run(&["search", QUERY]).exits(2);
    keyless.stderr.mentions("FOFA_KEY");
    assert_eq!(keyless.stdout.0, "");
}

#[test]
fn help_and_version_need_no_key() {
    let home = Home::new(&Fofa::with_assets(0)).unset("FOFA_KEY");
    home.run(&["--help"])
        .exits(0)
        .stdout
        .mentions("search")
        .mentions("--demo");
    home.run(&["--version"])
        .exits(0)
        .stdout
        .mentions(env!("CARGO_PKG_VERSION"));
}

#[test]
fn the_demo_prints_matching_assets_with_no_key() {
    let home = Home::new(&Fofa::with_assets(0))
        .unset("FOFA_KEY")
        .flags(&["--demo"]);
    home.run(&["search", QUERY])
        .exits(0)
        .stdout
        .mentions("example.com");
    let result = home
        .run(&["search", QUERY, "--json"])
        .exits(0)
        .stdout
        .json();
    let rows = result["data"].as_array().unwrap();
    assert!(!rows.is_empty() && rows.iter().all(|row| row["domain"] == "example.com"));
}

#[test]
fn the_demo_marks_every_tool_and_leaves_the_real_account_alone() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa)
        .with_backup()
        .file(".env", "FOFA_KEY=\"unreadable");
    let mut server = home.flags(&["--demo"]).serve();
    let asset = server.search(json!({"size": 1})).ok()["data"][0].take();
    for (tool, mut arguments) in fofa_calls() {
        if tool == "fofa_host" {
            arguments["host"] = asset["ip"].clone();
        }
        assert_eq!(server.call(tool, arguments).ok()["demo"], true, "{tool}");
    }
    assert_includes(
        &server.health(),
        json!({"demo": true, "accounts_configured": 1}),
    );
    assert_eq!(fofa.count(), 0);
}

#[test]
fn the_changelog_the_registrys_entry_and_the_inventory_have_this_version() {
    let version = env!("CARGO_PKG_VERSION");
    Text(include_str!("../CHANGELOG.md").to_owned()).mentions(&format!("\n## {version}\n"));
    let json = |text| serde_json::from_str::<Value>(text).unwrap();
    let entry = json(include_str!("../server.json"));
    assert_eq!(entry["version"], version);
    assert_eq!(entry["packages"][0]["version"], version);
    let inventory = json(include_str!("../guest/inventory/manifest.json"));
    assert_eq!(inventory["version"], version);
}
