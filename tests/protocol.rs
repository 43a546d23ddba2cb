//! MCP itself: both lifecycles, the tool list, cancellation and shutdown.

use std::io::Write;
use std::sync::mpsc;
use std::thread;

use crate::support::*;

/// A server whose timeouts lie beyond the hang guard.
fn patient(fofa: &Fofa) -> Server {
    Home::new(fofa)
        .env("FOFA_TIMEOUT_SEC", 300)
        .env("FOFA_MAX_CALL_SECONDS", 600)
        .serve()
}

#[test]
fn the_handshake_names_the_server_and_teaches_the_order_of_calls() {
    let fofa = Fofa::with_assets(1);
    for version in ["2024-11-05", "2025-11-25"] {
        let mut server = Home::new(&fofa).serve_without_handshake();
        let greeting = server.initialize(version);
        assert_includes(
            &greeting,
            json!({"protocolVersion": version, "capabilities": {"tools": {}},
                   "serverInfo": {"name": "fofa-mcp", "version": env!("CARGO_PKG_VERSION")}}),
        );
        let instructions = Text::of(&greeting["instructions"]);
        for step in [
            "fofa_health",
            "fofa_account_info",
            "fofa_search_next",
            "has_more",
        ] {
            instructions.mentions(step);
        }
        server.search(json!({})).ok();
        assert_eq!(server.notifications, [] as [Value; 0]);
    }
}

#[test]
fn revision_2026_07_28_needs_no_handshake() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa).serve_without_handshake();
    let meta = json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientInfo": {"name": "e2e", "version": "1"},
        "io.modelcontextprotocol/clientCapabilities": {},
    }});
    let discovery = server.request("server/discover", meta.clone());
    Text::of(&discovery["result"])
        .mentions("2026-07-28")
        .mentions("fofa_search_next");
    Text::of(&server.request("tools/list", meta.clone())["result"]["tools"]).mentions("fofa_stats");
    let call = merged(
        meta,
        json!({"name": "fofa_search", "arguments": {"query": QUERY}}),
    );
    let result = Outcome::of(&server.request("tools/call", call)).ok();
    assert_eq!(result["summary"]["count"], 3);
    server.finish().exits(0);
}

#[test]
fn the_tool_list_is_as_recorded() {
    let tools = Home::new(&Fofa::with_assets(0)).serve().tools();
    insta::assert_snapshot!("tools", serde_json::to_string_pretty(&tools).unwrap());
}

#[test]
fn every_tool_is_flat_and_short_enough_for_real_clients() {
    for tool in Home::new(&Fofa::with_assets(0)).serve().tools() {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        let legal = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        assert!(name.len() <= 60 && name.chars().all(legal), "{name}");
        assert!((1..=2048).contains(&tool["description"].as_str().unwrap().chars().count()));
        assert_eq!(schema["type"], "object");
        for keyword in ["$ref", "$defs", "$schema", "oneOf", "anyOf", "allOf"] {
            Text::of(schema).omits(&format!("\"{keyword}\""));
        }
        let properties = schema["properties"].as_object().unwrap();
        for (argument, property) in properties {
            let scalar = if property["type"] == "array" {
                &property["items"]
            } else {
                property
            };
            let flat = scalar["type"].is_string() && scalar.get("format").is_none();
            assert!(flat, "{name}.{argument}: {property}");
        }
        assert!(properties.contains_key("request_id"), "{name}");
        assert_eq!(
            properties.contains_key("task_id"),
            name != "fofa_health",
            "{name}"
        );
    }
}

#[test]
fn a_call_may_leave_out_its_arguments() {
    let mut server = Home::new(&Fofa::with_assets(0)).serve();
    for tool in ["fofa_health", "fofa_account_info"] {
        Outcome::of(&server.request("tools/call", json!({"name": tool}))).ok();
    }
}

#[test]
fn the_server_outlives_lines_and_methods_that_it_cannot_use() {
    let mut server = Home::new(&Fofa::with_assets(1)).serve();
    for line in ["", "not json", "{}", &"[".repeat(100_000)] {
        server.write_line(line);
    }
    assert_eq!(
        server.request("no/such_method", json!({}))["error"]["code"],
        -32601
    );
    server.search(json!({})).ok();
}

