//! Processes that share a home share the pace, the cooling, the prices and the budgets.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::*;

fn servers(home: &Home, count: usize) -> Vec<Server> {
    (0..count).map(|_| home.serve()).collect()
}

fn search_in_each(servers: &mut [Server]) -> Vec<Outcome> {
    let begun = servers
        .iter_mut()
        .zip(0..)
        .map(|(server, n)| server.begin("fofa_search", distinct(n)));
    let pending: Vec<_> = begun.collect();
    servers
        .iter_mut()
        .zip(pending)
        .map(|(server, pending)| server.wait(pending))
        .collect()
}

#[test]
fn six_processes_never_make_a_fofa_that_allows_one_request_a_second_refuse() {
    let last = Mutex::new(None::<Instant>);
    let fofa = Fofa::start(
        move |request| match last.lock().unwrap().replace(request.arrived) {
            Some(earlier) if request.arrived - earlier < Duration::from_secs(1) => {
                Reply::too_fast()
            }
            _ => Reply::json(assets(request, 3)),
        },
    );
    let home = Home::new(&fofa)
        .unset("FOFA_REQUESTS_PER_SEC")
        .env("FOFA_MAX_RETRIES", 0);
    let mut servers = servers(&home, 6);
    for _ in 0..2 {
        search_in_each(&mut servers)
            .into_iter()
            .for_each(|outcome| drop(outcome.ok()));
        servers = self::servers(&home, 6);
    }
    assert_eq!(fofa.count(), 12);
}

#[test]
fn twelve_processes_against_a_daily_budget_of_five_send_five() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa).file(CONFIG, "[budget.daily]\nrequests = 5");
    let outcomes = search_in_each(&mut servers(&home, 12));
    let refused: Vec<_> = outcomes.iter().filter(|outcome| !outcome.is_ok()).collect();
    assert_eq!((fofa.count(), refused.len()), (5, 7));
    for outcome in refused {
        outcome
            .fails("policy_denied")
            .mentions("[budget.daily]")
            .mentions("renews at")
            .mentions("T00:00:00Z");
    }
    let report = home.run(&["budget", "--json"]).exits(0).stdout.json();
    assert_includes(
        &report["daily"],
        json!({"requests": {"used": 5, "limit": 5}, "rows": {"used": 15, "limit": null}}),
    );
    home.run(&["budget"])
        .exits(0)
        .stdout
        .mentions("5 of 5 requests");
}

#[test]
fn a_process_that_is_killed_in_its_turn_blocks_nobody_for_long_and_its_request_counts() {
    let fofa = Fofa::replying([Reply::silence()]);
    let home = Home::new(&fofa)
        .env("FOFA_REQUESTS_PER_SEC", 10)
        .file(CONFIG, "[budget.daily]\nrows = 100");
    let (mut survivor, holder) = (home.serve(), home.spawn(&["search", QUERY]));
    fofa.wait_for_requests(1);
    survivor
        .search(json!({}))
        .fails("policy_denied")
        .mentions("100 of 100 rows");
    holder.kill();
    let started = Instant::now();
    while !survivor.search(json!({})).is_ok() {
        assert!(started.elapsed() < HANG_GUARD);
        std::thread::sleep(Duration::from_millis(200));
    }
    let report = home.run(&["budget", "--json"]).exits(0).stdout.json();
    assert_includes(
        &report["daily"],
        json!({"requests": {"used": 2}, "rows": {"used": 3}}),
    );
}

#[test]
fn a_monthly_budget_holds_for_exports_and_across_restarts_and_follows_an_edit() {
    let fofa = Fofa::with_assets(300);
    let home = Home::new(&fofa).file(CONFIG, "[budget.monthly]\nrows = 120");
    let exit = home.run(&["export", QUERY, "-o", "a.csv"]).exits(1);
    exit.stderr
        .mentions("120 rows written")
        .mentions("[budget.monthly]")
        .mentions("-01T00:00:00Z");
    let mut server = home.serve();
    server.search(json!({"size": 1})).fails("policy_denied");
    home.replace(CONFIG, "[budget.monthly]\nrows = 121");
    server.search(json!({"size": 1})).ok();
    // The demo spends from a ledger of its own.
    home.run(&["--demo", "search", QUERY]).exits(0);
}

#[test]
fn what_one_process_was_charged_the_next_knows() {
    let fofa = Fofa::start(|request| {
        Reply::json(merged(
            assets(request, 200),
            json!({"consumed_fpoint": 100}),
        ))
    });
    let home = Home::new(&fofa);
    home.run(&["search", QUERY]).exits(0);
    for _ in 0..4 {
        home.run(&["search", QUERY])
            .exits(1)
            .stderr
            .mentions("F-points");
    }
    assert_eq!(searches(&fofa), 1);
}

#[test]
fn an_account_that_one_process_has_cooled_is_left_alone_by_the_others() {
    let fofa = Fofa::start(|request| match request.param("key") {
        KEY => Reply::bad_key(),
        _ => Reply::json(assets(request, 3)),
    });
    let home = Home::new(&fofa).with_backup();
    let mut other = home.serve();
    home.run(&["search", QUERY]).exits(0);
    assert_eq!(
        other.search(json!({})).ok()["account"]["tried"],
        json!(["backup"])
    );
    assert_includes(
        &other.health()["accounts_state"][0],
        json!({"available": false, "last_error": "authentication_error"}),
    );
    // A corrected key is another account.
    let home = home.env("FOFA_KEY", BACKUP2_KEY);
    assert_eq!(
        home.serve().search(json!({})).ok()["account"]["used"],
        "primary"
    );
}

#[test]
fn without_a_ledger_pacing_goes_on_with_a_warning_and_a_budget_refuses() {
    let fofa = Fofa::with_assets(3);
    let home = Home::new(&fofa)
        .env("FOFA_REQUESTS_PER_SEC", 10)
        .file("data", "no folder");
    home.run(&["search", QUERY])
        .exits(0)
        .stderr
        .mentions("pacing is not shared");
    home.replace(CONFIG, "[budget.daily]\nrequests = 5");
    home.serve()
        .search(json!({}))
        .fails("storage_error")
        .mentions("budget cannot be kept");
    assert_eq!(fofa.count(), 1);
}

#[test]
fn a_new_process_asks_a_cooling_account_again_only_where_it_has_no_other() {
    let fofa = Fofa::replying([
        Reply::bad_key(),
        Reply::too_fast().header("Retry-After", "200"),
    ]);
    let home = Home::new(&fofa);
    let mut older = home.serve();
    home.run(&["search", QUERY]).exits(1);
    older
        .search(json!({}))
        .fails("authentication_error")
        .mentions("not asked again");
    assert_eq!(fofa.count(), 1);
    // The wait that FOFA asks for holds for everyone.
    for _ in 0..2 {
        home.serve().search(json!({})).fails("rate_limit");
    }
    assert_eq!(fofa.count(), 2);
}
