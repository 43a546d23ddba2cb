//! Starting and ending, limits, and fair turns.

use super::*;

#[test]
fn a_setup_that_would_expose_tokens_or_cannot_work_stops_the_start() {
    let oidc = |more: &str| format!("[http.oidc]\naudience = 'a'\n{more}");
    for (config, address, cause) in [
        (String::new(), "0.0.0.0:0", "behind_proxy"),
        ("http.behind_proxy = true".into(), "127.0.0.1:0", "set url"),
        (
            "http.cert = 'a.pem'".into(),
            "127.0.0.1:0",
            "both cert and key",
        ),
        (
            "http = { cert = 'a.pem', key = 'b.pem' }".into(),
            "127.0.0.1:0",
            "a.pem",
        ),
        (
            "http.url = 'http://fofa.example.com'".into(),
            "127.0.0.1:0",
            "https",
        ),
        (
            oidc("issuer = 'http://id.example.com'\ntopics.x = 'default'"),
            "127.0.0.1:0",
            "https",
        ),
        (
            oidc("issuer = 'http://127.0.0.1:1'\ntopics.x = 'wbe'"),
            "127.0.0.1:0",
            "[topics.wbe]",
        ),
        ("budget.daily.row = 1".into(), "127.0.0.1:0", "row"),
        (String::new(), "8377", "127.0.0.1:8377"),
    ] {
        let home = Home::new(&Fofa::with_assets(0)).file(CONFIG, config);
        home.run(&["serve", "--http", address])
            .exits(2)
            .stderr
            .mentions(cause);
    }
    let home = Home::new(&Fofa::with_assets(0)).file(CONFIG, TOPICS);
    home.run(&["--topic", "web", "serve", "--http", "127.0.0.1:0"])
        .exits(2)
        .stderr
        .mentions("token chooses");
}

#[test]
fn sigterm_lets_calls_finish_and_ends_idle_streams() {
    let gate = Gate::default();
    let fofa = held_by(&gate);
    let home = Home::new(&fofa);
    let mut team = Team::start(&home);
    let client = team.client(&add(&home, "a", ""));
    let session = client.in_session();
    let mut stream = session.http("GET /mcp").begin();
    assert_eq!(stream.status(), 200);
    let calls = [
        client.begin("fofa_search", distinct(0)),
        session.begin("fofa_search", distinct(1)),
    ];
    fofa.wait_for_requests(2);
    team.process.signal("TERM");
    team.process.wait_for_log("ending");
    gate.open();
    for call in calls {
        assert_eq!(call.finish().outcome().ok()["summary"]["count"], 3);
    }
    stream.finish();
    assert_eq!(team.process.finish().exits(0).stdout.0, "");
}

#[test]
fn a_client_past_a_limit_is_refused_and_the_others_notice_nothing() {
    let gate = Gate::default();
    let fofa = held_by(&gate);
    let home = Home::new(&fofa);
    let team = Team::start(&home);
    let [greedy, other] = ["a", "b"].map(|name| team.client(&add(&home, name, "")));
    let calls: Vec<_> = (0..16)
        .map(|n| greedy.begin("fofa_search", distinct(n)))
        .collect();
    fofa.wait_for_requests(16);
    greedy
        .search(json!({}))
        .fails("rate_limit")
        .mentions("16 calls");
    greedy
        .http("POST /mcp")
        .header("Content-Length", "3000000")
        .send()
        .is(413);

    let listen = || {
        greedy
            .request(
                "subscriptions/listen",
                json!({"notifications": {"toolsListChanged": true}}),
            )
            .begin()
    };
    let mut streams = Vec::new();
    while let mut stream = listen()
        && stream.status() == 200
    {
        streams.push(stream);
        assert!(streams.len() + calls.len() <= 64);
    }
    assert_eq!(listen().status(), 429);
    other.call("fofa_check_query", json!({"query": QUERY})).ok();
    gate.open();
    calls
        .into_iter()
        .for_each(|call| drop(call.finish().outcome().ok()));
}