#[test]
fn cancelling_a_call_drops_its_request_and_frees_its_rows() {
    let fofa = Fofa::replying([Reply::silence()]);
    let mut server = patient(&fofa);
    let call = server.begin("fofa_search", json!({"query": QUERY}));
    fofa.wait_for_requests(1);
    server.cancel(call);
    fofa.wait_for_hang_up();
    assert_includes(
        &server.search(json!({})).ok()["budget"],
        json!({"requests_used": 2, "results_seen": 3}),
    );
    assert_eq!(fofa.count(), 2);
}

#[test]
fn cancelling_a_call_spares_another_that_shares_its_request() {
    let gate = Gate::default();
    let fofa = Fofa::always(Reply::rows(json!([])).held(&gate));
    let mut server = patient(&fofa);
    let first = server.begin("fofa_search", json!({"query": QUERY}));
    fofa.wait_for_requests(1);
    let second = server.begin("fofa_search", json!({"query": QUERY}));
    server.health();
    server.cancel(first);
    server.health();
    gate.open();
    server.wait(second).ok();
}

#[test]
fn closing_stdin_ends_the_server_even_during_a_call() {
    let fofa = Fofa::always(Reply::silence());
    let mut server = patient(&fofa);
    server.begin("fofa_search", json!({"query": QUERY}));
    fofa.wait_for_requests(1);
    server.finish().exits(0);
}

#[test]
fn half_a_surrogate_pair_and_a_stray_response_lose_no_request() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa).serve_without_handshake();
    server.write_line(r#"{"jsonrpc":"2.0","id":900,"result":{}}"#);
    server.initialize("2025-06-18");
    let params = r#"{"name":"fofa_search","arguments":{"query":"title=\"a\ud83e\""}}"#;
    server.write_line(&format!(
        r#"{{"jsonrpc":"2.0","id":901,"method":"tools/call","params":{params}}}"#
    ));
    server.wait_for_answers(1);
    assert_eq!(fofa.last().query(), "title=\"a\u{fffd}\"");
}

#[test]
fn a_call_that_outlasts_stdin_is_answered_as_cancelled() {
    let fofa = Fofa::always(Reply::silence());
    let mut server = Home::new(&fofa).serve();
    server.begin("fofa_search", json!({"query": QUERY}));
    fofa.wait_for_requests(1);
    server
        .finish()
        .exits(0)
        .stdout
        .mentions(r#""type":"cancelled""#);
}

#[test]
fn a_long_request_is_answered_wherever_its_emoji_fall() {
    let mut server = Home::new(&Fofa::with_assets(0)).serve();
    let emoji = r"\ud83e\udd80".repeat(300_000);
    for shift in [0, 3, 6, 9] {
        let arguments = format!(r#"{{"query":"{}{emoji}"}}"#, "a".repeat(shift));
        let params = format!(r#"{{"name":"fofa_search","arguments":{arguments}}}"#);
        let response = server.request_verbatim("tools/call", &params);
        Text::of(&response["result"]).mentions("arguments are larger");
    }
}

#[test]
fn json_that_is_past_the_parsers_limits_is_refused_by_id() {
    let mut server = Home::new(&Fofa::with_assets(1)).serve();
    let deep = format!("{}{}", "[".repeat(200), "]".repeat(200));
    for (value, cause) in [("1e999", "out of range"), (&deep, "recursion limit")] {
        let params = format!(r#"{{"name":"fofa_search","arguments":{{"size":{value}}}}}"#);
        let error = &server.request_verbatim("tools/call", &params)["error"];
        assert_eq!(error["code"], -32600);
        Text::of(&error["message"]).mentions(cause);
    }
    server.search(json!({})).ok();
}

#[test]
fn closing_stdout_ends_the_server_while_stdin_stays_open() {
    let fofa = Fofa::with_assets(1);
    let home = Home::new(&fofa);
    let (input, mut requests) = std::io::pipe().unwrap();
    let (_, output) = std::io::pipe().unwrap();
    let params = without_handshake(json!({}));
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": params});
    writeln!(requests, "{request}").unwrap();
    let mut command = home.command(&[]);
    let (ended, end) = mpsc::channel();
    thread::spawn(move || ended.send(command.stdin(input).stdout(output).output().unwrap()));
    assert!(end.recv_timeout(HANG_GUARD).unwrap().status.success());
}

#[cfg(unix)]
#[test]
fn stdin_that_cannot_be_read_is_named_as_the_cause() {
    let fofa = Fofa::with_assets(0);
    let home = Home::new(&fofa);
    let folder = std::fs::File::open(home.path("")).unwrap();
    let output = home.command(&[]).stdin(folder).output().unwrap();
    Text(String::from_utf8(output.stderr).unwrap()).mentions("stdin cannot be read");
}
