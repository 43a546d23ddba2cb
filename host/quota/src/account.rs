//! What is known of one account, and the price that follows from it. FOFA quotes no price. It charges
//! a point a row once the allowance is gone, or for a feature above the plan; the rest is learnt from
//! what it has charged.

use std::collections::BTreeSet;

use fofa_store::ledger::Usage;
use serde::{Deserialize, Serialize};

use crate::{Allowance, Demand};

/// A time in microseconds since 1970, as the ledger keeps it.
pub(crate) type Micros = u64;

const SECOND: Micros = 1_000_000;

/// A plan may change, so what came free and what was charged is forgotten after this long.
const PRICE_LIFETIME: Micros = 24 * 3600 * SECOND;

/// The account may be used from elsewhere too, so its allowance is read again after this long.
const READING_LIFETIME: Micros = 300 * SECOND;

/// A reading that failed, or that makes a request cost points, is repeated sooner: the user may have
/// topped up the account.
const SHORT_READING_LIFETIME: Micros = 10 * SECOND;

/// A request in flight that has not been renewed for this long is a killed process's.
pub(crate) const LEASE: Micros = 5 * SECOND;

/// FOFA has far fewer fields and keys. Past this number, further ones are not remembered as free.
const MAX_FREE_FEATURES: usize = 512;

/// What a request uses of FOFA, apart from the values that it looks for. Requests with the same
/// features cost alike.
pub type Features = BTreeSet<String>;

/// What a request is expected to cost.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Price {
    /// The allowance covers this many rows, and each further one costs a point.
    FreeUpTo(u64),
    /// Each row may cost a point, whatever the allowance.
    PerRow,
}

impl Price {
    pub fn free_rows(self) -> u64 {
        match self {
            Self::FreeUpTo(rows) => rows,
            Self::PerRow => 0,
        }
    }
}

/// The ledger stores this as JSON, so a field may be added but never changed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Account {
    allowance: Option<Allowance>,
    /// When `allowance` was asked for.
    read_at: Micros,
    /// When the allowance was last asked for, with or without success.
    asked_at: Micros,
    /// What all settled requests have taken, ever.
    pub drawn: Drawn,
    /// The part of `drawn` that FOFA had counted when it told `allowance`.
    drawn_at_reading: Drawn,
    /// The requests that are in flight, or that got no answer and may have been charged.
    pub pending: Vec<Pending>,
    charges: Vec<Charge>,
    /// When FOFA last charged more than was expected.
    surprised_at: Option<Micros>,
    /// The features of the requests that came free.
    free: Features,
    free_since: Micros,
    /// The features of requests that were, or may have been, charged unannounced. Any one of them may
    /// be the cause, until it has come free.
    suspect: Features,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Drawn {
    requests: u64,
    rows: u64,
    fpoints: u64,
}

/// The last time that FOFA charged for requests with these features.
#[derive(Debug, Serialize, Deserialize)]
struct Charge {
    features: Features,
    time: Micros,
    /// FOFA has charged for these features when nothing foretold it, so it may do so at any time.
    #[serde(default)]
    is_unannounced: bool,
}

/// A request that has been reserved and not settled.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Pending {
    pub id: String,
    pub holders: BTreeSet<String>,
    /// The request counts on the day on which it was reserved.
    pub day: String,
    pub features: Features,
    pub rows: u64,
    pub is_saved: bool,
    /// The F-points that are expected, and have been counted.
    pub fpoints: u64,
    /// The further F-points that FOFA could take, against expectation.
    pub at_risk: u64,
    /// The reply will be the first to show what such a request costs.
    pub is_probe: bool,
    pub balance_before: Option<u64>,
    pub expires: Micros,
}

impl Pending {
    /// One that seems to last too long was written before the clock was put back.
    pub fn is_in_flight(&self, now: Micros) -> bool {
        (now + 1..=now + 2 * LEASE).contains(&self.expires)
    }

    pub fn max_fpoints(&self) -> u64 {
        self.fpoints + self.at_risk
    }

    pub fn usage_of_rows(&self, rows: u64) -> Usage {
        Usage::of_rows(rows, self.is_saved)
    }
}

