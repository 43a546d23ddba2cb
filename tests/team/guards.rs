//! One topic's guards are no other topic's business.

use super::*;

fn with_red_guard(settings: Value) -> String {
    let topics = json!({"web": {}, "red": {"guards": [guard(settings)]}});
    toml::to_string(&json!({"topics": topics})).unwrap()
}

#[test]
fn a_guard_that_is_loading_holds_up_only_its_own_topic() {
    let home = Home::new(&Fofa::with_assets(3))
        .file(CONFIG, TOPICS)
        .env("FOFA_GUEST_TIMEOUT_SEC", 60);
    let team = Team::start(&home);
    let [web, red] =
        ["web", "red"].map(|topic| team.client(&add(&home, topic, &format!("--topic {topic}"))));
    let count = |client: &Client| client.search(json!({})).ok()["summary"]["count"].clone();

    // This guard never finishes loading, so red's call ends only under the next edit.
    let endless = json!({"on_settings": "sleep", "ms": 3_600_000});
    home.replace(CONFIG, with_red_guard(endless));
    assert_eq!(count(&web), 3);
    let waiting = red.begin("fofa_search", json!({"query": QUERY}));
    assert_eq!(count(&web), 3);
    home.replace(CONFIG, with_red_guard(json!({"drop": [0]})));
    assert_eq!(waiting.finish().outcome().ok()["summary"]["count"], 2);

    // A guard that fails to load lifts no rule.
    let refusing = json!({"on_settings": "refuse", "message": "No."});
    home.replace(CONFIG, with_red_guard(refusing));
    assert_eq!(count(&red), 2);
    assert_eq!(count(&web), 3);
    let health = red.call("fofa_health", json!({})).ok();
    assert!(health["policy"]["reload_error"].is_string());
}
