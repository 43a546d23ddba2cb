//! The record of every call.

use super::formats::{AUDIT_V1, with_database};
use super::*;

#[test]
fn allowed_denied_unknown_failed_and_timed_out_calls_each_leave_their_outcome() {
    let peer = Peer::new(json!({
        "tools": (["ok", "hidden", "fail", "slow"].map(|name| tool(name, "A step."))),
        "on": {"tools/call fail": {"error": {"code": -1, "message": "no"}}, "tools/call slow": "hang"},
    }));
    let topics = json!({"topics": {"default": {"allow": ["files:[!h]*"]}}});
    let home = pinned(&merged(
        with_files(&peer, json!({"timeout_sec": 3})),
        topics,
    ));
    let mut server = home.serve();
    let methods = ["ok", "hidden", "absent", "fail", "slow"];
    for method in methods {
        server.plan("files", method, json!({}));
        server.health();
    }
    let records = records(&home, &[]);
    assert_eq!(column(&records, "method"), json!(methods));
    assert_eq!(
        column(&records, "outcome"),
        json!(["ok", "denied", "unknown", "failed", "timeout"])
    );
}

#[test]
fn a_record_has_its_fields_and_no_content() {
    let fofa = Fofa::start(|request| {
        Reply::json(merged(assets(request, 3), json!({"consumed_fpoint": 2})))
    });
    let home = Home::new(&fofa).file(CONFIG, toml_of(&with_box(json!({}))));
    let mut server = home.serve();
    server
        .search(json!({"request_id": "r-1", "task_id": "case-7"}))
        .ok();
    server.plan("fofa", "search", json!({"query": QUERY}));
    server.steps("box", json!([put("a", "private")]));
    let records = records(&home, &[]);
    assert_includes(
        &records[0],
        json!({
            "topic": "default", "request_id": "r-1", "task_id": "case-7", "plan": "fofa",
            "method": "fofa_search", "digest": digest_of(BUILT_IN_POLICY), "outcome": "ok", "fpoints": 2,
        }),
    );
    assert!(records[0]["duration_ms"].is_u64());
    assert!(humantime::parse_rfc3339(records[0]["time"].as_str().unwrap()).is_ok());
    assert_eq!(records[0]["fingerprint"], records[1]["fingerprint"]);
    assert_ne!(records[0]["fingerprint"], records[2]["fingerprint"]);
    assert_eq!(records[2]["digest"], digest_of(HOSTILE_PLAN));
    Text::of(&records.into())
        .omits("example.com")
        .omits("private");
}

#[test]
fn a_call_that_cannot_be_recorded_does_not_run() {
    let (fofa, peer) = (Fofa::with_assets(3), Peer::with_tools(file_tools()));
    let audit = json!({"audit": {"path": "plain/audit.db"}});
    let home = pinned(&merged(with_files(&peer, json!({})), audit));
    let home = home.env("FOFA_API_BASE", fofa.base()).file("plain", "");
    let mut server = home.serve();
    for outcome in [server.search(json!({})), server.read_file()] {
        outcome
            .fails("storage_error")
            .mentions("did not run")
            .mentions("audit.db");
    }
    assert_eq!((fofa.count(), peer.starts().len()), (0, 1));
    server.health();
    std::fs::remove_file(home.path("plain")).unwrap();
    server.read_file().ok();
    assert_eq!(records(&home, &[]).len(), 1);
}

#[test]
fn a_call_that_was_cut_off_is_on_record() {
    let peer = Peer::new(json!({"tools": file_tools(), "on": {"tools/call": "hang"}}));
    let home = pinned(&with_files(&peer, json!({})));
    let mut server = home.serve();
    server.begin("call_plan", call_of("files", "write_file", json!({})));
    peer.wait_for("tools/call");
    drop(server);
    assert_eq!(
        column(&records(&home, &[]), "outcome"),
        json!(["unfinished"])
    );
}

#[test]
fn content_is_kept_only_redacted() {
    let peer = Peer::with_tools(file_tools());
    let audit = json!({"audit": {"keep_content": true}});
    let home = pinned(&merged(with_files(&peer, json!({})), audit));
    let mut server = home.serve();
    let params = json!({"path": "a.txt", "password": "hunter2hunter2", "note": "Authorization: Bearer abcDEF123456abcDEF123456"});
    server.plan("files", "read_file", params).ok();
    let note = json!({"note": "seen: password=hunter2\n后台密码：hunter2\nport=443"});
    server.plan("files", "write_file", note).ok();
    server
        .plan("files", KEY, json!({KEY: KEY}))
        .fails("policy_denied");
    let records = records(&home, &[]);
    assert_eq!(records[0]["arguments"]["path"], "a.txt");
    assert_eq!(records[0]["result"]["ok"], true);
    Text::of(&records[1]["arguments"]).mentions("port=443");
    Text::of(&records.into()).omits("hunter2").omits("abcDEF");
    server.finish();
    assert_no_key(&String::from_utf8_lossy(
        &std::fs::read(home.path(AUDIT)).unwrap(),
    ));
}

#[test]
fn it_can_be_turned_off() {
    let home = home(&merged(
        with_box(json!({})),
        json!({"audit": {"enabled": false}}),
    ));
    home.serve().count("box");
    assert!(!home.path(AUDIT).exists());
}

#[test]
fn old_records_are_pruned_by_the_setting() {
    for (days, kept) in [(30, 1), (36_500, 2)] {
        let config = json!({"audit": {"enabled": true, "retention_days": days}});
        let home = with_database(home(&config), AUDIT, AUDIT_V1);
        home.serve().search(json!({})).ok();
        assert_eq!(records(&home, &[]).len(), kept);
    }
}

#[test]
fn records_are_filtered_and_shown_safely() {
    let config = merged(with_box(json!({})), json!({"audit": {"retention_days": 0}}));
    let home = with_database(home(&config), AUDIT, AUDIT_V1);
    let mut server = home.serve();
    server.search(json!({"request_id": "r-2"})).ok();
    server.count("box");
    server
        .call("red\u{1b}[31m\nforged", json!({}))
        .fails("unknown_tool");
    for (flags, ids) in [
        (["--plan", "box"], json!([3])),
        (["--method", "search"], json!([1, 2])),
        (["--outcome", "unknown"], json!([4])),
        (["--task", "case-7"], json!([1])),
        (["--request", "r-2"], json!([2])),
        (["--since", "1d"], json!([2, 3, 4])),
        (["--since", "2020-01-31"], json!([1, 2, 3, 4])),
        (["--topic", "other"], json!([])),
        (["--limit", "2"], json!([3, 4])),
    ] {
        assert_eq!(column(&records(&home, &flags), "id"), ids, "{flags:?}");
    }
    let table = home.run(&["audit"]).exits(0).stdout;
    table
        .mentions("fofa_search")
        .mentions("forged")
        .omits("\u{1b}")
        .omits("\nforged");
}
