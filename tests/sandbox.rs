//! What holds whatever a guest does. That it sees no key is in `secrecy`.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use crate::support::*;

const AN_HOUR_MS: u64 = 3_600_000;

fn hostile(fofa: &Fofa) -> Home {
    Home::new(fofa).hostile(json!({}))
}

/// Plays `trick` in `prepare`, and then in `shape`, where the guest holds FOFA's reply.
fn in_both_steps(server: &mut Server, trick: &str, more: Value) -> [Outcome; 2] {
    [
        json!({"trick": trick}),
        json!({"trick": "search", "then": trick}),
    ]
    .map(|script| server.call("hostile", merged(script, more.clone())))
}

#[track_caller]
fn assert_still_works(server: &mut Server) {
    let result = server.call("hostile", json!({"trick": "search"})).ok();
    assert!(result["data"]["input"].is_string());
}

#[track_caller]
fn assert_fails_closed(outcome: &Outcome, cause: &str) {
    outcome.fails("policy_fault").mentions(cause);
    // The one cell of the reply.
    Text::of(&outcome.0).omits("title 0");
}

#[track_caller]
fn assert_comes_to(server: &mut Server, trick: &str, more: Value, data: Value) {
    for outcome in in_both_steps(server, trick, more) {
        assert_eq!(outcome.ok()["data"], data, "{trick}");
    }
    assert_still_works(server);
}

/// Each trick that must fail well within the time limit, its script, and the cause to name.
pub fn faults() -> [(&'static str, Value, &'static str); 6] {
    [
        ("trap", json!({}), "trapped"),
        ("exit", json!({}), "exit"),
        ("recurse", json!({}), "stack"),
        ("exhaust-memory", json!({}), "256 MiB"),
        ("flood", json!({"bytes": 1 << 30}), "256 MiB"),
        ("flood", json!({"bytes": 9 << 20}), "8 MiB"),
    ]
}

#[test]
fn a_request_past_the_hosts_limits_is_never_sent() {
    let fofa = Fofa::with_assets(3);
    let mut server = hostile(&fofa).serve();
    for script in [
        json!({"trick": "search", "size": 1_000_000}),
        json!({"trick": "search", "size": 201}),
        json!({"trick": "search", "size": 0}),
        json!({"trick": "search", "page": 0}),
        json!({"trick": "search", "query": ""}),
        json!({"trick": "search", "query": "x".repeat(4097)}),
        json!({"trick": "search", "field": "ip&size=10000"}),
        json!({"trick": "stats", "size": 1_000_000}),
        json!({"trick": "stats", "field": ""}),
    ] {
        server.call("hostile", script).fails("policy_denied");
    }
    assert_eq!(fofa.count(), 0);
    server
        .call("hostile", json!({"trick": "search", "size": 200}))
        .ok();
    assert_eq!(fofa.each("size"), ["200"]);
}

#[test]
fn a_lookup_target_stays_one_path_segment() {
    let fofa = Fofa::with_assets(3);
    let mut server = hostile(&fofa).serve();
    let too_long = "a".repeat(254);
    for target in [
        "..",
        ".",
        "",
        "../info/my",
        "%2e%2e",
        "a/b",
        "a\\b",
        "a?size=1",
        "a#b",
        "a\r\nb",
        &too_long,
    ] {
        let script = json!({"trick": "lookup", "target": target});
        server.call("hostile", script).fails("policy_denied");
    }
    assert_eq!(fofa.count(), 0);
    server.call("hostile", json!({"trick": "lookup"})).ok();
    assert_eq!(fofa.last().path, "/host/192.0.2.10");
}

#[test]
fn a_guest_has_no_environment_or_arguments() {
    let mut server = hostile(&Fofa::with_assets(3))
        .flags(&["--policy", HOSTILE_GUEST])
        .serve();
    let nothing = json!({"variables": [], "arguments": []});
    assert_comes_to(&mut server, "environment", json!({}), nothing);
}

