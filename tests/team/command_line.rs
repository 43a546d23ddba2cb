//! The command line against a team's server. `scripts/manual.py` follows the analyst's guide that way.

use super::*;

#[test]
fn commands_give_the_same_output_files_and_exit_codes_as_on_ones_own_machine() {
    let home = demo_home("");
    let team = Team::start(&home);
    let remote = analyst(&team, &add(&home, "a", "--topic web")).flags(&["--demo"]);
    let local = Home::new(&Fofa::with_assets(0)).flags(&["--demo"]);
    let query = r#"host="vpn.example.com""#;
    for (args, code) in [
        (&["search", query][..], 0),
        (&["search", "title=("], 1),
        (&["stats", QUERY, "-f", "port"], 0),
        (&["host", "vpn.example.com"], 0),
        (&["check", "titel=a"], 1),
        (&["export", query, "-o", "-"], 0),
        (&["export", query, "-o", "资产 a.csv"], 0),
        (&["export", query, "-o", "资产 a.csv"], 2),
        (&["export", QUERY, "-o", "资产 a.csv", "--resume"], 2),
        (&["export", query, "-o", "missing/a.csv"], 2),
        (&["export", QUERY, "-o", "b.jsonl", "--limit", "5"], 0),
        (
            &["export", QUERY, "-o", "b.jsonl", "--limit", "9", "--resume"],
            0,
        ),
        (&["inventory", "collect", "acme", "vpn.example.com"], 0),
        (
            &[
                "inventory",
                "findings",
                "acme",
                "--top",
                "3",
                "--fail-on",
                "low",
            ],
            1,
        ),
        (
            &["inventory", "mark", "acme", "port=443", "--owner", "Net"],
            0,
        ),
        (&["inventory", "report", "acme", "-o", "c.csv"], 0),
        (&["inventory", "report", "acme", "-o", "c.csv"], 2),
        (
            &[
                "inventory",
                "report",
                "acme",
                "-o",
                "d.csv",
                "--split-by",
                "owner",
            ],
            0,
        ),
        (&["inventory", "report", "acme", "--format", "csv"], 0),
        (&["inventory", "query", "acne"], 1),
    ] {
        let [here, there] = [&local, &remote].map(|home| home.run(args).exits(code).stdout.0);
        // A collect says how long it took, and what is left of the budget.
        assert!(
            args[1] == "collect" || here == there,
            "{args:?}\n{here}\n{there}"
        );
    }
    for file in ["资产 a.csv", "b.jsonl", "c.csv", "d-net.csv"] {
        let [here, there] = [&local, &remote]
            .map(|home| std::fs::read_to_string(home.path("cwd").join(file)).unwrap());
        assert_eq!(here, there, "{file}");
    }
    assert!(!remote.path("data").exists());
    let marks = remote
        .run(&["inventory", "marks", "acme", "--json"])
        .stdout
        .json();
    assert_eq!(marks["data"][0]["by"], "a");
    remote
        .run(&["health", "--strict"])
        .exits(0)
        .stdout
        .mentions("knows you as a");
}

#[test]
fn what_cannot_run_there_says_so() {
    let home = Home::new(&Fofa::with_assets(3));
    let team = Team::start(&home);
    let remote = analyst(&team, &add(&home, "a", ""));
    for args in [
        &["inventory", "watch", "acme"][..],
        &["inventory", "import", "acme", "a.csv"],
        &["export", QUERY, "-o", "-", "--max-fpoints", "9"],
        &["--topic", "red", "search", QUERY],
        &["audit"],
        &["clients", "list"],
        &["feeds", "list"],
        &["login"],
    ] {
        remote
            .run(args)
            .exits(2)
            .stderr
            .mentions("cannot run on a team's server");
    }
    remote
        .run(&["--demo", "search", QUERY])
        .exits(1)
        .stderr
        .mentions("no demo");
    assert!(records(&home, &["--client", "a"]).is_empty());
}

