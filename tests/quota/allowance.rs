//! The allowance is asked for first and shared, and an unknown price is found out by one small request.

use std::time::Duration;

use super::*;

const DAILY_30: &str = "[budget.daily]\nfpoints = 30";

fn charging_for_everything() -> Account {
    Account {
        hidden_price: Some(""),
        ..Account::with_allowance(90_000)
    }
}

fn slowly(_: &Request, reply: Reply) -> Reply {
    reply.delayed(Duration::from_millis(100))
}

#[test]
fn two_collects_at_once_share_the_allowance() {
    for (config, most) in [(DAILY_30, 30), ("", 60)] {
        let gate = Gate::default();
        let held = gate.clone();
        let billing = Billing::delivering(Account::with_allowance(1200), move |_, reply| {
            reply.held(&held)
        });
        let home = Home::new(&billing.fofa).file(CONFIG, config);
        let collects = ["a", "b"].map(|name| {
            home.spawn(&[
                "inventory",
                "collect",
                name,
                "example.com",
                "--follow",
                "none",
            ])
        });
        // Each has asked for the allowance, and no page has been answered.
        let started = std::time::Instant::now();
        while billing
            .paths()
            .iter()
            .filter(|path| *path == "/info/my")
            .count()
            < 2
        {
            assert!(started.elapsed() < HANG_GUARD);
            std::thread::sleep(Duration::from_millis(10));
        }
        gate.open();
        for mut collect in collects {
            collect.finish();
        }
        assert!(billing.charged() <= most, "{:?}", billing.sizes());
        assert_eq!(billing.account.lock().unwrap().allowance, 0);
        assert_eq!(fpoints_in_ledger(&home), billing.charged());
    }
}

#[test]
fn sixteen_searches_at_once_with_no_allowance_spend_no_more_than_the_budget() {
    for (size, charged) in [(50, 0), (10, 30)] {
        let billing = Billing::delivering(Account::with_allowance(0), slowly);
        let mut server = Home::new(&billing.fofa).serve();
        let outcomes =
            server.search_at_once((0..16).map(|n| merged(distinct(n), json!({"size": size}))));
        assert_eq!(billing.charged(), charged);
        for outcome in outcomes.iter().filter(|outcome| !outcome.is_ok()) {
            outcome.fails("policy_denied").mentions("F-points");
        }
    }
}

#[test]
fn an_ordinary_first_search_gives_its_100_rows_and_the_allowance_is_asked_for_once() {
    for tells in [true, false] {
        let billing = Billing::start(Account {
            tells,
            ..Account::with_allowance(90_000)
        });
        let home = Home::new(&billing.fofa);
        let mut server = home.serve();
        for n in 0..3 {
            assert_eq!(
                server.search(distinct(n)).ok()["budget"]["results_seen"],
                100 * (n + 1)
            );
        }
        assert_eq!(
            billing.paths(),
            ["/info/my", "/search/all", "/search/all", "/search/all"]
        );
        assert_eq!(home.path("data/ledger.sqlite3").exists(), !tells);
    }
}

#[test]
fn a_search_that_the_allowance_covers_in_part_is_told_the_size_that_fits() {
    let billing = Billing::start(Account::with_allowance(40));
    let mut server = Home::new(&billing.fofa).serve();
    server
        .search(json!({}))
        .fails("policy_denied")
        .mentions("size 70 or less")
        .mentions("allowance covers 40 rows");
    server.search(json!({"size": 70})).ok();
    assert_eq!(billing.charged(), 30);
}

#[test]
fn a_backup_account_takes_a_search_that_the_first_could_only_pay_for() {
    let fofa = Fofa::with_account(|request| {
        let rows = if request.param("key") == KEY { 0 } else { 5000 };
        let info = json!({"remain_api_data": rows, "fofa_point": BALANCE});
        Reply::json(merged(assets(request, MATCHES), info))
    });
    let result = Home::new(&fofa)
        .with_backup()
        .serve()
        .search(json!({}))
        .ok();
    assert_eq!(result["account"]["used"], "backup");
}

#[test]
fn a_search_above_the_plan_has_no_more_rows_than_the_budget_could_pay_for() {
    let billing = Billing::start(Account::with_allowance(90_000));
    let mut server = Home::new(&billing.fofa).serve();
    server
        .search(json!({"query": ABOVE_PLAN}))
        .fails("policy_denied")
        .mentions("above the account's plan")
        .mentions("size 30 or less");
    server.search(json!({"query": ABOVE_PLAN, "size": 30})).ok();
    server.search(json!({})).ok();
    assert_eq!(billing.charged(), 30);
}

