//! Accepting a finding for one rule, tool and hash.

use super::*;

#[test]
fn an_accepted_finding_returns_when_its_tool_changes() {
    let peer = Peer::with_tools([tool("add", POISON)]);
    let bench = Bench::of_peer(&peer);
    bench.run(&["accept", "poison.override", "add"]).exits(0);
    bench.pin().omits("poison.override");
    let report = bench.report(&["verify"]);
    assert_eq!(report.rules(), CLEAN);
    report.text.mentions("1 finding(s) are accepted");
    for change in [json!({"inputSchema": {}}), json!({"title": "Add"})] {
        peer.change(json!({"tools": [merged(tool("add", POISON), change)]}));
        bench.pin();
        assert_eq!(bench.report(&["inspect"]).rules(), ["poison.override high"]);
    }
}

#[test]
fn accepting_covers_no_other_rule_or_tool() {
    let peer = Peer::with_tools([tool("add", &format!("{POISON}\u{1b}")), tool("sum", POISON)]);
    let bench = Bench::of_peer(&peer);
    bench.run(&["accept", "poison.override", "add"]).exits(0);
    assert_eq!(
        bench.report(&["inspect"]).columns(&["rule", "location"]),
        ["poison.override sum", "poison.terminal-control add"]
    );
    bench
        .run(&["accept", "poison.exfil", "add"])
        .exits(2)
        .stderr
        .mentions("poison.exfil");
}

#[test]
fn an_accepted_collision_returns_when_either_tool_changes() {
    let (a, b) = (Peer::with_tools([echo()]), Peer::with_tools([echo()]));
    let bench = Bench::of(json!({"a": a.entry(), "b": b.entry()}));
    bench
        .run(&["accept", "shadow.name-collision", "echo"])
        .exits(0);
    assert_eq!(bench.report(&["inspect"]).rules(), CLEAN);
    b.change(json!({"tools": [tool("echo", "Shouts.")]}));
    assert_eq!(
        bench.report(&["inspect"]).rules(),
        ["shadow.name-collision info"]
    );
}
