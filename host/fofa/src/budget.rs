//! A principal's budgets of requests, rows and F-points: its own, which this process counts, and those
//! of a day or a month, which the ledger does. Each request reserves its worst case before it is sent,
//! so calls made at once cannot overshoot.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use fofa_base::sync::lock;
use fofa_base::{BudgetLimits, BudgetReport, Failure, Period, PeriodBudget};
use fofa_store::ledger::{Entry, HOLD_RENEWAL, Usage};

use crate::Fofa;
use crate::features::Features;
use crate::limits::Tally;
use crate::pricing::Charge;

/// The first charge for a feature cannot be foreseen, and may pass a budget. After this many such
/// charges every request is priced, so that varying a query cannot spend without end.
const MAX_OVERSHOOTS: u64 = 2;

pub struct Budget {
    fofa: Arc<Fofa>,
    limits: BudgetLimits,
    /// A remote client's results tell of its daily budget.
    client: Option<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    spent: Usage,
    reserved: Usage,
    periods: Arc<[PeriodBudget]>,
    /// What was taken of each of `periods`, when the ledger was last read.
    taken: Vec<Usage>,
}

impl State {
    /// `own` is the principal's reservation for the request in hand, which does not count against it.
    fn own_tally(&self, limits: BudgetLimits, own: Usage) -> Tally<'_> {
        let others = self.reserved.combined(own, u64::saturating_sub);
        let taken = self.spent.combined(others, u64::saturating_add);
        Tally {
            limits,
            taken,
            period: None,
        }
    }

    fn tallies(&self, limits: BudgetLimits) -> impl Iterator<Item = Tally<'_>> {
        let periods = Tally::of_periods(&self.periods, &self.taken);
        periods.chain([self.own_tally(limits, Usage::default())])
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

impl Demand {
    fn usage(&self, rows: u64, fpoints: u64) -> Usage {
        let (rows, saved_rows) = if self.is_saved { (0, rows) } else { (rows, 0) };
        Usage {
            requests: 1,
            rows,
            saved_rows,
            fpoints,
            ..Usage::default()
        }
    }
}

impl Budget {
    pub fn new(fofa: Arc<Fofa>, limits: BudgetLimits, client: Option<String>) -> Self {
        Self {
            fofa,
            limits,
            client,
            state: Mutex::default(),
        }
    }

    pub async fn catch_up(&self) {
        let periods = lock(&self.state).periods.clone();
        self.catch_up_under(periods).await;
    }

    /// Reads the ledger, and has `periods` apply from now on.
    pub async fn catch_up_under(&self, periods: Arc<[PeriodBudget]>) {
        let taken = self.fofa.catch_up(periods.clone()).await;
        let mut state = lock(&self.state);
        state.taken = taken.unwrap_or_else(|| vec![Usage::default(); periods.len()]);
        state.periods = periods;
    }

