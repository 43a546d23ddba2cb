//! Plans that are guests: loading and reloading them, and what their store lets them do.

use super::*;

#[test]
fn a_component_is_loaded_by_its_digest_and_gets_its_settings() {
    let keys =
        json!({"path": "box.wasm", "sha256": digest_of(HOSTILE_PLAN), "settings": {"tone": "dry"}});
    let home = home(&with_box(keys)).file("box.wasm", bytes_of(HOSTILE_PLAN));
    assert_includes(
        &home.serve().plan("box", "read", json!({})).ok(),
        json!({"plan": "box", "method": "read", "data": {"settings": {"tone": "dry"}}}),
    );
    assert!(!home.path(STORE).exists(), "the store is made on first use");
}

#[test]
fn an_edit_reloads_a_plan_unless_it_says_not_to_and_its_store_stays() {
    for (reloads, tone) in [(true, "warm"), (false, "dry")] {
        let config = |tone| with_box(json!({"reload": reloads, "settings": {"tone": tone}}));
        let home = home(&config("dry"));
        let mut server = home.serve();
        server.steps("box", json!([put("a", "")]));
        home.replace(CONFIG, toml_of(&config("warm")));
        let result = server.plan("box", "read", json!({})).ok();
        assert_eq!(result["data"]["settings"]["tone"], tone);
        assert_eq!(server.count("box"), 1);
    }
}

#[test]
fn a_broken_replacement_leaves_the_old_plan_serving() {
    let home =
        home(&with_box(json!({"path": "box.wasm"}))).file("box.wasm", bytes_of(HOSTILE_PLAN));
    let mut server = home.serve();
    home.replace("box.wasm", "no component");
    assert_eq!(server.count("box"), 0);
    Text::of(&server.health()).mentions("cannot load the plan box");
}

#[test]
fn a_call_that_ends_badly_stores_nothing() {
    let home = home(&with_box(json!({}))).env("FOFA_GUEST_TIMEOUT_SEC", 3);
    let mut server = home.serve();
    server.steps("box", json!([put("kept", "")]));
    for (end, kind) in [
        ("trap", "policy_fault"),
        ("refuse", "policy_denied"),
        ("garble", "policy_fault"),
        ("spin", "policy_fault"),
    ] {
        let steps = json!([put("lost", ""), {"do": "remove", "id": "kept"}]);
        server
            .plan("box", "write", json!({"steps": steps, "then": end}))
            .fails(kind);
        assert_eq!(
            server.steps("box", json!([{"do": "find"}]))[0],
            json!(["kept"])
        );
    }
}

#[test]
fn a_read_only_method_cannot_write() {
    let mut server = home(&with_box(json!({}))).serve();
    server.steps("box", json!([put("kept", "")]));
    let steps = json!([put("new", ""), {"do": "remove", "id": "kept"}, {"do": "find"}]);
    let result = server.plan("box", "read", json!({"steps": steps})).ok();
    let refused = json!({"error": "a read-only method cannot write"});
    assert_eq!(
        result["data"]["results"],
        json!([refused, refused, ["kept"]])
    );
}

#[test]
fn a_full_store_refuses_more_until_something_is_removed() {
    let mut server = home(&with_box(json!({"quota_mib": 0.01}))).serve();
    let text = "x".repeat(6000);
    let steps = json!([
        put("a", &text), put("b", &text), put("a", &text), {"do": "remove", "id": "a"}, put("b", &text),
    ]);
    let results = server.steps("box", steps);
    Text::of(&results[1]).mentions("quota_mib");
    assert_eq!([&results[0], &results[2], &results[4]], ["a", "a", "b"]);
}

#[test]
fn what_is_past_the_stores_limits_is_refused() {
    let mut server = home(&with_box(json!({}))).serve();
    for (step, fact) in [
        (put("", ""), "1 to 300 bytes"),
        (put("a", &"x".repeat(300 << 10)), "256 KiB"),
        (json!({"do": "put", "id": "a", "body": "{"}), "not JSON"),
        (json!({"do": "find", "limit": 201}), "200 documents"),
        (json!({"do": "find", "words": "a ".repeat(33)}), "32 words"),
    ] {
        Text::of(&server.steps("box", json!([step]))[0]["error"]).mentions(fact);
    }
    assert_eq!(server.count("box"), 0);
}

#[test]
fn one_plan_cannot_read_anothers_store() {
    let plan = json!({"path": HOSTILE_PLAN});
    let mut server = home(&json!({"plans": {"box": plan, "spy": plan}})).serve();
    server.steps("box", json!([put("a", "private")]));
    for place in ["things", "../box/things", "box.things", "%", "' OR 1=1 --"] {
        let steps = json!([
            {"do": "get", "in": place, "id": "a"},
            {"do": "find", "in": place},
            {"do": "find", "in": place, "words": "private"},
            {"do": "remove", "in": place, "id": "a"},
        ]);
        assert_eq!(server.steps("spy", steps), json!([null, [], [], false]));
    }
    assert_eq!(server.count("box"), 1);
}
