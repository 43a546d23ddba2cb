//! The life of another server, and how its tools are passed on.

use super::*;

#[test]
fn a_server_starts_on_first_use_and_keeps_one_connection() {
    let peer = Peer::with_tools(file_tools());
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    server.tools();
    server.search(json!({})).ok();
    assert_eq!(peer.starts().len(), 1);
    // These ids are the tool's own arguments.
    let params = |n| json!({"task_id": n});
    let pending: Vec<_> = (0..5)
        .map(|n| server.begin("call_plan", call_of("files", "read_file", params(n))))
        .collect();
    for (n, call) in (0..).zip(pending) {
        assert_eq!(
            server.wait(call).ok()["data"]["structuredContent"]["arguments"],
            params(n)
        );
    }
    assert_eq!(peer.starts().len(), 2);
}

#[test]
fn a_call_that_times_out_or_is_cancelled_is_called_off() {
    for is_cancelled in [false, true] {
        let peer =
            Peer::new(json!({"tools": file_tools(), "on": {"tools/call write_file": "hang"}}));
        let timeout = if is_cancelled { 600 } else { 3 };
        let home = pinned(&with_files(&peer, json!({"timeout_sec": timeout})));
        let mut server = home.serve();
        let call = server.begin("call_plan", call_of("files", "write_file", json!({})));
        peer.wait_for("tools/call");
        if is_cancelled {
            server.cancel(call);
        } else {
            server
                .wait(call)
                .fails("upstream_timeout")
                .mentions("timeout_sec");
        }
        peer.wait_for("notifications/cancelled");
        server.read_file().ok();
        assert_eq!(peer.starts().len(), 2);
        let outcome = if is_cancelled { "cancelled" } else { "timeout" };
        assert_eq!(
            column(&records(&home, &[]), "outcome"),
            json!([outcome, "ok"])
        );
    }
}

#[test]
fn a_crashed_server_is_restarted_and_its_call_is_not_repeated() {
    let peer = Peer::new(json!({
        "tools": file_tools(), "stderr": "out of inodes", "on": {"tools/call write_file": "crash"},
    }));
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    let crashed = server.plan("files", "write_file", json!({}));
    crashed.fails("upstream_error").mentions("out of inodes");
    server.read_file().ok();
    assert_eq!(
        (peer.starts().len(), peer.received("tools/call").len()),
        (3, 2)
    );
}

#[cfg(unix)]
#[test]
fn a_stubborn_server_ends_with_the_host_also_in_mid_call() {
    for signal in [None, Some("TERM")] {
        let peer = Peer::new(json!({"tools": file_tools(), "launcher": true, "stubborn": true}));
        let home = pinned(&with_files(&peer, json!({})));
        peer.change(json!({"on": {"tools/call": "hang"}}));
        let mut host = home.spawn(&[]);
        let call =
            json!({"name": "call_plan", "arguments": call_of("files", "read_file", json!({}))});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": without_handshake(call)});
        host.write_line(&request.to_string());
        peer.wait_for("tools/call");
        if let Some(signal) = signal {
            host.signal(signal);
            while host.read_line().is_some() {}
        }
        host.finish().exits(0);
        assert_eq!(peer.starts().len(), 4);
        peer.wait_for_end();
    }
}

#[test]
fn a_hung_server_holds_up_neither_fofa_nor_the_tool_list() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_files(
        &peer,
        json!({"expose": true, "timeout_sec": 600}),
    ));
    peer.change(json!({"on": {"initialize": "hang"}}));
    let mut server = home.serve();
    for _ in 0..20 {
        server.begin("files__read_file", json!({}));
    }
    server.search(json!({})).ok();
    assert!(server.tool_names().contains(&"fofa_search".to_owned()));
    assert_eq!(server.unanswered(), 20);
}

#[test]
fn a_server_that_cannot_start_fails_alone_and_says_why() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_files(&peer, json!({})));
    super::launches::forget_launches(&home);
    for (keys, fact) in [
        (json!({"command": "./no-such-program"}), "not found"),
        (json!({"env": {"TOKEN": "${input:pat}"}}), "${input:pat}"),
    ] {
        home.replace(CONFIG, toml_of(&with_files(&peer, keys)));
        let mut server = home.serve();
        server.read_file().fails("upstream_error").mentions(fact);
        server.search(json!({})).ok();
        home.run(&["servers", "list"])
            .exits(0)
            .stdout
            .mentions("failed")
            .mentions(fact);
    }
}

