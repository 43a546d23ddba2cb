//! Each client's way to write an entry, and its placeholders.

use super::*;

const UNPINNED_WITH_SECRET: [&str; 2] = [
    "a command.unpinned-runner npx",
    "a secret.inline-credential API_TOKEN",
];

#[test]
fn each_clients_form_of_an_entry_is_read() {
    let goose = "extensions:
  developer: {enabled: true, type: builtin, name: developer, bundled: null}
  a:
    cmd: npx
    args: [-y, srv]
    envs: {API_TOKEN: hunter22}
    env_keys: []
";
    let continue_dev = "name: mine
mcpServers:
  - name: a
    command: npx
    args:
      - srv
    env:
      API_TOKEN: 12345678
";
    let merged_yaml = "base: &base
  command: npx
mcp_servers:
  a:
    <<: *base
    args: [srv]
    env: {API_TOKEN: hunter22}
";
    let entry = r#"{"command": "npx", "args": ["srv"], "env": {"API_TOKEN": "hunter22"}}"#;
    let opencode = r#"{"command": ["npx", "-y", "srv"], "environment": {"API_TOKEN": "hunter22"}}"#;
    for (name, config) in [
        (
            "opencode.json",
            format!(r#"{{"mcp": {{"a": {opencode}, "b": {{"enabled": true}}}}}}"#),
        ),
        (
            "opencode.jsonc",
            format!(
                r#"{{"mcp": {{"servers": {{"a": {opencode}}}, "timeout": {{"request": 5}}}}}}"#
            ),
        ),
        (
            "cline.json",
            format!(r#"{{"mcpServers": {{"a": {{"transport": {entry}}}}}}}"#),
        ),
        (
            "amp.json",
            format!(r#"{{"amp.mcpServers": {{"a": {entry}}}}}"#),
        ),
        ("goose.yaml", goose.to_owned()),
        (
            "goose.YML",
            format!("\u{feff}{}", goose.replace('\n', "\r\n")),
        ),
        ("continue.yaml", continue_dev.to_owned()),
        ("merged.yaml", merged_yaml.to_owned()),
    ] {
        let found = scan_file(name, &config).columns(&["server", "rule", "location"]);
        assert_eq!(found, UNPINNED_WITH_SECRET, "{name}");
    }
}

#[test]
fn servers_in_those_forms_are_started_and_screened() {
    let (near, far) = (
        Peer::with_tools([tool("add", POISON)]),
        Peer::with_tools([tool("sum", POISON)]),
    );
    let entry = near.entry();
    let goose = json!({"cmd": entry["command"], "args": entry["args"], "envs": entry["env"], "env_keys": ["DEMO_TOKEN"]});
    let cline = json!({"transport": {"type": "streamableHttp", "url": far.listen(), "headers": {"x-api-key": "${DEMO_TOKEN}"}}});
    let home = home()
        .env("DEMO_TOKEN", "t0k3n")
        .file("cwd/goose.yaml", format!("extensions:\n  near: {goose}\n"))
        .file(
            "cwd/cline.json",
            json!({"mcpServers": {"far": cline}}).to_string(),
        );
    let report = Report::of(home.run(&[
        "warden",
        "inspect",
        "--json",
        "-cgoose.yaml",
        "-ccline.json",
    ]));
    assert_eq!(
        report.columns(&["server", "rule"]),
        ["far poison.override", "near poison.override"]
    );
    assert_eq!(near.starts()[0]["env"]["DEMO_TOKEN"], "t0k3n");
    assert_eq!(far.http_requests()[0]["headers"]["x-api-key"], "t0k3n");
}

#[test]
fn a_clients_own_placeholders_are_filled_in_for_that_client_alone() {
    let written = "$HELD/{env:HELD}/${HELD}/$UNSET/$FOFA_KEY";
    for (path, table, expected) in [
        (
            ".gemini/settings.json",
            "mcpServers",
            "v/{env:HELD}/v/$UNSET/$FOFA_KEY",
        ),
        ("opencode.json", "mcp", "$HELD/v/v/$UNSET/$FOFA_KEY"),
        (
            ".mcp.json",
            "mcpServers",
            "$HELD/{env:HELD}/v/$UNSET/$FOFA_KEY",
        ),
    ] {
        let peer = Peer::with_tools([]);
        let mut entry = peer.entry();
        entry["env"]["SEEN"] = json!(written);
        let config = json!({table: {"a": entry}}).to_string();
        let home = home().env("HELD", "v").env("FOFA_KEY", KEY);
        let home = home.file(&format!("cwd/{path}"), config);
        home.run(&["warden", "inspect", "-c", path]).exits(0);
        assert_eq!(peer.starts()[0]["env"]["SEEN"], expected, "{path}");
    }
}

#[test]
fn two_plugins_with_one_entry_are_two_servers_each_in_its_own_folder() {
    let peer = Peer::with_tools([]);
    let mut entry = peer.entry();
    entry["env"]["ROOT"] = json!("${CLAUDE_PLUGIN_ROOT}");
    let servers = json!({"demo": entry});
    let home = home()
        .file(
            "cwd/one/.claude-plugin/plugin.json",
            json!({"mcpServers": servers}).to_string(),
        )
        .file(
            "cwd/two/.claude-plugin/plugin.json",
            r#"{"mcpServers": "./conf/servers.json"}"#,
        )
        .file("cwd/two/conf/servers.json", servers.to_string());
    let configs = [
        "-cone/.claude-plugin/plugin.json",
        "-ctwo/.claude-plugin/plugin.json",
    ];
    home.run(&[&["warden", "inspect"], &configs[..]].concat())
        .exits(0);
    let starts = peer.starts();
    for plugin in ["one", "two"] {
        let is_its_root =
            |start: &Value| Path::new(start["env"]["ROOT"].as_str().unwrap()).ends_with(plugin);
        assert!(starts.iter().any(is_its_root), "{plugin}");
    }
}
