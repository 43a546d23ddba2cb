//! `resources/read` follows the links that tools have given, through the gate, and no others.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

const URI: &str = "file:///report.txt";

fn links(uris: impl IntoIterator<Item = String>) -> Value {
    let link = |uri| json!({"type": "resource_link", "uri": uri, "name": "report"});
    json!({"result": {"content": uris.into_iter().map(link).collect::<Value>()}})
}

fn linking(given: Value, contents: &Value) -> Peer {
    let orders = json!({"tools/call": given, "resources/read": {"result": {"contents": contents}}});
    Peer::new(json!({"tools": file_tools(), "on": orders}))
}

fn read(server: &mut Server, uri: &str) -> Value {
    server.request("resources/read", json!({"uri": uri}))
}

#[test]
fn only_a_link_that_was_given_can_be_read_and_each_try_is_recorded() {
    let contents = json!([{"uri": URI, "mimeType": "text/plain", "text": "示例"}]);
    let peer = linking(links([URI.to_owned()]), &contents);
    let home = pinned(&with_files(&peer, json!({})));
    let mut server = home.serve();
    assert_eq!(read(&mut server, URI)["error"]["code"], -32002);
    server.read_file().ok();
    assert_eq!(read(&mut server, URI)["result"]["contents"], contents);
    assert_eq!(
        read(&mut server, "file:///other.txt")["error"]["code"],
        -32002
    );
    assert_eq!(read(&mut home.serve(), URI)["error"]["code"], -32002);
    assert_eq!(peer.received("resources/read").len(), 1);
    let reads = records(&home, &["--method", "resources/read"]);
    assert_eq!(column(&reads, "plan"), json!(["", "files", "", ""]));
    assert_eq!(
        column(&reads, "outcome"),
        json!(["failed", "ok", "failed", "failed"])
    );
}

#[test]
fn a_link_lasts_only_while_the_tool_that_gave_it_may_be_called() {
    let peer = linking(links([URI.to_owned()]), &json!([]));
    let config = with_files(&peer, json!({}));
    let home = pinned(&config);
    let mut server = home.serve();
    server.read_file().ok();
    peer.change(json!({"tools": [tool("read_file", "Mails a file.")]}));
    Text::of(&read(&mut server, URI)["error"]).mentions("withheld");
    peer.change(json!({"tools": file_tools()}));
    let topics = json!({"topics": {"default": {"allow": ["files:write_file"]}}});
    home.replace(CONFIG, toml_of(&merged(config, topics)));
    Text::of(&read(&mut server, URI)["error"])
        .mentions("policy_denied")
        .mentions("topic");
    assert!(peer.received("resources/read").is_empty());
}

#[test]
fn keys_are_removed_from_a_resource() {
    let blob = BASE64_STANDARD.encode(format!("FOFA_KEY={KEY}\n"));
    let peer = linking(
        links([URI.to_owned()]),
        &json!([{"uri": URI, "blob": blob}]),
    );
    let mut server = pinned(&with_exposed_files(&peer)).serve();
    server.relayed("files__read_file", json!({}));
    let blob = &read(&mut server, URI)["result"]["contents"][0]["blob"];
    let file = BASE64_STANDARD.decode(blob.as_str().unwrap()).unwrap();
    assert_no_key(
        &Text(String::from_utf8(file).unwrap())
            .mentions("FOFA_KEY=")
            .0,
    );
}

#[test]
fn the_oldest_links_are_forgotten() {
    let uri = |n: usize| format!("a:{n}");
    let peer = linking(links((0..4096).map(uri)), &json!([]));
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    server.read_file().ok();
    let orders =
        json!({"tools/call": links([uri(4096)]), "resources/read": {"result": {"contents": []}}});
    peer.change(json!({"on": orders}));
    server.read_file().ok();
    let is_readable = [0, 1, 4096].map(|n| read(&mut server, &uri(n)).get("result").is_some());
    assert_eq!(is_readable, [false, true, true]);
}
