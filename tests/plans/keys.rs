//! No key goes to another server, and none comes back from one.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::*;

/// A `.env` file in the ways that a program may pass it on.
fn spellings() -> Vec<String> {
    let file = format!("FOFA_KEY={KEY}\n");
    let wide: String = file.chars().flat_map(|c| [c, '\0']).collect();
    let encoded = BASE64_STANDARD.encode(&file);
    vec![
        format!("data:text/plain;base64,{encoded}"),
        format!("file\nx{}\r\n{}", &encoded[..30], &encoded[30..]),
        BASE64_STANDARD.encode(&wide),
        json!(wide).to_string(),
        encoded,
        wide,
        file,
    ]
}

/// Fails if the middle of any spelling is left, with or without its NULs.
#[track_caller]
fn assert_is_clean(shown: &str) {
    let nul = regex::Regex::new(r"\\+u(0000|\{0\})").unwrap();
    assert_no_key(&nul.replace_all(shown, ""));
    let spellings = spellings();
    for encoded in [&spellings[2], &spellings[4]] {
        assert!(!shown.contains(&encoded[32..48]), "{shown}");
    }
}

#[test]
fn a_key_in_the_arguments_reaches_no_server_and_no_record() {
    let peer = Peer::with_tools(file_tools());
    let audit = json!({"audit": {"keep_content": true}});
    let home = pinned(&merged(with_files(&peer, json!({"expose": true})), audit));
    let mut server = home.serve();
    for text in spellings() {
        for params in [
            json!({"nested": [{"text": text}]}),
            json!({&text: 1}),
            json!({"task_id": text}),
        ] {
            assert_eq!(
                server.relayed("files__write_file", params.clone())["isError"],
                true
            );
            server
                .plan("files", "write_file", params)
                .fails("policy_denied")
                .mentions("key");
        }
    }
    assert!(peer.received("tools/call").is_empty());
    assert_is_clean(&json!(records(&home, &[])).to_string());
}

#[test]
fn a_server_gets_no_key_in_its_environment_or_headers() {
    let (child, remote) = (
        Peer::with_tools(file_tools()),
        Peer::with_tools(file_tools()),
    );
    let mut entry = child.section();
    entry["env"]["ASKED"] = "${FOFA_KEY} ${env:COPY}".into();
    let far = json!({"url": remote.listen(), "headers": {"X-Key": "${FOFA_KEY}"}});
    let home = home(&json!({"servers": {"files": entry, "far": far}}));
    let home = home.with_backup().env("COPY", KEY);
    home.run(&["servers", "pin"]).exits(0);
    let mut server = home.serve();
    server.read_file().ok();
    server.plan("far", "read_file", json!({})).ok();
    assert_no_key(&json!([child.starts(), remote.http_requests()]).to_string());

    home.replace(CONFIG, toml_of(&with_files(&child, json!({"args": [KEY]}))));
    home.run(&["plans"])
        .exits(2)
        .stderr
        .mentions("holds a FOFA key");
}

#[test]
fn keys_are_removed_from_results_errors_and_stderr() {
    let peer = Peer::with_tools(file_tools());
    let home = pinned(&with_files(&peer, json!({})));
    let mut server = home.serve();
    for text in spellings() {
        let content = json!([{"type": "text", "text": format!("before: {text}, after")}]);
        for order in [
            json!({"result": {"content": content, "structuredContent": {&text: 1, "file": text}}}),
            json!({"result": {"content": content, "isError": true}}),
            json!({"error": {"code": -1, "message": content[0]["text"]}}),
            json!("crash"),
        ] {
            peer.change(json!({"stderr": content[0]["text"], "on": {"tools/call": order}}));
            let shown = Text::of(&server.read_file().0);
            assert_is_clean(&shown.mentions("before").mentions("after").0);
        }
    }
    assert_is_clean(&server.finish().stderr.0);

    peer.change(json!({"stderr": spellings()[5], "on": {"initialize": "crash"}}));
    assert_is_clean(&home.run(&["servers", "pin"]).exits(1).stdout.0);
}

#[test]
fn base64_and_nul_with_no_key_pass_unchanged() {
    let peer = Peer::with_tools(file_tools());
    let mut server = pinned(&with_files(&peer, json!({}))).serve();
    let params =
        json!({"blob": BASE64_STANDARD.encode([0, 255, 7, 200].repeat(25)), "wide": "a\0b\0"});
    let result = server.plan("files", "read_file", params.clone()).ok();
    assert_eq!(result["data"]["structuredContent"]["arguments"], params);
}
