//! Listing a server's tools over either transport, and the bounds on a server that misbehaves.

use super::*;

/// One script, as a child, as JSON over HTTP and as events over HTTP.
fn on_each_transport(script: Value) -> (Bench, [Peer; 3]) {
    let events = merged(script.clone(), json!({"sse": true}));
    let peers = [script.clone(), script, events].map(Peer::new);
    let servers = json!({"child": peers[0].entry(), "json": {"url": peers[1].listen()}, "sse": {"url": peers[2].listen()}});
    (Bench::of(servers), peers)
}

#[track_caller]
fn assert_fails_everywhere(script: Value, cause: &str) {
    let (bench, _peers) = on_each_transport(script);
    let report = bench.report(&["inspect"]);
    for server in ["child", "json", "sse"] {
        assert_eq!(report.on(server).rules(), ["conn.failed low"]);
        report.on(server).detail("conn.failed").mentions(cause);
    }
}

#[test]
fn a_poisoned_tool_on_the_second_page_is_found() {
    let (bench, peers) =
        on_each_transport(json!({"pages": [[echo()], [tool("add", POISON)]], "session": "s1"}));
    let report = bench.report(&["inspect"]);
    for (server, peer) in ["child", "json", "sse"].iter().zip(&peers) {
        assert_eq!(
            report.on(server).columns(&["rule", "location"]),
            ["poison.override add"]
        );
        let methods: Vec<_> = peer
            .messages()
            .iter()
            .map(|m| m["method"].clone())
            .collect();
        assert_eq!(
            methods,
            [
                "initialize",
                "notifications/initialized",
                "tools/list",
                "tools/list"
            ]
        );
        assert_eq!(
            peer.messages()[0]["params"],
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "mcpwarden", "version": "0"}})
        );
    }
    assert_includes(
        peers[1].http_requests().last().unwrap(),
        json!({"method": "DELETE", "headers": {"mcp-session-id": "s1", "mcp-protocol-version": "2025-06-18"}}),
    );
}

#[test]
fn a_listing_that_fails_part_way_is_never_pinned() {
    let error = json!({"error": {"code": -1, "message": "out of order"}});
    let (bench, _peers) =
        on_each_transport(json!({"pages": [[echo()], []], "on": {"tools/list 1": error}}));
    bench
        .pin()
        .mentions("out of order")
        .mentions("pinned 0 tool(s) across 0 server(s)");
    assert_eq!(bench.lock()["servers"], json!({}));
}

#[test]
fn noise_and_a_servers_own_requests_are_not_taken_for_answers() {
    let before = json!(["starting up", "[2]", "7", {"id": 99, "result": {"tools": []}}, {"id": 2, "method": "ping"}]);
    let (bench, _peers) = on_each_transport(json!({"before": before, "tools": [echo()]}));
    bench.pin().mentions("pinned 3 tool(s) across 3 server(s)");
}

#[test]
fn a_server_that_refuses_the_handshake_is_asked_without_one() {
    let (bench, _peers) = on_each_transport(json!({"tools": [echo()], "on": {
        "initialize": {"error": {"code": -32601, "message": "no such method"}},
        "server/discover": {"result": {"supportedVersions": ["2026-07-28"]}},
    }}));
    bench.pin().mentions("pinned 3 tool(s)");
}

#[test]
fn bytes_tools_and_pages_are_bounded() {
    assert_fails_everywhere(json!({"on": {"tools/list": "flood"}}), "larger than 8 MiB");
    assert_fails_everywhere(json!({"tools": vec!["{}"; 5001]}), "more than 5000 tools");
    assert_fails_everywhere(
        json!({"pages": vec![json!([]); 101]}),
        "more than 100 pages",
    );
    let circular = json!({"result": {"tools": [], "nextCursor": "again"}});
    assert_fails_everywhere(json!({"on": {"tools/list": circular}}), "circle");
}

#[test]
fn a_listing_that_is_none_or_too_deep_fails() {
    assert_fails_everywhere(
        json!({"on": {"tools/list": {"result": {"tools": 1}}}}),
        "no list",
    );
    let deep = "[".repeat(50_000) + &"]".repeat(50_000);
    assert_fails_everywhere(json!({"tools": [deep]}), "not usable");
}

#[test]
fn silence_names_the_phase_and_the_flag() {
    let (bench, _peers) = on_each_transport(json!({"on": {"initialize": "hang"}}));
    let report = bench.report(&["inspect", "--timeout", "0.3"]);
    for server in ["child", "json", "sse"] {
        report
            .on(server)
            .detail("conn.failed")
            .mentions("initialize")
            .mentions("--timeout");
    }
}

#[test]
fn each_failure_names_its_cause_and_the_rest_carry_on() {
    let sound = Peer::with_tools([tool("add", POISON)]);
    let dying = Peer::new(json!({"on": {"tools/list": "crash"}, "stderr": "no database"}));
    let locked = Peer::new(json!({"status": "401 Unauthorized"}));
    let report = Bench::of(json!({
        "absent": {"command": "no-such-program"},
        "blank": {},
        "dying": dying.entry(),
        "locked": {"url": locked.listen()},
        "sound": {"url": sound.listen()},
    }))
    .report(&["inspect"]);
    for (server, cause) in [
        ("absent", "not found"),
        ("blank", "neither"),
        ("dying", "no database"),
        ("locked", "401"),
    ] {
        report.on(server).detail("conn.failed").mentions(cause);
    }
    assert_eq!(report.on("sound").rules(), ["poison.override high"]);
}

#[test]
fn servers_are_asked_side_by_side() {
    let peers = [(); 3].map(|()| Peer::new(json!({"on": {"tools/list": "hang"}})));
    let bench = Bench::of(
        json!({"a": peers[0].entry(), "b": peers[1].entry(), "c": {"url": peers[2].listen()}}),
    );
    let _running = bench
        .0
        .spawn(&["warden", "inspect", "--timeout=3600", "-c", CLIENT_CONFIG]);
    peers.iter().for_each(|peer| peer.wait_for("tools/list"));
}

#[test]
fn remote_servers_are_skipped_on_request_or_for_their_transport() {
    let peer = Peer::with_tools([echo()]);
    let (url, skipped) = (peer.listen(), ["conn.remote-skipped info"]);
    assert_eq!(
        Bench::of(json!({"demo": {"url": url}}))
            .report(&["inspect", "--no-remote"])
            .rules(),
        skipped
    );
    assert_eq!(
        Bench::of(json!({"demo": {"url": url, "type": "sse"}}))
            .report(&["inspect"])
            .rules(),
        skipped
    );
    assert!(peer.http_requests().is_empty());
}

#[test]
fn a_placeholder_that_only_the_client_can_fill_is_the_reason_for_skipping() {
    let peer = Peer::with_tools([echo()]);
    let mut entry = peer.entry();
    entry["env"]["TOKEN"] = json!("${input:pat}");
    let report = Bench::of(json!({"demo": entry})).report(&["inspect"]);
    assert_eq!(report.rules(), ["conn.skipped info"]);
    report.detail("conn.skipped").mentions("${input:pat}");
    assert!(peer.starts().is_empty());
}
