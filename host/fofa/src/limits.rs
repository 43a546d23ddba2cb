//! Whether a request fits a budget, and what to say if it does not.

use std::time::SystemTime;

use fofa_base::{BudgetLimits, Cause, ErrorKind, Failure, PeriodBudget};
use fofa_store::ledger::Usage;

/// One budget, and what is used or reserved of it.
pub struct Tally<'a> {
    pub limits: BudgetLimits,
    pub taken: Usage,
    /// There is no period for the principal's own budget, which the settings give.
    pub period: Option<&'a PeriodBudget>,
}

impl<'a> Tally<'a> {
    pub fn of_periods(budgets: &'a [PeriodBudget], taken: &[Usage]) -> impl Iterator<Item = Self> {
        budgets.iter().zip(taken).map(|(budget, &taken)| Self {
            limits: budget.limits,
            taken,
            period: Some(budget),
        })
    }

    /// The rows that may still go to disk.
    pub fn saved_rows_left(&self) -> u64 {
        let taken = self.taken.under(self.limits);
        match self.limits.saved_rows {
            Some(limit) => limit.saturating_sub(taken.saved_rows),
            None => self.limits.rows.saturating_sub(taken.rows),
        }
    }

    pub fn fpoints_left(&self) -> u64 {
        self.limits.fpoints.saturating_sub(self.taken.fpoints)
    }

    pub fn renewal(&self) -> Option<String> {
        Some(self.period?.period.renewal(SystemTime::now()))
    }

    pub fn check(&self, wanted: Usage) -> Result<(), Failure> {
        let limits = self.limits;
        let (taken, wanted) = (self.taken.under(limits), wanted.under(limits));
        let rows_left = limits.rows.saturating_sub(taken.rows);
        let fitting_size = match wanted.fpoints {
            0 => rows_left,
            _ => rows_left.min(self.fpoints_left()),
        };
        if wanted.requests > limits.requests.saturating_sub(taken.requests) {
            let used = format!("{} of {} requests", taken.requests, limits.requests);
            Err(self.refusal("FOFA_MAX_REQUESTS_PER_SESSION", &used, 0))
        } else if wanted.fpoints > self.fpoints_left() {
            let used = format!("{} of {} F-points", taken.fpoints, limits.fpoints);
            let refusal = self.refusal("FOFA_MAX_ESTIMATED_FPOINTS", &used, fitting_size);
            Err(refusal.caused_by(self.cause(Cause::FpointBudget)))
        } else if wanted.rows > rows_left {
            let used = format!("{} of {} rows", taken.rows, limits.rows);
            Err(self.refusal("FOFA_MAX_TOTAL_RESULTS", &used, fitting_size))
        } else if let Some(limit) = limits.saved_rows
            && wanted.saved_rows > self.saved_rows_left()
        {
            let used = format!("{} of {limit} saved rows", taken.saved_rows);
            Err(self.refusal("FOFA_MAX_SAVED_ROWS", &used, 0))
        } else {
            Ok(())
        }
    }

    fn refusal(&self, setting: &str, used: &str, fitting_size: u64) -> Failure {
        let name = self.period.map_or(setting, |budget| &budget.name);
        let mut message =
            format!("This would pass the budget: {used} are used or reserved ({name}).");
        if fitting_size > 0 {
            message += &format!(" A search with size {fitting_size} or less would still fit.");
        }
        match self.renewal() {
            Some(time) => message += &format!(" The budget renews at {time}."),
            None if fitting_size == 0 => {
                message += " The operator can raise that setting or restart the server."
            }
            None => {}
        }
        let cause = self.cause(Cause::SessionBudget);
        ErrorKind::PolicyDenied.because(message).caused_by(cause)
    }

    fn cause(&self, in_a_session: Cause) -> Cause {
        self.period.map_or(in_a_session, |_| Cause::PeriodBudget)
    }
}
