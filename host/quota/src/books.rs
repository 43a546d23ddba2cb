//! The counts and the accounts, as one transaction sees them. They come from the ledger or from
//! memory, and the rules that work on them do not know which.

use std::collections::BTreeMap;
use std::time::SystemTime;

use fofa_base::Failure;
use fofa_store::Queued;
use fofa_store::ledger::{Ledger, Posting, Usage};
use serde_json::json;

use crate::account::{Account, Micros, Pending};
use crate::budget::{Budget, Tally, UNLIMITED, Unit, date};

pub(crate) type Accounts = BTreeMap<String, Account>;

pub(crate) struct Books<'a> {
    pub now: Micros,
    pub day: String,
    pub tallies: Vec<Tally>,
    accounts: &'a mut Accounts,
    postings: Vec<Posting>,
}

pub(crate) fn micros(time: SystemTime) -> Micros {
    let since_1970 = time.duration_since(SystemTime::UNIX_EPOCH);
    since_1970.unwrap_or_default().as_micros() as Micros
}

impl<'a> Books<'a> {
    /// Queues `work` as one transaction of the ledger. `session` is the usage of a session's budget.
    pub fn in_ledger<T: Send + 'static>(
        ledger: &Ledger,
        budgets: Vec<Budget>,
        session: Usage,
        work: impl FnOnce(&mut Books) -> T + Send + 'static,
    ) -> Queued<T> {
        let time = SystemTime::now();
        let period = |budget: &Budget| Some((budget.holder.clone(), budget.window.around(time)?));
        let periods = budgets.iter().filter_map(period).collect();
        ledger.update(periods, move |stored| {
            // What cannot be read is learnt again.
            let parse = |(id, json): (&String, &String)| {
                Some((id.clone(), serde_json::from_str(json).ok()?))
            };
            let mut accounts: Accounts = stored.accounts.iter().filter_map(parse).collect();
            let mut books = Books::new(&mut accounts, budgets, session, &stored.spent, time);
            let result = work(&mut books);
            stored.postings = books.postings;
            for (id, account) in accounts {
                stored.accounts.insert(id, json!(account).to_string());
            }
            result
        })
    }

    /// `spent` has a figure for each budget that the ledger counts, unless there is no ledger.
    pub fn new(
        accounts: &'a mut Accounts,
        budgets: Vec<Budget>,
        session: Usage,
        spent: &[Usage],
        time: SystemTime,
    ) -> Self {
        let mut books = Self {
            now: micros(SystemTime::now()),
            day: date(time),
            tallies: Vec::new(),
            accounts,
            postings: Vec::new(),
        };
        let mut spent = spent.iter().copied();
        for budget in budgets {
            let used = if budget.is_in_ledger() {
                let in_flight = books
                    .pending_of(&budget.holder)
                    .filter(|p| p.is_in_flight(books.now));
                let held = in_flight.map(|pending| pending.usage_of_rows(pending.rows));
                held.fold(spent.next().unwrap_or_default(), |sum, held| sum + held)
            } else {
                session
            };
            books.tallies.push(Tally { budget, used });
        }
        books
    }

    pub fn account(&mut self, id: &str) -> &mut Account {
        let account = self.accounts.entry(id.to_owned()).or_default();
        account.forget_old_prices(self.now);
        account
    }

    pub fn pending_of(&self, holder: &str) -> impl Iterator<Item = &Pending> {
        let all = self.accounts.values().flat_map(|account| &account.pending);
        all.filter(move |pending| pending.holders.contains(holder))
    }

    /// Adds `usage` to each holder of `request`, less F-points that were counted earlier.
    pub fn post(&mut self, request: &Pending, usage: Usage, refund: u64) {
        self.postings
            .extend(request.holders.iter().map(|holder| Posting {
                holder: holder.clone(),
                day: request.day.clone(),
                usage,
                refund,
            }));
    }

    pub fn check(&self, wanted: Usage) -> Result<(), Failure> {
        self.tallies
            .iter()
            .try_for_each(|tally| tally.check(wanted))
    }

    /// The least that any budget has left of any of `units`.
    pub fn left(&self, units: &[Unit]) -> u64 {
        let left = self.tallies.iter().map(|tally| tally.left(units));
        left.min().unwrap_or(UNLIMITED)
    }

    pub fn is_overrun(&self) -> bool {
        self.tallies.iter().any(Tally::is_overrun)
    }
}
