//! What all principals share, and where it is kept: in the ledger, or in this process's memory where
//! there is nothing to share or the ledger cannot be used.

use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use fofa_base::sync::lock;
use fofa_base::{BudgetReport, Failure};
use fofa_store::Queued;
use fofa_store::ledger::{Ledger, Usage};

use crate::account::{Drawn, Micros};
use crate::books::{Accounts, Books};
use crate::budget::{Budget, HOME, Tally, UNLIMITED, Unit, Window};
use crate::{Allowance, Demand, Price, Wallet};

/// With fewer rows left than this, the searches of a few processes could use them up between two
/// readings, so the allowance is shared even where nothing else needs a ledger.
const LOW_ALLOWANCE: u64 = 20_000;

pub struct Quota {
    ledger: Ledger,
    /// Pacing needs the ledger anyway, so every request is counted there.
    is_paced: bool,
    memory: Mutex<Accounts>,
    has_warned: AtomicBool,
}

/// Where a transaction takes place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Storage {
    Ledger,
    Memory,
}

/// A reading of an account's allowance that is under way. Whatever is settled from its start on is
/// taken off the answer, since FOFA may not have counted it.
#[derive(Debug)]
pub struct Reading {
    account: String,
    asked_at: Micros,
    drawn: Drawn,
    storage: Storage,
}

/// What a job could fetch now, for choosing the size of its next page.
#[derive(Debug)]
pub struct Estimate {
    pub price: Price,
    /// The F-points that the account has.
    pub balance: u64,
    /// The F-points that every budget has left.
    pub fpoints_left: u64,
    pub saved_rows_left: u64,
    /// The allowance should be read again before this is relied on.
    pub is_stale: bool,
    tallies: Vec<Tally>,
}

impl Estimate {
    /// Refuses F-points that a daily or monthly budget lacks, in that budget's own words.
    pub fn check_calendar_budgets(&self, fpoints: u64) -> Result<(), Failure> {
        let wanted = Usage::of_estimate(fpoints);
        let mut tallies = self.tallies.iter().filter(|t| t.budget.is_in_ledger());
        tallies.try_for_each(|tally| tally.check(wanted))
    }
}

impl Quota {
    /// No file is touched before the first use.
    pub fn new(ledger: PathBuf, is_paced: bool) -> Self {
        Self {
            ledger: Ledger::new(ledger),
            is_paced,
            memory: Mutex::default(),
            has_warned: AtomicBool::new(false),
        }
    }

