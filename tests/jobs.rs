//! What exports and collects share: the time limit over MCP, and the log.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::support::*;

const ROWS: usize = 4500;

/// Whether this is a page of [`QUERY`], and not of a search by which a collect follows its rows.
fn is_first_search(request: &Request) -> bool {
    request.path.starts_with("/search/") && request.query().trim_matches(['(', ')']) == QUERY
}

/// A FOFA that holds back its request numbered `nth`, from 0, until the gate opens. The first is for
/// the allowance.
fn holding(nth: usize) -> (Fofa, Gate, Home) {
    let gate = Gate::default();
    let held = gate.clone();
    let fofa = Fofa::start(move |request| {
        let rows = if is_first_search(request) { ROWS } else { 0 };
        let reply = Reply::json(assets(request, rows));
        if request.index == nth {
            reply.held(&held)
        } else {
            reply
        }
    });
    let home = Home::new(&fofa).env("FOFA_MAX_JOB_SECONDS", 5);
    (fofa, gate, home)
}

#[track_caller]
fn assert_paused(result: &Value) {
    let summary = &result["summary"];
    assert_includes(
        summary,
        json!({"stopped_reason": "time_limit", "complete": false}),
    );
    Text::of(&summary["next_step"]).mentions("same call");
}

/// Repeats the call for as long as it pauses, which a busy machine can make it do more than once.
#[track_caller]
fn finish(server: &mut Server, tool: &str, arguments: &Value) -> Value {
    let mut results = (0..20).map(|_| server.call(tool, arguments.clone()).ok());
    let last = results.find(|result| result["summary"]["stopped_reason"] != "time_limit");
    let last = last.unwrap();
    assert_eq!(last["summary"]["complete"], true, "{last}");
    last
}

#[track_caller]
fn assert_no_page_twice(fofa: &Fofa) {
    let searches = fofa.requests().into_iter().filter(is_first_search);
    let mut cursors: Vec<_> = searches.map(|r| r.param("next").to_owned()).collect();
    let count = cursors.len();
    cursors.sort();
    cursors.dedup();
    assert_eq!(cursors.len(), count);
}

#[track_caller]
fn assert_has_every_row(result: &Value) {
    let file = std::fs::read_to_string(result["path"].as_str().unwrap()).unwrap();
    let hosts: Vec<_> = (0..ROWS).map(host_name).collect();
    assert_eq!(Vec::from_iter(file.lines().skip(1)), hosts);
}

#[test]
fn the_same_call_goes_on_with_an_export_and_pays_for_no_page_twice() {
    for (nth, file) in [(0, ""), (1, ""), (2, ""), (2, "a.csv")] {
        let (fofa, gate, home) = holding(nth);
        let mut server = home.serve();
        let arguments = json!({"query": QUERY, "fields": ["host"], "file": file});
        let paused = server.call("fofa_export", arguments.clone()).ok();
        assert_paused(&paused);
        gate.open();
        let finished = finish(&mut server, "fofa_export", &arguments);
        assert_eq!(finished["path"], paused["path"]);
        assert_has_every_row(&finished);
        assert_no_page_twice(&fofa);
    }
}

#[test]
fn a_paused_export_outlasts_the_server_and_is_no_other_calls() {
    let (_fofa, gate, home) = holding(2);
    let arguments = json!({"query": QUERY, "fields": ["host"]});
    let paused = home.serve().call("fofa_export", arguments.clone()).ok();
    assert_paused(&paused);
    gate.open();
    let mut server = home.serve();
    let other = merged(arguments.clone(), json!({"limit": 1}));
    assert_ne!(
        server.call("fofa_export", other).ok()["path"],
        paused["path"]
    );
    let finished = finish(&mut server, "fofa_export", &arguments);
    assert_eq!(finished["path"], paused["path"]);
    assert_has_every_row(&finished);
}

#[test]
fn the_same_call_goes_on_with_a_collect_and_pays_for_no_page_twice() {
    for nth in [1, 2] {
        let (fofa, gate, home) = holding(nth);
        let mut server = home.serve();
        let arguments = json!({"name": "acme", "query": QUERY});
        assert_paused(&server.call("inventory_collect", arguments.clone()).ok());
        gate.open();
        let finished = finish(&mut server, "inventory_collect", &arguments);
        assert_eq!(finished["summary"]["assets"], ROWS);
        assert_no_page_twice(&fofa);
    }
}

