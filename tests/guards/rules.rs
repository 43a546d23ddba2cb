//! What a guard can do, on each route.

use super::*;

/// A home whose guard also lets counts and lookups come before it.
fn allowing_all(fofa: &Fofa, settings: Value) -> Home {
    let entry = merged(guard(settings), json!({"allow": ["stats", "lookup"]}));
    Home::new(fofa).file(CONFIG, policy_config(json!({"guards": [entry]})))
}

#[test]
fn a_refusal_costs_nothing_on_any_route() {
    let fofa = Fofa::with_assets(3);
    let home = allowing_all(
        &fofa,
        json!({"on_request": "refuse", "message": "Not today."}),
    );
    let mut server = home.serve();
    let others = [
        ("fofa_export", json!({"query": QUERY})),
        (
            "inventory_collect",
            json!({"name": "acme", "targets": "example.com"}),
        ),
        (
            "call_plan",
            json!({"plan": "fofa", "method": "search", "params": {"query": QUERY}}),
        ),
    ];
    for (tool, arguments) in fofa_calls().into_iter().chain(others) {
        server
            .call(tool, arguments)
            .fails("policy_denied")
            .mentions("`hostile-guard`")
            .mentions("Not today.");
    }
    home.run(&["search", QUERY])
        .exits(1)
        .stderr
        .mentions("Not today.");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn a_guard_sees_the_prepared_request_and_the_shaped_rows() {
    let fofa = Fofa::always(Reply::rows(json!([
        ["Project Kestrel", "www.example.com", "192.0.2.1", "443"],
        ["A stranger", "www.example.org", "192.0.2.2", "443"],
    ])));
    let config = json!({
        "settings": {"scope": {"domains": ["example.com"]}, "redact_patterns": ["Kestrel"]},
        "guards": [guard(json!({"on_result": "disclose"}))],
    });
    let mut server = Home::new(&fofa).file(CONFIG, policy_config(config)).serve();
    let result = server
        .search(json!({"query": r#"title="p""#, "fields": "title", "confirm": true}))
        .ok();
    assert_eq!(
        result["data"],
        json!([{"title": "Project [redacted:pattern]"}])
    );
    Text::of(&result["warnings"])
        .mentions("Kind::Search")
        .mentions("domain==")
        .mentions("Project [redacted:pattern]")
        .omits("Kestrel")
        .omits("A stranger");
}

#[test]
fn rows_are_dropped_and_cells_masked_in_each_format_and_the_result_says_so() {
    let settings =
        json!({"drop_text": "h1.", "mask_column": "title", "warnings": ["Mind the rule."]});
    let mut server = guarded(&Fofa::with_assets(3), settings).serve();
    let named = [0, 2].map(|n| json!({"host": host_name(n), "title": MASK}));
    let raw = [0, 2].map(|n| json!([host_name(n), MASK]));
    for (format, rows) in [("standard", &named), ("compact", &named), ("raw", &raw)] {
        let result = server
            .search(json!({"fields": "host,title", "format": format}))
            .ok();
        assert_eq!(result["data"], json!(rows));
        assert_includes(
            &result["summary"],
            json!({"count": 2, "total": 3, "dropped_by_guards": 1, "masked_by_guards": 2}),
        );
        Text::of(&result["warnings"])
            .mentions("Mind the rule.")
            .mentions("left out 1 of these 3");
    }
}

#[test]
fn a_page_that_is_dropped_whole_does_not_end_the_search() {
    let mut server = guarded(&Fofa::with_assets(2), json!({"drop_text": "h0."})).serve();
    let first = server
        .call("fofa_search_next", json!({"query": QUERY, "size": 1}))
        .ok();
    assert_includes(&first, json!({"data": [], "summary": {"has_more": true}}));
    let token = &first["pagination"]["next_token"];
    let second = server.call(
        "fofa_search_next",
        json!({"query": QUERY, "next_token": token, "cursor_page": 2}),
    );
    assert_eq!(hosts(&second.ok()), [host_name(1)]);
}

#[test]
fn counts_and_lookups_that_are_allowed_pass_too() {
    let fofa = Fofa::with_assets(3);
    let mut server =
        allowing_all(&fofa, json!({"drop_text": "os 1", "mask_column": "port"})).serve();
    let counts = server
        .call(
            "fofa_stats",
            json!({"query": QUERY, "fields": "os", "top_n": 3}),
        )
        .ok();
    assert_eq!(counts["summary"]["groups"], 2);
    Text::of(&counts["data"]).mentions("os 2").omits("os 1");
    let profile = server.call("fofa_host", json!({"host": "192.0.2.10"})).ok();
    assert_includes(&profile["data"], json!({"port": MASK, "asn": 64500}));

    let mut server = allowing_all(&fofa, json!({"drop_text": "ssh"})).serve();
    server
        .call("fofa_host", json!({"host": "192.0.2.10"}))
        .fails("policy_denied")
        .mentions("withheld");
}

#[test]
fn an_export_holds_only_what_the_guards_leave() {
    let home = guarded(
        &Fofa::with_assets(3),
        json!({"drop_text": "h1.", "mask_column": "title"}),
    );
    let exit = home
        .run(&["export", QUERY, "--fields", "host,title", "-o", "a.jsonl"])
        .exits(0);
    exit.stderr.mentions("guards left out");
    let file = std::fs::read_to_string(home.path("cwd/a.jsonl")).unwrap();
    let rows: Vec<_> = file.lines().map(|line| Text(line.into()).json()).collect();
    assert_eq!(
        rows,
        [0, 2].map(|n| json!({"host": host_name(n), "title": MASK}))
    );
}

#[test]
fn each_guard_gets_what_the_one_before_left() {
    let chain = [
        json!({"drop": [0], "mask": [[1, 1]]}),
        json!({"drop": [1], "on_result": "disclose"}),
    ];
    let mut server = Home::new(&Fofa::with_assets(4))
        .file(CONFIG, guards(&chain))
        .serve();
    let result = server.search(json!({"fields": "host,title"})).ok();
    let rows =
        json!([{"host": host_name(1), "title": MASK}, {"host": host_name(3), "title": "title 3"}]);
    assert_eq!(result["data"], rows);
    Text::of(&result["warnings"])
        .mentions("title 2")
        .omits("title 0")
        .omits("title 1");
}

#[test]
fn a_guard_sees_what_another_policy_leaves_out_of_its_columns() {
    let entry = merged(
        guard(json!({"drop_text": "secret"})),
        json!({"allow": ["stats"]}),
    );
    let config = json!({"path": HOSTILE_GUEST, "guards": [entry]});
    let mut server = Home::new(&Fofa::with_assets(1))
        .file(CONFIG, policy_config(config))
        .serve();
    let data = json!([{"a": "x"}, {"b": {"c": "secret"}}, ["y", "z", "secret"], "secret", 7]);
    let result = server
        .call("hostile", json!({"trick": "stats", "data": data}))
        .ok();
    assert_eq!(result["data"], json!([{"a": "x"}, 7]));
}