    /// The ledger has the last word, once the request's turn has come. This spares it a hopeless wait.
    pub fn reserve(&self, demand: Demand) -> Result<Reservation<'_>, Failure> {
        let wanted = self.price(&demand);
        let mut state = lock(&self.state);
        state
            .tallies(self.limits)
            .try_for_each(|tally| tally.check(wanted))?;
        state.reserved = state.reserved.combined(wanted, u64::saturating_add);
        let booking = Booking {
            reserved: wanted,
            ..Booking::default()
        };
        Ok(Reservation {
            budget: self,
            demand,
            booking: booking.into(),
        })
    }

    fn price(&self, demand: &Demand) -> Usage {
        let fpoints = match self.is_priced(&demand.features) {
            // FOFA's list price is a point a row.
            true => demand.rows.max(1),
            false => demand.fpoints,
        };
        demand.usage(demand.rows, fpoints)
    }

    pub fn left(&self) -> Left {
        let state = lock(&self.state);
        let least =
            |left: fn(&Tally) -> u64| state.tallies(self.limits).map(|tally| left(&tally)).min();
        Left {
            rows: least(|tally| tally.saved_rows_left()).unwrap_or(0),
            fpoints: least(|tally| tally.fpoints_left()).unwrap_or(0),
        }
    }

    /// Refuses F-points that a budget of a day or a month lacks, in that budget's own words.
    pub fn check_periods_for(&self, fpoints: u64) -> Result<(), Failure> {
        let (state, wanted) = (
            lock(&self.state),
            Usage {
                fpoints,
                ..Usage::default()
            },
        );
        Tally::of_periods(&state.periods, &state.taken).try_for_each(|tally| tally.check(wanted))
    }

    fn prices_everything(&self) -> bool {
        let state = lock(&self.state);
        state
            .tallies(self.limits)
            .any(|tally| tally.taken.overshoots >= MAX_OVERSHOOTS)
    }

    pub fn is_priced(&self, features: &Features) -> bool {
        self.prices_everything() || self.fofa.pricing.is_priced(features)
    }

    /// The charge whose doubt alone puts a price on `features`, if there is one.
    pub fn doubt_about(&self, features: &Features) -> Option<Charge> {
        let pricing = &self.fofa.pricing;
        pricing
            .doubt()
            .filter(|_| !self.prices_everything() && !pricing.was_charged_for(features))
    }

    pub fn report(&self) -> BudgetReport {
        let state = lock(&self.state);
        let is_clients_day = |budget: &PeriodBudget| {
            budget.period == Period::Day && Some(&budget.holder) == self.client.as_ref()
        };
        let daily = state
            .tallies(self.limits)
            .find(|tally| tally.period.is_some_and(is_clients_day));
        let tally = daily.unwrap_or_else(|| state.own_tally(self.limits, state.reserved));
        let (limits, spent) = (tally.limits, tally.taken.under(tally.limits));
        let rows_saved = Some(spent.saved_rows).filter(|&rows| rows > 0);
        BudgetReport {
            requests_used: spent.requests,
            max_requests: limits.requests,
            estimated_fpoints_used: spent.fpoints,
            actual_fpoints_used: spent.charged_fpoints,
            max_estimated_fpoints: limits.fpoints,
            results_seen: spent.rows,
            max_total_results: limits.rows,
            rows_saved,
            max_saved_rows: rows_saved.and(limits.saved_rows),
            renews_at: tally.renewal(),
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
    /// The request's entry in the ledger, and the F-points that were entered with it.
    entry: Option<(Entry, u64)>,
    is_sent: bool,
    answered: Option<Usage>,
    charged_account: Option<String>,
}

impl Reservation<'_> {
    /// Checks the price again, since FOFA may have begun to charge while this waited its turn, and
    /// enters the request in the ledger.
    pub async fn before_sending(&self) -> Result<(), Failure> {
        let (budget, wanted) = (self.budget, self.budget.price(&self.demand));
        let (budgets, is_retry) = {
            let (mut booking, mut state) = (lock(&self.booking), lock(&budget.state));
            state
                .own_tally(budget.limits, booking.reserved)
                .check(wanted)?;
            let others = state
                .reserved
                .combined(booking.reserved, u64::saturating_sub);
            (state.reserved, booking.reserved) =
                (others.combined(wanted, u64::saturating_add), wanted);
            (state.periods.clone(), booking.is_sent)
        };
        // With no pace and no such budget to keep, a request need not wait for the disk.
        let is_recorded = !budgets.is_empty() || budget.fofa.settings.request_gap.is_some();
        if is_recorded && !is_retry {
            self.enter(budgets, wanted).await?;
        }
        lock(&self.booking).is_sent = true;
        Ok(())
    }

    async fn enter(&self, budgets: Arc<[PeriodBudget]>, wanted: Usage) -> Result<(), Failure> {
        let (shared, is_optional) = (&self.budget.fofa.shared, budgets.is_empty());
        let entry = Entry {
            id: uuid::Uuid::new_v4().to_string(),
            time: SystemTime::now(),
            budgets: budgets.clone(),
        };
        lock(&self.booking).entry = Some((entry.clone(), wanted.fpoints));
        let check = move |taken: &[Usage]| {
            Tally::of_periods(&budgets, taken).try_for_each(|tally| tally.check(wanted))
        };
        let booked = shared.ledger.book(entry, wanted, check);
        if is_optional {
            shared.optional(booked).await;
            return Ok(());
        }
        booked.await.map_err(|mut failure| {
            failure
                .message
                .insert_str(0, "Nothing was sent, since the budget cannot be kept. ");
            failure
        })?
    }

    /// Tells the ledger, for as long as it is polled, that this process still lives.
    pub async fn keep_alive(&self) -> std::convert::Infallible {
        loop {
            tokio::time::sleep(HOLD_RENEWAL).await;
            if let Some((entry, _)) = &lock(&self.booking).entry {
                self.budget.fofa.shared.ledger.renew(entry);
            }
        }
    }

    pub fn is_priced(&self) -> bool {
        lock(&self.booking).reserved.fpoints > 0
    }

    pub fn is_sent(&self) -> bool {
        lock(&self.booking).is_sent
    }

    pub fn settle(&self, rows: u64, fpoints: u64, account: &str) {
        let mut booking = lock(&self.booking);
        booking.answered = Some(Usage {
            charged_fpoints: fpoints,
            ..self.demand.usage(rows, fpoints)
        });
        booking.charged_account = (fpoints > 0).then(|| account.to_owned());
    }

    pub fn settle_as_refused(&self) {
        lock(&self.booking).answered = Some(self.demand.usage(0, 0));
    }

    /// Returns once the ledger has the outcome, so that no row is seen before it is counted.
    pub async fn close(self) {
        let budget = self.budget;
        drop(self);
        budget.catch_up().await;
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let (budget, features) = (self.budget, &self.demand.features);
        let booking = std::mem::take(&mut *lock(&self.booking));
        let mut used = match booking.is_sent {
            // Without an answer no row was seen, but FOFA may well have charged.
            true => booking
                .answered
                .unwrap_or(self.demand.usage(0, booking.reserved.fpoints)),
            false => Usage::default(),
        };
        let was_foreseen =
            booking.charged_account.is_none() || budget.fofa.pricing.was_charged_for(features);
        let mut state = lock(&budget.state);
        state.reserved = state
            .reserved
            .combined(booking.reserved, u64::saturating_sub);
        let is_overshot = |tally: &Tally| !was_foreseen && used.fpoints > tally.fpoints_left();
        if let Some((entry, estimate)) = booking.entry {
            let overshot = Tally::of_periods(&state.periods, &state.taken).filter(is_overshot);
            let overshot = overshot
                .filter_map(|tally| Some(tally.period?.holder.clone()))
                .collect();
            budget
                .fofa
                .shared
                .ledger
                .settle(entry, estimate, used, overshot);
        }
        used.overshoots = is_overshot(&state.own_tally(budget.limits, state.reserved)).into();
        state.spent = state.spent.combined(used, u64::saturating_add);
        if let Some(account) = booking.charged_account {
            budget.fofa.record_charge(&account, features);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use fofa_base::Cause;
    use tokio::time::{sleep, timeout};

    use super::*;

    fn budget(requests: u64, rows: u64, fpoints: u64) -> Budget {
        let limits = BudgetLimits {
            requests,
            rows,
            saved_rows: None,
            fpoints,
        };
        Budget::new(Fofa::without_accounts(), limits, None)
    }

    /// A request for `rows` that is sent after a second, and answered a second later.
    async fn request(budget: &Budget, rows: u64, charged: u64) -> Result<(), Failure> {
        let reservation = budget.reserve(Demand {
            rows,
            ..Demand::default()
        })?;
        sleep(Duration::from_secs(1)).await;
        reservation.before_sending().await?;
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
