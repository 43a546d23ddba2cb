//! Ids and arguments, as real clients send them and as they get them wrong.

use crate::support::*;

#[test]
fn every_tool_echoes_its_ids_and_keeps_the_common_keys() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa).serve();
    let ids = json!({"request_id": "Run.7_a:b-c", "task_id": "盘点/1"});
    for (tool, arguments) in fofa_calls() {
        let result = server.call(tool, merged(arguments, ids.clone())).ok();
        assert_includes(&result, ids.clone());
        for key in ["account", "pagination", "cost", "budget", "summary"] {
            assert!(result[key].is_object(), "{tool} has no {key}: {result}");
        }
    }
}

#[test]
fn an_error_echoes_the_ids_too() {
    let fofa = Fofa::always(Reply::bad_key());
    let ids = json!({"request_id": "r1", "task_id": "t1"});
    let Outcome(body) = Home::new(&fofa).serve().search(ids.clone());
    assert_includes(&body, merged(ids, json!({"error": {"account": "primary"}})));
}

#[test]
fn an_empty_request_id_is_made_up() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa).serve();
    let first = server.search(json!({"request_id": ""})).ok();
    let second = server.search(json!({})).ok();
    Text::of(&first["request_id"]).mentions("req-");
    assert_ne!(first["request_id"], second["request_id"]);
}

#[test]
fn ids_may_have_128_characters() {
    let fofa = Fofa::with_assets(3);
    let ids = json!({"request_id": "r".repeat(128), "task_id": "务".repeat(128)});
    assert_includes(&Home::new(&fofa).serve().search(ids.clone()).ok(), ids);
}

#[test]
fn a_bad_argument_is_refused_by_name_and_the_server_carries_on() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa).serve();
    for (name, value) in [
        ("request_id", json!("two words")),
        ("request_id", json!("line\nbreak")),
        ("request_id", json!("r".repeat(129))),
        ("task_id", json!("two words")),
        ("task_id", json!("t".repeat(129))),
        ("query", json!(null)),
        ("query", json!("")),
        ("query", json!({"domain": "example.com"})),
        ("size", json!(0)),
        ("size", json!(-1)),
        ("size", json!(1.5)),
        ("size", json!("many")),
        ("page", json!(0)),
        ("format", json!("xml")),
        ("confirm", json!("perhaps")),
    ] {
        server
            .search(json!({name: value}))
            .fails("invalid_query")
            .mentions(name);
    }
    assert_eq!(fofa.count(), 0);
    server.search(json!({})).ok();
}

#[test]
fn a_page_too_large_to_send_is_refused_and_not_swapped_for_another() {
    let fofa = Fofa::with_assets(3);
    let outcome = Home::new(&fofa)
        .serve()
        .search(json!({"page": 5_000_000_000_u64}));
    outcome.fails("invalid_query").mentions("page");
    assert_eq!(fofa.count(), 0);
}

#[test]
fn numbers_booleans_and_lists_may_arrive_as_strings() {
    let fofa = Fofa::with_assets(250);
    let mut server = Home::new(&fofa).serve();
    for fields in [r#"["ip","port"]"#, "ip,port", "ip, port"] {
        let arguments = json!({"query": "nginx", "fields": fields, "size": "50", "page": "2", "confirm": "true"});
        assert_includes(
            &server.search(arguments).ok(),
            json!({"fields": ["ip", "port"], "summary": {"page": 2, "page_size": 50}}),
        );
    }
    server
        .call(
            "fofa_search_next",
            json!({"query": QUERY, "cursor_page": "1"}),
        )
        .ok();
}

#[test]
fn null_means_absent() {
    let fofa = Fofa::with_assets(3);
    let nulls = json!({
        "query": QUERY, "fields": null, "size": null, "format": null, "confirm": null, "full": null,
        "request_id": null, "task_id": null, "next_token": null, "cursor_page": null,
    });
    assert_includes(
        &Home::new(&fofa)
            .serve()
            .call("fofa_search_next", nulls)
            .ok(),
        json!({"task_id": "default", "format": "standard", "summary": {"page_size": 100}}),
    );
}

#[test]
fn the_page_size_follows_its_settings() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).env("FOFA_DEFAULT_PAGE_SIZE", 7);
    let mut server = home.env("FOFA_MAX_PAGE_SIZE", 40).serve();
    server.search(json!({})).ok();
    server.search(json!({"size": 40})).ok();
    let refusal = server.search(json!({"size": 41})).fails("policy_denied");
    refusal.mentions("FOFA_MAX_PAGE_SIZE").mentions("40");
    assert_eq!(fofa.each("size"), ["7", "40"]);
}

#[test]
fn an_unknown_tool_is_a_result_that_the_model_can_read() {
    let fofa = Fofa::with_assets(3);
    let outcome = Home::new(&fofa).serve().call("fofa_scan", json!({}));
    outcome.fails("unknown_tool").mentions("fofa_scan");
}
