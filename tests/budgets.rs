//! The allowances of a process: requests, rows and F-points.

use crate::support::*;

fn sized(n: usize, size: usize) -> Value {
    merged(distinct(n), json!({"size": size}))
}

/// Starts 40 searches while FOFA holds its replies, so that none settles before all are judged.
fn assert_only_five_of_forty_pass(setting: &str, allowance: usize) {
    let gate = Gate::default();
    let held = gate.clone();
    let fofa = Fofa::start(move |request| Reply::json(assets(request, 250)).held(&held));
    let mut server = Home::new(&fofa).env(setting, allowance).serve();
    let calls: Vec<_> = (0..40)
        .map(|n| server.begin("fofa_search", sized(n, 10)))
        .collect();
    server.wait_for_answers(35);
    gate.open();
    let outcomes = calls.into_iter().map(|call| server.wait(call));
    let (passed, refused): (Vec<_>, Vec<_>) = outcomes.partition(Outcome::is_ok);
    assert_eq!((passed.len(), fofa.count()), (5, 5));
    for outcome in refused {
        outcome.fails("policy_denied").mentions(setting);
    }
    assert_includes(
        &server.health()["budget"],
        json!({"requests_used": 5, "results_seen": 50}),
    );
}

#[test]
fn forty_calls_at_once_against_a_budget_of_five_send_five_requests() {
    assert_only_five_of_forty_pass("FOFA_MAX_REQUESTS_PER_SESSION", 5);
}

#[test]
fn calls_at_once_cannot_overshoot_the_rows() {
    assert_only_five_of_forty_pass("FOFA_MAX_TOTAL_RESULTS", 50);
}

#[test]
fn a_spent_budget_holds_for_any_task_and_leaves_the_free_tools() {
    let fofa = Fofa::with_assets(3);
    let mut server = Home::new(&fofa)
        .env("FOFA_MAX_REQUESTS_PER_SESSION", 1)
        .serve();
    server.search(distinct(1)).ok();
    for (tool, arguments) in fofa_calls() {
        let outcome = server.call(tool, merged(arguments, json!({"task_id": tool})));
        if tool == "fofa_account_info" {
            assert_eq!(outcome.ok()["budget"]["requests_used"], 1);
        } else {
            outcome.fails("policy_denied");
        }
    }
    assert_eq!(fofa.count(), 2);
}

#[test]
fn rows_are_settled_at_what_came_and_a_refusal_names_the_size_that_fits() {
    let fofa = Fofa::with_assets(33);
    let mut server = Home::new(&fofa).env("FOFA_MAX_TOTAL_RESULTS", 110).serve();
    assert_eq!(
        server.search(sized(1, 100)).ok()["budget"]["results_seen"],
        33
    );
    let refusal = server.search(sized(2, 78)).fails("policy_denied");
    refusal.mentions("FOFA_MAX_TOTAL_RESULTS").mentions("77");
    server.search(sized(2, 77)).ok();
}

#[test]
fn a_failed_call_gives_its_rows_back_and_a_local_refusal_costs_nothing() {
    let fofa = Fofa::replying([Reply::error("[820000] 查询语法错误")]);
    let mut server = Home::new(&fofa).env("FOFA_MAX_TOTAL_RESULTS", 100).serve();
    server
        .search(json!({"query": "app="}))
        .fails("invalid_query");
    server.search(distinct(1)).fails("invalid_query");
    assert_includes(
        &server.search(distinct(2)).ok()["budget"],
        json!({"requests_used": 2, "results_seen": 3}),
    );
}

#[test]
fn once_fofa_charges_each_row_is_reckoned_at_a_point() {
    let fofa = Fofa::start(|request| {
        let charge = json!({"consumed_fpoint": 13, "required_fpoints": 13});
        Reply::json(merged(assets(request, 13), charge))
    });
    let mut server = Home::new(&fofa).serve();
    assert_includes(
        &server.search(sized(1, 100)).ok(),
        json!({"cost": {"consumed_fpoint": 13, "required_fpoints": 13},
               "budget": {"actual_fpoints_used": 13}}),
    );
    let refusal = server.search(sized(2, 18)).fails("policy_denied");
    refusal
        .mentions("FOFA_MAX_ESTIMATED_FPOINTS")
        .mentions("17");
    assert_eq!(
        server.search(sized(2, 17)).ok()["budget"]["actual_fpoints_used"],
        26
    );
}