impl Account {
    /// The allowance, less what has been taken or reserved since it was read.
    pub fn allowance_left(&self) -> Option<Allowance> {
        let mut left = self.allowance.clone()?;
        let since = |of: fn(Drawn) -> u64| of(self.drawn).saturating_sub(of(self.drawn_at_reading));
        let pending_rows = self.pending.iter().map(|pending| pending.rows).sum();
        let rows = since(|drawn| drawn.rows).saturating_add(pending_rows);
        let requests = since(|drawn| drawn.requests) + self.pending.len() as u64;
        let fpoints = since(|drawn| drawn.fpoints);
        left.rows = left.rows.saturating_sub(rows);
        left.requests = left.requests.saturating_sub(requests);
        left.fpoints = left.fpoints.map(|balance| balance.saturating_sub(fpoints));
        Some(left)
    }

    /// The balance as FOFA last told it.
    pub fn balance_read(&self) -> Option<u64> {
        self.allowance.as_ref()?.fpoints
    }

    pub fn vip_level(&self) -> Option<i64> {
        self.allowance.as_ref()?.vip_level
    }

    /// FOFA refuses an account that has no points, where it would charge another.
    pub fn can_be_charged(&self) -> bool {
        self.balance_read() != Some(0) || self.surprised_at.is_some()
    }

    /// Whether only the reply can show what a request with `features` costs.
    pub fn is_untried(&self, features: &Features) -> bool {
        self.can_be_charged() && !self.free.is_superset(features)
    }

    fn was_charged_for(&self, features: &Features) -> bool {
        let mut charges = self.charges.iter();
        charges.any(|charge| features.is_superset(&charge.features))
    }

    fn is_suspect(&self, features: &Features) -> bool {
        let mut shared = features.intersection(&self.suspect);
        shared.any(|feature| !self.free.contains(feature))
    }

    /// A charge that was not expected may mean that the allowance is gone, until FOFA says otherwise.
    fn has_unconfirmed_charge(&self) -> bool {
        let is_known = self.allowance.as_ref().is_some_and(|read| read.is_known);
        self.surprised_at
            .is_some_and(|time| !is_known || time >= self.read_at)
    }

    /// What `demand` is expected to cost. Rows that the allowance does not cover, and those past row
    /// 10,000 by page number, always cost a point each. So does every row of a request that
    ///
    /// - is above the account's plan, until such a request has come free;
    /// - has all the features of a charged one, for 24 hours, or, if that charge was expected, until
    ///   such a request has come free;
    /// - shares a feature with one that was charged unannounced, until that feature has come free;
    /// - follows a charge that nothing foretold, until FOFA says that the allowance covers it.
    ///
    /// `is_overrun` says that a budget has been passed already, so no further risk is taken.
    pub fn price(&self, demand: &Demand, is_overrun: bool) -> Price {
        if demand.is_above_plan == Some(true)
            || self.was_charged_for(&demand.features)
            || self.has_unconfirmed_charge()
            || self.is_suspect(&demand.features)
            || (is_overrun && self.is_untried(&demand.features))
        {
            return Price::PerRow;
        }
        Price::FreeUpTo(self.free_rows(demand))
    }

    fn free_rows(&self, demand: &Demand) -> u64 {
        let free_rows = match self.allowance_left() {
            // A request that returns no rows needs none of them.
            Some(left) if demand.rows == 0 => left.requests,
            Some(left) => left.free_rows(demand.rows_before),
            None => u64::MAX,
        };
        free_rows.min(demand.max_free_rows.unwrap_or(u64::MAX))
    }

    /// Whether `demand` goes past the allowance, on an account that would pay for that.
    pub fn is_short_for(&self, demand: &Demand) -> bool {
        self.can_be_charged() && self.free_rows(demand) < demand.max_fpoints()
    }

    /// Whether a new reading of the allowance could change the price of `demand`.
    pub fn is_stale_for(&self, demand: &Demand, now: Micros) -> bool {
        let lifetime = if self.read_at != self.asked_at || self.is_short_for(demand) {
            SHORT_READING_LIFETIME
        } else {
            READING_LIFETIME
        };
        let is_old = !(self.asked_at..self.asked_at + lifetime).contains(&now);
        let is_charged_since = self.charges.iter().any(|c| c.time >= self.asked_at);
        (is_old || is_charged_since) && !self.was_charged_for(&demand.features)
    }

    /// Whether a request got no answer, so that only the balance can show what it cost.
    pub fn has_unanswered(&self, now: Micros) -> bool {
        let mut pending = self.pending.iter();
        pending.any(|pending| pending.at_risk > 0 && !pending.is_in_flight(now))
    }

