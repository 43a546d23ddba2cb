//! The process's allowance of requests, rows and F-points. Each request reserves its worst case
//! before it is sent, so calls made at once cannot overshoot.

use std::sync::Mutex;

use serde::Serialize;

use crate::config::BudgetLimits;
use crate::failure::{Failure, Kind};
use crate::sync::lock;

pub struct Budget {
    limits: BudgetLimits,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    spent: Usage,
    reserved: Usage,
    /// What FOFA said it charged. `spent` also has estimates for requests that went unanswered.
    charged_fpoints: u64,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    requests: u64,
    rows: u64,
    fpoints: u64,
}

impl Usage {
    fn combined(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            requests: combine(self.requests, other.requests),
            rows: combine(self.rows, other.rows),
            fpoints: combine(self.fpoints, other.fpoints),
        }
    }
}

pub struct Left {
    pub rows: u64,
    pub fpoints: u64,
    /// A reply has charged points, so the allowance is gone.
    pub is_charging: bool,
}

/// A result's `budget`.
#[derive(Serialize)]
pub struct Report {
    requests_used: u64,
    max_requests: u64,
    estimated_fpoints_used: u64,
    actual_fpoints_used: u64,
    max_estimated_fpoints: u64,
    pub results_seen: u64,
    max_total_results: u64,
}

impl Budget {
    pub fn new(limits: BudgetLimits) -> Self {
        Self {
            limits,
            ledger: Mutex::default(),
        }
    }

    /// `rows` is 0 for a request that returns none.
    pub fn reserve(&self, rows: u64) -> Result<Reservation<'_>, Failure> {
        let reserved = self.book(rows, Usage::default())?;
        Ok(Reservation {
            budget: self,
            booking: Mutex::new(Booking {
                reserved,
                is_sent: false,
            }),
            answered: None,
        })
    }

    /// Reserves one request at today's price, in place of `earlier`.
    fn book(&self, rows: u64, earlier: Usage) -> Result<Usage, Failure> {
        let mut ledger = lock(&self.ledger);
        // FOFA quotes no price. Once it has charged, assume its list price of a point a row.
        let is_charging = ledger.charged_fpoints > 0;
        let wanted = Usage {
            requests: 1,
            rows,
            fpoints: if is_charging { rows.max(1) } else { 0 },
        };
        let others = ledger.reserved.combined(earlier, u64::saturating_sub);
        self.check(ledger.spent.combined(others, u64::saturating_add), wanted)?;
        ledger.reserved = others.combined(wanted, u64::saturating_add);
        Ok(wanted)
    }

    fn check(&self, taken: Usage, wanted: Usage) -> Result<(), Failure> {
        let limits = self.limits;
        let rows_left = limits.rows.saturating_sub(taken.rows);
        let fpoints_left = limits.fpoints.saturating_sub(taken.fpoints);
        let fitting_size = match wanted.fpoints {
            0 => rows_left,
            _ => rows_left.min(fpoints_left),
        };
        let (setting, taken, limit, unit, fitting_size) = if taken.requests >= limits.requests {
            (
                "FOFA_MAX_REQUESTS_PER_SESSION",
                taken.requests,
                limits.requests,
                "requests",
                0,
            )
        } else if wanted.fpoints > fpoints_left {
            (
                "FOFA_MAX_ESTIMATED_FPOINTS",
                taken.fpoints,
                limits.fpoints,
                "F-points",
                fitting_size,
            )
        } else if wanted.rows > rows_left {
            (
                "FOFA_MAX_TOTAL_RESULTS",
                taken.rows,
                limits.rows,
                "rows",
                fitting_size,
            )
        } else {
            return Ok(());
        };
        let way_on = match fitting_size {
            0 => "The operator can raise that setting or restart the server.".to_owned(),
            size => format!("A search with size {size} or less would still fit."),
        };
        Err(Kind::PolicyDenied.because(format!(
            "This would pass the budget: {taken} of {limit} {unit} are used or reserved \
             ({setting}). {way_on}"
        )))
    }

    pub fn left(&self) -> Left {
        let ledger = lock(&self.ledger);
        let taken = ledger.spent.combined(ledger.reserved, u64::saturating_add);
        Left {
            rows: self.limits.rows.saturating_sub(taken.rows),
            fpoints: self.limits.fpoints.saturating_sub(taken.fpoints),
            is_charging: ledger.charged_fpoints > 0,
        }
    }

    pub fn report(&self) -> Report {
        let ledger = lock(&self.ledger);
        Report {
            requests_used: ledger.spent.requests,
            max_requests: self.limits.requests,
            estimated_fpoints_used: ledger.spent.fpoints,
            actual_fpoints_used: ledger.charged_fpoints,
            max_estimated_fpoints: self.limits.fpoints,
            results_seen: ledger.spent.rows,
            max_total_results: self.limits.rows,
        }
    }
}

/// Settles when dropped, so a cancelled call is accounted for like any other.
pub struct Reservation<'a> {
    budget: &'a Budget,
    booking: Mutex<Booking>,
    answered: Option<Usage>,
}

#[derive(Clone, Copy)]
struct Booking {
    reserved: Usage,
    is_sent: bool,
}

impl Reservation<'_> {
    /// Checks the price again: FOFA may have begun to charge while this waited its turn.
    pub fn before_sending(&self) -> Result<(), Failure> {
        let mut booking = lock(&self.booking);
        booking.reserved = self.budget.book(booking.reserved.rows, booking.reserved)?;
        booking.is_sent = true;
        Ok(())
    }

    pub fn settle(mut self, rows: u64, fpoints: u64) {
        self.answered = Some(Usage {
            requests: 1,
            rows,
            fpoints,
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let Booking { reserved, is_sent } = *lock(&self.booking);
        let mut ledger = lock(&self.budget.ledger);
        ledger.reserved = ledger.reserved.combined(reserved, u64::saturating_sub);
        if !is_sent {
            return;
        }
        // Without an answer no row was seen, but FOFA may well have charged.
        let used = self.answered.unwrap_or(Usage {
            rows: 0,
            ..reserved
        });
        ledger.spent = ledger.spent.combined(used, u64::saturating_add);
        let charged = self.answered.map_or(0, |answered| answered.fpoints);
        ledger.charged_fpoints = ledger.charged_fpoints.saturating_add(charged);
    }
}
