//! Several processes of one home search, export and collect, while FOFA loses replies and runs out of
//! allowance, and some are killed with a request in flight. A seed decides the work and the faults; how
//! the processes interleave is left to the machine, and the promises hold for every order.

use std::time::{Duration, Instant};

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::*;

const BUDGET: u64 = 120;
const ROUNDS: usize = 3;
const PROCESSES: usize = 4;

/// FOFA loses one reply in this many.
const LOSS_RATE: u32 = 5;

/// The process that asks for this name gets no reply, and is killed.
const VICTIM: &str = "victim";

/// A victim that has sent nothing by now has been refused, or is killed wherever it is.
const LONGEST_LIFE: Duration = Duration::from_secs(2);

fn random(seed: u8) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])
}

fn spawn_work(home: &Home, name: &str, random: &mut TestRng) -> Process {
    let mut choose = |count: u32| (random.next_u32() % count) as usize;
    let filter = [
        "",
        "",
        r#" && title="login""#,
        r#" && title="login""#,
        r#" && ip_ports="22""#,
    ][choose(5)];
    let query = format!(r#"domain="{name}.example.com"{filter}"#);
    let rows = ["10", "40", "100", "200"][choose(4)];
    let file = format!("{name}.csv");
    match choose(3) {
        0 => home.spawn(&["search", &query, "-n", rows]),
        1 => home.spawn(&["export", &query, "-o", &file, "--limit", rows]),
        _ => home.spawn(&[
            "inventory",
            "collect",
            name,
            "--query",
            &query,
            "--limit",
            rows,
        ]),
    }
}

fn kill_in_flight(victim: Process, fofa: &Fofa) {
    let started = Instant::now();
    let is_in_flight = || {
        fofa.requests()
            .iter()
            .any(|request| request.query().contains(VICTIM))
    };
    while !is_in_flight() && started.elapsed() < LONGEST_LIFE {
        std::thread::sleep(Duration::from_millis(10));
    }
    victim.kill();
}

fn simulate(seed: u8, account: Account) {
    let losses = Mutex::new(random(!seed));
    let billing = Billing::delivering(account, move |request, reply| {
        if request.query().contains(VICTIM) {
            Reply::silence()
        } else if losses.lock().unwrap().next_u32().is_multiple_of(LOSS_RATE) {
            reply.cut()
        } else {
            reply.delayed(Duration::from_millis(20))
        }
    });
    let home = Home::new(&billing.fofa)
        .env("FOFA_MAX_ESTIMATED_FPOINTS", BUDGET)
        .file(CONFIG, format!("[budget.monthly]\nfpoints = {BUDGET}"));
    let mut random = random(seed);
    let round_of_kill = usize::from(seed % 2);
    for round in 0..ROUNDS {
        let victim = (round == round_of_kill).then(|| spawn_work(&home, VICTIM, &mut random));
        let others: Vec<_> = (0..PROCESSES)
            .map(|n| spawn_work(&home, &format!("r{round}p{n}"), &mut random))
            .collect();
        if let Some(victim) = victim {
            kill_in_flight(victim, &billing.fofa);
        }
        for mut process in others {
            process
                .finish()
                .stderr
                .omits("panicked")
                .omits("configuration_error")
                .omits("invalid_query")
                .omits("Usage:");
        }
        let account = billing.account.lock().unwrap().clone();
        let counted = fpoints_in_ledger(&home);
        let story = format!(
            "round {round}: charged {}, counted {counted}, sizes {:?}",
            account.charged,
            billing.sizes()
        );
        assert!(counted >= account.charged, "{story}");
        assert!(
            account.charged <= BUDGET + account.first_hidden_charge.unwrap_or(0),
            "{story}"
        );
    }
    assert!(
        billing.charged() > 0,
        "the simulation never reached a charge"
    );
}

#[test]
fn with_notice_no_budget_is_overrun() {
    simulate(1, Account::with_allowance(250));
}

#[test]
fn with_hardly_any_allowance_no_budget_is_overrun() {
    simulate(2, Account::with_allowance(25));
}

#[test]
fn without_notice_only_the_first_charge_overruns() {
    simulate(
        3,
        Account {
            hidden_price: Some("title="),
            ..Account::with_allowance(250)
        },
    );
}

#[test]
fn where_fofa_tells_nothing_only_the_first_charge_overruns() {
    simulate(
        4,
        Account {
            tells: false,
            hidden_price: Some(""),
            ..Account::with_allowance(0)
        },
    );
}
