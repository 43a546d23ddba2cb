//! The table, JSON, SARIF and the exit status.

use std::collections::HashSet;

use super::*;

fn one_finding() -> Bench {
    Bench::of(json!({"démo": {"command": "npx", "args": ["demo-srv"]}}))
}

fn keys(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

#[test]
fn every_format_tells_of_the_same_finding() {
    let (bench, rule) = (one_finding(), "command.unpinned-runner");
    let table = bench.run(&["scan"]).exits(1).stdout;
    table
        .mentions(rule)
        .mentions("démo")
        .mentions("1 finding(s): 1 medium");

    let text = bench
        .run(&["scan", "--json", "--sarif", "out.sarif"])
        .exits(1)
        .stdout;
    text.mentions("\n      \"server\": \"d\\u00e9mo\",\n");
    let report = text.json();
    assert_eq!(keys(&report), ["findings", "summary"]);
    assert_eq!(
        keys(&report["findings"][0]),
        ["rule", "severity", "title", "detail", "server", "location"]
    );
    assert_eq!(report["summary"], json!({"medium": 1}));

    let sarif = bench.run(&["scan", "--sarif"]).exits(1).stdout.json();
    assert_eq!(
        Text(fs::read_to_string(bench.0.path("cwd/out.sarif")).unwrap()).json(),
        sarif
    );
    assert_eq!(sarif["version"], "2.1.0");
    let run = &sarif["runs"][0];
    assert_eq!(run["tool"]["driver"]["rules"][0]["id"], rule);
    assert_eq!(run["results"].as_array().unwrap().len(), 1);
    assert_includes(
        &run["results"][0],
        json!({"ruleId": rule, "level": "warning"}),
    );
    assert_eq!(
        run["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        CLIENT_CONFIG
    );
}

/// The line and the fingerprint of each SARIF result.
#[track_caller]
fn sarif_marks(name: &str, content: &str, args: &[&str]) -> (Vec<u64>, Vec<String>) {
    let home = home().file(&format!("cwd/{name}"), content);
    let exit = home.run(&[&["warden"], args, &[name, "--sarif"]].concat());
    let sarif = exit.exits(1).stdout.json();
    let mark = |result: &Value| {
        let line = &result["locations"][0]["physicalLocation"]["region"]["startLine"];
        let hash = &result["partialFingerprints"]["primaryLocationLineHash"];
        (line.as_u64().unwrap(), hash.as_str().unwrap().to_owned())
    };
    sarif["runs"][0]["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(mark)
        .unzip()
}

#[test]
fn each_sarif_result_has_its_own_line_and_a_hash_that_survives_a_move() {
    let json = r#"{"mcpServers": {
        "a": {"command": "demo", "env": {
            "A_TOKEN": "hunter22",
            "B_TOKEN": "hunter22"}},
        "b": {"command": "demo", "args": ["--token",
            "hunter22"], "env": {"A_TOKEN": "hunter22"}}}}"#;
    let toml =
        "[mcp_servers.a]\ncommand = 'demo'\nenv.A_TOKEN = 'hunter22'\nenv.B_TOKEN = 'hunter22'
        [mcp_servers.b]\nenv.A_TOKEN = 'hunter22'\ncommand = 'npx srv'";
    let yaml = "extensions:\n  a:\n    cmd: npx srv\n  b:\n    cmd: demo\n    args:\n    - --token\n    - hunter22";
    for (name, config, expected) in [
        ("c.json", json, &[3, 4, 6, 6][..]),
        ("c.toml", toml, &[3, 4, 7, 6]),
        ("c.yaml", yaml, &[3, 8]),
    ] {
        let (lines, hashes) = sarif_marks(name, config, &["scan", "-c"]);
        assert_eq!(lines, expected, "{name}");
        assert_eq!(HashSet::<&String>::from_iter(&hashes).len(), lines.len());
        let moved = format!("\n{}", config.replace("hunter22", "hunter33"));
        let lines_below = lines.iter().map(|line| line + 1).collect();
        assert_eq!(
            sarif_marks(name, &moved, &["scan", "-c"]),
            (lines_below, hashes)
        );
    }
}

#[test]
fn a_finding_about_a_tool_points_at_the_tool_or_at_its_servers_entry() {
    let (add, sum) = (tool("add", POISON), tool("sum", POISON));
    let saved = format!("[\n{add},\n{sum}]");
    assert_eq!(
        sarif_marks("t.json", &saved, &["inspect", "--tools"]).0,
        [2, 3]
    );
    let peer = Peer::with_tools([add, sum]);
    let config = format!("{{\"mcpServers\": {{\n\"a\": {}}}}}", peer.entry());
    let (lines, hashes) = sarif_marks("c.json", &config, &["inspect", "-c"]);
    assert_eq!(lines, [2, 2]);
    assert_ne!(hashes[0], hashes[1]);
}

#[test]
fn a_clean_run_is_empty_in_every_format() {
    let bench = Bench::of(json!({}));
    assert_eq!(bench.run(&["scan"]).exits(0).stdout.0, "no issues found\n");
    assert_eq!(
        bench.run(&["scan", "--json"]).exits(0).stdout.0,
        "{\n  \"findings\": [],\n  \"summary\": {}\n}\n"
    );
    assert_eq!(
        bench.run(&["scan", "--sarif"]).exits(0).stdout.json()["runs"][0]["results"],
        json!([])
    );
}

#[test]
fn the_threshold_sets_the_exit_status_and_flags_may_be_shortened() {
    let bench = one_finding();
    for (flag, code) in [
        ("--fail-on=info", 1),
        ("--fail-on=high", 0),
        ("--fail=never", 0),
        ("--fail-on=grave", 2),
        ("--s=démo", 1),
    ] {
        bench.run(&["scan", flag]).exits(code);
    }
    bench.0.run(&["warden"]).exits(2);
    bench
        .0
        .run(&["warden", "-V"])
        .exits(0)
        .stdout
        .mentions(env!("CARGO_PKG_VERSION"));
}

#[test]
fn a_servers_text_reaches_the_terminal_escaped() {
    let hostile = "a\u{1b}[2J\u{9b}\u{202e}\rb\nno issues found";
    let peer = Peer::with_tools([tool(hostile, "Adds.")]);
    let dying = Peer::new(json!({"on": {"initialize": "crash"}, "stderr": hostile}));
    let bench = Bench::of(json!({hostile: peer.entry(), "dying": dying.entry()}));
    let pinned = bench.pin();
    let widened =
        json!({"name": hostile, "description": hostile, "inputSchema": {"required": [hostile]}});
    peer.change(json!({"tools": [widened]}));
    let [inspected, verified] =
        ["inspect", "verify"].map(|command| bench.run(&[command]).exits(1).stdout);
    for shown in [pinned, inspected, verified] {
        shown.mentions("[2J");
        for raw in ["\u{1b}", "\u{9b}", "\u{202e}", "\r", "\nno issues found"] {
            shown.omits(raw);
        }
    }
}

#[test]
fn inspect_shows_the_tools() {
    let shown = Bench::of_peer(&Peer::with_tools([echo()]))
        .run(&["inspect"])
        .exits(0)
        .stdout;
    shown
        .mentions("echo")
        .mentions("Repeats a text.")
        .mentions("no issues found");
}
