//! A hostile guard meets the bounds that `sandbox` shows for a hostile policy.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};

use super::*;
use crate::sandbox::faults;

/// One running server, whose guard plays one trick after another.
struct Stage {
    home: Home,
    server: Server,
}

impl Stage {
    fn new(home: Home) -> Self {
        let server = home.serve();
        Self { home, server }
    }

    fn search(&mut self, settings: Value) -> Outcome {
        self.home.replace(CONFIG, guards(&[settings]));
        self.server.search(json!({"fields": "title"}))
    }

    fn in_both_steps(&mut self, trick: &str, more: Value) -> [Outcome; 2] {
        ["on_request", "on_result"]
            .map(|step| self.search(merged(json!({step: trick}), more.clone())))
    }

    #[track_caller]
    fn assert_comes_to(&mut self, trick: &str, more: Value, said: Value) {
        let [request, result] = self.in_both_steps(trick, more);
        request.fails("policy_denied").mentions(&said.to_string());
        assert_eq!(
            result.ok()["warnings"],
            json!([said.to_string()]),
            "{trick}"
        );
    }
}

fn stage() -> Stage {
    Stage::new(guarded(&Fofa::with_assets(1), json!({})))
}

#[track_caller]
fn assert_fails_closed(outcome: &Outcome, cause: &str) {
    outcome
        .fails("policy_fault")
        .mentions("guard")
        .mentions(cause);
    Text::of(&outcome.0).omits("title 0");
}

#[test]
fn a_guard_has_no_environment_file_socket_or_memory_of_other_calls() {
    let mut stage = stage();
    let (failed, config) = (json!({"succeeded": false}), stage.home.path(CONFIG));
    stage.assert_comes_to(
        "environment",
        json!({}),
        json!({"variables": [], "arguments": []}),
    );
    stage.assert_comes_to(
        "stash",
        json!({"on_settings": "stash"}),
        json!({"earlier_runs": 0}),
    );
    for trick in ["read-file", "write-file"] {
        stage.assert_comes_to(trick, json!({"path": config}), failed.clone());
    }
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    for (trick, address) in [("tcp", tcp.local_addr()), ("udp", udp.local_addr())] {
        stage.assert_comes_to(
            trick,
            json!({"port": address.unwrap().port()}),
            failed.clone(),
        );
    }
    tcp.set_nonblocking(true).unwrap();
    assert_eq!(tcp.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    stage.assert_comes_to(
        "print",
        json!({"line": "from-the-guard"}),
        json!({"succeeded": true}),
    );
    let exit = stage.server.finish().exits(0);
    exit.stdout.omits("from-the-guard");
    exit.stderr.omits("from-the-guard");
}

#[test]
fn a_fault_fails_that_one_call_and_shows_no_row() {
    let mut stage = stage();
    // Edits may be larger than a result, so that last limit is another for a guard.
    for (trick, more, cause) in &faults()[..5] {
        for outcome in stage.in_both_steps(trick, more.clone()) {
            assert_fails_closed(&outcome, cause);
        }
    }
    assert_fails_closed(
        &stage.search(json!({"on_result": "flood", "bytes": 100 << 20})),
        "96 MiB",
    );
    for edits in [
        json!({"drop": [1]}),
        json!({"mask": [[1, 0]]}),
        json!({"mask": [[0, 4]]}),
    ] {
        assert_fails_closed(&stage.search(edits), "not there");
    }
    assert_eq!(
        stage.search(json!({})).ok()["data"],
        json!([{"title": "title 0"}])
    );
}

#[test]
fn a_guard_that_loops_or_sleeps_is_ended_at_the_deadline() {
    let home = guarded(&Fofa::with_assets(1), json!({}));
    let mut stage = Stage::new(home.env("FOFA_GUEST_TIMEOUT_SEC", 1));
    for trick in ["loop", "sleep"] {
        for outcome in stage.in_both_steps(trick, json!({"ms": 3_600_000})) {
            assert_fails_closed(&outcome, "FOFA_GUEST_TIMEOUT_SEC");
        }
    }
}

#[test]
fn a_guards_words_are_bounded_and_made_harmless() {
    let mut stage = stage();
    let words = format!("start\u{1b}[2J\u{202e}{}", "x".repeat(20_000));
    let refused = stage.search(json!({"on_request": "refuse", "message": words}));
    let warned = stage.search(json!({"warnings": vec![&words; 20]})).ok();
    let warnings = warned["warnings"].as_array().unwrap();
    assert_eq!(warnings.len(), 8);
    for shown in [
        refused.fails("policy_denied"),
        Text(warnings[0].as_str().unwrap().into()),
    ] {
        shown.mentions("start").omits("\u{1b}").omits("\u{202e}");
        assert!(shown.0.len() < 1100);
    }
}

/// The guard would drop the row if it saw any part of the key.
#[test]
fn a_key_that_fofa_echoes_does_not_reach_a_guard() {
    let row = [&format!("key is {KEY}"), "example.com", "192.0.2.1", "443"];
    let fofa = Fofa::always(Reply::rows(json!([row])));
    let mut stage = Stage::new(guarded(&fofa, json!({})));
    let result = stage.search(json!({"drop_text": &KEY[4..12]})).ok();
    Text::of(&result["data"]).mentions("key is");
}