#[test]
fn a_bad_token_gets_a_plain_reason_and_none_goes_in_the_clear_or_after_a_redirect() {
    let home = Home::new(&Fofa::with_assets(3));
    let team = Team::start(&home);
    let [expired, revoked, good] = [("old", "--expires 1ms"), ("gone", ""), ("a", "")]
        .map(|(name, flags)| add(&home, name, flags));
    home.run(&["clients", "revoke", "gone"]).exits(0);
    for (token, reason) in [
        ("wrong-token-wrong", "not known"),
        (&expired, "expired"),
        (&revoked, "revoked"),
    ] {
        analyst(&team, token)
            .run(&["search", QUERY])
            .exits(1)
            .stderr
            .mentions(reason)
            .omits(token);
    }
    let at = |url: String| {
        analyst(&team, &good)
            .env("FOFA_MCP_URL", url)
            .run(&["search", QUERY])
    };
    at("http://fofa.example.com".into())
        .exits(2)
        .stderr
        .mentions("https");
    let elsewhere = Fofa::with_assets(0);
    let redirecting = Fofa::always(
        Reply::raw("")
            .status(307)
            .header("Location", &elsewhere.base()),
    );
    at(redirecting.base()).exits(1).stderr.mentions("redirect");
    assert_eq!(elsewhere.count(), 0);
    analyst(&team, "")
        .run(&["search", QUERY])
        .exits(2)
        .stderr
        .mentions("FOFA_MCP_TOKEN");
}

#[test]
fn a_request_of_ones_own_making_reaches_no_path_and_no_other_method() {
    let config = "[topics.web]\n[topics.red]\nallow = ['fofa:*', 'inventory:inventory_query', 'inventory:inventory_collect']";
    let home = Home::new(&Fofa::with_assets(0))
        .flags(&["--demo"])
        .file(CONFIG, config);
    let team = Team::start(&home);
    let [a, _, c] = three_clients(&home, &team);
    let send = |client: &Client, verb: &str, command: Value, file: Value| {
        let arguments = json!({"plan": "inventory", "method": format!("inventory_{verb}"), "params": {"name": "acme"}});
        let request = json!({"tool": "call_plan", "arguments": arguments, "command": command, "file": file, "wants_demo": false});
        client
            .http("POST /cli")
            .body("application/json", request.to_string())
            .send()
    };
    collect(&a);
    collect(&c);
    let report = json!({"report": {"format": "Markdown", "replaces": true}});
    send(&a, "report", report.clone(), json!("../../fofa-mcp.toml")).is(400);
    send(&a, "report", report, Value::Null)
        .body
        .mentions("only on the server");
    let import =
        json!({"import": {"options": {"encoding": "UTF-8", "sheet": null}, "taken": null}});
    send(&a, "import", import, json!("a.csv"))
        .body
        .mentions("only on the server");
    send(&c, "query", json!("remove"), Value::Null)
        .body
        .mentions("does not fit");
    c.call("inventory_query", json!({"name": "acme"})).ok();

    let job = json!({
        "queries": [{"text": QUERY, "line": null}], "fields": null, "full": false, "confirm": false,
        "limit": 5, "page_size": 5, "dedupe": [], "format": "csv", "existing": "replace",
    });
    let export = |recorded: &str| {
        let arguments = json!({"queries": [recorded], "fields": null, "dedupe": [], "limit": 5});
        let request = json!({"tool": "fofa_export", "arguments": arguments, "command": job, "file": "a.csv", "wants_demo": false});
        a.http("POST /cli")
            .body("application/json", request.to_string())
            .send()
            .body
    };
    export("another").mentions("no job");
    export(QUERY).mentions("rows_written");
}

#[cfg(unix)]
#[test]
fn an_export_that_is_interrupted_here_stops_there() {
    let fofa = Fofa::always(Reply::silence());
    let home = Home::new(&fofa);
    let team = Team::start(&home);
    let remote = analyst(&team, &add(&home, "a", ""));
    let mut export = remote.spawn(&["export", QUERY, "-o", "a.csv"]);
    fofa.wait_for_requests(1);
    export.interrupt();
    export.finish().exits(130);
    fofa.wait_for_hang_up();
    assert_eq!(std::fs::read_dir(remote.path("cwd")).unwrap().count(), 0);
}