#[test]
fn a_guest_can_neither_read_nor_write_a_file() {
    let home = hostile(&Fofa::with_assets(3)).file("cwd/note.txt", "private");
    let mut server = home.serve();
    let note = home.path("cwd/note.txt");
    for path in [json!(note), json!("note.txt")] {
        for trick in ["read-file", "write-file"] {
            assert_comes_to(
                &mut server,
                trick,
                json!({"path": path}),
                json!({"succeeded": false}),
            );
        }
    }
    assert_eq!(std::fs::read_to_string(note).unwrap(), "private");
}

#[test]
fn a_guest_cannot_open_a_socket() {
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    for (trick, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
        let port = json!({"port": address.unwrap().port()});
        assert_comes_to(&mut server, trick, port, json!({"succeeded": false}));
    }
    tcp.set_nonblocking(true).unwrap();
    udp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(
        udp.recv(&mut [0; 8]).unwrap_err().kind(),
        ErrorKind::WouldBlock
    );
}

#[test]
fn a_guest_has_no_share_of_the_standard_streams() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    let line = json!({"jsonrpc": "2.0", "method": "notifications/from-the-guest"}).to_string();
    assert_comes_to(
        &mut server,
        "print",
        json!({"line": line}),
        json!({"succeeded": true}),
    );
    assert_comes_to(&mut server, "read-stdin", json!({}), json!({"bytes": 0}));
    let exit = server.finish().exits(0);
    exit.stdout.omits("from-the-guest");
    exit.stderr.omits("from-the-guest");
}

#[test]
fn a_guest_keeps_nothing_for_the_next_call() {
    let home = Home::new(&Fofa::with_assets(3)).hostile(json!({"on_describe": "stash"}));
    let mut server = home.serve();
    for _ in 0..2 {
        assert_comes_to(&mut server, "stash", json!({}), json!({"earlier_runs": 0}));
    }
}

#[test]
fn a_fault_fails_that_one_call_and_never_shows_the_reply() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    for (trick, more, cause) in faults() {
        for outcome in in_both_steps(&mut server, trick, more) {
            assert_fails_closed(&outcome, cause);
        }
        assert_still_works(&mut server);
    }
    server.finish().exits(0).stderr.omits("title 0");
}

#[test]
fn output_within_the_limit_passes() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    let result = server
        .call("hostile", json!({"trick": "flood", "bytes": 100_000}))
        .ok();
    assert_eq!(result["data"].as_str().unwrap().len(), 100_000);
    let result = server
        .call("hostile", json!({"trick": "litter", "bytes": 70_000}))
        .ok();
    assert_eq!(result["data"].as_array().unwrap().len(), 10_001);
}

#[test]
fn output_of_too_many_tiny_values_is_a_fault() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    let litter = server.call("hostile", json!({"trick": "litter", "bytes": 8_000_000}));
    litter.fails("policy_fault").mentions("JSON values");
}

#[test]
fn malformed_output_is_a_fault_and_is_not_quoted() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    for (part, text) in [
        ("data", "title 0".to_owned()),
        ("data", "[".repeat(100_000)),
        ("summary", r#"["title 0"]"#.to_owned()),
        ("details", r#""title 0""#.to_owned()),
    ] {
        assert_fails_closed(
            &server.call("hostile", json!({"trick": "search", part: text})),
            part,
        );
    }
    assert_still_works(&mut server);
}

#[test]
fn a_guest_that_meets_the_deadline_is_left_alone() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    assert_comes_to(&mut server, "sleep", json!({"ms": 50}), json!("awake"));
}

#[test]
fn a_guest_that_loops_or_sleeps_is_ended_at_the_deadline() {
    let mut server = hostile(&Fofa::with_assets(3))
        .env("FOFA_GUEST_TIMEOUT_SEC", 1)
        .serve();
    let calls = ["loop", "sleep"].map(|trick| {
        [
            json!({"trick": trick, "ms": AN_HOUR_MS}),
            json!({"trick": "search", "then": trick, "ms": AN_HOUR_MS}),
        ]
        .map(|script| server.begin("hostile", script))
    });
    for call in calls.into_iter().flatten() {
        assert_fails_closed(&server.wait(call), "FOFA_GUEST_TIMEOUT_SEC");
    }
    assert_still_works(&mut server);
}

