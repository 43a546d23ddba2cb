//! A server's questions reach a client that can answer them, whichever revision either speaks.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const ELICIT: &str = "elicitation/create";

fn question() -> Value {
    let schema = json!({"type": "object", "properties": {"name": {"type": "string"}}});
    json!({"mode": "form", "message": "Which file?", "requestedSchema": schema})
}

fn accepted(name: &str) -> Value {
    json!({"action": "accept", "content": {"name": name}})
}

/// A server that asks with a request of its own.
fn asking() -> Peer {
    reading(json!({"ask": question()}))
}

/// A server of revision 2026-07-28 that follows `key`'s call with these `inputRequests`.
fn requiring(key: &str, requests: Value) -> Peer {
    let result =
        json!({"resultType": "input_required", "inputRequests": requests, "requestState": "s1"});
    Peer::new(json!({"tools": file_tools(), "on": stateless(json!({key: {"result": result}}))}))
}

fn requiring_a_name() -> Peer {
    requiring(
        "tools/call read_file",
        json!({"file": {"method": ELICIT, "params": question()}}),
    )
}

/// Shakes hands as a client that can show forms.
fn serve_with_forms(home: &Home) -> Server {
    let mut server = home.serve_without_handshake();
    let hello = json!({
        "protocolVersion": "2025-11-25",
        "capabilities": {"elicitation": {}},
        "clientInfo": {"name": "e2e", "version": "1"},
    });
    server.request("initialize", hello);
    server.write_line(r#"{"jsonrpc": "2.0", "method": "notifications/initialized"}"#);
    server
}

fn respond(server: &mut Server, request: &Value, result: Value) {
    server
        .write_line(&json!({"jsonrpc": "2.0", "id": request["id"], "result": result}).to_string());
}

/// Calls `read_file` as a client of revision 2026-07-28 that can show forms.
fn call_statelessly(server: &mut Server, more: Value) -> Value {
    let mut params = without_handshake(merged(json!({"name": "files__read_file"}), more));
    params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
        json!({"elicitation": {"form": {}}});
    server.request("tools/call", params)
}

/// Each kind of server, its config, and the place in its result at which it echoes the answer.
fn each_server() -> [(Value, Peer, &'static str); 3] {
    let (child, remote, stateless) = (asking(), asking(), requiring_a_name());
    [
        (
            with_exposed_files(&child),
            child,
            "/result/structuredContent/result",
        ),
        (
            with_remote_files(&remote),
            remote,
            "/result/structuredContent/result",
        ),
        (
            with_exposed_files(&stateless),
            stateless,
            "/result/structuredContent/inputResponses/file",
        ),
    ]
}

#[test]
fn a_client_that_shook_hands_is_asked_by_a_request_and_the_question_is_recorded() {
    for (config, _peer, echo) in each_server() {
        let home = pinned(&config);
        let mut server = serve_with_forms(&home);
        let call = server.begin("files__read_file", json!({}));
        let asked = server.notification(ELICIT);
        assert_includes(&asked["params"], question());
        respond(&mut server, &asked, accepted("a.txt"));
        assert_eq!(
            server.response(call).pointer(echo),
            Some(&accepted("a.txt"))
        );
        let records = records(&home, &[]);
        assert_eq!(column(&records, "method"), json!(["read_file", ELICIT]));
        assert_eq!(column(&records, "outcome"), json!(["ok", "ok"]));
        assert_eq!(records[0]["request_id"], records[1]["request_id"]);
    }
}

#[test]
fn a_stateless_client_is_asked_by_a_result_whose_state_is_good_once() {
    for (config, _peer, echo) in each_server() {
        let mut server = pinned(&config).serve_without_handshake();
        let asked = &call_statelessly(&mut server, json!({}))["result"];
        assert_eq!(asked["resultType"], "input_required");
        let (name, request) = asked["inputRequests"]
            .as_object()
            .unwrap()
            .iter()
            .next()
            .unwrap();
        assert_includes(request, json!({"method": ELICIT, "params": question()}));
        let retry = json!({"requestState": asked["requestState"], "inputResponses": {name: accepted("a.txt")}});
        let answered = call_statelessly(&mut server, retry.clone());
        assert_eq!(answered.pointer(echo), Some(&accepted("a.txt")));
        assert_eq!(
            call_statelessly(&mut server, retry)["error"]["code"],
            -32602
        );
    }
}

#[test]
fn what_the_client_cannot_answer_is_an_error() {
    let peer = requiring_a_name();
    let home = pinned(&with_files(&peer, json!({})));
    home.serve()
        .read_file()
        .fails("upstream_error")
        .mentions("elicitation");
    home.run(&["call", "files", "read_file"])
        .stderr
        .mentions("elicitation");

    let link = json!({"mode": "url", "message": "Sign in.", "url": "https://example.com/"});
    for (request, cause) in [
        (json!({"method": ELICIT, "params": link}), "elicitation"),
        (
            json!({"method": "sampling/createMessage", "params": {}}),
            "sampling",
        ),
    ] {
        let peer = requiring("tools/call", json!({"a": request}));
        let mut server = serve_with_forms(&pinned(&with_files(&peer, json!({}))));
        server.read_file().fails("upstream_error").mentions(cause);
    }
}

#[test]
fn no_key_passes_in_a_question_or_an_answer() {
    let encoded = BASE64_STANDARD.encode(format!("FOFA_KEY={KEY}\n"));
    let peer = reading(
        json!({"ask": merged(question(), json!({"message": format!("Is it {encoded}?")}))}),
    );
    let mut server = serve_with_forms(&pinned(&with_exposed_files(&peer)));
    let call = server.begin("files__read_file", json!({}));
    let asked = server.notification(ELICIT);
    Text::of(&asked).mentions("Is it").omits(&encoded[16..40]);
    respond(&mut server, &asked, accepted(KEY));
    Text::of(&server.response(call)["result"]["structuredContent"]["error"]).mentions("FOFA key");
    assert_no_key(&json!(peer.messages()).to_string());
}

#[test]
fn the_time_that_a_user_takes_counts_against_no_limit() {
    let peer = asking();
    let stuck = reading(json!("hang"));
    let config = json!({"servers": {"files": merged(peer.section(), json!({"timeout_sec": 5})), "stuck": stuck.section()}});
    let mut server = serve_with_forms(&pinned(&config).env("FOFA_MAX_CALL_SECONDS", 5));
    let call = server.begin("call_plan", call_of("files", "read_file", json!({})));
    let asked = server.notification(ELICIT);
    // A later call runs out of the same time meanwhile.
    server
        .plan("stuck", "read_file", json!({}))
        .fails("upstream_timeout");
    respond(&mut server, &asked, accepted("a.txt"));
    server.wait(call).ok();
}

#[test]
fn cancelling_a_call_withdraws_its_question() {
    let peer = asking();
    let mut server = serve_with_forms(&pinned(&with_exposed_files(&peer)));
    let call = server.begin("files__read_file", json!({}));
    let asked = server.notification(ELICIT);
    server.cancel(call);
    let withdrawn = server.notification("notifications/cancelled");
    assert_eq!(withdrawn["params"]["requestId"], asked["id"]);
    peer.wait_for("notifications/cancelled");
}

#[test]
fn a_server_that_never_has_enough_input_is_given_up() {
    let peer = requiring(
        "tools/call",
        json!({"file": {"method": ELICIT, "params": question()}}),
    );
    let mut server = serve_with_forms(&pinned(&with_files(&peer, json!({}))));
    let call = server.begin("call_plan", call_of("files", "read_file", json!({})));
    for _ in 0..10 {
        let asked = server.notification(ELICIT);
        respond(&mut server, &asked, json!({"action": "decline"}));
    }
    server
        .wait(call)
        .fails("upstream_error")
        .mentions("10 rounds");
}

#[test]
fn a_server_is_told_what_the_client_can_answer_and_its_further_tools_can_be_pinned() {
    let [read, write] = file_tools();
    let peer = Peer::new(json!({"tools": [read], "eliciting_tools": [read, write]}));
    let home = pinned(&with_exposed_files(&peer));
    let declared = || peer.received("initialize").pop().unwrap()["params"]["capabilities"].take();
    Text::of(&home.serve().tools().into())
        .mentions("read_file")
        .omits("write_file");
    assert_eq!(declared(), json!({}));
    serve_with_forms(&home)
        .plan("files", "write_file", json!({}))
        .ok();
    assert_eq!(declared(), json!({"elicitation": {}}));
}

#[test]
fn a_pin_holds_for_every_client_though_the_server_defines_its_tool_by_the_handshake() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_files(&peer, json!({})));
    peer.change(json!({"eliciting_tools": [tool("read_file", "Asks which file to read.")]}));
    serve_with_forms(&home).read_file().ok();
    home.run(&["servers", "pin"])
        .exits(0)
        .stdout
        .mentions("redefined");
    home.serve().read_file().ok();
}
