//! A principal's budget of requests, rows and F-points. Each request reserves its worst case
//! before it is sent, so calls made at once cannot overshoot.

use std::sync::Mutex;

use fofa_base::sync::lock;
use fofa_base::{BudgetLimits, BudgetReport, Cause, ErrorKind, Failure};

use crate::features::Features;
use crate::pricing::{Doubt, Pricing};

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
    pricing: Pricing,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    requests: u64,
    rows: u64,
    saved_rows: u64,
    fpoints: u64,
}

impl Usage {
    fn combined(self, other: Self, combine: fn(u64, u64) -> u64) -> Self {
        Self {
            requests: combine(self.requests, other.requests),
            rows: combine(self.rows, other.rows),
            saved_rows: combine(self.saved_rows, other.saved_rows),
            fpoints: combine(self.fpoints, other.fpoints),
        }
    }
}

pub struct Left {
    /// The rows that may still go to disk.
    pub rows: u64,
    pub fpoints: u64,
}

/// The most that one request may take.
#[derive(Default)]
pub struct Demand {
    /// The rows are 0 for a request that returns none.
    pub rows: u64,
    /// The rows go to disk, and not to a model.
    pub is_saved: bool,
    /// The points that the caller itself expects FOFA to charge.
    pub fpoints: u64,
    pub features: Features,
}

impl Budget {
    pub fn new(limits: BudgetLimits) -> Self {
        Self {
            limits,
            ledger: Mutex::default(),
        }
    }

    pub fn reserve(&self, demand: Demand) -> Result<Reservation<'_>, Failure> {
        let reserved = self.book(&demand, Usage::default())?;
        Ok(Reservation {
            budget: self,
            demand,
            booking: Mutex::new(Booking {
                reserved,
                ..Booking::default()
            }),
        })
    }

    /// Reserves one request at today's price, in place of `earlier`.
    fn book(&self, demand: &Demand, earlier: Usage) -> Result<Usage, Failure> {
        let mut ledger = lock(&self.ledger);
        let wanted = Usage {
            requests: 1,
            fpoints: match ledger.pricing.is_priced(&demand.features) {
                // FOFA's list price is a point a row.
                true => demand.rows.max(1),
                false => demand.fpoints,
            },
            ..self.rows_used(demand, demand.rows)
        };
        let others = ledger.reserved.combined(earlier, u64::saturating_sub);
        self.check(ledger.spent.combined(others, u64::saturating_add), wanted)?;
        ledger.reserved = others.combined(wanted, u64::saturating_add);
        Ok(wanted)
    }

    /// `rows`, under the budget that `demand` draws on.
    fn rows_used(&self, demand: &Demand, rows: u64) -> Usage {
        match demand.is_saved && self.limits.saved_rows.is_some() {
            true => Usage {
                saved_rows: rows,
                ..Usage::default()
            },
            false => Usage {
                rows,
                ..Usage::default()
            },
        }
    }

    fn check(&self, taken: Usage, wanted: Usage) -> Result<(), Failure> {
        let limits = self.limits;
        let rows_left = limits.rows.saturating_sub(taken.rows);
        let fpoints_left = limits.fpoints.saturating_sub(taken.fpoints);
        let fitting_size = match wanted.fpoints {
            0 => rows_left,
            _ => rows_left.min(fpoints_left),
        };
        let refusal = |setting: &str, unit: &str, taken: u64, limit: u64, fitting_size: u64| {
            let advice = match fitting_size {
                0 => "The operator can raise that setting or restart the server.".to_owned(),
                size => format!("A search with size {size} or less would still fit."),
            };
            ErrorKind::PolicyDenied.because(format!(
                "This would pass the budget: {taken} of {limit} {unit} are used or reserved \
                 ({setting}). {advice}"
            ))
        };
        if taken.requests >= limits.requests {
            let setting = "FOFA_MAX_REQUESTS_PER_SESSION";
            Err(refusal(
                setting,
                "requests",
                taken.requests,
                limits.requests,
                0,
            ))
        } else if wanted.fpoints > fpoints_left {
            let setting = "FOFA_MAX_ESTIMATED_FPOINTS";
            let refusal = refusal(
                setting,
                "F-points",
                taken.fpoints,
                limits.fpoints,
                fitting_size,
            );
            Err(refusal.caused_by(Cause::FpointBudget))
        } else if wanted.rows > rows_left {
            let setting = "FOFA_MAX_TOTAL_RESULTS";
            Err(refusal(
                setting,
                "rows",
                taken.rows,
                limits.rows,
                fitting_size,
            ))
        } else if let Some(limit) = limits.saved_rows
            && wanted.saved_rows > limit.saturating_sub(taken.saved_rows)
        {
            Err(refusal(
                "FOFA_MAX_SAVED_ROWS",
                "saved rows",
                taken.saved_rows,
                limit,
                0,
            ))
        } else {
            Ok(())
        }
    }

    pub fn left(&self) -> Left {
        let ledger = lock(&self.ledger);
        let taken = ledger.spent.combined(ledger.reserved, u64::saturating_add);
        Left {
            rows: match self.limits.saved_rows {
                Some(limit) => limit.saturating_sub(taken.saved_rows),
                None => self.limits.rows.saturating_sub(taken.rows),
            },
            fpoints: self.limits.fpoints.saturating_sub(taken.fpoints),
        }
    }

    pub fn is_priced(&self, features: &Features) -> bool {
        lock(&self.ledger).pricing.is_priced(features)
    }

    pub fn doubt_about(&self, features: &Features) -> Option<Doubt> {
        lock(&self.ledger).pricing.doubt_about(features)
    }

    pub fn dispel(&self, doubt: &Doubt) {
        lock(&self.ledger).pricing.dispel(doubt);
    }

    pub fn report(&self) -> BudgetReport {
        let ledger = lock(&self.ledger);
        let rows_saved = Some(ledger.spent.saved_rows).filter(|&rows| rows > 0);
        BudgetReport {
            requests_used: ledger.spent.requests,
            max_requests: self.limits.requests,
            estimated_fpoints_used: ledger.spent.fpoints,
            actual_fpoints_used: ledger.charged_fpoints,
            max_estimated_fpoints: self.limits.fpoints,
            results_seen: ledger.spent.rows,
            max_total_results: self.limits.rows,
            rows_saved,
            max_saved_rows: rows_saved.and(self.limits.saved_rows),
        }
    }
}