#[test]
fn a_collect_that_waits_for_the_lock_answers_in_time() {
    let (fofa, gate, home) = holding(1);
    let _first = home.spawn(&["inventory", "collect", "acme", "--query", QUERY]);
    fofa.wait_for_requests(2);
    let arguments = json!({"name": "acme", "query": QUERY});
    let waited = home.serve().call("inventory_collect", arguments).ok();
    assert_paused(&waited);
    Text::of(&waited["warnings"]).mentions("Another collect");
    gate.open();
}

#[test]
fn the_command_line_has_no_time_limit() {
    let searches = AtomicUsize::new(0);
    let fofa = Fofa::start(move |request| {
        let delay = 1500 * u64::from(searches.fetch_add(1, Ordering::SeqCst) % 2 == 1);
        Reply::json(assets(request, 3)).delayed(Duration::from_millis(delay))
    });
    let home = Home::new(&fofa).env("FOFA_MAX_JOB_SECONDS", 1);
    let exit = home.run(&["export", QUERY, "-o", "a.csv"]).exits(0);
    exit.stderr.mentions("3 rows written");
    home.run(&["inventory", "collect", "acme", "--query", QUERY])
        .exits(0);
}

#[test]
fn a_topic_that_allows_only_the_export_can_export() {
    let config = "[topics.default]\nallow = ['fofa:fofa_export']";
    let mut server = Home::new(&Fofa::with_assets(3))
        .file(CONFIG, config)
        .serve();
    let result = server.call("fofa_export", json!({"query": QUERY})).ok();
    assert_eq!(result["summary"]["rows_written"], 3);
    server
        .call("fofa_search_next", json!({"query": QUERY}))
        .fails("policy_denied");
}

#[test]
fn the_debug_log_follows_each_page_without_the_query() {
    let home = Home::new(&Fofa::with_assets(5)).env("FOFA_LOG_LEVEL", "DEBUG");
    let exit = home
        .run(&["export", QUERY, "-o", "a.csv", "--page-size", "2"])
        .exits(0);
    exit.stderr.mentions("job stopped").omits("example.com");
    let is_page = |line: &&str| line.contains("job{") && line.contains("page size=");
    assert_eq!(
        exit.stderr.0.lines().filter(is_page).count(),
        3,
        "{}",
        exit.stderr.0
    );
}

#[test]
fn a_page_that_fails_after_a_pause_is_reported_and_not_asked_for_without_end() {
    let gate = Gate::default();
    let held = gate.clone();
    let fofa = Fofa::start(move |request| {
        if is_first_search(request) {
            Reply::error("[820000] 查询语法错误").held(&held)
        } else {
            Reply::json(assets(request, 0))
        }
    });
    let mut server = Home::new(&fofa).env("FOFA_MAX_JOB_SECONDS", 5).serve();
    let arguments = json!({"query": QUERY, "fields": ["host"]});
    assert_paused(&server.call("fofa_export", arguments.clone()).ok());
    gate.open();
    server.call("fofa_export", arguments).fails("invalid_query");
    assert_no_page_twice(&fofa);
}

#[test]
fn a_pending_page_is_no_other_exports() {
    let (fofa, gate, home) = holding(1);
    let mut server = home.serve();
    let arguments = json!({"query": QUERY, "fields": ["host"], "file": "a.csv"});
    assert_paused(&server.call("fofa_export", arguments.clone()).ok());
    gate.open();
    let other = merged(arguments, json!({"limit": 5, "file": "b.csv"}));
    server.call("fofa_export", other).ok();
    assert_eq!(fofa.requests().last().unwrap().param("size"), "5");
}

#[test]
fn a_collects_limit_holds_across_a_pause() {
    let (_fofa, gate, home) = holding(2);
    let mut server = home.serve();
    let arguments = json!({"name": "acme", "query": QUERY, "limit": 3000});
    assert_paused(&server.call("inventory_collect", arguments.clone()).ok());
    gate.open();
    let mut results = (0..20).map(|_| server.call("inventory_collect", arguments.clone()).ok());
    let last = results.find(|result| result["summary"]["stopped_reason"] != "time_limit");
    assert_includes(
        &last.unwrap()["summary"],
        json!({"stopped_reason": "limit", "assets": 3000}),
    );
}
