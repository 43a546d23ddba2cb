//! An identical request is paid for once.

use std::thread;
use std::time::Duration;

use crate::support::*;

#[test]
fn a_repeat_is_answered_from_the_cache_at_no_cost() {
    let fofa = Fofa::start(|r| Reply::json(merged(assets(r, 3), json!({"consumed_fpoint": 3}))));
    let mut server = Home::new(&fofa)
        .env("FOFA_MAX_REQUESTS_PER_SESSION", 1)
        .serve();
    let first = server.search(json!({})).ok();
    let ids = json!({"request_id": "again", "task_id": "other"});
    let repeat = server.search(ids.clone()).ok();
    let free = json!({"cached": true, "cost": {"consumed_fpoint": 0}, "data": first["data"],
                      "budget": first["budget"]});
    assert_includes(&repeat, merged(free, ids));
    assert_eq!(fofa.count(), 1);
}

#[test]
fn a_cached_reply_is_shaped_for_the_call_at_hand() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).serve();
    server.search(json!({"fields": ["ip", "port"]})).ok();
    let raw = server
        .search(json!({"fields": ["ip", "port"], "format": "raw"}))
        .ok();
    assert_includes(
        &raw,
        json!({"cached": true, "data": [["192.0.2.0", "443"]]}),
    );
}

#[test]
fn a_request_that_differs_in_anything_is_sent() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa).serve();
    for (tool, more) in [
        ("fofa_search", json!({})),
        ("fofa_search", distinct(1)),
        ("fofa_search", json!({"size": 5})),
        ("fofa_search", json!({"page": 2})),
        ("fofa_search", json!({"fields": ["ip"]})),
        ("fofa_search_next", json!({})),
        ("fofa_search_next", json!({"full": true, "confirm": true})),
    ] {
        server
            .call(tool, merged(json!({"query": QUERY}), more))
            .ok();
    }
    assert_eq!(fofa.count(), 7);
}

#[test]
fn failures_are_never_cached() {
    for failure in [
        Reply::error("[999999] odd"),
        Reply::rows(json!([["misaligned"]])),
    ] {
        let fofa = Fofa::replying([failure]);
        let mut server = Home::new(&fofa).serve();
        assert!(!server.search(json!({})).is_ok());
        assert_eq!(server.search(json!({})).ok()["summary"]["count"], 3);
    }
}

#[test]
fn account_info_is_always_fresh() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa).serve();
    for _ in 0..2 {
        server.call("fofa_account_info", json!({})).ok();
    }
    assert_eq!(fofa.count(), 2);
}

#[test]
fn an_entry_lasts_no_longer_than_its_setting() {
    for seconds in [0, 1] {
        let fofa = Fofa::with_assets(3);
        let mut server = Home::new(&fofa).env("FOFA_CACHE_TTL_SEC", seconds).serve();
        server.search(json!({})).ok();
        thread::sleep(Duration::from_secs(seconds));
        assert_eq!(server.search(json!({})).ok().get("cached"), None);
        assert_eq!(fofa.count(), 2);
    }
}

#[test]
fn identical_calls_in_flight_share_one_request() {
    let gate = Gate::default();
    let fofa = Fofa::replying([Reply::rows(json!(["192.0.2.10"])).held(&gate)]);
    let mut server = Home::new(&fofa).serve();
    let same = json!({"query": QUERY, "fields": ["ip"]});
    let calls: Vec<_> = (0..10)
        .map(|_| server.begin("fofa_search", same.clone()))
        .collect();
    fofa.wait_for_requests(1);
    // Another query goes past them, which gives any that would ask for themselves time to.
    server.search(distinct(1)).ok();
    gate.open();
    for call in calls {
        assert_eq!(
            server.wait(call).ok()["data"],
            json!([{"ip": "192.0.2.10"}])
        );
    }
    assert_eq!(fofa.count(), 2);
    assert_eq!(server.health()["budget"]["requests_used"], 2);
}
