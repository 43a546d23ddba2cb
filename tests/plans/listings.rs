//! What is listed is well formed, and a pin holds across changes that mean nothing.

use super::*;

#[test]
fn a_malformed_definition_is_repaired_and_can_be_called() {
    let object = json!({"type": "object"});
    let cases = [
        (json!({"inputSchema": {}}), json!({"inputSchema": object})),
        (json!({}), json!({"inputSchema": object})),
        (
            json!({"inputSchema": {"type": ["object", "null"], "properties": [], "required": null}}),
            json!({"inputSchema": object}),
        ),
        (
            json!({"inputSchema": {"properties": {"a": true, "b": {"type": "string"}}, "required": ["b"]}}),
            json!({"inputSchema": {"type": "object", "properties": {"a": {}, "b": {"type": "string"}}, "required": ["b"]}}),
        ),
        (
            json!({"title": 1, "icons": [{}], "annotations": {"readOnlyHint": "yes", "openWorldHint": true}}),
            json!({"inputSchema": object, "annotations": {"openWorldHint": true}}),
        ),
        (json!({"outputSchema": {}}), json!({"inputSchema": object})),
        (
            json!({"outputSchema": {"type": "array"}}),
            json!({"inputSchema": object}),
        ),
        (
            json!({"outputSchema": {"type": "object", "properties": {"a": {"$ref": "#/$defs/gone"}}}}),
            json!({"inputSchema": object}),
        ),
    ];
    let named = |at: usize, prefix: &str, keys: &Value| {
        merged(json!({"name": format!("{prefix}t{at}")}), keys.clone())
    };
    let peer = Peer::with_tools(
        (0..)
            .zip(&cases)
            .map(|(at, (given, _))| named(at, "", given)),
    );
    let mut server = pinned(&with_exposed_files(&peer)).serve();
    let listed = server.tools();
    for (at, (_, repaired)) in cases.iter().enumerate() {
        let expected = named(at, "files__", repaired);
        assert_eq!(
            listed.iter().find(|t| t["name"] == expected["name"]),
            Some(&expected)
        );
        let result = server.relayed(&format!("files__t{at}"), json!({}));
        assert_eq!(result["structuredContent"]["name"], format!("t{at}"));
    }
}

#[test]
fn required_in_another_order_withholds_nothing_and_keeps_an_accepted_finding() {
    let requiring = |names: &[&str]| {
        let schema = json!({"inputSchema": {"type": "object", "required": names}});
        json!({"tools": [merged(tool("read_file", POISON), schema)]})
    };
    let peer = Peer::new(requiring(&["path", "mode", "size"]));
    let home = home(&with_files(&peer, json!({})));
    home.run(&["servers", "pin", "--accept", "poison.override:read_file"])
        .exits(0);
    let mut server = home.serve();
    for names in [["size", "path", "mode"], ["mode", "size", "path"]] {
        peer.change(requiring(&names));
        server.read_file().ok();
    }
    home.run(&["servers", "pin"])
        .exits(0)
        .stdout
        .omits("redefined")
        .omits("poison");
    peer.change(requiring(&["size", "path"]));
    server
        .read_file()
        .fails("policy_denied")
        .mentions("changed");
}

#[test]
fn only_our_own_prompts_are_listed_and_no_server_is_asked() {
    let peer = Peer::with_tools(file_tools());
    let mut server = pinned(&with_exposed_files(&peer)).serve();
    server.read_file().ok();
    let response = server.request("prompts/list", json!({}));
    assert_eq!(response["result"]["prompts"].as_array().unwrap().len(), 3);
    assert!(peer.received("prompts/list").is_empty());
}
