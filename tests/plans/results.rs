//! A server's results, errors and progress arrive as it gave them, and its failures stay apart.

use super::*;

const PNG: &str = "iVBORw0KGgoAAAANSUhEUg==";

#[test]
fn media_through_call_plan_are_blocks_and_no_text() {
    let media = [
        json!({"type": "image", "data": PNG, "mimeType": "image/png"}),
        json!({"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}),
        json!({"type": "resource", "resource": {"uri": "file:///a.bin", "blob": "AAECAw=="}}),
    ];
    let content = [&[json!({"type": "text", "text": "a logo"})], &media[..]].concat();
    let own = json!({"content": content, "structuredContent": {"copy": media[0]}});
    let peer = reading(json!({"result": own}));
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    let result = server.relayed("call_plan", call_of("files", "read_file", json!({})));
    assert_eq!(result["content"].as_array().unwrap()[1..], media);
    let text = Text::of(&result["content"][0]);
    text.mentions("a logo").omits(PNG).omits("AAECAw");
    assert_includes(
        &result["structuredContent"],
        json!({"ok": true, "plan": "files", "method": "read_file", "data": own}),
    );
}

#[test]
fn a_tools_error_is_passed_on_whole() {
    let own = json!({
        "content": [{"type": "text", "text": "line of a trace\n".repeat(500)}],
        "structuredContent": {"code": "E42"},
        "isError": true,
    });
    let peer = reading(json!({"result": own}));
    let home = pinned(&with_exposed_files(&peer));
    let mut server = home.serve();
    assert_eq!(server.relayed("files__read_file", json!({})), own);
    let wrapped = server.read_file();
    wrapped.fails("upstream_error").omits("may have run");
    assert_eq!(wrapped.0["error"]["result"], own);
    assert_eq!(
        column(&records(&home, &[]), "outcome"),
        json!(["failed", "failed"])
    );
}

#[test]
fn a_protocol_error_keeps_its_code_and_data_but_no_secret() {
    let error =
        |secret: &str| json!({"code": -32042, "message": "Sign in.", "data": {"seen": [secret]}});
    let peer = reading(json!({"error": error("s3cr3t-of-the-server")}));
    let mut config = with_exposed_files(&peer);
    config["servers"]["files"]["env"]["API_TOKEN"] = "s3cr3t-of-the-server".into();
    let mut server = pinned(&config).serve();
    let response = server.request("tools/call", json!({"name": "files__read_file"}));
    assert_eq!(response["error"], error("[redacted]"));
    assert_eq!(
        server.read_file().0["error"]["rpc_error"],
        error("[redacted]")
    );
}

#[test]
fn a_block_of_an_unknown_type_costs_no_other_part() {
    let image = json!({"type": "image", "data": PNG, "mimeType": "image/png"});
    let own = json!({"content": [{"type": "video", "url": "a.mp4"}, image], "structuredContent": {"n": 1}});
    let peer = reading(json!({"result": own}));
    let mut server = pinned(&with_exposed_files(&peer)).serve();
    let result = server.relayed("files__read_file", json!({}));
    Text::of(&result["content"][0]["text"]).mentions("a.mp4");
    assert_eq!(result["content"][1], image);
    assert_eq!(result["structuredContent"], own["structuredContent"]);
}

#[test]
fn a_structure_that_is_no_object_is_wrapped_for_a_client_that_would_refuse_it() {
    let peer = reading(json!({"result": {"content": [], "structuredContent": [1, 2]}}));
    let home = pinned(&with_exposed_files(&peer));
    let result = home.serve().relayed("files__read_file", json!({}));
    assert_eq!(result["structuredContent"], json!({"result": [1, 2]}));
    let call = without_handshake(json!({"name": "files__read_file"}));
    let response = home.serve_without_handshake().request("tools/call", call);
    assert_eq!(response["result"]["structuredContent"], json!([1, 2]));
}

#[test]
fn a_result_that_is_not_final_is_no_success() {
    let peer = reading(json!({"result": {"resultType": "task", "taskId": "t1"}}));
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    server.read_file().fails("upstream_error").mentions("task");
}

#[test]
fn progress_is_passed_on_in_order_before_the_result_and_without_keys() {
    let hidden_key: String = KEY.chars().flat_map(|c| [c, '\0']).collect();
    let reports = json!([{"progress": 0.5}, {"progress": 2, "total": 4, "message": format!("read {hidden_key}")}]);
    for config in [with_exposed_files, with_remote_files] {
        let peer = Peer::new(json!({"tools": file_tools(), "sse": true, "progress": reports}));
        let mut server = pinned(&config(&peer)).serve();
        for (name, arguments) in [
            ("files__read_file", json!({})),
            ("call_plan", call_of("files", "read_file", json!({}))),
        ] {
            let call =
                json!({"name": name, "arguments": arguments, "_meta": {"progressToken": name}});
            server.request("tools/call", call);
            let seen: Vec<_> = server
                .notifications
                .extract_if(.., |n| n["method"] == "notifications/progress")
                .map(|mut n| n["params"].take())
                .collect();
            assert_eq!(column(&seen, "progressToken"), json!([name, name]));
            assert_eq!(column(&seen, "progress"), json!([0.5, 2.0]));
            assert_eq!(column(&seen, "total"), json!([null, 4.0]));
            let message = Text(seen[1]["message"].as_str().unwrap().replace('\0', ""));
            assert_no_key(&message.mentions("read").0);
        }
        let unasked = server.relayed("files__read_file", json!({}));
        assert_eq!(unasked["structuredContent"].get("_meta"), None);
    }
}

#[test]
fn an_answer_that_is_too_large_fails_its_own_call_alone() {
    let orders =
        json!({"tools/call read_file": {"bytes": 9 << 20}, "tools/call write_file": "hang"});
    let peer = Peer::new(json!({"tools": file_tools(), "on": orders}));
    let mut server = pinned(&with_files(&peer, json!({"timeout_sec": 80}))).serve();
    server.begin("call_plan", call_of("files", "write_file", json!({})));
    peer.wait_for("tools/call");
    let too_large = server.read_file();
    too_large
        .fails("upstream_error")
        .mentions("8 MiB")
        .mentions("may have run");
    peer.change(json!({"on": {}}));
    server.read_file().ok();
    assert_eq!((server.unanswered(), peer.starts().len()), (1, 2));
}

#[test]
fn a_call_that_passes_either_limit_may_have_run_and_is_not_to_be_retried() {
    for (timeout_sec, max_call_seconds, cause) in
        [(200, 5, "FOFA_MAX_CALL_SECONDS"), (3, 200, "timeout_sec")]
    {
        let peer = reading(json!("hang"));
        let home = pinned(&with_files(&peer, json!({"timeout_sec": timeout_sec})));
        let mut server = home.env("FOFA_MAX_CALL_SECONDS", max_call_seconds).serve();
        let late = server.read_file();
        late.fails("upstream_timeout")
            .mentions(cause)
            .mentions("may have run");
        peer.wait_for("notifications/cancelled");
        let log = server.finish().stderr.0;
        assert_eq!(
            log.contains("FOFA_MAX_CALL_SECONDS"),
            timeout_sec > max_call_seconds,
            "{log}"
        );
    }
}

#[test]
fn a_crash_says_whether_the_tool_may_have_run() {
    let peer = reading(json!("crash"));
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    server
        .read_file()
        .fails("upstream_error")
        .mentions("may have run");
    peer.change(json!({"on": {"tools/list": "crash"}}));
    server
        .read_file()
        .fails("upstream_error")
        .omits("may have run");
}
