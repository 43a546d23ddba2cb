//! Reserving and settling one attempt at one request. The request and its expected F-points are counted
//! before it leaves, so a kill cannot undo them. Its rows are only held: if no answer comes, nobody has
//! seen them.

use std::time::Duration;

use fofa_base::Failure;
use fofa_base::sync::lock;
use fofa_store::Queued;
use fofa_store::ledger::Usage;

use crate::account::{LEASE, Pending};
use crate::books::Books;
use crate::budget::{HOME, UNLIMITED};
use crate::quota::Storage;
use crate::{Features, Price, Quota, Wallet};

/// The most that one request may take, and what the caller knows of its price.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    /// This is 0 for a request that returns no rows.
    pub rows: u64,
    /// The rows go to disk, and not to the caller.
    pub is_saved: bool,
    pub features: Features,
    /// The rows of the same query that come before these.
    pub rows_before: u64,
    /// FOFA charges for the rows past this number, whatever the allowance.
    pub max_free_rows: Option<u64>,
    /// Whether the account's plan lacks the request, once the caller has found out.
    pub is_above_plan: Option<bool>,
    /// The caller has just asked for the allowance, so asking again would tell nothing new.
    pub has_read_allowance: bool,
    /// A request counts once, however often it is sent.
    pub is_retry: bool,
}

impl Demand {
    /// FOFA's list price is a point a row. A request without rows is reckoned at one.
    pub(crate) fn max_fpoints(&self) -> u64 {
        self.rows.max(1)
    }

    fn usage(&self, fpoints: u64) -> Usage {
        Usage {
            requests: (!self.is_retry).into(),
            fpoints,
            ..Usage::of_rows(self.rows, self.is_saved)
        }
    }
}

/// Why there is no reservation.
#[derive(Debug)]
pub enum Denied {
    Refused(Failure),
    /// The budget cannot pay for what this account's allowance lacks. Another account's may do.
    NotCovered(Failure),
    /// Read the account's allowance, and try again.
    NeedsAllowance,
    /// Find out whether the plan of this `vip_level` includes the request, and try again.
    NeedsPlan(i64),
    /// The price depends on a request that is in flight. Try again shortly.
    Busy,
}

/// How an attempt ended.
#[derive(Clone, Copy, Debug)]
pub enum Outcome {
    Answered {
        rows: u64,
        fpoints: u64,
    },
    /// FOFA's refusals are free.
    Refused,
    /// No readable reply came, but FOFA may have served the request and charged for it.
    Lost,
}

/// The right to send one request once.
pub struct Reservation<'a> {
    quota: &'a Quota,
    wallet: &'a Wallet,
    account: String,
    storage: Storage,
    request: Pending,
    reserved: Usage,
    is_settled: bool,
}

impl Quota {
    /// Reserves `demand` on `account` against every budget of `wallet`. No other call or process gets
    /// in between the check and the count.
    pub async fn reserve<'a>(
        &'a self,
        wallet: &'a Wallet,
        account: &str,
        demand: &Demand,
    ) -> Result<Reservation<'a>, Denied> {
        let _one_at_a_time = wallet.reserving.lock().await;
        let work = {
            let account = account.to_owned();
            let demand = demand.clone();
            move |books: &mut Books| reserve(books, &account, &demand)
        };
        let session = wallet.session_usage();
        let mut in_ledger = None;
        if self.storage(wallet) == Storage::Ledger {
            match Books::in_ledger(self.ledger(), wallet.budgets(), session, work.clone()).await {
                Ok(decision) => in_ledger = Some(decision?),
                Err(mut failure) if wallet.has_ledger_budget() => {
                    let reason = "Nothing was sent, since the budget cannot be kept. ";
                    failure.message.insert_str(0, reason);
                    return Err(Denied::Refused(failure));
                }
                Err(failure) => self.warn(&failure),
            }
        }
        let (request, storage) = match in_ledger {
            Some(request) => (request, Storage::Ledger),
            None => (
                self.in_memory(wallet.budgets(), session, work)?,
                Storage::Memory,
            ),
        };
        tracing::debug!(
            rows = request.rows,
            fpoints = request.fpoints,
            is_probe = request.is_probe,
            "reserved"
        );
        let reserved = demand.usage(request.fpoints);
        let mut session = lock(&wallet.session);
        session.reserved = session.reserved + reserved;
        Ok(Reservation {
            quota: self,
            wallet,
            account: account.to_owned(),
            storage,
            request,
            reserved,
            is_settled: false,
        })
    }
}

