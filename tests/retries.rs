//! Retries, the waits between them, and the deadline over them all.
//!
//! Only the least that a wait must last is asserted: load cannot make one shorter.

use std::time::Duration;

use crate::support::*;

fn gaps(fofa: &Fofa) -> Vec<Duration> {
    let requests = fofa.requests();
    requests
        .windows(2)
        .map(|pair| pair[1].arrived - pair[0].arrived)
        .collect()
}

/// The shortest deadline that is allowed, and a timeout that never comes first.
fn with_deadline(fofa: &Fofa) -> Home {
    Home::new(fofa)
        .env("FOFA_MAX_CALL_SECONDS", 5)
        .env("FOFA_TIMEOUT_SEC", 300)
}

#[test]
fn passing_faults_are_retried_as_one_request_of_the_budget() {
    let cut = Reply::rows(json!([])).cut();
    let fofa = Fofa::replying([Reply::too_fast(), Reply::server_fault(), cut]);
    let result = Home::new(&fofa)
        .env("FOFA_MAX_RETRIES", 3)
        .serve()
        .search(json!({}))
        .ok();
    assert_eq!(fofa.count(), 4);
    assert_includes(
        &result,
        json!({"summary": {"count": 3}, "budget": {"requests_used": 1},
               "account": {"tried": ["primary"], "switched": false}}),
    );
}

#[test]
fn retries_can_be_turned_off() {
    let fofa = Fofa::always(Reply::too_fast());
    Home::new(&fofa)
        .env("FOFA_MAX_RETRIES", 0)
        .serve()
        .search(json!({}))
        .fails("rate_limit");
    assert_eq!(fofa.count(), 1);
}

#[test]
fn the_wait_between_retries_doubles() {
    let fofa = Fofa::replying(vec![Reply::server_fault(); 3]);
    let home = Home::new(&fofa).env("FOFA_RETRY_BACKOFF_SEC", 0.1);
    home.env("FOFA_MAX_RETRIES", 3)
        .serve()
        .search(json!({}))
        .ok();
    let gaps = gaps(&fofa);
    for (retry, least) in [100, 200, 400].into_iter().enumerate() {
        assert!(gaps[retry] >= Duration::from_millis(least), "{gaps:?}");
    }
}

#[test]
fn retry_after_is_obeyed() {
    let fofa = Fofa::replying([Reply::too_fast().header("Retry-After", "1")]);
    Home::new(&fofa).serve().search(json!({})).ok();
    assert!(gaps(&fofa)[0] >= Duration::from_secs(1));
}

#[test]
fn a_retry_after_past_the_deadline_ends_the_call_with_fofas_refusal() {
    for wait in [
        "3600",
        "Fri, 01 Jan 2100 00:00:00 GMT",
        "18446744073709551615",
    ] {
        let fofa = Fofa::replying([Reply::too_fast().header("Retry-After", wait)]);
        with_deadline(&fofa)
            .serve()
            .search(json!({}))
            .fails("rate_limit");
        assert_eq!(fofa.count(), 1, "{wait}");
    }
}

#[test]
fn a_senseless_retry_after_is_ignored() {
    let replies = ["soon", "-1"].map(|wait| Reply::too_fast().header("Retry-After", wait));
    let fofa = Fofa::replying(replies);
    Home::new(&fofa).serve().search(json!({})).ok();
    assert_eq!(fofa.count(), 3);
}

#[test]
fn a_request_that_times_out_is_retried() {
    let fofa = Fofa::replying([Reply::silence()]);
    Home::new(&fofa)
        .env("FOFA_TIMEOUT_SEC", 1)
        .serve()
        .search(json!({}))
        .ok();
    assert!(fofa.count() >= 2);
}

#[test]
fn a_slow_reply_within_the_deadline_is_waited_for() {
    let fofa = Fofa::always(Reply::rows(json!([])).delayed(Duration::from_millis(300)));
    Home::new(&fofa).serve().search(json!({})).ok();
    assert_eq!(fofa.count(), 1);
}

#[test]
fn the_deadline_ends_silence_and_slow_bodies_alike() {
    let endless = Reply::raw(" ".repeat(100_000)).dribbled();
    let fofa = Fofa::replying([Reply::silence(), endless]);
    let mut server = with_deadline(&fofa).serve();
    for outcome in server.search_at_once((0..2).map(distinct)) {
        outcome
            .fails("network_error")
            .mentions("FOFA_MAX_CALL_SECONDS");
    }
    server.search(json!({})).ok();
}
