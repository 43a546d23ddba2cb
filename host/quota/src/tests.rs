use std::collections::BTreeMap;
use std::path::Path;

use fofa_base::Cause;
use tempfile::TempDir;

use super::*;
use crate::account::Account;

const ACCOUNT: &str = "account";

fn wallet(rows: u64) -> Wallet {
    let budgets = Budgets {
        session: SessionLimits {
            requests: 10,
            rows,
            saved_rows: 0,
            fpoints: 30,
        },
        home: BudgetSection::default(),
        topics: BTreeMap::new(),
    };
    let wallet = Wallet::default();
    wallet.set_budgets(budgets.applying_to("default", None));
    wallet
}

/// Each call stands for another process of the same home.
fn process(home: &TempDir) -> Quota {
    Quota::new(home.path().join("ledger"), false)
}

async fn tell(quota: &Quota, wallet: &Wallet, reading: Reading, rows: u64, fpoints: u64) {
    let allowance = Allowance {
        account: String::new(),
        is_known: true,
        vip_level: None,
        rows,
        requests: 1000,
        rows_per_query: u64::MAX,
        fpoints: Some(fpoints),
    };
    quota
        .finish_reading(wallet, reading, Some(allowance), false)
        .await;
}

async fn read(quota: &Quota, wallet: &Wallet, rows: u64, fpoints: u64) {
    tell(
        quota,
        wallet,
        quota.begin_reading(wallet, ACCOUNT).await,
        rows,
        fpoints,
    )
    .await;
}

fn search(rows: u64) -> Demand {
    Demand {
        rows,
        features: ["Search".to_owned(), "Field:ip".to_owned()].into(),
        ..Demand::default()
    }
}

fn free(rows: u64) -> Outcome {
    Outcome::Answered { rows, fpoints: 0 }
}

#[test]
fn a_window_renews_at_midnight_in_utc() {
    for (now, day, month) in [
        ("2026-12-31T23:59:59Z", "2027-01-01", "2027-01-01"),
        ("2028-02-28T00:00:00Z", "2028-02-29", "2028-03-01"),
    ] {
        let now = humantime::parse_rfc3339(now).unwrap();
        assert_eq!(
            Window::CALENDAR.map(|window| window.renewal(now).unwrap()),
            [day, month].map(|date| format!("{date}T00:00:00Z"))
        );
    }
}

#[tokio::test]
async fn rows_are_held_while_in_flight_and_a_cancelled_request_gives_them_back() {
    let home = TempDir::new().unwrap();
    let quota = process(&home);
    let wallet = wallet(150);
    read(&quota, &wallet, 90_000, 0).await;
    let first = quota.reserve(&wallet, ACCOUNT, &search(100)).await.unwrap();
    let second = quota.reserve(&wallet, ACCOUNT, &search(100)).await;
    assert!(
        matches!(second, Err(Denied::Refused(refusal)) if refusal.message.contains("size 50 or less"))
    );
    drop(first);
    let third = quota.reserve(&wallet, ACCOUNT, &search(150)).await.unwrap();
    third.settle(free(7)).await;
    let report = quota.report(&wallet).await;
    assert_eq!((report.requests_used, report.results_seen), (2, 7));
}

#[tokio::test]
async fn what_another_process_takes_during_a_reading_is_taken_off_its_answer() {
    let home = TempDir::new().unwrap();
    let [ours, theirs] = [process(&home), process(&home)];
    let wallet = wallet(1000);
    assert!(matches!(
        ours.reserve(&wallet, ACCOUNT, &search(1)).await,
        Err(Denied::NeedsAllowance)
    ));
    read(&theirs, &wallet, 150, 500).await;
    let in_flight = theirs
        .reserve(&wallet, ACCOUNT, &search(100))
        .await
        .unwrap();
    assert!(matches!(
        ours.reserve(&wallet, ACCOUNT, &search(100)).await,
        Err(Denied::Busy)
    ));
    let reading = ours.begin_reading(&wallet, ACCOUNT).await;
    in_flight.settle(free(100)).await;
    tell(&ours, &wallet, reading, 150, 500).await;
    let refused = ours.reserve(&wallet, ACCOUNT, &search(100)).await;
    assert!(matches!(refused, Err(Denied::NotCovered(refusal))
        if refusal.cause == Some(Cause::FpointBudget) && refusal.message.contains("size 80 or less")));
}

#[tokio::test]
async fn the_balance_tells_what_a_lost_request_cost() {
    for (balance, price) in [(500, Price::FreeUpTo(9000)), (400, Price::PerRow)] {
        let home = TempDir::new().unwrap();
        let quota = process(&home);
        let wallet = wallet(1000);
        read(&quota, &wallet, 9000, 500).await;
        let lost = quota.reserve(&wallet, ACCOUNT, &search(100)).await.unwrap();
        lost.settle(Outcome::Lost).await;
        assert!(matches!(
            quota.reserve(&wallet, ACCOUNT, &search(1)).await,
            Err(Denied::NeedsAllowance)
        ));
        read(&quota, &wallet, 9000, balance).await;
        assert_eq!(
            quota.estimate(&wallet, ACCOUNT, &search(1)).await.price,
            price
        );
        assert_eq!(
            quota.report(&wallet).await.actual_fpoints_used,
            500 - balance
        );
    }
}

/// The one account of a fixture, after `more` has been run on it.
async fn stored_account(fixture: &str, more: &str) -> Account {
    let home = TempDir::new().unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures");
    let sql = std::fs::read_to_string(fixtures.join(fixture)).unwrap();
    fofa_store::run_script(&home.path().join("ledger"), &(sql + more)).unwrap();
    let quota = process(&home);
    let stored = quota
        .ledger()
        .update(Vec::new(), |records| records.accounts.pop_first());
    serde_json::from_str(&stored.await.unwrap().unwrap().1).unwrap()
}

#[tokio::test]
async fn the_charges_of_ledger_1_still_price_their_requests() {
    let charge = r#"INSERT INTO charges VALUES ('a', '["Search",{"Field":"ip"}]', 1, 0);"#;
    let account = stored_account("team-v1/ledger.sql", charge).await;
    assert_eq!(account.price(&search(1), false), Price::PerRow);
    assert_eq!(
        account.price(&Demand::default(), false),
        Price::FreeUpTo(u64::MAX)
    );
}

#[tokio::test]
async fn the_allowance_and_the_unanswered_request_of_ledger_2_open_whole() {
    let account = stored_account("ledger-v2/ledger.sql", "").await;
    let left = account.allowance_left().unwrap();
    assert_eq!((left.rows, left.balance()), (4900, 495));
    assert!(account.has_unanswered(0));
}
