//! Several accounts: failover, cooling, and when another account is never tried.

use crate::support::*;

fn failing_for_primary(reply: Reply) -> Fofa {
    Fofa::start(move |request| match request.param("key") {
        KEY => reply.clone(),
        _ => Reply::json(assets(request, 250)),
    })
}

#[test]
fn a_bad_or_spent_key_cools_while_the_next_one_serves() {
    for (reply, kind) in [
        (Reply::bad_key(), "authentication_error"),
        (Reply::no_points(), "quota_exceeded"),
    ] {
        let fofa = failing_for_primary(reply);
        let mut server = Home::new(&fofa).with_backup().serve();
        assert_includes(
            &server.search(distinct(1)).ok(),
            json!({"account": {"used": "backup", "tried": ["primary", "backup"], "switched": true},
                   "budget": {"requests_used": 1}}),
        );
        server.search(distinct(2)).ok();
        assert_eq!(fofa.each("key"), [KEY, BACKUP_KEY, BACKUP_KEY]);

        let state = &server.health()["accounts_state"];
        assert_includes(&state[0], json!({"account": "primary", "available": false}));
        assert_includes(&state[1], json!({"available": true, "last_error": null}));
        Text::of(&state[0]["last_error"]).mentions(kind);
        let cooldown = state[0]["cooldown_sec"].as_f64().unwrap();
        assert!((200.0..=300.0).contains(&cooldown), "{cooldown}");
    }
}

#[test]
fn a_passing_fault_is_retried_before_the_next_account_and_cools_nothing() {
    let fofa = failing_for_primary(Reply::server_fault());
    let mut server = Home::new(&fofa).with_backup().serve();
    assert_eq!(server.search(json!({})).ok()["account"]["used"], "backup");
    assert_eq!(fofa.each("key"), [KEY, KEY, KEY, BACKUP_KEY]);
    assert_eq!(server.health()["accounts_state"][0]["available"], true);
}

#[test]
fn another_account_is_no_way_round_a_permission_or_a_mistake() {
    for (words, kind) in [
        ("[820001] 没有权限搜索product字段", "invalid_field"),
        ("[-403] 访问权限不足", "permission_denied"),
        ("[820000] 查询语法错误", "invalid_query"),
    ] {
        let fofa = failing_for_primary(Reply::error(words));
        let mut server = Home::new(&fofa).with_backup().serve();
        server
            .search(json!({"fields": ["ip", "product"]}))
            .fails(kind);
        assert_eq!(fofa.each("key"), [KEY]);
        assert_eq!(server.health()["accounts_state"][0]["available"], true);
    }
}

#[test]
fn when_every_account_fails_the_last_real_error_stands_while_they_cool() {
    let fofa = Fofa::replying([Reply::bad_key(), Reply::bad_key(), Reply::no_points()]);
    let mut server = Home::new(&fofa)
        .with_backup()
        .env("FOFA_KEY_BACKUP2", BACKUP2_KEY)
        .serve();
    for n in 0..2 {
        let outcome = server.search(distinct(n));
        outcome.fails("quota_exceeded").mentions("F点余额不足");
        assert_eq!(outcome.0["error"]["account"], "backup2");
        assert_eq!(fofa.each("key"), [KEY, BACKUP_KEY, BACKUP2_KEY]);
    }
}

#[test]
fn backups_are_tried_in_numeric_order_across_gaps() {
    let fofa = Fofa::replying([Reply::bad_key(), Reply::bad_key()]);
    let home = Home::new(&fofa).env("FOFA_KEY_BACKUP10", BACKUP_KEY);
    let result = home
        .env("FOFA_KEY_BACKUP3", BACKUP2_KEY)
        .serve()
        .search(json!({}))
        .ok();
    assert_eq!(
        result["account"]["tried"],
        json!(["primary", "backup3", "backup10"])
    );
}

#[test]
fn an_account_that_hangs_leaves_time_for_the_next() {
    let fofa = Fofa::start(|request| match request.param("key") {
        KEY => Reply::silence(),
        _ => Reply::json(assets(request, 3)),
    });
    let home = Home::new(&fofa).with_backup().env("FOFA_TIMEOUT_SEC", 2);
    let mut server = home.env("FOFA_MAX_CALL_SECONDS", 6).serve();
    assert_eq!(server.search(json!({})).ok()["account"]["used"], "backup");
}

#[test]
fn a_long_retry_after_binds_later_calls_too() {
    let fofa = Fofa::replying([Reply::too_fast().header("Retry-After", "200")]);
    let mut server = Home::new(&fofa).serve();
    server.search(distinct(1)).fails("rate_limit");
    server.search(distinct(2)).fails("rate_limit");
    assert_eq!(fofa.count(), 1);
}

#[test]
fn too_few_points_for_stats_does_not_bar_searching() {
    let fofa = Fofa::replying([Reply::no_points()]);
    let mut server = Home::new(&fofa).serve();
    let stats = server.call("fofa_stats", json!({"query": QUERY}));
    stats.fails("quota_exceeded");
    assert_eq!(server.search(json!({})).ok()["summary"]["count"], 3);
}

#[test]
fn calls_behind_a_bad_key_fail_without_waiting_out_the_pacing() {
    let fofa = Fofa::always(Reply::bad_key());
    let home = Home::new(&fofa).env("FOFA_REQUESTS_PER_SEC", 1);
    let mut server = home.env("FOFA_MAX_CALL_SECONDS", 5).serve();
    for outcome in server.search_at_once((0..10).map(distinct)) {
        outcome.fails("authentication_error");
    }
    assert_eq!(fofa.count(), 1);
}
