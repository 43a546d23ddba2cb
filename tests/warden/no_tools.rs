//! A server that declares no `tools` capability.

use super::*;

fn peer(capabilities: Value, listing: Value) -> Peer {
    let greeting = json!({"protocolVersion": "2025-06-18", "capabilities": capabilities});
    Peer::new(json!({"on": {"initialize": {"result": greeting}, "tools/list": listing}}))
}

fn refusal() -> Value {
    json!({"error": {"code": -32601, "message": "Method not found"}})
}

#[test]
fn it_has_no_tools_and_the_rest_is_said_to_be_unread() {
    for listing in [refusal(), json!({"result": {"tools": []}})] {
        let peer = peer(json!({"prompts": {}, "resources": {}}), listing);
        for entry in [peer.entry(), json!({"url": peer.listen()})] {
            let report = Bench::of(json!({"demo": entry})).report(&["inspect"]);
            assert_eq!(report.rules(), ["conn.no-tools info"]);
            report
                .detail("conn.no-tools")
                .mentions("prompts and resources were not read");
        }
    }
}

#[test]
fn tools_that_it_lists_all_the_same_are_checked() {
    let peer = peer(
        json!({}),
        json!({"result": {"tools": [tool("add", POISON)]}}),
    );
    let report = Bench::of_peer(&peer).report(&["inspect"]);
    assert_eq!(report.columns(&["rule"]), ["poison.override"]);
}

#[test]
fn a_server_that_declares_tools_and_lists_none_has_failed() {
    let peer = peer(json!({"tools": {}}), refusal());
    assert_eq!(
        Bench::of_peer(&peer).report(&["inspect"]).rules(),
        ["conn.failed low"]
    );
}

#[test]
fn it_can_be_pinned_so_that_a_later_tool_is_noticed() {
    let peer = peer(json!({"prompts": {}}), refusal());
    let bench = Bench::of_peer(&peer);
    bench.pin();
    peer.change(json!({"on": {}, "tools": [echo()]}));
    Text::of(&json!(bench.report(&["verify"]).rules())).mentions("tool-added");
}

#[test]
fn as_a_plan_it_is_pinned_with_no_tools() {
    let peer = peer(json!({"prompts": {}}), refusal());
    let config = toml::to_string(&json!({"servers": {"notes": peer.section()}})).unwrap();
    let exit = home()
        .file(CONFIG, config)
        .run(&["servers", "pin"])
        .exits(0);
    Text(exit.stdout.0 + &exit.stderr.0)
        .mentions("no tools")
        .omits("conn.failed");
}
