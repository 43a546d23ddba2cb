//! At `FOFA_LOG_LEVEL=DEBUG`, a call can be followed from start to end by its request id.

use super::*;

/// The log's lines with this request id hold these steps in order, and end with the line `call`.
#[track_caller]
fn assert_steps(log: &Text, id: &str, steps: &[&str]) {
    let field = format!("request_id=\"{id}\"");
    let mut lines = log.0.lines().filter(|line| line.contains(&field));
    for step in ["call received", "topic allows"].iter().chain(steps) {
        assert!(lines.any(|line| line.contains(step)), "{step}\n{}", log.0);
    }
    assert!(lines.next_back().unwrap().contains("INFO call "));
}

#[test]
fn a_search_is_followed_through_guards_cache_pacing_and_retries() {
    let rows = json!([["secret-row", "secret-host", "192.0.2.1", "443"]]);
    let fofa = Fofa::replying([Reply::server_fault(), Reply::rows(rows)]);
    let mut server = Home::new(&fofa)
        .file(CONFIG, policy_config(json!({"guards": [guard(json!({}))]})))
        .env("FOFA_LOG_LEVEL", "DEBUG")
        .env("FOFA_MAX_RETRIES", 1)
        .env("FOFA_REQUESTS_PER_SEC", 10)
        .serve();
    for id in ["first", "again"] {
        let search = json!({"query": "title=secret-query", "fields": ["title"], "request_id": id});
        server.search(search).ok();
    }
    let log = server.finish().stderr;
    let steps = [
        "policy prepared",
        "guard checks the request",
        "cache miss",
        "attempt=1",
        "waiting for pacing",
        "sending the request",
        "attempt failed",
        "attempt=2",
        "status=200",
        "policy shaped",
        "guard checks the result",
    ];
    assert_steps(&log, "first", &steps);
    assert_steps(&log, "again", &["cache hit", "policy shaped"]);
    let sent = fofa.last();
    log.omits("secret-")
        .omits(sent.param("key"))
        .omits(sent.param("qbase64").trim_end_matches('='));
}

#[test]
fn calls_of_a_component_and_a_server_are_followed_without_their_arguments() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&merged(with_files(&peer, json!({})), with_box(json!({}))));
    let home = home.env("FOFA_LOG_LEVEL", "DEBUG");
    let mut server = home.serve();
    for (plan, method, params) in [
        ("box", "write", put("note", "secret-note")),
        ("files", "read_file", json!({"path": "secret-path"})),
    ] {
        let call = merged(call_of(plan, method, params), json!({"request_id": plan}));
        server.call("call_plan", call).ok();
    }
    let log = server.finish().stderr;
    assert_steps(&log, "box", &["running the plan", "committed=true"]);
    assert_steps(&log, "files", &["calling the server", "ok=true"]);
    log.omits("secret-");
}