fn reserve(books: &mut Books, account_id: &str, demand: &Demand) -> Result<Pending, Denied> {
    books.check(demand.usage(0)).map_err(Denied::Refused)?;
    let now = books.now;
    let is_overrun = books.is_overrun();
    let account = books.account(account_id);
    let is_stale = !demand.has_read_allowance && account.is_stale_for(demand, now);
    if is_stale || account.has_unanswered(now) {
        return Err(Denied::NeedsAllowance);
    }

    let price = account.price(demand, is_overrun);
    let uncovered = demand.max_fpoints().saturating_sub(price.free_rows());
    let (fpoints, at_risk) = if price == Price::PerRow || account.can_be_charged() {
        (uncovered, demand.max_fpoints() - uncovered)
    } else {
        (0, 0)
    };
    let is_probe = at_risk > 0 && account.is_untried(&demand.features);
    if is_probe
        && demand.is_above_plan.is_none()
        && let Some(vip_level) = account.vip_level()
    {
        return Err(Denied::NeedsPlan(vip_level));
    }
    // One probe goes at a time, so that only one charge can come unannounced. A request that goes past
    // the allowance waits for those that count on it, since FOFA might serve it first and charge them.
    let is_short = account.is_short_for(demand);
    let must_wait_for =
        |other: &Pending| (is_probe && other.is_probe) || (is_short && other.at_risk > 0);
    if account.pending.iter().any(must_wait_for) {
        return Err(Denied::Busy);
    }

    let balance_before = account.balance_read();
    let wanted = demand.usage(fpoints);
    books
        .check(wanted)
        .map_err(|refusal| explain(refusal, price, demand))?;
    let budgets = books.tallies.iter().map(|tally| &tally.budget);
    let holders = budgets
        .filter(|budget| budget.is_in_ledger())
        .map(|budget| budget.holder.clone());
    let request = Pending {
        id: uuid::Uuid::new_v4().to_string(),
        holders: holders.chain([HOME.to_owned()]).collect(),
        day: books.day.clone(),
        features: demand.features.clone(),
        rows: demand.rows,
        is_saved: demand.is_saved,
        fpoints,
        at_risk,
        is_probe,
        balance_before,
        expires: now + LEASE,
    };
    books.post(&request, wanted - request.usage_of_rows(request.rows), 0);
    books.account(account_id).pending.push(request.clone());
    Ok(request)
}

/// Adds to a refusal why the request would cost F-points.
fn explain(mut refusal: Failure, price: Price, demand: &Demand) -> Denied {
    if let Price::FreeUpTo(rows) = price {
        refusal.message += &format!(
            " The account's allowance covers {rows} rows, and each further row costs a point."
        );
        return Denied::NotCovered(refusal);
    }
    refusal.message += if demand.is_above_plan == Some(true) {
        " The request is above the account's plan, so each row may cost a point."
    } else {
        " FOFA has charged this account, or may have, so each row may cost a point."
    };
    Denied::Refused(refusal)
}

