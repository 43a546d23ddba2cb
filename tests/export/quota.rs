//! Spending no more than the allowance and the F-point budget cover.

use super::*;

/// An account that has `info`, and is charged a point for each row past the first `free`.
fn account(info: Value, free: usize) -> Fofa {
    let served = AtomicUsize::new(0);
    paying_fofa_with(1000, move |_, body| {
        let Some(rows) = body["results"].as_array().map(Vec::len) else {
            return Reply::json(merged(body, info.clone()));
        };
        let after = served.fetch_add(rows, Ordering::SeqCst) + rows;
        let charge = after.saturating_sub(free).min(rows);
        Reply::json(merged(body, json!({"consumed_fpoint": charge})))
    })
}

#[test]
fn a_reply_that_charges_stops_the_export_at_the_budget() {
    let home = Home::new(&account(json!({}), 0));
    let exit = export(&home, "a.csv", "--page-size 10").exits(1);
    exit.stderr
        .mentions("30 F-points")
        .mentions("--max-fpoints");
    assert_eq!(cells_in(&home, "a.csv"), hosts(30));

    let exit = export(&home, "a.csv", "--resume --max-fpoints 50").exits(1);
    exit.stderr.mentions("80 F-points");
    assert_eq!(cells_in(&home, "a.csv"), hosts(80));
}

#[test]
fn no_page_is_asked_for_that_the_allowance_and_the_budget_cannot_cover() {
    let legacy = json!({"remain_api_data": -1, "remain_api_query": -1, "vip_level": 1});
    for (info, free, flags, pages) in [
        (json!({"remain_api_data": 200}), 200, "", &[30, 200][..]),
        (
            json!({"remain_api_data": 200}),
            200,
            "--max-fpoints 0",
            &[1, 199],
        ),
        (
            json!({"remain_api_data": 0}),
            0,
            "--max-fpoints 500",
            &[100],
        ),
        (json!({"remain_api_query": 0}), 0, "", &[30]),
        (legacy, 100, "", &[30, 100]),
    ] {
        let fofa = account(info, free);
        let home = Home::new(&fofa);
        export(&home, "a.csv", flags)
            .exits(1)
            .stderr
            .mentions("allowance");
        assert_eq!(fofa.requests()[0].path, "/info/my");
        assert_eq!(sizes(&fofa), pages);
        assert_eq!(cells_in(&home, "a.csv"), hosts(pages.iter().sum()));
    }
}

#[test]
fn an_account_with_nothing_left_is_sent_no_search() {
    let fofa = account(json!({"remain_api_data": 0, "fofa_point": 0}), 0);
    let home = Home::new(&fofa);
    let exit = export(&home, "a.csv", "").exits(1);
    exit.stderr.mentions("allowance").mentions("--max-fpoints");
    assert!(searches(&fofa).is_empty() && listing(&home, "cwd").is_empty());
}

#[test]
fn an_api_without_account_info_exports_with_a_warning() {
    let home = Home::new(&Fofa::replying([Reply::raw("").status(404)]));
    export(&home, "a.csv", "")
        .exits(0)
        .stderr
        .mentions("may cost F-points");
    assert_eq!(cells_in(&home, "a.csv"), hosts(3));
}

#[test]
fn the_backup_account_takes_an_export_that_the_first_cannot_begin() {
    for is_told_beforehand in [true, false] {
        let fofa = fofa_with(25, move |request, body| match request.param("key") {
            KEY if is_search(request) => Reply::error("[45022]今日请求次数已达上限"),
            KEY if is_told_beforehand => Reply::json(merged(body, json!({"remain_api_data": 0}))),
            _ => Reply::json(body),
        });
        let home = Home::new(&fofa).with_backup();
        export(&home, "a.csv", "--page-size 10").exits(0);
        assert_eq!(cells_in(&home, "a.csv"), hosts(25));
        assert_eq!(
            searches(&fofa).len(),
            if is_told_beforehand { 3 } else { 4 }
        );
    }
}

#[test]
fn a_cursor_never_moves_to_another_account() {
    let fofa = fofa_failing_at(25, 1, Reply::no_points());
    let home = Home::new(&fofa).with_backup();
    export(&home, "a.csv", "--page-size 10").exits(1);
    export(&home, "a.csv", "--resume").exits(0);
    assert!(fofa.each("key").iter().all(|key| key == KEY));
}