/// FOFA charges `points` for each search that `is_charged`, and tells of `rows_left` in the allowance
/// once it has.
fn charging(points: u64, rows_left: u64, is_charged: fn(&Request) -> bool) -> Fofa {
    Fofa::with_account(move |request| {
        let more = if request.path == "/info/my" {
            let rows_left = if request.index == 0 {
                90_000
            } else {
                rows_left
            };
            json!({"remain_api_data": rows_left, "fofa_point": 1000})
        } else {
            json!({"consumed_fpoint": if is_charged(request) { points } else { 0 }})
        };
        Reply::json(merged(assets(request, 250), more))
    })
}

fn times_asked_for_the_allowance(fofa: &Fofa) -> usize {
    let requests = fofa.requests();
    requests.iter().filter(|r| r.path == "/info/my").count()
}

#[test]
fn a_point_for_a_feature_above_the_plan_prices_only_like_requests() {
    let filter = |ports| json!({"query": format!("ip_ports=\"{ports}\"")});
    let field = |n| merged(distinct(n), json!({"fields": "ip,icon_hash"}));
    for (charged, like) in [(filter("22,80"), filter("22,443")), (field(8), field(9))] {
        let fofa = charging(1, 90_000, |request| request.index == 1);
        let mut server = Home::new(&fofa).serve();
        server.search(merged(charged, json!({"size": 1}))).ok();
        server.search(distinct(1)).ok();
        server.search(distinct(2)).ok();
        assert_eq!(times_asked_for_the_allowance(&fofa), 2);
        server
            .search(like)
            .fails("policy_denied")
            .mentions("FOFA_MAX_ESTIMATED_FPOINTS");
        assert_eq!(server.health()["budget"]["requests_used"], 3);
    }
}

#[test]
fn a_charge_prices_every_row_that_the_allowance_cannot_cover() {
    // The budget has 29 points left for a search of 100 rows.
    for rows_left in [0, 70] {
        let fofa = charging(1, rows_left, |_| true);
        let mut server = Home::new(&fofa).serve();
        server.search(json!({"query": r#"port="22""#})).ok();
        server.search(sized(1, 100)).fails("policy_denied");
        assert_eq!(times_asked_for_the_allowance(&fofa), 2);
    }
}

#[test]
fn varying_a_charged_query_cannot_pass_the_budget_more_than_once() {
    let mut server = Home::new(&charging(100, 90_000, |_| true)).serve();
    let passed = ["title", "server", "os", "org"].map(|key| {
        let query = format!("{key}=\"example\"");
        server.search(json!({"query": query})).is_ok()
    });
    assert_eq!(passed, [true, false, false, false]);
}

#[test]
fn points_charged_for_an_unusable_reply_still_count() {
    let misaligned = json!({"error": false, "consumed_fpoint": 9, "size": 1, "results": [["a"]]});
    let fofa = Fofa::always(Reply::json(misaligned));
    let mut server = Home::new(&fofa).serve();
    server.search(json!({})).fails("response_schema_error");
    assert_eq!(server.health()["budget"]["actual_fpoints_used"], 9);
}

#[test]
fn calls_that_waited_their_turn_pay_the_price_learnt_meanwhile() {
    let fofa = Fofa::start(|request| {
        Reply::json(merged(
            assets(request, 250),
            json!({"consumed_fpoint": 100}),
        ))
    });
    let mut server = Home::new(&fofa).env("FOFA_REQUESTS_PER_SEC", 1).serve();
    let outcomes = server.search_at_once((0..8).map(|n| sized(n, 100)));
    assert_eq!(outcomes.iter().filter(|o| o.is_ok()).count(), 1);
    assert_eq!(fofa.count(), 1);
}

#[test]
fn a_refused_next_page_says_that_its_size_is_fixed() {
    let fofa = Fofa::with_assets(250);
    let mut server = Home::new(&fofa).env("FOFA_MAX_TOTAL_RESULTS", 150).serve();
    let token = &server.search(json!({})).ok()["pagination"]["next_token"];
    let next = json!({"query": QUERY, "next_token": token, "cursor_page": 2});
    let refusal = server.call("fofa_search_next", next);
    refusal.fails("policy_denied").mentions("new search");
}