    /// Processes share their pace and the accounts' coolings through the same file.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// Waits for work on the ledger that the process can do without.
    pub async fn optional<T: Send + 'static>(&self, work: Queued<T>) -> Option<T> {
        work.await.inspect_err(|failure| self.warn(failure)).ok()
    }

    pub(crate) fn warn(&self, failure: &Failure) {
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            tracing::warn!(
                "pacing is not shared with other processes, nor is the allowance. {failure}"
            );
        }
    }

    /// With no pace, no calendar budget and no ledger yet, a request need not wait for the disk.
    pub(crate) fn storage(&self, wallet: &Wallet) -> Storage {
        if self.is_paced || wallet.has_ledger_budget() || self.ledger.is_in_use() {
            Storage::Ledger
        } else {
            Storage::Memory
        }
    }

    pub(crate) fn in_memory<T>(
        &self,
        budgets: Vec<Budget>,
        session: Usage,
        work: impl FnOnce(&mut Books) -> T,
    ) -> T {
        let mut accounts = lock(&self.memory);
        work(&mut Books::new(
            &mut accounts,
            budgets,
            session,
            &[],
            SystemTime::now(),
        ))
    }

    /// Does `work` in `storage`, or in memory if the ledger fails. Gives where it was done.
    async fn transact<T: Send + 'static>(
        &self,
        storage: Storage,
        wallet: &Wallet,
        work: impl FnOnce(&mut Books) -> T + Clone + Send + 'static,
    ) -> (T, Storage) {
        let session = wallet.session_usage();
        if storage == Storage::Ledger {
            let queued = Books::in_ledger(&self.ledger, wallet.budgets(), session, work.clone());
            if let Some(result) = self.optional(queued).await {
                return (result, Storage::Ledger);
            }
        }
        (
            self.in_memory(wallet.budgets(), session, work),
            Storage::Memory,
        )
    }

    /// Call this before FOFA is asked for the allowance of `account`.
    pub async fn begin_reading(&self, wallet: &Wallet, account: &str) -> Reading {
        let id = account.to_owned();
        let work = move |books: &mut Books| (books.now, books.account(&id).drawn);
        let ((asked_at, drawn), storage) = self.transact(self.storage(wallet), wallet, work).await;
        Reading {
            account: account.to_owned(),
            asked_at,
            drawn,
            storage,
        }
    }

    /// Takes up FOFA's answer, or that there was none. A job takes so many rows at once that other
    /// processes must always know of it.
    pub async fn finish_reading(
        &self,
        wallet: &Wallet,
        reading: Reading,
        allowance: Option<Allowance>,
        is_for_job: bool,
    ) {
        let must_share = allowance.as_ref().is_some_and(|allowance| {
            let is_low = !allowance.is_known || allowance.free_rows(0) < LOW_ALLOWANCE;
            allowance.balance() > 0 && (is_for_job || is_low)
        });
        let storage = if must_share {
            Storage::Ledger
        } else {
            self.storage(wallet)
        };
        let Reading {
            account, asked_at, ..
        } = reading;
        let drawn = if storage == reading.storage {
            reading.drawn
        } else {
            Drawn::default()
        };
        let work = move |books: &mut Books| {
            let now = books.now;
            let settled = books
                .account(&account)
                .record_reading(allowance, asked_at, drawn, now);
            for (request, cost) in &settled {
                books.post(request, *cost, request.fpoints);
            }
            settled
        };
        let (settled, _) = self.transact(storage, wallet, work).await;
        let mut session = lock(&wallet.session);
        for (request, cost) in settled {
            if let Some(place) = session.unanswered.iter().position(|id| *id == request.id) {
                session.unanswered.swap_remove(place);
                session.settled = session.settled + cost - Usage::of_estimate(request.fpoints);
            }
        }
    }

    pub async fn estimate(&self, wallet: &Wallet, account: &str, demand: &Demand) -> Estimate {
        let id = account.to_owned();
        let demand = demand.clone();
        let work = move |books: &mut Books| {
            let now = books.now;
            let is_overrun = books.is_overrun();
            let account = books.account(&id);
            Estimate {
                price: account.price(&demand, is_overrun),
                balance: account
                    .allowance_left()
                    .map_or(u64::MAX, |left| left.balance()),
                is_stale: account.is_stale_for(&demand, now) || account.has_unanswered(now),
                fpoints_left: books.left(&[Unit::Fpoints]),
                saved_rows_left: books.left(&[Unit::Rows, Unit::SavedRows]),
                tallies: books.tallies.clone(),
            }
        };
        self.transact(self.storage(wallet), wallet, work).await.0
    }

    /// A result's `budget`: the session's, or a remote client's daily one.
    pub async fn report(&self, wallet: &Wallet) -> BudgetReport {
        let is_own = |budget: &Budget| {
            !budget.is_in_ledger() || (budget.window == Window::Day && budget.holder != HOME)
        };
        // The shortest window comes last.
        let own = wallet.budgets().into_iter().rfind(is_own);
        let budget = own.unwrap_or_else(|| Budget::unlimited(HOME, Window::Session));
        let used = if budget.is_in_ledger() {
            let read = |books: &mut Books| books.tallies[0].used;
            let queued =
                Books::in_ledger(&self.ledger, vec![budget.clone()], Usage::default(), read);
            self.optional(queued).await.unwrap_or_default()
        } else {
            lock(&wallet.session).settled
        };
        let limit = |unit| budget.limit(unit).unwrap_or(UNLIMITED);
        let max_saved_rows = budget.limit(Unit::SavedRows);
        let rows = if max_saved_rows.is_some() {
            Unit::ShownRows
        } else {
            Unit::Rows
        };
        let max_saved_rows = max_saved_rows.filter(|_| used.saved_rows > 0);
        BudgetReport {
            requests_used: used.requests,
            max_requests: limit(Unit::Requests),
            estimated_fpoints_used: used.fpoints,
            actual_fpoints_used: used.charged_fpoints,
            max_estimated_fpoints: limit(Unit::Fpoints),
            results_seen: rows.of(used),
            max_total_results: limit(rows),
            rows_saved: max_saved_rows.and(Some(used.saved_rows)),
            max_saved_rows,
            renews_at: budget.window.renewal(SystemTime::now()),
        }
    }
}
