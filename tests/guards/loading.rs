//! Loading, swapping and showing guards.

use super::*;

#[test]
fn a_guard_that_cannot_be_loaded_stops_the_start() {
    let fofa = Fofa::with_assets(1);
    let refusing = json!({"on_settings": "refuse", "message": "No such setting."});
    for (guards, cause) in [
        (json!([{"path": "absent.wasm"}]), "absent.wasm"),
        (json!([{"settings": {}}]), "path"),
        (json!([{"path": HOSTILE_GUARD, "setting": {}}]), "setting"),
        (
            json!([{"path": HOSTILE_GUARD, "allow": ["host"]}]),
            "lookup",
        ),
        (json!([{"path": BUILT_IN_POLICY}]), "world `guard`"),
        (
            json!([{"path": HOSTILE_GUARD, "sha256": "0".repeat(64)}]),
            "its digest is",
        ),
        (json!([guard(refusing)]), "No such setting."),
        (json!([guard(json!({"on_settings": "trap"}))]), "trapped"),
        (json!(vec![guard(json!({})); 9]), "8 guards"),
    ] {
        let home = Home::new(&fofa).file(CONFIG, policy_config(json!({"guards": guards})));
        home.run(&["search", QUERY]).exits(2).stderr.mentions(cause);
    }
    assert_eq!(fofa.count(), 0);
}

#[test]
fn an_edit_is_taken_up_even_for_a_cached_reply_and_a_bad_one_lifts_no_rule() {
    let fofa = Fofa::with_assets(2);
    let entry =
        |drop: u32| json!({"guards": [{"path": "rule.wasm", "settings": {"drop": [drop]}}]});
    let home = Home::new(&fofa)
        .file("rule.wasm", bytes_of(HOSTILE_GUARD))
        .file(CONFIG, policy_config(entry(0)));
    let mut server = home.serve();
    assert_eq!(hosts(&server.search(json!({})).ok()), [host_name(1)]);

    home.replace(CONFIG, policy_config(entry(1)));
    assert_eq!(hosts(&server.search(json!({})).ok()), [host_name(0)]);
    assert_eq!(fofa.count(), 1);

    home.replace("rule.wasm", "half a build");
    assert_eq!(hosts(&server.search(json!({})).ok()), [host_name(0)]);
    Text::of(&server.health()["policy"]["reload_error"]).mentions("rule.wasm");
}

#[test]
fn a_topic_adds_its_guards_and_each_shows_in_health_policy_show_and_the_audit() {
    let config = json!({
        "policy": {"guards": [guard(json!({"drop_text": "h0."}))]},
        "topics": {"default": {}, "interns": {"guards": [guard(json!({"drop_text": "h1."}))]}},
        "audit": {"enabled": true},
    });
    let mut home = Home::new(&Fofa::with_assets(3)).file(CONFIG, toml::to_string(&config).unwrap());
    let digest = digest_of(HOSTILE_GUARD);
    for (topic, count) in [("default", 1), ("interns", 2)] {
        home = home.env("FOFA_TOPIC", topic);
        let mut server = home.serve();
        assert_eq!(
            hosts(&server.search(json!({})).ok()),
            Vec::from_iter((count..3).map(host_name))
        );
        let shown = json!({"name": "hostile-guard", "sha256": digest, "source": HOSTILE_GUARD});
        assert_eq!(
            server.health()["policy"]["guards"],
            json!(vec![shown; count])
        );
        let show = home.run(&["policy", "show"]).exits(0).stdout;
        assert_eq!(show.0.matches(&digest).count(), count);
        let audit = home.run(&["audit", "--json"]).exits(0).stdout;
        let record = Text(audit.0.lines().last().unwrap().into()).json();
        assert_eq!(
            record["digest"],
            digest_of(BUILT_IN_POLICY) + &format!("+{digest}").repeat(count)
        );
    }
}

#[test]
fn reloading_stops_only_once_a_topics_guard_has_loaded() {
    let config = |path: &str| {
        let guards = json!([{"path": path, "settings": {"drop_text": "h0."}}]);
        toml::to_string(
            &json!({"policy": {"reload": false}, "topics": {"default": {"guards": guards}}}),
        )
        .unwrap()
    };
    let home = Home::new(&Fofa::with_assets(2))
        .file("cut.wasm", "half a build")
        .file(CONFIG, "[topics.default]");
    let mut server = home.serve();
    home.replace(CONFIG, config("cut.wasm"));
    Text::of(&server.health()["policy"]["reload_error"]).mentions("cut.wasm");
    home.replace(CONFIG, config(HOSTILE_GUARD));
    assert_eq!(hosts(&server.search(json!({})).ok()), [host_name(1)]);
    assert_eq!(server.health()["policy"]["reload"], false);
}

#[test]
fn a_field_that_no_search_can_give_a_guard_is_a_problem_in_health_and_policy_check() {
    let section = merged(guard(json!({})), json!({"fields": ["titel"]}));
    let home =
        Home::new(&Fofa::with_assets(1)).file(CONFIG, policy_config(json!({"guards": [section]})));
    home.run(&["health"])
        .stdout
        .mentions("PROBLEM")
        .mentions("titel");
    home.run(&["policy", "check", HOSTILE_GUARD])
        .exits(1)
        .stdout
        .mentions("titel");
}

#[test]
fn a_guard_in_the_policys_place_is_named_as_one() {
    let home = Home::new(&Fofa::with_assets(1))
        .file(CONFIG, policy_config(json!({"path": HOSTILE_GUARD})));
    home.run(&["search", QUERY])
        .exits(2)
        .stderr
        .mentions("is a guard, not a policy");
}

#[test]
fn the_limit_on_landlock_is_a_known_setting() {
    let home = Home::new(&Fofa::with_assets(1)).env("FOFA_MCP_LANDLOCK_ABI", 2);
    home.run(&["search", QUERY])
        .exits(0)
        .stderr
        .omits("not a known setting");
}
