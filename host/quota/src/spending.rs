//! Spending beside its budget, as the operator is shown it.

use std::time::SystemTime;

use fofa_base::Failure;
use fofa_store::ledger::{Ledger, Usage};
use serde_json::{Value, json};

use crate::books::Books;
use crate::budget::{Budget, HOME, Tally, UNLIMITED, Unit, Window};
use crate::config::Budgets;

/// What a holder has used in the present day or month, and may use.
#[derive(Debug)]
pub struct Spending(Tally);

impl Spending {
    /// What all processes and clients have spent together, in each of [`Window::CALENDAR`].
    pub async fn of_home(ledger: &Ledger, budgets: &Budgets) -> Result<[Self; 2], Failure> {
        Self::of_holder(ledger, HOME, |window| budgets.of_home(window)).await
    }

    pub async fn of_client(
        ledger: &Ledger,
        budgets: &Budgets,
        topic: &str,
        client: &str,
    ) -> Result<[Self; 2], Failure> {
        Self::of_holder(ledger, client, |window| {
            budgets.of_client(topic, Some(client), window)
        })
        .await
    }

    /// What the users of a topic have spent by stdio and the command line, where it has a budget.
    pub async fn of_local_users(
        ledger: &Ledger,
        budgets: &Budgets,
        topic: &str,
    ) -> Result<Vec<Self>, Failure> {
        let mut spending = Vec::new();
        for window in Window::CALENDAR {
            if let Some(budget) = budgets.of_client(topic, None, window) {
                spending.push(Self::read(ledger, budget).await?);
            }
        }
        Ok(spending)
    }

    async fn of_holder(
        ledger: &Ledger,
        holder: &str,
        budget: impl Fn(Window) -> Option<Budget>,
    ) -> Result<[Self; 2], Failure> {
        let [day, month] = Window::CALENDAR
            .map(|window| budget(window).unwrap_or_else(|| Budget::unlimited(holder, window)));
        Ok([
            Self::read(ledger, day).await?,
            Self::read(ledger, month).await?,
        ])
    }

    /// A probe or a lost request is shown at the most that it can cost, until its reply or the balance tells.
    async fn read(ledger: &Ledger, budget: Budget) -> Result<Self, Failure> {
        let used = Usage::default();
        if !ledger.is_in_use() {
            return Ok(Self(Tally { budget, used }));
        }
        let read = |books: &mut Books| {
            let mut tally = books.tallies.remove(0);
            let period = tally
                .budget
                .window
                .around(SystemTime::now())
                .unwrap_or_default();
            let unanswered = books
                .pending_of(&tally.budget.holder)
                .filter(|pending| pending.is_probe || !pending.is_in_flight(books.now))
                .filter(|pending| pending.day.starts_with(&period));
            let at_risk: u64 = unanswered.map(|pending| pending.at_risk).sum();
            tally.used.fpoints += at_risk;
            Self(tally)
        };
        Books::in_ledger(ledger, vec![budget], used, read).await
    }

    pub fn window(&self) -> Window {
        self.0.budget.window
    }

    /// Each unit, what is used of it, and its limit if it has one.
    pub fn amounts(&self) -> impl Iterator<Item = (Unit, u64, Option<u64>)> {
        let limits = self.0.budget.limits.iter();
        limits.map(|&(unit, limit)| {
            (
                unit,
                unit.of(self.0.used),
                (limit < UNLIMITED).then_some(limit),
            )
        })
    }

    pub fn renewal(&self) -> String {
        self.window().renewal(SystemTime::now()).unwrap_or_default()
    }

    pub fn json(&self) -> Value {
        let amount = |(unit, used, limit): (Unit, u64, Option<u64>)| {
            (unit.key(), json!({"used": used, "limit": limit}))
        };
        let mut json: Value = self.amounts().map(amount).collect();
        json["renews_at"] = self.renewal().into();
        json
    }
}