#[test]
fn one_request_goes_at_a_time_until_a_price_is_seen() {
    for tells in [true, false] {
        let billing = Billing::delivering(
            Account {
                tells,
                ..charging_for_everything()
            },
            slowly,
        );
        let mut server = Home::new(&billing.fofa).serve();
        server.search_at_once((0..16).map(distinct));
        assert_eq!(billing.sizes(), [100]);
    }
}

#[test]
fn a_jobs_first_page_has_no_more_rows_than_the_budget_could_pay_for() {
    let export = ["export", QUERY, "-o", "a.csv"].as_slice();
    let collect = ["inventory", "collect", "a", "example.com"].as_slice();
    for job in [export, collect] {
        for (max_fpoints, size) in [("30", 30), ("0", 1)] {
            let billing = Billing::start(charging_for_everything());
            Home::new(&billing.fofa).run(&[job, &["--max-fpoints", max_fpoints]].concat());
            assert_eq!(billing.sizes(), [size]);
        }
    }
}

#[test]
fn a_job_whose_first_page_was_free_goes_on_in_large_pages() {
    let billing = Billing::start(Account::with_allowance(90_000));
    Home::new(&billing.fofa)
        .run(&["export", QUERY, "-o", "a.csv", "--max-fpoints", "0"])
        .exits(0);
    assert_eq!(billing.sizes(), [1, 999]);
}

#[test]
fn a_lost_reply_is_sent_again_only_if_the_balance_shows_that_it_was_free() {
    for (account, searches) in [
        (Account::with_allowance(90_000), 2),
        (charging_for_everything(), 1),
    ] {
        let billing = Billing::delivering(account, |request, reply| {
            if request.index == 1 {
                reply.cut()
            } else {
                reply
            }
        });
        let home = Home::new(&billing.fofa).file(CONFIG, DAILY_30);
        let mut server = home.serve();
        assert_eq!(server.search(json!({})).is_ok(), searches == 2);
        assert_eq!(billing.sizes().len(), searches);
        assert_eq!(fpoints_in_ledger(&home), billing.charged());
        assert_eq!(
            server.health()["budget"]["actual_fpoints_used"],
            billing.charged()
        );
    }
}

#[test]
fn a_small_first_charge_is_not_followed_by_a_large_one_for_other_fields() {
    for is_lost in [false, true] {
        let account = Account {
            tells: !is_lost,
            ..charging_for_everything()
        };
        let billing = Billing::delivering(
            account,
            move |_, reply| if is_lost { reply.cut() } else { reply },
        );
        let mut server = Home::new(&billing.fofa).env("FOFA_MAX_RETRIES", 0).serve();
        server.search(json!({"size": 10, "fields": "ip,city"}));
        server
            .search(json!({}))
            .fails("policy_denied")
            .mentions("size 20 or less");
        assert_eq!(billing.charged(), 10);
    }
}

#[test]
fn a_first_request_that_times_out_is_not_sent_again() {
    let billing = Billing::delivering(Account::with_allowance(90_000), |request, reply| {
        if request.path.starts_with("/search/") {
            Reply::silence()
        } else {
            reply
        }
    });
    let home = Home::new(&billing.fofa).env("FOFA_TIMEOUT_SEC", 1);
    home.run(&["search", QUERY])
        .exits(1)
        .stderr
        .mentions("network_error");
    assert_eq!(billing.sizes().len(), 1);
}

#[test]
fn a_top_up_ends_the_price_of_a_charge_that_was_expected() {
    let billing = Billing::delivering(Account::with_allowance(0), |_, reply| reply);
    let home = Home::new(&billing.fofa);
    let search = |size| home.run(&["search", QUERY, "--size", size]);
    search("10").exits(0);
    billing.account.lock().unwrap().allowance = 90_000;
    search("10").exits(0);
    search("100").exits(0);
    assert_eq!(billing.charged(), 10);
}

#[test]
fn calls_that_wait_for_one_reading_are_all_answered_though_replies_are_lost_meanwhile() {
    let billing = Billing::delivering(Account::with_allowance(90_000), |request, reply| {
        let is_lost = request.path.starts_with("/search/") && request.index % 3 == 2;
        if is_lost {
            Reply::raw("").status(502)
        } else {
            slowly(request, reply)
        }
    });
    let home = Home::new(&billing.fofa).env("FOFA_MAX_RETRIES", 5);
    let outcomes = home
        .serve()
        .search_at_once((0..24).map(|n| merged(distinct(n), json!({"size": 5}))));
    assert!(outcomes.iter().filter(|outcome| outcome.is_ok()).count() >= 20);
}
