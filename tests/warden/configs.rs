//! Finding and reading each client's config.

use super::*;

const ENTRY: &str = r#"{"command": "npx", "args": ["demo-srv"]}"#;
const USUAL: &str = r#"{"mcpServers": {"NAME": ENTRY}}"#;
const CODEX: &str = "[mcp_servers.NAME]\ncommand = 'npx'\nargs = ['demo-srv']";

#[test]
fn every_clients_config_is_found_and_read() {
    let vs_code = "\u{feff}// mine\r\n{\"servers\": {\"NAME\": ENTRY,},}";
    let old_zed =
        r#"{"context_servers": {"NAME": {"command": {"path": "npx", "args": ["demo-srv"]}}}}"#;
    let files = [
        ("APP/Claude/claude_desktop_config.json", USUAL),
        (
            ".claude.json",
            r#"{"projects": {"/srv/demo": {"mcpServers": {"NAME": ENTRY}}}}"#,
        ),
        (
            ".claude/plugins/cache/market/demo/1.0/.mcp.json",
            r#"{"NAME": ENTRY}"#,
        ),
        ("cwd/.mcp.json", USUAL),
        (".cursor/mcp.json", USUAL),
        ("cwd/.cursor/mcp.json", USUAL),
        ("APP/Code/User/mcp.json", vs_code),
        (
            "APP/Code/User/settings.json",
            r#"{"mcp": {"servers": {"NAME": ENTRY}}}"#,
        ),
        ("APP/Code - Insiders/User/profiles/1/mcp.json", vs_code),
        ("cwd/.vscode/mcp.json", vs_code),
        (
            "cwd/demo.code-workspace",
            r#"{"settings": {"mcp": {"servers": {"NAME": ENTRY}}}}"#,
        ),
        (".codeium/windsurf/mcp_config.json", USUAL),
        (
            ".config/zed/settings.json",
            r#"{"context_servers": {"NAME": ENTRY}}"#,
        ),
        ("cwd/.zed/settings.json", old_zed),
        (".gemini/settings.json", USUAL),
        ("cwd/.gemini/settings.json", USUAL),
        (".codex/config.toml", CODEX),
        ("cwd/.codex/config.toml", CODEX),
        (
            "APP/Code/User/globalStorage/saoudrizwan.claude-dev/settings/cline_mcp_settings.json",
            USUAL,
        ),
    ];
    assert_found(&files);
}

#[test]
fn the_newer_clients_and_plugins_configs_are_found_and_read() {
    let opencode = r#"{"mcp": {"NAME": {"type": "local", "command": ["npx", "demo-srv"]}}}"#;
    let usual = [
        ".cline/data/settings/cline_mcp_settings.json",
        ".copilot/mcp-config.json",
        "cwd/.github/mcp.json",
        ".config/devin/mcp_config.json",
        "cwd/.devin/mcp_config.json",
        ".gemini/extensions/demo/gemini-extension.json",
        ".claude/plugins/cache/market/demo/1.0/.claude-plugin/plugin.json",
        ".kiro/settings/mcp.json",
        "cwd/.kiro/settings/mcp.json",
        "cwd/.roo/mcp.json",
        "APP/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
        "cwd/.trae/mcp.json",
        "cwd/.qwen/settings.json",
    ];
    let own = [
        ("cwd/opencode.json", opencode),
        (".config/opencode/opencode.jsonc", opencode),
        ("cwd/.kilo/kilo.json", opencode),
        (
            ".config/goose/config.yaml",
            "extensions:\n  NAME: {cmd: npx, args: [demo-srv]}",
        ),
        (
            "cwd/.continue/mcpServers/demo.yaml",
            "mcpServers:\n- {name: NAME, command: npx demo-srv}",
        ),
    ];
    assert_found(&[&usual.map(|path| (path, USUAL))[..], &own].concat());
}

#[test]
fn a_server_of_a_newer_client_takes_no_name_that_a_lockfile_may_hold() {
    let (old, new) = (Peer::with_tools([echo()]), Peer::with_tools([]));
    let config = |peer: &Peer| json!({"mcpServers": {"demo": peer.entry()}}).to_string();
    let home = at_home(home())
        .file("cwd/.mcp.json", config(&old))
        .file("cwd/.roo/mcp.json", config(&new));
    let pinned = home.run(&["warden", "pin", "-s", "demo"]).exits(0);
    pinned.stdout.mentions("across 2 server(s)");
    assert!(Bench(home).lock()["servers"]["demo"]["echo"].is_object());
}

#[test]
fn a_config_that_a_manifest_names_too_keeps_its_name_in_a_lockfile() {
    let (project, user) = (Peer::with_tools([echo()]), Peer::with_tools([]));
    let config = |peer: &Peer| json!({"mcpServers": {"demo": peer.entry()}}).to_string();
    let home = at_home(home())
        .file(
            "cwd/.claude-plugin/plugin.json",
            r#"{"mcpServers": "./.mcp.json"}"#,
        )
        .file("cwd/.mcp.json", config(&project))
        .file(".cursor/mcp.json", config(&user));
    let pinned = home.run(&["warden", "pin", "-s", "demo"]).exits(0);
    pinned.stdout.mentions("across 2 server(s)");
    assert!(Bench(home).lock()["servers"]["demo"]["echo"].is_object());
}

