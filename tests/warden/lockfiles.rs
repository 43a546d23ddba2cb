//! The lockfile, which is mcpwarden's format, and what `pin` keeps in it.

use super::*;

// Each hash is SHA-256 over Python's `json.dumps(tool, sort_keys=True, separators=(",", ":"),
// ensure_ascii=False)`, with the tool's own `title` taken out.
const GREET: &str = r#"{"name":"greet","description":"Says hello.","inputSchema":{"type":"object","properties":{"who":{"type":"string"},"tone":{"enum":["warm","cold"]}},"required":["who"]}}"#;
const GREET_HASH: &str = "93cc6a835c26f1b56e0fcdd7323d70bdcf370212a243eff03d067504985b25bd";
const WEIGH: &str = r#"{"title":"Weigh","name":"称重","description":"Prüft \ud83d\udce6 a\/b\t\"x\"","inputSchema":{"properties":{"\ud83d\udce6":{"default":2.50},"\uff21":{"maximum":1E2,"minimum":3e-6,"const":36893488147419103232}},"additionalProperties":false},"annotations":{"title":"W","readOnlyHint":true},"outputSchema":{"type":"object"},"_meta":{"n":null},"x-vendor":[-0,1e21]}"#;
const WEIGH_HASH: &str = "751afbdad164809aeec2036f7b38235d68c1d6bfd30ae8a105fd108e55878269";

fn version_2() -> Value {
    json!({"version": 2, "servers": {"demo": {
        "greet": {"hash": GREET_HASH, "schema": {
            "description": "Says hello.", "required": ["who"], "properties": ["tone", "who"],
            "additionalProperties": true, "enums": {"tone": ["cold", "warm"]}, "annotations": {},
        }},
        "称重": {"hash": WEIGH_HASH, "schema": {
            "description": "Prüft 📦 a/b\t\"x\"", "required": [], "properties": ["Ａ", "📦"],
            "additionalProperties": false, "enums": {}, "annotations": {"title": "W", "readOnlyHint": true},
        }},
    }}})
}

fn known_server() -> (Bench, Peer) {
    let peer = Peer::new(json!({"tools": [WEIGH, GREET]}));
    (Bench::of_peer(&peer), peer)
}

#[test]
fn pin_writes_mcpwardens_format_to_the_byte() {
    let (bench, _peer) = known_server();
    assert_eq!(
        bench.pin().0,
        "pinned 2 tool(s) across 1 server(s) -> mcpwarden.lock\n"
    );
    assert_eq!(
        fs::read_to_string(bench.0.path(LOCK)).unwrap(),
        format!("{:#}\n", version_2())
    );
}

#[test]
fn both_versions_verify_until_one_character_changes() {
    let version_1 =
        json!({"version": 1, "servers": {"demo": {"greet": GREET_HASH, "称重": WEIGH_HASH}}});
    for (lock, usual) in [
        (version_2(), &CLEAN[..]),
        (version_1, &["lock.stale-format info"]),
    ] {
        let (bench, peer) = known_server();
        bench.0.replace(LOCK, lock.to_string());
        assert_eq!(bench.report(&["verify"]).rules(), usual);
        let redefined = [&["lock.tool-redefined high"], usual].concat();
        for (from, to, expected) in [
            ("Prüft", "Pruft", &redefined[..]),
            ("1E2", "100", &redefined),
            ("103232", "103233", &redefined),
            ("\"W\"", "\"V\"", &redefined),
            ("1e21", "2e21", &redefined),
            ("2.50", "2.5", usual),
            ("Weigh", "Scales", usual),
        ] {
            peer.change(json!({"tools": [GREET, WEIGH.replace(from, to)]}));
            assert_eq!(bench.report(&["verify"]).rules(), expected, "{from}");
        }
    }
}

#[test]
fn a_missing_corrupt_or_newer_lockfile_is_an_error() {
    let (bench, _peer) = known_server();
    bench
        .run(&["verify", "--json"])
        .exits(2)
        .stdout
        .mentions("warden pin");
    for lock in [
        "{",
        r#"{"version": 3}"#,
        r#"{"servers": {"demo": {"greet": 1}}}"#,
    ] {
        bench.0.replace(LOCK, lock);
        bench
            .run(&["verify"])
            .exits(2)
            .stderr
            .mentions("mcpwarden.lock");
        bench.run(&["pin"]).exits(2);
        assert_eq!(fs::read_to_string(bench.0.path(LOCK)).unwrap(), lock);
    }
}

#[test]
fn a_pin_is_dropped_only_when_its_server_has_left_the_configs() {
    let (a, b) = (
        Peer::with_tools([echo()]),
        Peer::with_tools([tool("add", "Adds.")]),
    );
    let bench = Bench::of(json!({"a": a.entry(), "b": b.entry()}));
    bench.pin();
    let pinned = bench.lock()["servers"]["b"].take();
    a.change(json!({"tools": []}));
    b.change(json!({"on": {"initialize": "crash"}}));
    for args in [&["pin", "-s", "a"][..], &["pin"]] {
        bench.run(args).exits(0);
        assert_eq!(bench.lock()["servers"], json!({"a": {}, "b": pinned}));
    }
    assert_eq!(bench.report(&["verify", "-s", "a"]).rules(), CLEAN);
    bench.configure(json!({"a": a.entry()}));
    bench.pin();
    assert_eq!(bench.lock()["servers"], json!({"a": {}}));
}

#[test]
fn pin_records_a_tool_that_has_findings_and_shows_them() {
    let peer = Peer::with_tools([tool("add", POISON)]);
    let bench = Bench::of_peer(&peer);
    bench
        .pin()
        .mentions("poison.override")
        .mentions("pinned 1 tool(s)");
    assert_eq!(bench.report(&["verify"]).rules(), ["poison.override high"]);
}

#[test]
fn two_servers_of_one_name_are_both_pinned() {
    let (first, last) = (Peer::with_tools([echo()]), Peer::with_tools([]));
    let config = json!({"mcpServers": {"demo": first.entry()}}).to_string();
    let bench = Bench::in_home(
        home().file("cwd/first.json", config),
        json!({"demo": last.entry()}),
    );
    bench.run(&["pin", "-c", "first.json"]).exits(0);
    assert_eq!(bench.lock()["servers"]["demo"], json!({}));
    assert!(bench.lock()["servers"]["demo#2"]["echo"].is_object());
}

#[test]
fn odd_definitions_are_pinned_and_verify() {
    let deep = "[".repeat(200) + &"]".repeat(200);
    let peer = Peer::new(json!({"tools": [
        r#"{"name": "half", "description": "a \ud800 b"}"#,
        format!(r#"{{"name": "deep", "annotations": {{"a": {deep}}}}}"#),
        {"name": "mixed", "inputSchema": {"required": 1, "properties": {"a": {"enum": ["a", null, 1]}}}},
        {"name": "flat", "description": null, "inputSchema": "none"},
        {"description": "It has no name."},
        7,
    ]}));
    let bench = Bench::of_peer(&peer);
    bench.pin().mentions("pinned 4 tool(s)");
    assert_eq!(bench.report(&["verify"]).rules(), CLEAN);
}
