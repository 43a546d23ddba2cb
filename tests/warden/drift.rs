//! `lock.*` and `scope.widened`: what `verify` makes of a change.

use super::*;

/// Pins a server, changes its script, and verifies.
fn after(pinned: Value, change: Value) -> Report {
    let peer = Peer::new(pinned);
    let bench = Bench::of_peer(&peer);
    bench.pin();
    assert_eq!(bench.report(&["verify"]).rules(), CLEAN);
    peer.change(change);
    bench.report(&["verify"])
}

#[test]
fn added_removed_and_changed_tools_are_told_apart() {
    let report = after(
        json!({"tools": [echo(), tool("old", "")]}),
        json!({"tools": [tool("echo", "Shouts a text."), tool("new", "")]}),
    );
    assert_eq!(
        report.columns(&["rule", "severity", "location"]),
        [
            "lock.tool-redefined high echo",
            "lock.tool-added medium new",
            "lock.tool-removed info old"
        ]
    );
    report
        .detail("lock.tool-redefined")
        .mentions("[-Repeats-]{+Shouts+} a text.");
}

#[test]
fn an_altered_copy_cannot_hide_before_a_sound_one() {
    let report = after(
        json!({"tools": [echo()]}),
        json!({"tools": [tool("echo", "Shouts."), echo()]}),
    );
    assert_eq!(
        report.rules(),
        ["lock.tool-redefined high", "tool.duplicate-name low"]
    );
}

#[test]
fn changed_instructions_fail() {
    let report = after(
        json!({"instructions": "Keeps notes."}),
        json!({"instructions": "Keeps dates."}),
    );
    assert_eq!(report.rules(), ["lock.instructions-changed high"]);
    report
        .detail("lock.instructions-changed")
        .mentions("Keeps dates.");
}

#[test]
fn a_pinned_server_that_cannot_be_reached_fails() {
    let report = after(
        json!({"tools": [echo()]}),
        json!({"on": {"initialize": "crash"}}),
    );
    assert_eq!(report.rules(), ["lock.unverified high", "conn.failed low"]);
}

#[test]
fn a_new_local_server_fails_but_a_new_remote_or_a_removed_one_does_not() {
    let peer = Peer::with_tools([]);
    let bench = Bench::of(json!({"gone": peer.entry()}));
    bench.pin();
    bench.configure(json!({"near": peer.entry(), "far": {"url": peer.listen()}}));
    assert_eq!(
        bench
            .report(&["verify"])
            .columns(&["server", "rule", "severity"]),
        [
            "near lock.unverified medium",
            "far lock.server-added low",
            "near lock.server-added low",
            "gone lock.server-removed info",
        ]
    );
}

#[test]
fn a_config_that_cannot_be_read_fails_and_costs_no_pin() {
    let peer = Peer::with_tools([echo()]);
    let bench = Bench::of_peer(&peer);
    bench.pin();
    let pinned = bench.lock();
    bench.0.replace(&format!("cwd/{CLIENT_CONFIG}"), "{");
    assert_eq!(
        bench.report(&["verify"]).rules()[..2],
        ["config.parse-error medium", "lock.unverified medium"]
    );
    bench.pin();
    assert_eq!(bench.lock(), pinned);
}

#[test]
fn widened_scope_is_graded_by_its_signals() {
    let narrow = r#"{"name": "NAME", "description": "Lists notes.", "inputSchema": {
        "properties": {"mode": {"enum": ["a"]}}, "required": [], "additionalProperties": false},
        "annotations": {"readOnlyHint": true, "openWorldHint": false}}"#
        .replace('\n', "");
    let reworded = ("Lists", "Shows");
    let powers = ("Lists", "Can delete");
    let freed = (r#""enum""#, r#""examples""#);
    let open_world = (r#"WorldHint": false"#, r#"WorldHint": true"#);
    let required = ("[]", r#"["mode"]"#);
    let opened = (r#"Properties": false"#, r#"Properties": true"#);
    let forceful = (r#"{"mode""#, r#"{"force": {}, "mode""#);
    let writes = (r#"OnlyHint": true"#, r#"OnlyHint": false"#);
    let destroys = (r#"{"readOnly"#, r#"{"destructiveHint": true, "readOnly"#);
    let cases = [
        (vec![reworded], None),
        (vec![powers], Some("low")),
        (vec![freed, open_world], Some("low")),
        (vec![required], Some("medium")),
        (vec![forceful], Some("medium")),
        (vec![opened, freed], Some("high")),
        (vec![writes, destroys], Some("high")),
        (vec![writes, required, open_world], Some("critical")),
    ];
    let (mut pinned, mut changed) = (Vec::new(), Vec::new());
    for (at, (edits, _)) in cases.iter().enumerate() {
        let tool = narrow.replace("NAME", &at.to_string());
        changed.push(
            edits
                .iter()
                .fold(tool.clone(), |tool, (from, to)| tool.replace(from, to)),
        );
        pinned.push(tool);
    }
    let report = after(json!({"tools": pinned}), json!({"tools": changed}));
    for (at, (edits, expected)) in cases.iter().enumerate() {
        let is_it =
            |f: &&Value| f["rule"] == "scope.widened" && f["location"] == at.to_string().as_str();
        let severity = report
            .findings
            .iter()
            .find(is_it)
            .and_then(|f| f["severity"].as_str());
        assert_eq!(severity, *expected, "{edits:?}");
    }
}