#[test]
fn a_server_over_http_gets_its_headers_and_a_new_session_when_it_forgets_one() {
    let peer = Peer::new(json!({"tools": file_tools(), "session": "one", "sse": true}));
    let entry = json!({"url": peer.listen(), "headers": {"X-Team": "blue"}});
    let mut server = pinned(&json!({"servers": {"files": entry}})).serve();
    server.read_file().ok();
    server.read_file().ok();
    assert_eq!(peer.received("initialize").len(), 2);
    peer.change(json!({"session": "two"}));
    server.read_file().ok();
    assert!(
        peer.http_requests()
            .iter()
            .all(|r| r["headers"]["x-team"] == "blue")
    );
    peer.change(json!({"status": "401 Unauthorized"}));
    server.read_file().fails("upstream_error").mentions("401");
}

#[test]
fn a_tool_is_hashed_whole_and_passed_on_with_every_standard_key() {
    let standard = merged(
        tool("read_file", "Reads a file."),
        json!({
            "title": "Read", "outputSchema": {"type": "object"}, "icons": [{"src": "https://example.com/a.png"}],
            "annotations": {"title": "Read", "readOnlyHint": true, "openWorldHint": false}, "_meta": {"team": "blue"},
        }),
    );
    let whole = merged(standard.clone(), json!({"x-unknown": 1}));
    let peer = Peer::with_tools([whole.clone()]);
    let mut server = pinned(&with_files(&peer, json!({"expose": true}))).serve();
    let listed = server
        .tools()
        .into_iter()
        .find(|tool| tool["name"] == "files__read_file");
    assert_includes(
        &listed.unwrap(),
        merged(standard, json!({"name": "files__read_file"})),
    );
    for key in ["outputSchema", "annotations", "_meta", "x-unknown"] {
        peer.change(json!({"tools": [merged(whole.clone(), json!({key: {"other": true}}))]}));
        server
            .read_file()
            .fails("policy_denied")
            .mentions("changed");
    }
}

#[test]
fn an_exposed_tool_gives_the_servers_own_result() {
    let result = json!({
        "content": [{"type": "text", "text": "示例"}, {"type": "image", "data": "AAAA", "mimeType": "image/png"}],
        "structuredContent": {"lines": 1},
    });
    let error = json!({"content": [{"type": "text", "text": "no such file"}], "isError": true});
    let peer = Peer::new(json!({
        "tools": file_tools(),
        "on": {"tools/call read_file": {"result": result}, "tools/call write_file": {"result": error}},
    }));
    let mut server = pinned(&with_files(&peer, json!({"expose": true}))).serve();
    assert_includes(&server.relayed("files__read_file", json!({})), result);
    let failed = server.relayed("files__write_file", json!({}));
    assert_eq!(
        (&failed["isError"], failed.get("structuredContent")),
        (&json!(true), None)
    );
    Text::of(&failed).mentions("no such file");
}

#[test]
fn odd_names_become_legal_distinct_and_stable() {
    let long = "l".repeat(69);
    let odd = [
        "Get Page",
        "Get_Page",
        &format!("{long}a"),
        &format!("{long}b"),
        "search",
    ];
    let docs = Peer::with_tools(odd.map(|name| tool(name, "A page.")));
    let wiki = Peer::with_tools([tool("search", "A page.")]);
    let exposed = |peer: &Peer| merged(peer.section(), json!({"expose": true}));
    let home = pinned(&json!({"servers": {"my.docs": exposed(&docs), "wiki": exposed(&wiki)}}));
    let list = |server: &mut Server| {
        let mut names = server.tool_names();
        names.retain(|name| name.contains("__"));
        names
    };
    let mut server = home.serve();
    let names = list(&mut server);
    let legal = regex::Regex::new("^[A-Za-z0-9_-]{1,60}$").unwrap();
    for (name, own) in names.iter().zip(odd.iter().chain(&["search"])) {
        assert!(legal.is_match(name), "{name}");
        assert_eq!(
            server.relayed(name, json!({}))["structuredContent"]["name"],
            *own
        );
    }
    assert_eq!(
        [&docs, &wiki].map(|peer| peer.received("tools/call").len()),
        [5, 1]
    );
    home.replace(
        CONFIG,
        toml_of(&json!({"servers": {"my.docs": exposed(&docs)}})),
    );
    assert_eq!(list(&mut home.serve()), names[..5]);
}
