//! Servers over HTTP: redirects, cut streams, and revision 2026-07-28.

use super::*;

#[test]
fn a_redirect_is_followed_within_the_origin_and_no_further() {
    let peer = Peer::new(json!({"tools": file_tools(), "session": "one", "redirect": "/mcp/"}));
    let mut server = pinned(&with_remote_files(&peer)).serve();
    server.read_file().ok();
    assert_eq!(peer.received("tools/call").len(), 1);

    let elsewhere = Peer::with_tools(file_tools());
    for (location, cause) in [
        (elsewhere.listen(), "another origin"),
        ("/mcp".to_owned(), "5 times"),
    ] {
        peer.change(json!({"redirect": location}));
        server.read_file().fails("upstream_error").mentions(cause);
    }
    assert!(elsewhere.http_requests().is_empty());
}

#[test]
fn a_handshake_that_is_refused_with_a_status_alone_is_done_without() {
    for status in ["404 Not Found", "400 Bad Request", "405 Method Not Allowed"] {
        let orders = stateless(json!({"initialize": {"status": status}}));
        let peer = Peer::new(json!({"tools": file_tools(), "on": orders}));
        pinned(&with_remote_files(&peer)).serve().read_file().ok();
    }
}

#[test]
fn marked_arguments_are_repeated_as_headers() {
    let marked = |kind, header| json!({"type": kind, "x-mcp-header": header});
    let schema = json!({"type": "object", "properties": {
        "region": marked("string", "Region"),
        "note": marked("string", "Note"),
        "absent": marked("string", "Absent"),
        "page": {"type": "object", "properties": {"size": marked("integer", "Size")}},
    }});
    let definition = merged(tool("读", "Reads a file."), json!({"inputSchema": schema}));
    let peer = Peer::new(json!({"tools": [definition], "on": stateless(json!({}))}));
    let mut server = pinned(&with_remote_files(&peer)).serve();
    let arguments = json!({"region": "eu-1", "note": "a\r\nb: c", "page": {"size": 5}});
    server.plan("files", "读", arguments).ok();
    let headers = &peer.http_requests().pop().unwrap()["headers"];
    assert_includes(
        headers,
        json!({
            "mcp-name": "=?base64?6K+7?=",
            "mcp-param-region": "eu-1",
            "mcp-param-note": "=?base64?YQ0KYjogYw==?=",
            "mcp-param-size": "5",
        }),
    );
    assert_eq!(headers.get("mcp-param-absent"), None);
}

#[test]
fn a_cut_stream_is_resumed_and_its_call_is_not_repeated() {
    let peer =
        Peer::new(json!({"tools": file_tools(), "sse": true, "session": "one", "cut": true}));
    let mut server = pinned(&with_remote_files(&peer)).serve();
    let result = server.read_file().ok();
    assert_eq!(result["data"]["structuredContent"]["name"], "read_file");
    assert_eq!(peer.received("tools/call").len(), 1);
}

#[test]
fn the_size_limit_is_on_each_event_and_not_on_their_stream() {
    let peer = Peer::new(json!({"tools": file_tools(), "sse": true}));
    let mut server = pinned(&with_remote_files(&peer)).serve();
    server.read_file().ok();
    let log_line = "a".repeat(1 << 20);
    peer.change(json!({"before": [log_line], "on": {"tools/call": {"bytes": 9 << 20}}}));
    server.read_file().fails("upstream_error").mentions("8 MiB");
    peer.change(json!({"before": vec![log_line; 9], "on": {}}));
    server.read_file().ok();
}
