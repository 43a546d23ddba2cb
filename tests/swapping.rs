//! Replacing the policy, or its settings, under a running server.

use std::fs;

use crate::support::*;

const COMPONENT: &str = "policy.wasm";
const LIST_CHANGED: &str = "notifications/tools/list_changed";

/// A home whose config file names a copy of `component`.
fn running(fofa: &Fofa, component: &str, more: Value) -> Home {
    let config = policy_config(merged(json!({"path": COMPONENT}), more));
    Home::new(fofa)
        .file(CONFIG, config)
        .file(COMPONENT, bytes_of(component))
}

/// Settings under which the hostile guest searches, and answers with `label` as its data.
fn labelled(label: u32) -> Value {
    json!({"defaults": {"trick": "search", "data": label}})
}

#[track_caller]
fn label(server: &mut Server) -> Value {
    server.call("hostile", json!({})).ok()["data"].take()
}

#[track_caller]
fn reload_error(server: &mut Server) -> Text {
    Text::of(&server.health()["policy"]["reload_error"])
}

#[test]
fn the_next_call_runs_on_a_replaced_component() {
    let home = running(&Fofa::with_assets(3), BUILT_IN_POLICY, json!({}));
    let mut server = home.serve();
    server.search(json!({})).ok();
    home.replace(COMPONENT, bytes_of(HOSTILE_GUEST));
    server
        .search(json!({}))
        .fails("unknown_tool")
        .mentions("no tool");
    assert_eq!(
        server.tool_names(),
        ["hostile", "fofa_health", "discover_plans", "call_plan"]
    );
    assert_eq!(
        server.health()["policy"]["sha256"],
        digest_of(HOSTILE_GUEST)
    );
}

#[test]
fn a_config_file_made_after_the_start_is_taken_up() {
    let home = Home::new(&Fofa::with_assets(3));
    let mut server = home.serve();
    home.replace(CONFIG, hostile_config(labelled(1)));
    assert_eq!(label(&mut server), 1);
}

#[test]
fn a_cached_reply_passes_through_the_new_settings() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa)
        .env("FOFA_CACHE_TTL_SEC", 3600)
        .hostile(labelled(1));
    let mut server = home.serve();
    assert_eq!(label(&mut server), 1);
    home.replace(CONFIG, hostile_config(labelled(2)));
    assert_includes(
        &server.call("hostile", json!({})).ok(),
        json!({"data": 2, "cached": true}),
    );
    home.replace(
        CONFIG,
        hostile_config(json!({"defaults": {"trick": "refuse"}})),
    );
    server.call("hostile", json!({})).fails("policy_denied");
    assert_eq!(fofa.count(), 1);
}

#[test]
fn a_call_in_flight_finishes_on_the_old_policy() {
    let gate = Gate::default();
    let fofa = Fofa::replying([Reply::rows(json!(["h0.example.com"])).held(&gate)]);
    let home = running(&fofa, BUILT_IN_POLICY, json!({}));
    let mut server = home.serve();
    let in_flight = server.begin("fofa_search", json!({"query": QUERY, "fields": ["host"]}));
    fofa.wait_for_requests(1);
    home.replace(COMPONENT, bytes_of(HOSTILE_GUEST));
    assert_eq!(server.health()["policy"]["name"], "hostile");
    gate.open();
    assert_eq!(
        server.wait(in_flight).ok()["data"],
        json!([{"host": "h0.example.com"}])
    );
}

#[test]
fn stuck_calls_hold_up_neither_a_swap_nor_health() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa)
        .env("FOFA_GUEST_TIMEOUT_SEC", 60)
        .hostile(json!({}));
    let mut server = home.serve();
    for n in 0..4 {
        let script = json!({"trick": "search", "then": "sleep", "ms": 3_600_000});
        server.begin("hostile", merged(script, distinct(n)));
    }
    fofa.wait_for_requests(4);
    home.replace(CONFIG, hostile_config(json!({"name": "mended"})));
    assert_eq!(server.health()["policy"]["name"], "mended");
    assert_eq!(server.unanswered(), 4);
}

