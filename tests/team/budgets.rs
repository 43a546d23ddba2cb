//! A topic's budget and settings, for each of its clients.

use super::*;

#[test]
fn the_released_settings_are_each_clients_daily_budget_and_outlast_a_kill() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).env("FOFA_MAX_REQUESTS_PER_SESSION", 2);
    let tokens = ["a", "b"].map(|name| add(&home, name, ""));
    let team = Team::start(&home);
    let a = team.client(&tokens[0]);
    a.search(distinct(0)).ok();
    let budget = a.in_session().search(distinct(1)).ok()["budget"].clone();
    assert_includes(
        &budget,
        json!({"requests_used": 2, "max_requests": 2, "results_seen": 6}),
    );
    team.process.kill();

    let team = Team::start(&home);
    team.client(&tokens[0])
        .search(distinct(2))
        .fails("policy_denied")
        .mentions(budget["renews_at"].as_str().unwrap());
    assert_eq!(
        team.client(&tokens[1]).search(distinct(0)).ok()["budget"]["requests_used"],
        1
    );
    let listed = home
        .run(&["clients", "list", "--json"])
        .exits(0)
        .stdout
        .json();
    assert_includes(
        &listed[0],
        json!({"name": "a", "state": "active", "daily": {"requests": {"used": 2, "limit": 2}}}),
    );
    assert!(listed[0]["last_used_at"].is_string());
}

#[test]
fn a_topics_budget_is_each_clients_and_the_homes_is_everyones() {
    let fofa = Fofa::with_assets(500);
    let config = "budget.daily.rows = 250\n[topics.web]\nbudget.daily = { rows = 100 }";
    let home = Home::new(&fofa).file(CONFIG, config);
    let team = Team::start(&home);
    let [a, b, c] = ["a", "b", "c"].map(|name| team.client(&add(&home, name, "--topic web")));
    let exported = a.call("fofa_export", json!({"query": QUERY})).ok();
    assert_includes(
        &exported["summary"],
        json!({"rows_written": 100, "stopped_reason": "budget"}),
    );
    a.search(json!({"size": 1}))
        .fails("policy_denied")
        .mentions("this client's daily budget");
    b.search(json!({})).ok();
    c.search(json!({}))
        .fails("policy_denied")
        .mentions("[budget.daily]")
        .mentions("size 50");
    home.run(&["search", QUERY, "-n", "51"])
        .exits(1)
        .stderr
        .mentions("[budget.daily]");
    assert_includes(
        &records(&home, &["--client", "a"])[0],
        json!({"client": "a", "topic": "web", "rows": 100}),
    );
}

#[test]
fn calls_at_once_cannot_overrun_a_clients_budget() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file(CONFIG, "[topics.default]\nbudget.monthly.requests = 5");
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", ""));
    let calls: Vec<_> = (0..15)
        .map(|n| client.begin("fofa_search", distinct(n)))
        .collect();
    let passed = calls
        .into_iter()
        .map(|call| call.finish().outcome())
        .filter(Outcome::is_ok);
    assert_eq!((passed.count(), fofa.count()), (5, 5));
}

#[test]
fn a_topics_settings_replace_the_policys_for_it_alone_on_every_front() {
    let fofa = Fofa::with_assets(3);
    let config = |domain: &str| {
        format!(
            "policy.settings.denied_fields = ['city']\n[topics.red]\n[topics.web]\nsettings.scope.domains = [{domain}]"
        )
    };
    let home = Home::new(&fofa).file(CONFIG, config("'web.example'"));
    let team = Team::start(&home);
    let [web, red] =
        ["web", "red"].map(|topic| team.client(&add(&home, topic, &format!("--topic {topic}"))));
    let sent_by = |client: &Client| {
        client
            .call("fofa_check_query", json!({"query": "port=80"}))
            .ok()["data"]["sent"]
            .clone()
    };
    Text::of(&sent_by(&web)).mentions("web.example");
    assert_eq!(sent_by(&red), r#"port="80""#);
    web.search(json!({"fields": "city"})).fails("policy_denied");
    home.run(&["--topic", "web", "check", "port=80"])
        .exits(0)
        .stdout
        .mentions("web.example");

    home.replace(CONFIG, config("'new.example'"));
    Text::of(&sent_by(&web)).mentions("new.example");
    home.replace(CONFIG, config("7"));
    Text::of(&sent_by(&web)).mentions("new.example");
    home.run(&["health"])
        .exits(2)
        .stderr
        .mentions("[topics.web]");
}