impl Reservation<'_> {
    /// [`Self::renew`] is to be called this often, well within the lease.
    pub const RENEWAL: Duration = Duration::from_secs(1);

    /// Whether the request is expected to cost F-points.
    pub fn is_priced(&self) -> bool {
        self.request.fpoints > 0
    }

    /// Whether only the reply can show what the request costs.
    pub fn is_probe(&self) -> bool {
        self.request.is_probe
    }

    /// Tells other processes that this one is still waiting for the reply.
    pub fn renew(&self) {
        let id = self.request.id.clone();
        let account = self.account.clone();
        self.update(self.storage, move |books| {
            let expires = books.now + LEASE;
            let mut pending = books.account(&account).pending.iter_mut();
            if let Some(own) = pending.find(|pending| pending.id == id) {
                own.expires = expires;
            }
        });
    }

    /// Returns once the ledger has the outcome, so that no row is seen before it is counted.
    pub async fn settle(mut self, outcome: Outcome) {
        if let Some(queued) = self.record(outcome) {
            self.quota.optional(queued).await;
        }
    }

    fn update(
        &self,
        storage: Storage,
        work: impl FnOnce(&mut Books) + Send + 'static,
    ) -> Option<Queued<()>> {
        if storage == Storage::Memory {
            self.quota.in_memory(Vec::new(), Usage::default(), work);
            return None;
        }
        Some(Books::in_ledger(
            self.quota.ledger(),
            Vec::new(),
            Usage::default(),
            work,
        ))
    }

    fn record(&mut self, outcome: Outcome) -> Option<Queued<()>> {
        self.is_settled = true;
        tracing::debug!(?outcome, "settled");
        let request = self.request.clone();
        let mut used = match outcome {
            // A reply may claim any charge, and sums must stay far from overflow.
            Outcome::Answered { rows, fpoints } => {
                request.usage_of_rows(rows) + Usage::of_charge(fpoints.min(UNLIMITED))
            }
            Outcome::Refused => Usage::default(),
            Outcome::Lost => Usage::of_estimate(request.fpoints),
        };
        used.requests = self.reserved.requests;
        {
            let mut session = lock(&self.wallet.session);
            session.reserved = session.reserved - self.reserved;
            session.settled = session.settled + used;
            if matches!(outcome, Outcome::Lost) && request.max_fpoints() > 0 {
                session.unanswered.push(request.id.clone());
            }
        }
        let account = self.account.clone();
        let work = move |books: &mut Books| settle(books, &account, &request, outcome, used);
        // Other processes must learn of a charge, even if there has been no ledger so far.
        if self.storage == Storage::Memory && used.charged_fpoints > 0 {
            self.update(Storage::Memory, work.clone());
            return self.update(Storage::Ledger, work);
        }
        self.update(self.storage, work)
    }
}

/// A cancelled call gives back the rows that it held. All else was counted when it was reserved.
impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        if !self.is_settled {
            self.record(Outcome::Lost);
        }
    }
}

fn settle(books: &mut Books, account_id: &str, request: &Pending, outcome: Outcome, used: Usage) {
    let now = books.now;
    let account = books.account(account_id);
    let place = account
        .pending
        .iter()
        .position(|pending| pending.id == request.id);
    let reserved = place.map(|place| account.pending.remove(place));
    match outcome {
        Outcome::Answered { rows, .. } => {
            account.draw(rows, used.fpoints);
            if used.fpoints > 0 {
                account.record_charge(request, used.fpoints, now);
            } else if rows > 0 || request.rows == 0 {
                // A search that finds nothing is free at any price.
                account.record_free(&request.features);
            }
        }
        Outcome::Refused => {}
        Outcome::Lost if request.max_fpoints() > 0 => account.pending.push(Pending {
            expires: now,
            ..request.clone()
        }),
        Outcome::Lost => account.draw(request.rows, 0),
    }
    // The ledger may have been replaced meanwhile, and then knows nothing of the reservation.
    match reserved {
        Some(reserved) => books.post(
            request,
            Usage {
                requests: 0,
                ..used
            },
            reserved.fpoints,
        ),
        None => books.post(request, used, 0),
    }
}