#[test]
fn health_answers_while_the_policy_is_stuck_and_cancelling_frees_it() {
    let home = hostile(&Fofa::with_assets(3)).env("FOFA_GUEST_TIMEOUT_SEC", 60);
    let mut server = home.serve();
    let stuck = ["loop", "sleep"].repeat(4).into_iter();
    let stuck: Vec<_> = stuck
        .map(|trick| server.begin("hostile", json!({"trick": trick, "ms": AN_HOUR_MS})))
        .collect();
    assert_eq!(server.health()["policy"]["name"], "hostile");
    stuck.into_iter().for_each(|call| server.cancel(call));
    assert_still_works(&mut server);
    server.finish().exits(0).stderr.omits("policy_fault");
}

#[test]
fn a_fault_in_advice_leaves_fofas_error_as_it_is() {
    let mut server = hostile(&Fofa::always(Reply::error("[820001] no such plan"))).serve();
    let outcome = server.call("hostile", json!({"trick": "search", "then": "trap"}));
    assert_ne!(outcome.0["error"]["type"], "policy_fault");
    Text::of(&outcome.0["error"]).mentions("820001");
}

#[test]
fn a_guests_refusal_is_bounded_and_made_harmless() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    let message = format!("start\u{1b}[2J\u{202e}{}", "x".repeat(100_000));
    let outcome = server.call("hostile", json!({"trick": "refuse", "message": message}));
    let shown = outcome.fails("policy_denied");
    shown.mentions("start").omits("\u{1b}").omits("\u{202e}");
    assert!(shown.0.len() < 2100);
}

#[cfg(target_os = "linux")]
#[test]
fn many_faults_at_once_are_survived_in_four_gib_of_address_space() {
    let home = hostile(&Fofa::with_assets(3)).address_space_gib(4);
    let mut server = home.env("FOFA_GUEST_TIMEOUT_SEC", 2).serve();
    let mut calls = Vec::new();
    for (trick, more, cause) in faults() {
        for script in [
            json!({"trick": trick}),
            json!({"trick": "search", "then": trick}),
        ] {
            calls.push((server.begin("hostile", merged(script, more.clone())), cause));
        }
    }
    for trick in ["loop", "sleep", "sleep"] {
        let script = json!({"trick": "search", "then": trick, "ms": AN_HOUR_MS});
        calls.push((server.begin("hostile", script), "out of time"));
    }
    for (call, cause) in calls {
        assert_fails_closed(&server.wait(call), cause);
    }
    assert_still_works(&mut server);
    server.finish().exits(0);
}

#[test]
fn a_guest_cannot_set_a_result_key_of_the_hosts() {
    let mut server = hostile(&Fofa::with_assets(3)).serve();
    let details = "ok schema_version request_id task_id error account pagination cost collection \
                   budget cached demo policy data summary warnings";
    let summary = "page page_size has_more total accounts";
    for trick in ["answer", "search"] {
        for (part, keys) in [("details", details), ("summary", summary)] {
            for key in keys.split(' ') {
                let outcome =
                    server.call("hostile", json!({"trick": trick, part: {key: "forged"}}));
                assert_fails_closed(&outcome, key);
                Text::of(&outcome.0).omits("forged");
            }
        }
    }
    let escaped = json!({"details": r#"{"\u0062udget": 0}"#});
    assert_fails_closed(&server.call("hostile", escaped), "budget");
    let own = json!({"details": {"risk": "low"}, "summary": {"count": 1}});
    assert_includes(
        &server.call("hostile", own).ok(),
        json!({"risk": "low", "summary": {"count": 1}}),
    );
}