/// A reservation settles when it is dropped, so a cancelled call is accounted for like any other.
pub struct Reservation<'a> {
    budget: &'a Budget,
    demand: Demand,
    booking: Mutex<Booking>,
}

#[derive(Default)]
struct Booking {
    reserved: Usage,
    is_sent: bool,
    answered: Option<Usage>,
    charged_account: Option<String>,
}

impl Reservation<'_> {
    /// Checks the price again: FOFA may have begun to charge while this waited its turn.
    pub fn before_sending(&self) -> Result<(), Failure> {
        let mut booking = lock(&self.booking);
        booking.reserved = self.budget.book(&self.demand, booking.reserved)?;
        booking.is_sent = true;
        Ok(())
    }

    pub fn is_sent(&self) -> bool {
        lock(&self.booking).is_sent
    }

    pub fn settle(&self, rows: u64, fpoints: u64, account: &str) {
        let mut booking = lock(&self.booking);
        booking.answered = Some(Usage {
            requests: 1,
            fpoints,
            ..self.budget.rows_used(&self.demand, rows)
        });
        booking.charged_account = (fpoints > 0).then(|| account.to_owned());
    }

    pub fn settle_as_refused(&self) {
        lock(&self.booking).answered = Some(Usage {
            requests: 1,
            ..Usage::default()
        });
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let booking = std::mem::take(&mut *lock(&self.booking));
        let mut ledger = lock(&self.budget.ledger);
        ledger.reserved = ledger
            .reserved
            .combined(booking.reserved, u64::saturating_sub);
        if !booking.is_sent {
            return;
        }
        // Without an answer no row was seen, but FOFA may well have charged.
        let used = booking.answered.unwrap_or(Usage {
            rows: 0,
            saved_rows: 0,
            ..booking.reserved
        });
        ledger.spent = ledger.spent.combined(used, u64::saturating_add);
        if let Some(account) = booking.charged_account {
            ledger.charged_fpoints = ledger.charged_fpoints.saturating_add(used.fpoints);
            let is_over_budget = ledger.spent.fpoints > self.budget.limits.fpoints;
            let pricing = &mut ledger.pricing;
            pricing.record_charge(&self.demand.features, account, is_over_budget);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::time::{sleep, timeout};

    use super::*;

    fn budget(requests: u64, rows: u64, fpoints: u64) -> Budget {
        Budget::new(BudgetLimits {
            requests,
            rows,
            saved_rows: None,
            fpoints,
        })
    }

    /// A request for `rows` that is sent after a second, and answered a second later.
    async fn request(budget: &Budget, rows: u64, charged: u64) -> Result<(), Failure> {
        let reservation = budget.reserve(Demand {
            rows,
            ..Demand::default()
        })?;
        sleep(Duration::from_secs(1)).await;
        reservation.before_sending()?;
        sleep(Duration::from_secs(1)).await;
        reservation.settle(rows, charged, "primary");
        Ok(())
    }

    #[tokio::test(start_paused = true)]
    async fn requests_made_at_once_cannot_overshoot() {
        let budget = budget(10, 250, 30);
        let ask = || request(&budget, 100, 0);
        let (first, second, third) = tokio::join!(ask(), ask(), ask());
        assert!(first.is_ok() && second.is_ok());
        assert!(third.unwrap_err().message.contains("size 50 or less"));
        assert_eq!(budget.report().results_seen, 200);
    }

    #[tokio::test(start_paused = true)]
    async fn a_cancelled_request_counts_only_if_it_was_sent() {
        for (cancelled_after_ms, requests_used) in [(500, 0), (1500, 1)] {
            let budget = budget(10, 100, 30);
            let limit = Duration::from_millis(cancelled_after_ms);
            assert!(timeout(limit, request(&budget, 100, 0)).await.is_err());
            assert_eq!(budget.report().requests_used, requests_used);
            assert_eq!(budget.left().rows, 100);
        }
    }

    #[tokio::test(start_paused = true)]
    async fn a_waiting_request_is_priced_again_once_fofa_has_charged() {
        let budget = budget(10, 1000, 30);
        let late = async {
            sleep(Duration::from_millis(1500)).await;
            request(&budget, 20, 20).await
        };
        let (first, second) = tokio::join!(request(&budget, 20, 20), late);
        assert!(first.is_ok());
        assert_eq!(second.unwrap_err().cause, Some(Cause::FpointBudget));
        assert_eq!(budget.report().actual_fpoints_used, 20);
    }
}
