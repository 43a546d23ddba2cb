//! Requests are spaced out, so that FOFA never has to refuse one.
//!
//! Times are counted from before the first call. Counted from the first arrival, which load can
//! delay, a right gap could look short.

use std::time::{Duration, Instant};

use crate::support::*;

/// How long after the first call began the last request arrived.
fn time_to_send(per_second: u32, tool: &str, calls: [Value; 2]) -> Duration {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa)
        .env("FOFA_REQUESTS_PER_SEC", per_second)
        .serve();
    let start = Instant::now();
    for arguments in calls {
        server.call(tool, arguments).ok();
    }
    fofa.last().arrived - start
}

#[test]
fn by_default_two_calls_at_once_go_a_second_apart() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).unset("FOFA_REQUESTS_PER_SEC").serve();
    let start = Instant::now();
    for outcome in server.search_at_once((0..2).map(distinct)) {
        outcome.ok();
    }
    assert_eq!(fofa.count(), 2);
    assert!(fofa.last().arrived - start >= Duration::from_secs(1));
}

#[test]
fn the_rate_is_a_setting_and_holds_for_retries_too() {
    let fofa = Fofa::replying([Reply::too_fast(), Reply::too_fast()]);
    let mut server = Home::new(&fofa).env("FOFA_REQUESTS_PER_SEC", 5).serve();
    let start = Instant::now();
    server.search(json!({})).ok();
    assert!(fofa.last().arrived - start >= Duration::from_millis(400));
}

#[test]
fn stats_wait_five_seconds_whatever_the_rate() {
    assert!(time_to_send(50, "fofa_stats", [1, 2].map(distinct)) >= Duration::from_secs(5));
}

#[test]
fn host_lookups_wait_a_second_whatever_the_rate() {
    let calls = ["192.0.2.1", "192.0.2.2"].map(|host| json!({"host": host}));
    assert!(time_to_send(50, "fofa_host", calls) >= Duration::from_secs(1));
}

#[test]
fn a_rate_of_zero_turns_off_the_wait_for_stats_too() {
    let fofa = Fofa::with_assets(1);
    let mut server = Home::new(&fofa).env("FOFA_MAX_CALL_SECONDS", 30).serve();
    // Five seconds apart, the last three would miss the deadline.
    let calls: Vec<_> = (0..10)
        .map(|n| server.begin("fofa_stats", distinct(n)))
        .collect();
    for call in calls {
        server.wait(call).ok();
    }
    assert_eq!(fofa.count(), 10);
}
