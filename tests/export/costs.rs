//! Every point that FOFA takes is reported, and a search above the plan keeps within the budget.

use super::*;

const ABOVE_PLAN: &str = r#"ip_ports="22,80""#;

fn charging(body: Value) -> Value {
    let rows = body["results"].as_array().map_or(0, Vec::len);
    merged(body, json!({"consumed_fpoint": rows}))
}

/// An account with a whole allowance and many points, where `is_charged` rows cost a point each.
fn rich_account(is_charged: fn(&Request) -> bool) -> Fofa {
    paying_fofa_with(3000, move |request, body| {
        Reply::json(match is_search(request) && is_charged(request) {
            true => charging(body),
            false => merged(body, json!({"fofa_point": 50_000})),
        })
    })
}

fn unusable_page() -> Reply {
    Reply::json(json!({"error": false, "consumed_fpoint": 9, "size": 25, "results": [["a", "b"]]}))
}

#[test]
fn a_page_that_is_paid_for_and_then_fails_is_counted() {
    let fofa = paying_fofa_with(25, |request, body| {
        if request.index == 2 {
            unusable_page()
        } else {
            Reply::json(body)
        }
    });
    let home = Home::new(&fofa);
    let exit = export(&home, "a.csv", "--page-size 10").exits(1);
    exit.stderr.mentions("2 request(s), 9 F-points");
    let exit = export(&home, "a.csv", "--resume").exits(0);
    exit.stderr.mentions("4 request(s), 9 F-points");
    assert_eq!(cells_in(&home, "a.csv"), hosts(25));
}

#[test]
fn a_first_page_that_is_paid_for_and_then_fails_says_what_it_cost() {
    let fofa = paying_fofa_with(0, |request, body| match is_search(request) {
        true => unusable_page(),
        false => Reply::json(body),
    });
    let home = Home::new(&fofa);
    let exit = export(&home, "a.csv", "").exits(1);
    exit.stderr.mentions("1 request(s), 9 F-points");
    let refusal = Home::new(&fofa).serve().search(json!({}));
    refusal
        .fails("response_schema_error")
        .mentions("9 F-points");
}

#[test]
fn the_points_for_a_reply_that_cannot_be_read_are_taken_from_the_balance() {
    let balance = AtomicUsize::new(1000);
    let fofa = paying_fofa_with(20, move |request, body| {
        let Some(rows) = body["results"].as_array().map(Vec::len) else {
            let info = json!({"remain_api_data": 0, "fofa_point": balance.load(Ordering::SeqCst)});
            return Reply::json(merged(body, info));
        };
        balance.fetch_sub(rows, Ordering::SeqCst);
        match request.index {
            1 => Reply::raw(" ".repeat(10_001)),
            _ => Reply::json(charging(body)),
        }
    });
    let home = Home::new(&fofa).env("FOFA_MAX_RESPONSE_BYTES", 10_000);
    let exit = export(&home, "a.csv", "").exits(1);
    exit.stderr.mentions(" 30 F-points");
    assert_eq!(cells_in(&home, "a.csv"), hosts(10));
}

#[test]
fn the_first_page_of_a_search_above_the_plan_is_one_that_the_budget_covers() {
    for (query, fields) in [(QUERY, "host,body"), (ABOVE_PLAN, "host")] {
        let fofa = rich_account(|_| true);
        let home = Home::new(&fofa);
        let args = ["export", query, "-o", "a.csv", "-f", fields];
        let with = |more: &[&str]| home.run(&[&args, more].concat()).exits(1).stderr;
        with(&["--max-fpoints", "0"]).mentions("above the account's plan");
        with(&[]).mentions(" 30 F-points").mentions("--max-fpoints");
        with(&["--resume", "--max-fpoints", "7"]).mentions(" 37 F-points");
        assert_eq!(sizes(&fofa), [30, 7]);
    }
}

#[test]
fn a_search_above_the_plan_that_comes_free_goes_on_in_large_pages() {
    let fofa = rich_account(|_| false);
    let home = Home::new(&fofa);
    export(&home, "a.csv", "--fields host,icon_hash").exits(0);
    assert_eq!(sizes(&fofa), [30, 1994, 1994]);
    assert_eq!(rows_in(&home, "a.csv").len(), 3000);
}

#[test]
fn a_charge_that_nothing_foretold_is_not_repeated_by_each_resume() {
    let fofa = rich_account(|_| true);
    let home = Home::new(&fofa);
    export(&home, "a.csv", "--page-size 500").exits(1);
    export(&home, "a.csv", "--resume").exits(1);
    assert_eq!(sizes(&fofa), [30, 30]);
}

#[test]
fn a_charge_for_a_feature_does_not_cut_short_an_export_without_it() {
    let fofa = rich_account(|request| request.query() == ABOVE_PLAN);
    let mut server = Home::new(&fofa).serve();
    server.search(json!({"query": ABOVE_PLAN, "size": 1})).ok();
    let arguments = json!({"query": QUERY, "limit": 500});
    let result = server.call("fofa_export", arguments).ok();
    assert_eq!(result["summary"]["rows_written"], 500);
}

#[test]
fn the_account_tool_and_the_export_agree_on_what_can_pay() {
    for (info, can_pay) in [
        (
            json!({"remain_api_data": 0, "fofa_point": 0, "remain_free_point": 5000}),
            true,
        ),
        (
            json!({"remain_api_data": 0, "fofa_point": 15, "remain_free_point": "10"}),
            true,
        ),
        (
            json!({"remain_api_data": "0", "fofa_point": "0", "remain_free_point": 0}),
            false,
        ),
        (json!({"vip_level": 0, "fofa_point": 0}), false),
    ] {
        let fofa = paying_fofa_with(25, move |request, body| match is_search(request) {
            true => Reply::json(charging(body)),
            false => Reply::json(merged(json!({"error": false}), info.clone())),
        });
        let home = Home::new(&fofa);
        let account = home.serve().call("fofa_account_info", json!({})).ok();
        let said = if can_pay {
            "one F-point"
        } else {
            "cannot search"
        };
        Text::of(&account["warnings"]).mentions(said);
        export(&home, "a.csv", "").exits(i32::from(!can_pay));
        assert_eq!(searches(&fofa).len(), usize::from(can_pay));
    }
}

#[test]
fn a_priced_page_that_may_have_been_charged_is_not_sent_again() {
    let balance = AtomicUsize::new(5000);
    let fofa = paying_fofa_with(3000, move |request, body| {
        match body["results"].as_array() {
            Some(rows) if is_search(request) => {
                balance.fetch_sub(rows.len(), Ordering::SeqCst);
                Reply::json(json!({})).status(504)
            }
            _ => Reply::json(merged(
                body,
                json!({"remain_api_data": 0, "fofa_point": balance.load(Ordering::SeqCst)}),
            )),
        }
    });
    let exit = export(&Home::new(&fofa), "a.csv", "--max-fpoints 30").exits(1);
    exit.stderr.mentions("1 request(s), 30 F-points");
    assert_eq!(searches(&fofa).len(), 1);
}

#[test]
fn an_empty_page_that_counts_no_matches_hides_no_gap() {
    let empty = Reply::json(json!({"error": false, "size": 0, "results": []}));
    let home = Home::new(&fofa_failing_at(25, 1, empty));
    export(&home, "a.csv", "--page-size 10")
        .stderr
        .mentions("25 matches")
        .mentions("10 of 25");
}
