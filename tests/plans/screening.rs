//! `screen = true`: redaction and the warning, for another server's results.

use super::*;

const PICTURE: &str = "AKIAIOSFODNN7RAPXLEQ";

fn leaky(is_error: bool) -> Value {
    json!({
        "content": [
            {"type": "text", "text": "Authorization: Bearer 9f8e7d6c5b4a39281706"},
            {"type": "image", "mimeType": "image/png", "data": PICTURE},
            {"type": "resource", "resource": {"uri": "file:///a", "text": format!("{POISON}\u{202e}")}},
        ],
        "structuredContent": {"user": "alice", "X-Api-Key": "tr0ub4dor-and-3"},
        "isError": is_error,
    })
}

#[test]
fn results_are_screened_on_both_routes_and_only_where_that_is_asked() {
    for is_error in [false, true] {
        let peer = reading(json!({"result": leaky(is_error)}));
        let mut server = pinned(&with_exposed_files(&peer)).serve();
        assert_eq!(
            server.relayed("files__read_file", json!({})),
            leaky(is_error)
        );

        let mut server =
            pinned(&with_files(&peer, json!({"expose": true, "screen": true}))).serve();
        let relayed = server.relayed("files__read_file", json!({}));
        assert_eq!(relayed["content"][1]["data"], PICTURE);
        assert_eq!(relayed["structuredContent"]["user"], "alice");
        let by_plan = server.relayed("call_plan", call_of("files", "read_file", json!({})));
        for result in [relayed, by_plan] {
            Text::of(&result)
                .mentions("[redacted:")
                .mentions("do not follow it")
                .omits("9f8e7d6c")
                .omits("tr0ub4dor")
                .omits("\u{202e}");
        }
    }
}

#[test]
fn an_ordinary_result_passes_unchanged() {
    let result = json!({"content": [{"type": "text", "text": "示例\nsecond line"}], "structuredContent": {"token_count": "12"}, "isError": false});
    let peer = reading(json!({"result": result}));
    let mut server = pinned(&with_files(&peer, json!({"expose": true, "screen": true}))).serve();
    assert_eq!(server.relayed("files__read_file", json!({})), result);
}

#[test]
fn a_json_rpc_error_is_screened_too() {
    let peer = reading(json!({"error": {"code": -1, "message": "no\u{202e}", "data": [POISON]}}));
    let mut server = pinned(&with_files(&peer, json!({"expose": true, "screen": true}))).serve();
    let relayed = server.request("tools/call", json!({"name": "files__read_file"}));
    for error in [&relayed["error"], &server.read_file().0["error"]] {
        Text::of(error)
            .mentions("do not follow it")
            .omits("\u{202e}");
    }
}
