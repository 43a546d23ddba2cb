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
