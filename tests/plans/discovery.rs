//! Finding plans and calling them, as tools and from a shell.

use super::*;

#[test]
fn with_no_configuration_there_are_only_the_built_in_plans_and_nothing_is_written() {
    let home = Home::new(&Fofa::with_assets(3));
    let mut server = home.serve();
    assert_eq!(names(&server.discover("")), ["fofa", "inventory"]);
    server.plan("fofa", "search", json!({"query": QUERY})).ok();
    server
        .plan("memory", "recall", json!({}))
        .fails("unknown_tool");
    server.finish().exits(0);
    assert!(records(&home, &[]).is_empty());
    let entries = std::fs::read_dir(home.path("")).unwrap();
    let entries: Vec<_> = entries.map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(entries, ["cwd"]);
}

#[test]
fn plans_are_listed_briefly_and_one_with_its_schemas() {
    let peer = Peer::with_tools(file_tools());
    let config = with_files(&peer, json!({"description": "Case files"}));
    let mut server = pinned(&merged(config, with_box(json!({})))).serve();
    let plans = server.discover("");
    assert_eq!(names(&plans), ["fofa", "box", "files", "inventory"]);
    assert_includes(
        &plans[1],
        json!({"kind": "component", "category": "testing", "methods": ["write", "read"]}),
    );
    assert_includes(
        &plans[2],
        json!({"kind": "server", "description": "Case files"}),
    );
    assert_eq!(peer.starts().len(), 1, "a brief listing starts no server");

    assert_eq!(server.discover("files")["methods"], json!(file_tools()));
    assert_eq!(
        server.discover("box")["methods"][0]["inputSchema"]["type"],
        "object"
    );
    let missing = server.call("discover_plans", json!({"plan": "other"}));
    missing.fails("unknown_tool").mentions("other");
}

#[test]
fn call_plan_gives_what_the_tool_gives_with_or_without_the_prefix() {
    let mut server = Home::new(&Fofa::with_assets(3)).serve();
    let direct = server.search(json!({})).ok();
    let params = json!({"query": QUERY, "task_id": "case-7"});
    // Some clients send an object as a string.
    for (method, params) in [
        ("fofa_search", params.clone()),
        ("search", params.to_string().into()),
    ] {
        let result = server.plan("fofa", method, params).ok();
        assert_includes(
            &result,
            json!({"data": direct["data"], "task_id": "case-7"}),
        );
    }
}

#[test]
fn a_mistaken_call_says_what_is_wrong() {
    let mut server = home(&with_box(json!({}))).serve();
    for (arguments, kind, fact) in [
        (json!({"method": "read"}), "invalid_query", "`plan`"),
        (
            call_of("box", "read", json!([1])),
            "invalid_query",
            "`params`",
        ),
        (
            json!({"plan": "box", "method": "read", "steps": []}),
            "invalid_query",
            "`steps`",
        ),
        (
            call_of("crate", "read", json!({})),
            "unknown_tool",
            "discover_plans",
        ),
        (
            call_of("box", "erase", json!({})),
            "unknown_tool",
            "`erase`",
        ),
        (
            call_of("fofa", "call_plan", json!({})),
            "unknown_tool",
            "`call_plan`",
        ),
    ] {
        server
            .call("call_plan", arguments)
            .fails(kind)
            .mentions(fact);
    }
}

#[test]
fn only_an_exposed_plan_has_tools_and_it_takes_no_others_name() {
    let mut server = home(&with_box(json!({}))).serve();
    assert!(!server.tool_names().contains(&"write".to_owned()));
    server.call("write", json!({})).fails("unknown_tool");

    let settings = json!({"methods": ["fofa_search", "read"]});
    let mut server = home(&with_box(json!({"expose": true, "settings": settings}))).serve();
    let tools = server.tool_names();
    for name in ["read", "box__fofa_search"] {
        assert!(tools.contains(&name.to_owned()), "{tools:?}");
        assert_eq!(server.call(name, json!({})).ok()["plan"], "box");
    }
    assert_eq!(server.search(json!({})).ok()["summary"]["total"], 3);
}

#[test]
fn the_shell_lists_and_calls_plans_with_no_key() {
    let home = home(&with_box(json!({}))).unset("FOFA_KEY");
    home.run(&["plans"])
        .exits(0)
        .stdout
        .mentions("fofa")
        .mentions("Obeys its caller.");
    home.run(&["plans", "box"])
        .exits(0)
        .stdout
        .mentions("Runs steps");
    let params = json!({"steps": [put("a", "")]}).to_string();
    let exit = home
        .run_with_input(&["call", "box", "write", "-"], params)
        .exits(0);
    assert_eq!(exit.stdout.json()["data"]["results"], json!(["a"]));
    home.run(&["call", "box", "read", "{"])
        .exits(1)
        .stderr
        .mentions("JSON object");
    let search = json!({"query": QUERY}).to_string();
    home.run(&["call", "fofa", "search", &search])
        .exits(1)
        .stderr
        .mentions("FOFA_KEY");
}

#[test]
fn a_mistake_in_the_config_stops_the_start_and_is_named() {
    for (config, fact) in [
        (json!({"plans": {"notes": {}}}), "needs a path"),
        (
            json!({"plans": {"../up": {"path": HOSTILE_PLAN}}}),
            "a name takes",
        ),
        (
            json!({"plans": {"fofa": {"path": HOSTILE_PLAN}}}),
            "the policy's",
        ),
        (with_box(json!({"path": "gone.wasm"})), "gone.wasm"),
        (with_box(json!({"path": BUILT_IN_POLICY})), "world `plan`"),
        (
            with_box(json!({"sha256": "0".repeat(64)})),
            &digest_of(HOSTILE_PLAN),
        ),
        (with_box(json!({"quota_mib": 0})), "quota_mib"),
        (
            with_box(json!({"settings": {"write_early": true}})),
            "only during",
        ),
        (json!({"servers": {"files": {}}}), "either command"),
        (json!({"topics": {"default": {"alow": []}}}), "alow"),
        (
            json!({"topics": {"default": {"allow": ["files:"]}}}),
            "pattern",
        ),
    ] {
        home(&config).run(&["plans"]).exits(2).stderr.mentions(fact);
    }
}