#[test]
fn a_spent_budget_stays_spent() {
    let fofa = Fofa::with_assets(3);
    let home = running(&fofa, BUILT_IN_POLICY, json!({})).env("FOFA_MAX_REQUESTS_PER_SESSION", 1);
    let mut server = home.serve();
    server.search(json!({})).ok();
    home.replace(COMPONENT, bytes_of(HOSTILE_GUEST));
    let outcome = server.call("hostile", json!({"trick": "search"}));
    outcome
        .fails("policy_denied")
        .mentions("FOFA_MAX_REQUESTS_PER_SESSION");
    assert_eq!(fofa.count(), 1);
}

#[test]
fn a_token_survives_only_while_its_request_is_the_same() {
    let asking = |query: &str, label: u32| {
        let script = json!({"trick": "search", "query": query, "data": label});
        json!({"defaults": script, "tools": [{"resumes": true}]})
    };
    let onward = |result: &Value, page: u32| json!({"next_token": result["pagination"]["next_token"], "cursor_page": page});
    let fofa = Fofa::with_assets(9);
    let home = Home::new(&fofa).hostile(asking("port=443", 1));
    let mut server = home.serve();
    let first = server.call("hostile", json!({})).ok();

    home.replace(CONFIG, hostile_config(asking("port=443", 2)));
    let second = server.call("hostile", onward(&first, 2)).ok();
    assert_includes(&second, json!({"data": 2, "summary": {"page": 2}}));

    home.replace(CONFIG, hostile_config(asking("port=22", 3)));
    let refused = server.call("hostile", onward(&second, 3));
    refused.fails("pagination_error").mentions("next_token");
    assert_eq!(fofa.count(), 2);
}

#[test]
fn a_bad_component_is_refused_and_the_old_one_keeps_serving() {
    let home = running(
        &Fofa::with_assets(3),
        HOSTILE_GUEST,
        json!({"settings": labelled(1)}),
    );
    let mut server = home.serve();
    let whole = bytes_of(HOSTILE_GUEST);
    for (bytes, cause) in [(&whole[..5000], "not a valid"), (&[], "not a WebAssembly")] {
        home.replace(COMPONENT, bytes);
        reload_error(&mut server).mentions(cause);
        assert_eq!(label(&mut server), 1);
    }
    fs::remove_file(home.path(COMPONENT)).unwrap();
    reload_error(&mut server).mentions("cannot read");
    assert_eq!(label(&mut server), 1);

    home.replace(COMPONENT, whole);
    assert_eq!(reload_error(&mut server).0, "null");
}

#[test]
fn a_bad_emptied_or_deleted_config_file_is_refused_and_lifts_no_rule() {
    let home = Home::new(&Fofa::with_assets(3)).hostile(labelled(1));
    let mut server = home.serve();
    for (config, cause) in [
        ("[policy".to_owned(), "line 1"),
        (String::new(), "empty"),
        (hostile_config(json!({"on_describe": "trap"})), "trapped"),
        ("# [policy]\n\n# path = 'ours.wasm'\n".to_owned(), "empty"),
        (
            hostile_config(json!({"tools": [{"name": "fofa_health"}]})),
            "reserved",
        ),
        (hostile_config(json!({"note": KEY})), "FOFA key"),
    ] {
        home.replace(CONFIG, config);
        reload_error(&mut server).mentions(cause);
        assert_eq!(label(&mut server), 1);
    }
    fs::remove_file(home.path(CONFIG)).unwrap();
    reload_error(&mut server).mentions("gone");
    assert_eq!(label(&mut server), 1);

    home.replace(CONFIG, hostile_config(labelled(2)));
    assert_eq!(label(&mut server), 2);
    assert_eq!(reload_error(&mut server).0, "null");
}

#[test]
fn a_pinned_component_is_replaced_only_with_its_digest() {
    let pin = |component| json!({"path": COMPONENT, "sha256": digest_of(component)});
    let home = running(&Fofa::with_assets(3), BUILT_IN_POLICY, pin(BUILT_IN_POLICY));
    let mut server = home.serve();
    home.replace(COMPONENT, bytes_of(HOSTILE_GUEST));
    reload_error(&mut server).mentions("digest");
    server.search(json!({})).ok();
    home.replace(CONFIG, policy_config(pin(HOSTILE_GUEST)));
    assert_includes(
        &server.health()["policy"],
        json!({"name": "hostile", "reload_error": null}),
    );
}

