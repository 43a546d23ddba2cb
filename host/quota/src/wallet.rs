//! One principal's budgets, and what its session has used.

use std::sync::{Arc, Mutex};

use fofa_base::Principal;
use fofa_base::sync::lock;
use fofa_store::ledger::Usage;

use crate::budget::Budget;
use crate::config::job_budget;

#[derive(Debug, Default)]
pub struct Wallet {
    budgets: Mutex<Vec<Budget>>,
    /// The F-points that a job has stated as its own limit.
    job_limit: Mutex<Option<u64>>,
    pub(crate) session: Mutex<SessionUsage>,
    /// A wallet makes one reservation at a time, so that each sees those before it.
    pub(crate) reserving: tokio::sync::Mutex<()>,
}

#[derive(Debug, Default)]
pub(crate) struct SessionUsage {
    pub settled: Usage,
    pub reserved: Usage,
    /// The reservations that got no answer, and may yet turn out to have been charged.
    pub unanswered: Vec<String>,
}

impl Wallet {
    /// The principal's one wallet, which ends with it.
    pub fn of(principal: &Principal) -> Arc<Self> {
        principal.state(Self::default)
    }

    /// The gate sets these before each call, from the config in force. What was used stays.
    pub fn set_budgets(&self, budgets: Vec<Budget>) {
        *lock(&self.budgets) = budgets;
    }

    /// Puts a job's own limit in the place of the session's budget, which is meant for a model.
    /// Daily and monthly budgets still apply.
    pub fn set_job_limit(&self, max_fpoints: u64) {
        *lock(&self.job_limit) = Some(max_fpoints);
    }

    pub(crate) fn budgets(&self) -> Vec<Budget> {
        let mut budgets = lock(&self.budgets).clone();
        if let Some(max_fpoints) = *lock(&self.job_limit) {
            budgets.retain(Budget::is_in_ledger);
            budgets.push(job_budget(max_fpoints));
        }
        budgets
    }

    pub(crate) fn has_ledger_budget(&self) -> bool {
        lock(&self.budgets).iter().any(Budget::is_in_ledger)
    }

    /// What the session has used or reserved.
    pub(crate) fn session_usage(&self) -> Usage {
        let session = lock(&self.session);
        session.settled + session.reserved
    }
}