    pub fn forget_old_prices(&mut self, now: Micros) {
        let is_recent = |time: Micros| now.abs_diff(time) < PRICE_LIFETIME;
        self.charges.retain(|charge| is_recent(charge.time));
        self.surprised_at = self.surprised_at.filter(|&time| is_recent(time));
        if !is_recent(self.free_since) {
            self.free.clear();
            self.suspect.clear();
            self.free_since = now;
        }
    }

    pub fn draw(&mut self, rows: u64, fpoints: u64) {
        self.drawn.requests += 1;
        self.drawn.rows = self.drawn.rows.saturating_add(rows);
        self.drawn.fpoints = self.drawn.fpoints.saturating_add(fpoints);
    }

    pub fn record_free(&mut self, features: &Features) {
        let is_lifted =
            |charge: &mut Charge| !charge.is_unannounced && features.is_superset(&charge.features);
        // A charge that was only for a spent allowance ends with a top-up, which makes the reading old.
        if self.charges.extract_if(.., is_lifted).count() > 0 {
            self.asked_at = 0;
        }
        if self.free.len() < MAX_FREE_FEATURES {
            self.free.extend(features.iter().cloned());
        }
    }

    pub fn record_charge(&mut self, request: &Pending, fpoints: u64, now: Micros) {
        if fpoints > request.fpoints {
            self.surprised_at = Some(now);
            self.suspect.extend(request.features.iter().cloned());
            // What used to be free is not, so nothing that was learnt holds.
            if self.free.is_superset(&request.features) {
                self.free.clear();
            }
        }
        let earlier = self
            .charges
            .extract_if(.., |known| known.features == request.features);
        let was_unannounced = earlier.last().is_some_and(|known| known.is_unannounced);
        self.charges.push(Charge {
            features: request.features.clone(),
            time: now,
            is_unannounced: was_unannounced || fpoints > request.fpoints,
        });
    }

    /// Takes up what FOFA answered when it was asked at `asked_at`, if it did. `drawn` is the figure of
    /// that time. Gives the unanswered requests that this settles, each with the cost that takes
    /// the place of its estimate.
    pub fn record_reading(
        &mut self,
        allowance: Option<Allowance>,
        asked_at: Micros,
        drawn: Drawn,
        now: Micros,
    ) -> Vec<(Pending, Usage)> {
        // Another process has asked later, and was answered sooner.
        if (asked_at + 1..=now).contains(&self.read_at) {
            return Vec::new();
        }
        let is_over = |pending: &mut Pending| {
            let is_worth_waiting_for = allowance.is_none()
                && pending.balance_before.is_some()
                && now.abs_diff(pending.expires) < READING_LIFETIME;
            let was_in_flight = (asked_at + 1..=now + 2 * LEASE).contains(&pending.expires);
            !was_in_flight && !is_worth_waiting_for
        };
        let unanswered: Vec<_> = self.pending.extract_if(.., is_over).collect();
        let balance = allowance.as_ref().and_then(|allowance| allowance.fpoints);
        let mut settled = Vec::new();
        for request in unanswered {
            let cost = match request.balance_before.zip(balance) {
                Some((before, after)) if after < before => {
                    self.infer_charge(&request, before - after, asked_at)
                }
                // Nothing can show what this probe cost, so it counts in full, unless FOFA has never
                // been reached at all.
                None if request.is_probe && (allowance.is_some() || self.allowance.is_some()) => {
                    self.suspect.extend(request.features.iter().cloned());
                    Usage::of_estimate(request.max_fpoints())
                }
                // The estimate stays, since FOFA may still be working on the request.
                _ => Usage::of_estimate(request.fpoints),
            };
            if allowance.is_none() {
                self.draw(request.rows, 0);
            }
            settled.push((request, cost));
        }
        self.asked_at = asked_at;
        if allowance.is_some() {
            self.allowance = allowance;
            self.read_at = asked_at;
            self.drawn_at_reading = drawn;
        }
        settled
    }

    /// What `request` is taken to have cost, given that `missing` points have left the balance.
    fn infer_charge(&mut self, request: &Pending, missing: u64, asked_at: Micros) -> Usage {
        let fpoints = missing.min(request.max_fpoints());
        // Others spend from the same balance, so a few points prove nothing of a kind that was free.
        if fpoints > request.fpoints && (request.is_probe || fpoints == request.max_fpoints()) {
            // The charge came before this reading, which therefore confirms the allowance.
            self.record_charge(request, fpoints, asked_at.saturating_sub(1));
        }
        Usage::of_charge(fpoints)
    }
}