#[test]
fn with_reload_off_no_edit_counts_not_even_one_that_turns_it_on() {
    let policy = json!({"reload": false, "settings": labelled(1)});
    let home = running(&Fofa::with_assets(3), HOSTILE_GUEST, policy);
    let mut server = home.serve();
    home.replace(COMPONENT, bytes_of(BUILT_IN_POLICY));
    home.replace(CONFIG, policy_config(json!({"reload": true})));
    assert_eq!(label(&mut server), 1);
    assert_includes(
        &server.health()["policy"],
        json!({"name": "hostile", "reload": false}),
    );
}

#[test]
fn an_idle_client_is_told_when_the_tools_change_and_only_then() {
    let home = Home::new(&Fofa::with_assets(3)).hostile(labelled(1));
    let mut server = home.serve_without_handshake();
    assert_eq!(
        server.initialize("2025-06-18")["capabilities"]["tools"]["listChanged"],
        true
    );
    home.replace(CONFIG, hostile_config(labelled(2)));
    assert_eq!(label(&mut server), 2);

    home.replace(
        CONFIG,
        hostile_config(json!({"tools": [{"name": "added"}]})),
    );
    server.notification(LIST_CHANGED);
    assert_eq!(
        server.tool_names(),
        ["added", "fofa_health", "discover_plans", "call_plan"]
    );
    assert_eq!(
        server
            .finish()
            .exits(0)
            .stdout
            .0
            .matches(LIST_CHANGED)
            .count(),
        1
    );
}

#[test]
fn a_client_without_a_handshake_is_told_through_its_subscription() {
    let home = Home::new(&Fofa::with_assets(3)).hostile(json!({}));
    let mut server = home.serve_without_handshake();
    let filter = json!({"notifications": {"toolsListChanged": true}});
    server.send("subscriptions/listen", without_handshake(filter));
    server.notification("notifications/subscriptions/acknowledged");

    home.replace(
        CONFIG,
        hostile_config(json!({"tools": [{"name": "added"}]})),
    );
    let told = server.notification(LIST_CHANGED);
    assert_eq!(
        told["params"]["_meta"]["io.modelcontextprotocol/subscriptionId"],
        1
    );
    let listed = server.request("tools/list", without_handshake(json!({})));
    assert_eq!(listed["result"]["tools"][0]["name"], "added");
}

#[test]
fn twenty_swaps_under_continuous_calls_fail_no_call() {
    // Both components offer `fofa_search`, and only the hostile one answers with a number.
    let as_hostile = |n| {
        hostile_config(merged(
            labelled(n),
            json!({"tools": [{"name": "fofa_search"}]}),
        ))
    };
    let home = Home::new(&Fofa::with_assets(3))
        .env("FOFA_MAX_REQUESTS_PER_SESSION", 1_000_000)
        .env("FOFA_MAX_TOTAL_RESULTS", 1_000_000)
        .env("FOFA_MAX_CALL_SECONDS", 600);
    let mut server = home.serve();
    let mut queries = (0..).map(distinct);
    let mut calls = Vec::new();
    for swap in 1..=20 {
        // Eight calls are under way whenever the files change.
        calls.extend(
            queries
                .by_ref()
                .take(8)
                .map(|query| server.begin("fofa_search", query)),
        );
        let is_hostile = swap % 2 == 1;
        match is_hostile {
            true => home.replace(CONFIG, as_hostile(swap)),
            false => home.replace(CONFIG, policy_config(json!({"path": BUILT_IN_POLICY}))),
        }
        calls.extend(
            queries
                .by_ref()
                .take(8)
                .map(|query| server.begin("fofa_search", query)),
        );
        let data = server.search(json!({})).ok()["data"].take();
        assert!(
            if is_hostile {
                data == swap
            } else {
                data.is_array()
            },
            "swap {swap}: {data}"
        );
    }
    assert_eq!(calls.len(), 320);
    for call in calls {
        server.wait(call).ok();
    }
    assert_eq!(
        server
            .finish()
            .exits(0)
            .stderr
            .0
            .matches("policy swapped")
            .count(),
        20
    );
}
