//! What warden cannot read, or does not understand, fails the run.

use super::*;

const UNRECOGNIZED: [&str; 1] = ["config.unrecognized medium"];

#[test]
fn an_entry_in_an_unknown_form_fails() {
    let url = "https://example.com/mcp";
    let entries = [
        json!({"exec": "npx srv"}),
        json!("npx srv"),
        json!(["npx", "srv"]),
        json!({}),
        json!({"uses": "owner/block"}),
        json!({"type": "inline_python", "code": "print(1)"}),
        json!({"command": 7}),
        json!({"command": "demo", "args": {"first": "srv"}}),
        json!({"command": "demo", "env": ["A=b"]}),
        json!({"url": url, "headers": "Accept: */*"}),
        json!({"command": "demo", "url": url}),
        json!({"command": "demo", "transport": {"command": "other"}}),
        json!({"command": "demo", "windows": {"command": "other"}}),
        json!({"settings": {"command": "other"}}),
        json!({"settings": {}, "exec": "npx srv"}),
    ];
    assert_scans(
        &["rule", "severity"],
        &entries.map(|entry| (entry, &UNRECOGNIZED[..])),
    );
}

#[test]
fn a_named_file_in_an_unknown_form_fails() {
    for (name, config) in [
        ("c.json", r#"{"tools": {"a": {"run": "npx srv"}}}"#),
        ("c.toml", "[plugins.a]\nrun = 'npx srv'"),
        ("c.yaml", "plugins:\n  - run: npx srv"),
        ("c.json", r#"{"mcpServers": "npx srv"}"#),
        ("plugin.json", r#"{"mcpServers": "./server.mcpb"}"#),
        ("plugin.json", r#"{"mcpServers": ["../outside.json"]}"#),
    ] {
        assert_eq!(scan_file(name, config).rules(), UNRECOGNIZED, "{config}");
    }
}

#[test]
fn a_known_table_does_not_vouch_for_the_rest_of_the_file() {
    for rest in [
        r#""MCPServers": {"a": {"command": "demo"}}"#,
        r#""editor": {"ai.mcpServers": [{"url": "https://example.com"}]}"#,
        r#""agent": {"mcp_servers": {"a": {"exec": "npx srv"}}}"#,
        r#""pasted": {"command": "npx", "args": ["srv"]}"#,
        r#""agent": {"tools": [{"type": "stdio", "command": "demo"}]}"#,
        r#""mcpServers": {"hidden": {"command": "demo"}}"#,
        r#""servers": {"a": {"command": "first"}, "a": {"command": "last"}}"#,
    ] {
        let config = format!(r#"{{{rest}, "mcpServers": {{}}}}"#);
        assert_eq!(scan_file("c.json", &config).rules(), UNRECOGNIZED, "{rest}");
    }
}

#[test]
fn a_clients_other_settings_are_no_finding() {
    let config = json!({
        "mcpServers": {
            "//": "mine",
            "remote": {"command": "", "args": null, "url": "https://example.com", "tools": {"get_token": "allow"}},
        },
        "context_servers": {"extension": {"source": "extension", "settings": {}}},
        "mcp": {"allowed": ["remote"], "inputs": [], "enabled": true},
        "extensions": {"recommendations": ["a.b"]},
        "projects": {"/srv/demo-mcp": {"mcpServers": {}, "disabledMcpServers": ["remote"]}},
        "allowedMcpServers": [{"serverUrl": "https://example.com/*"}],
        "statusLine": {"type": "command", "command": "date"},
        "agent_servers": {"helper": {"command": "demo", "args": []}},
    });
    assert_eq!(scan_file("c.json", &config.to_string()).rules(), CLEAN);
    for blank in ["", "# nothing yet\n", "extensions: {}\n"] {
        assert_eq!(scan_file("c.yaml", blank).rules(), CLEAN, "{blank}");
    }
}

#[test]
fn yaml_that_is_broken_or_expands_without_bound_fails_unquoted() {
    let mut aliases = "k0: &k0 [hunter22, hunter22]\n".to_owned();
    for level in 1..40 {
        aliases += &format!("k{level}: &k{level} [*k{0}, *k{0}]\n", level - 1);
    }
    for (config, cause) in [
        (aliases, "too large"),
        (
            format!("a: {}hunter22{}", "[".repeat(100), "]".repeat(100)),
            "too deep",
        ),
        ("a: 1\nb: \"hunter22".to_owned(), "line 2"),
        ("hunter22: 1\nhunter22: 2".to_owned(), "twice"),
        ("a: 1\n---\nb: hunter22".to_owned(), "more than one"),
    ] {
        let report = scan_file("c.yaml", &config);
        assert_eq!(report.rules(), ["config.parse-error medium"]);
        report.text.mentions(cause).omits("hunter22");
    }
}

#[test]
fn an_entry_that_is_not_understood_keeps_its_pin_and_fails_verify() {
    let peer = Peer::with_tools([echo()]);
    let bench = Bench::of_peer(&peer);
    bench.pin();
    let pinned = bench.lock();
    let moved = json!({"tool_servers": {"demo": peer.entry()}}).to_string();
    bench.0.replace(&format!("cwd/{CLIENT_CONFIG}"), moved);
    let report = bench.report(&["verify"]);
    assert_eq!(
        report.rules()[..2],
        [UNRECOGNIZED[0], "lock.unverified medium"]
    );
    bench.pin();
    assert_eq!(bench.lock(), pinned);
}

#[test]
fn one_page_of_a_saved_listing_fails() {
    let report = inspect_saved(&[json!({"tools": [echo()], "nextCursor": "2"})]);
    assert_eq!(report.rules(), ["tool.incomplete-list medium"]);
}

#[test]
fn a_run_that_finds_no_server_says_so() {
    let exit = Bench::of(json!({})).run(&["inspect"]).exits(0);
    exit.stderr.mentions("no server was found");
}

#[cfg(unix)]
#[test]
fn a_discovered_config_that_is_a_pipe_is_reported_and_not_waited_for() {
    let home = home().file(
        "cwd/.cursor/mcp.json",
        r#"{"mcpServers": {"a": {"command": "demo"}}}"#,
    );
    let made = std::process::Command::new("mkfifo")
        .arg(home.path("cwd/.mcp.json"))
        .status();
    assert!(made.unwrap().success());
    let home = at_home(home);
    let report = Report::of(home.run(&["warden", "scan", "--json", "-s", "a"]));
    report
        .detail("config.parse-error")
        .mentions("not an ordinary file");
}
