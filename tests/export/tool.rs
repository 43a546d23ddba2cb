//! `fofa_export`, and the resources.

use std::time::Duration;

use super::*;

const FILE: &str = "../data/exports/a.csv";

fn arguments(more: Value) -> Value {
    merged(
        json!({"query": QUERY, "fields": ["host"], "file": "a.csv"}),
        more,
    )
}

fn roomy(fofa: &Fofa) -> Home {
    Home::new(fofa).env("FOFA_MAX_SAVED_ROWS", 100_000)
}

#[test]
fn the_result_has_the_path_the_counts_and_three_rows() {
    let home = Home::new(&Fofa::with_assets(1500));
    let result = home.serve().call("fofa_export", arguments(json!({}))).ok();
    let sample: Vec<_> = hosts(3).iter().map(|host| json!({"host": host})).collect();
    let summary = json!({"matches": 1500, "rows_written": 1500, "stopped_reason": "no_more_results", "can_resume": false});
    let path = home.path("data").join("exports").join("a.csv");
    assert_includes(
        &result,
        json!({"path": path, "summary": summary, "data": sample}),
    );
    assert_eq!(cells_in(&home, FILE), hosts(1500));
}

#[test]
fn arguments_are_read_as_by_the_other_tools() {
    let fofa = Fofa::with_assets(300);
    let loose = json!({"fields": "ip，port", "dedupe": "ip，port", "full": "True", "confirm": "1",
                       "limit": "280", "resume": "0", "format": ""});
    let result = Home::new(&fofa)
        .serve()
        .call("fofa_export", arguments(loose))
        .ok();
    assert_includes(
        &result["summary"],
        json!({"rows_fetched": 280, "duplicates": 24}),
    );
    assert_eq!(fofa.last().param("full"), "true");
}

#[test]
fn an_agent_writes_only_new_files_in_the_exports_folder() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file("data/exports/mine.csv", "mine");
    let mut server = home.serve();
    let mut call = |more| server.call("fofa_export", arguments(more));
    let absolute = home.path("x.csv");
    for file in [
        "../x.csv",
        "a/x.csv",
        r"a\x.csv",
        "C:x.csv",
        ".env",
        "..",
        absolute.to_str().unwrap(),
    ] {
        call(json!({"file": file}))
            .fails("invalid_query")
            .mentions("no folder");
    }
    for resume in [false, true] {
        call(json!({"file": "mine.csv", "resume": resume})).fails("storage_error");
    }
    call(json!({"force": true})).fails("invalid_query");
    assert_eq!(fofa.count(), 0);
    call(json!({"file": "run.sh"})).ok();
    call(json!({"file": "资产", "format": "xlsx"})).ok();
    assert_eq!(
        listing(&home, "data/exports"),
        ["mine.csv", "run.sh.csv", "资产.xlsx"]
    );
}

#[test]
#[cfg(unix)]
fn a_link_in_the_exports_folder_is_not_followed() {
    let home = Home::new(&Fofa::with_assets(3)).file("data/exports/other", "");
    std::os::unix::fs::symlink(home.path("outside"), home.path("data/exports/a.csv")).unwrap();
    home.serve()
        .call("fofa_export", arguments(json!({})))
        .fails("storage_error");
    assert!(!home.path("outside").exists());
}

#[test]
fn an_export_spends_the_processs_budgets() {
    for (setting, value, rows) in [
        ("FOFA_MAX_SAVED_ROWS", 300, 300),
        ("FOFA_MAX_REQUESTS_PER_SESSION", 1, 2000),
    ] {
        let home = roomy(&Fofa::with_assets(5000)).env(setting, value);
        let mut server = home.serve();
        let result = server.call("fofa_export", arguments(json!({}))).ok();
        assert_includes(
            &result["summary"],
            json!({"stopped_reason": "budget", "can_resume": true}),
        );
        Text::of(&result["summary"]["stopped_by"]).mentions(setting);
        assert_eq!(result["budget"]["rows_saved"], rows);
        assert_eq!(cells_in(&home, FILE), hosts(rows));
        let another = arguments(json!({"file": "b.csv"}));
        server.call("fofa_export", another).fails("policy_denied");
    }
}

#[test]
fn progress_is_told_after_each_page() {
    let mut server = roomy(&Fofa::with_assets(4500)).serve();
    let call = json!({"name": "fofa_export", "arguments": arguments(json!({})), "_meta": {"progressToken": "p"}});
    Outcome::of(&server.request("tools/call", call)).ok();
    for done in [2000.0, 4000.0, 4500.0] {
        let told = server.notification("notifications/progress");
        assert_includes(
            &told["params"],
            json!({"progressToken": "p", "progress": done, "total": 4500.0}),
        );
    }
}

#[test]
fn a_cancelled_export_hangs_up_and_can_be_resumed() {
    let fofa = fofa_failing_at(2500, 1, Reply::silence());
    let home = roomy(&fofa);
    let mut server = home.serve();
    let call = server.begin("fofa_export", arguments(json!({})));
    fofa.wait_for_requests(3);
    server.cancel(call);
    fofa.wait_for_hang_up();
    assert_eq!(cells_in(&home, FILE), hosts(2000));
    server
        .call("fofa_export", arguments(json!({"resume": true})))
        .ok();
    assert_eq!(cells_in(&home, FILE), hosts(2500));
}

#[test]
fn the_deadline_is_for_each_page() {
    // The first three pages take longer than one deadline together. The fourth never comes.
    let fofa = fofa_with(9000, |request, body| match request.index {
        0 => Reply::json(body),
        1..=3 => Reply::json(body).delayed(Duration::from_millis(1700)),
        _ => Reply::silence(),
    });
    let mut server = roomy(&fofa).env("FOFA_MAX_CALL_SECONDS", 5).serve();
    let result = server.call("fofa_export", arguments(json!({}))).ok();
    let summary =
        json!({"rows_written": 6000, "stopped_by": {"type": "network_error"}, "can_resume": true});
    assert_includes(&result["summary"], summary);
}

#[test]
fn the_references_are_served_as_resources() {
    let fofa = Fofa::with_assets(0);
    let mut server = Home::new(&fofa).serve();
    let listed = server.request("resources/list", json!({}));
    for (place, (name, fact)) in [("syntax", "&&"), ("fields", "cert.sn")]
        .into_iter()
        .enumerate()
    {
        let uri = format!("fofa://reference/{name}");
        assert_includes(
            &listed["result"]["resources"][place],
            json!({"uri": uri, "mimeType": "text/markdown"}),
        );
        let read = server.request("resources/read", json!({"uri": uri}));
        Text::of(&read["result"]["contents"][0]["text"]).mentions(fact);
    }
    let missing = server.request("resources/read", json!({"uri": "fofa://reference/none"}));
    Text::of(&missing["error"]).mentions("no such resource");
    assert_eq!(fofa.count(), 0);
}