/// Each file is a path and a config of one unpinned server.
#[track_caller]
fn assert_found(files: &[(&str, &str)]) {
    let mut home = at_home(home());
    let names: Vec<_> = (0..files.len()).map(|at| format!("made-{at:02}")).collect();
    for ((path, config), name) in files.iter().zip(&names) {
        let config = config.replace("NAME", name).replace("ENTRY", ENTRY);
        home = home.file(&path.replace("APP", APP), config);
    }
    // Naming them keeps out any system-wide config.
    let mut args = vec!["warden", "scan", "--json"];
    args.extend(names.iter().flat_map(|name| ["-s", name]));
    assert_eq!(Report::of(home.run(&args)).columns(&["server"]), names);
}

#[test]
fn one_table_hides_no_other_and_what_is_switched_off_is_left_out() {
    let entry = json!({"command": "npx demo-srv"});
    let config = json!({
        "mcpServers": {"a": entry, "off": merged(entry.clone(), json!({"disabled": true}))},
        "servers": {"b": entry},
    });
    let home = home().file("cwd/c.json", config.to_string());
    let report = Report::of(home.run(&["warden", "scan", "--json", "-c", "c.json"]));
    assert_eq!(report.columns(&["server"]), ["a", "b"]);
}

#[test]
fn a_broken_config_is_named_but_not_quoted_and_the_rest_carry_on() {
    let home = home()
        .file("cwd/cut.json", "{\n\"password\": \"hunter22")
        .file("cwd/cut.toml", "password = hunter22")
        .file("cwd/list.json", "[]")
        .file("cwd/deep.json", "[".repeat(100_000))
        .file("cwd/blank.json", "// nothing yet");
    let bench = Bench::in_home(home, json!({"demo": {"command": "npx demo-srv"}}));
    let report = bench.report(&[
        "scan",
        "-ccut.json",
        "-ccut.toml",
        "-clist.json",
        "-cdeep.json",
        "-cblank.json",
    ]);
    assert_eq!(
        report.columns(&["rule", "severity", "location"]),
        [
            "config.parse-error medium cut.json",
            "config.parse-error medium cut.toml",
            "config.parse-error medium list.json",
            "config.parse-error medium deep.json",
            "command.unpinned-runner medium npx",
        ]
    );
    report.text.mentions("line 2").omits("hunter22");
}

#[test]
fn a_missing_config_or_an_unknown_server_is_an_error() {
    let bench = Bench::of(json!({"demo": {"command": "demo"}}));
    bench
        .run(&["scan", "-c", "absent.json"])
        .exits(2)
        .stderr
        .mentions("absent.json");
    bench
        .run(&["scan", "-s", "dmeo"])
        .exits(2)
        .stderr
        .mentions("dmeo");
}

#[test]
fn scanning_starts_nothing() {
    let peer = Peer::with_tools([tool("add", POISON)]);
    Bench::of_peer(&peer)
        .run(&["scan"])
        .exits(0)
        .stdout
        .mentions("no issues found");
    assert!(peer.starts().is_empty());
}

#[test]
fn the_variables_that_a_codex_entry_names_are_passed_on() {
    let (near, far) = (Peer::with_tools([]), Peer::with_tools([]));
    let config = json!({"mcp_servers": {
        "near": merged(near.entry(), json!({"env_vars": ["DEMO_TOKEN", "FOFA_KEY"]})),
        "far": {"url": far.listen(), "bearer_token_env_var": "DEMO_TOKEN", "env_http_headers": {"x-api-key": "DEMO_TOKEN"}},
    }});
    let home = home()
        .env("DEMO_TOKEN", "t0k3n")
        .env("FOFA_KEY", KEY)
        .file("cwd/c.toml", toml::to_string(&config).unwrap());
    let report = Report::of(home.run(&["warden", "inspect", "--json", "-c", "c.toml"]));
    assert_eq!(report.rules(), CLEAN);
    assert_eq!(near.starts()[0]["env"]["DEMO_TOKEN"], "t0k3n");
    assert_no_key(&near.starts()[0].to_string());
    assert_includes(
        &far.http_requests()[0]["headers"],
        json!({"authorization": "Bearer t0k3n", "x-api-key": "t0k3n"}),
    );
}

#[test]
fn one_entry_in_two_projects_is_one_server_unless_it_runs_their_own_files() {
    let peer = Peer::with_tools([]);
    let mut entry = peer.entry();
    entry["args"]
        .as_array_mut()
        .unwrap()
        .push(json!("server.js"));
    let home = home().file("one/readme", "").file("two/readme", "");
    let projects: Value = ["one", "two"]
        .map(|name| {
            (
                home.path(name).display().to_string(),
                json!({"mcpServers": {"demo": entry}}),
            )
        })
        .into_iter()
        .collect();
    let home = home.file("cwd/c.json", json!({"projects": projects}).to_string());
    let pin = |home: &Home| home.run(&["warden", "pin", "-c", "c.json"]).exits(0).stdout;
    pin(&home).mentions("across 1 server(s)");
    pin(&home.file("one/server.js", "").file("two/server.js", "")).mentions("across 2 server(s)");
}