#[test]
fn the_session_that_has_gone_unused_for_longest_makes_room() {
    let home = Home::new(&Fofa::with_assets(0));
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", ""));
    let sessions: Vec<_> = (0..32).map(|_| client.in_session()).collect();
    let ping = |session: &Client| session.request("ping", json!({})).send().status;
    assert_eq!(ping(&sessions[0]), 200);
    client.in_session();
    assert_eq!([0, 1, 2].map(|n| ping(&sessions[n])), [200, 404, 200]);
    sessions[2].http("DELETE /mcp").send().is(200);
    assert_eq!(ping(&sessions[2]), 404);
}

#[test]
fn while_one_client_exports_and_searches_anothers_search_waits_two_turns_at_most() {
    let fofa = Fofa::start(|request| {
        let mut body = assets(request, 100_000);
        // Pages of one row make for a long export.
        body["results"]
            .as_array_mut()
            .into_iter()
            .for_each(|rows| rows.truncate(1));
        Reply::json(body)
    });
    let home = Home::new(&fofa).unset("FOFA_REQUESTS_PER_SEC");
    let team = Team::start(&home);
    let [busy, other] = ["a", "b"].map(|name| team.client(&add(&home, name, "")));
    other.call("fofa_check_query", json!({"query": QUERY})).ok();
    let mut calls = vec![busy.begin("fofa_export", json!({"query": QUERY}))];
    calls.extend((0..10).map(|n| busy.begin("fofa_search", distinct(n))));
    fofa.wait_for_requests(2);
    for n in [100, 101] {
        let before = fofa.count();
        other.search(distinct(n)).ok();
        let is_ours = |request: &Request| request.query() == distinct(n)["query"];
        assert!(fofa.requests()[before..].iter().position(is_ours) <= Some(2));
    }
}

#[test]
fn the_audit_is_always_on_and_a_call_that_cannot_be_recorded_does_not_run() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file(CONFIG, "audit.enabled = false");
    let team = Team::start(&home);
    let client = team.client(&add(&home, "a", ""));
    client.search(json!({})).ok();
    let [_started, added, searched] = &records(&home, &[])[..] else {
        panic!()
    };
    assert_includes(
        added,
        json!({"client": null, "plan": "clients", "method": "add", "task_id": "a"}),
    );
    assert_includes(
        searched,
        json!({"client": "a", "method": "fofa_search", "outcome": "ok", "rows": 3}),
    );

    std::fs::remove_file(home.path("data/audit.sqlite3")).unwrap();
    std::fs::create_dir(home.path("data/audit.sqlite3")).unwrap();
    client
        .search(distinct(1))
        .fails("storage_error")
        .omits("fofa home");
    assert_eq!(fofa.count(), 1);
}

#[test]
fn a_snippet_for_a_teams_server_holds_no_token_and_passes_warden() {
    let home = Home::new(&Fofa::with_assets(0));
    for (client, secret) in [
        ("cursor", "FOFA_MCP_TOKEN"),
        ("vscode", r#""password": true"#),
        ("claude-code", "FOFA_MCP_TOKEN"),
        ("claude-desktop", r#""Authorization:${AUTH_HEADER}""#),
        ("codex", "FOFA_MCP_TOKEN"),
    ] {
        let snippet = home
            .run(&["client-config", client, "--url", "https://fofa.example.com"])
            .exits(0)
            .stdout;
        snippet
            .mentions("https://fofa.example.com/mcp")
            .mentions(secret)
            .omits("FOFA_HOME");
        let file = if client == "codex" {
            "config.toml"
        } else {
            "mcp.json"
        };
        home.replace(&format!("cwd/{file}"), &snippet.0);
        home.run(&["warden", "scan", "--config", file, "--fail-on", "low"])
            .exits(0);
    }
    home.run(&[
        "client-config",
        "cursor",
        "--url",
        "http://fofa.example.com",
    ])
    .exits(2)
    .stderr
    .mentions("https");
}

#[test]
fn a_clients_token_in_the_environment_is_no_setting() {
    let home = Home::new(&Fofa::with_assets(1));
    let token = add(&home, "a", "");
    let exit = home
        .env("FOFA_MCP_TOKEN", token)
        .run(&["search", QUERY])
        .exits(0);
    exit.stderr.omits("FOFA_MCP_TOKEN");
}
