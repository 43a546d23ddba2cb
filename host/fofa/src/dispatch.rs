//! Gets one request answered: retries, then the next account.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use fofa_base::{ErrorKind, Failure};
use fofa_quota::{Demand, Denied, Outcome, Reservation};
use fofa_sandbox::{Policy, Request};
use tokio::time::{Instant, sleep};

use super::accounts::{Account, is_account_fault};
use super::client::{self, retry_after};
use super::outgoing::Outgoing;
use super::reply::Reply;
use super::session::Session;

/// The request whose price is awaited may be another process's, so the quota is asked again this often.
const BUSY_POLL: Duration = Duration::from_millis(25);

#[derive(Debug)]
pub struct Delivered {
    pub reply: Reply,
    pub account: String,
    /// The accounts that were asked, in order, ending with `account`.
    pub tried: Vec<String>,
}

/// What the quota must know of a request, through all of its attempts.
#[derive(Default)]
pub struct Meter {
    demand: Demand,
    /// The policy knows which plans include the request. A job has asked it already.
    policy: Option<Arc<Policy>>,
    /// The last attempt may have cost F-points that no balance shows yet.
    may_be_charged: bool,
    /// The last account was passed over, since its allowance is too small.
    is_uncovered: bool,
}

impl Meter {
    pub fn new(demand: Demand, policy: Option<Arc<Policy>>) -> Self {
        Self {
            demand,
            policy,
            ..Self::default()
        }
    }

    pub fn is_sent(&self) -> bool {
        self.demand.is_retry
    }
}

/// What came of sending a request once.
struct Attempt {
    reply: Result<Reply, Failure>,
    asked_to_wait: Option<Duration>,
}

impl Session {
    /// Account info is free, so its `meter` is not used.
    pub(crate) async fn deliver(
        &self,
        outgoing: &Outgoing,
        meter: &mut Meter,
    ) -> Result<Delivered, Failure> {
        let deadline = Instant::now() + self.fofa.settings.call_timeout;
        let mut tried = Vec::new();
        let mut last_failure = None;
        let candidates = self.candidates(outgoing);
        if candidates
            .iter()
            .all(|account| obstacle(account, outgoing).is_some())
        {
            candidates
                .iter()
                .for_each(|account| account.waive_inherited_cooling());
        }
        for (place, account) in candidates.iter().enumerate() {
            if let Some(obstacle) = obstacle(account, outgoing) {
                // A fresh error says more than a remembered one.
                if tried.is_empty() {
                    last_failure = Some(obstacle);
                }
                continue;
            }
            tried.push(account.label().to_owned());
            // An account that hangs must leave time for those after it.
            let time_left = deadline.saturating_duration_since(Instant::now());
            let share = time_left.div_f64((candidates.len() - place) as f64);
            match self
                .ask(account, outgoing, meter, Instant::now() + share)
                .await
            {
                Ok(reply) => {
                    let account = account.label().to_owned();
                    return Ok(Delivered {
                        reply,
                        account,
                        tried,
                    });
                }
                Err(failure) if meter.is_uncovered => last_failure = Some(failure),
                // Accounts are for availability, not for getting round a plan's permissions.
                Err(failure) if !failure.kind.is_retryable() && !is_account_fault(failure.kind) => {
                    return Err(failure);
                }
                Err(failure) if may_have_cost(meter, &failure) => return Err(failure),
                Err(failure) => last_failure = Some(failure),
            }
        }
        Err(last_failure.unwrap_or_else(|| {
            ErrorKind::Configuration.because("No account can take this request. Set FOFA_KEY.")
        }))
    }

    fn candidates(&self, outgoing: &Outgoing) -> Vec<&Account> {
        let mut accounts: Vec<_> = self.fofa.accounts.iter().collect();
        if let Some(only) = &outgoing.account {
            accounts.retain(|account| account.label() == only);
        }
        // Account info describes the account that the next search would use.
        if outgoing.request == Request::Account {
            accounts.sort_by_key(|account| account.obstacle(outgoing).is_some());
        }
        accounts
    }

    /// Asks one account, backing off between attempts. No retry starts that would likely end
    /// after `deadline`.
    async fn ask(
        &self,
        account: &Account,
        outgoing: &Outgoing,
        meter: &mut Meter,
        deadline: Instant,
    ) -> Result<Reply, Failure> {
        let settings = &self.fofa.settings;
        let mut retries = 0;
        loop {
            let started = Instant::now();
            tracing::debug!(
                account = account.label(),
                attempt = retries + 1,
                "attempt started"
            );
            let Attempt {
                reply,
                asked_to_wait,
            } = self.attempt_when_allowed(account, outgoing, meter).await?;
            let mut failure = match reply {
                Ok(reply) => {
                    account.record_success();
                    return Ok(reply);
                }
                Err(failure) => failure,
            };
            tracing::debug!(
                account = account.label(),
                error = failure.kind.name(),
                "attempt failed"
            );

            let backoff = settings.retry_backoff * 2_u32.pow(retries);
            let wait = backoff.max(asked_to_wait.unwrap_or(Duration::ZERO));
            let time_left = deadline.saturating_duration_since(Instant::now());
            let is_too_late = wait.saturating_add(started.elapsed()) >= time_left;
            if !failure.kind.is_retryable()
                || retries == settings.max_retries
                || is_too_late
                || may_have_cost(meter, &failure)
            {
                failure.account = Some(account.label().to_owned());
                if let Some(asked) = asked_to_wait {
                    failure.message += &format!(" FOFA asks for a wait of {} s.", asked.as_secs());
                }
                let cooling =
                    account.record_failure(outgoing, &failure, asked_to_wait, self.is_remote);
                if let Some(cooling) = cooling {
                    let quota = &self.fofa.quota;
                    quota.optional(quota.ledger().record_cooling(cooling)).await;
                }
                return Err(failure);
            }
            sleep(wait).await;
            retries += 1;
            // Another process may have cooled the account meanwhile.
            self.fofa.adopt_coolings().await;
        }
    }

    /// Makes one attempt, after finding out whatever the quota must know first.
    async fn attempt_when_allowed(
        &self,
        account: &Account,
        outgoing: &Outgoing,
        meter: &mut Meter,
    ) -> Result<Attempt, Failure> {
        meter.is_uncovered = false;
        // What is found out here holds for this account and this attempt only.
        let mut demand = meter.demand.clone();
        loop {
            // Boxed, since the future is large and every caller's would hold it.
            match Box::pin(self.attempt(account, outgoing, &demand, meter)).await {
                Ok(attempt) => return Ok(attempt),
                Err(Denied::Refused(failure)) => return Err(failure),
                Err(Denied::NotCovered(failure)) => {
                    meter.is_uncovered = true;
                    return Err(failure);
                }
                Err(Denied::NeedsAllowance) => {
                    let refreshed = Box::pin(self.refresh_allowance(account)).await;
                    // The quota asks twice only where it cannot do without the balance.
                    if demand.has_read_allowance {
                        refreshed?;
                    }
                    demand.has_read_allowance = true;
                }
                Err(Denied::NeedsPlan(vip_level)) => {
                    demand.is_above_plan = Some(match &meter.policy {
                        Some(policy) => {
                            policy
                                .is_above_plan(&outgoing.request, Some(vip_level))
                                .await?
                        }
                        None => false,
                    });
                }
                Err(Denied::Busy) => {
                    demand.has_read_allowance = false;
                    sleep(BUSY_POLL).await;
                }
            }
        }
    }

    /// Reserves the request once its turn has come, sends it, and settles it.
    async fn attempt(
        &self,
        account: &Account,
        outgoing: &Outgoing,
        demand: &Demand,
        meter: &mut Meter,
    ) -> Result<Attempt, Denied> {
        let settings = &self.fofa.settings;
        let reservation = OnceLock::new();
        let started = Instant::now();
        let may_leave = async {
            // Another call, here or elsewhere, may have cooled the account during the wait.
            if account.pacer.is_some() {
                self.fofa.adopt_coolings().await;
            }
            if let Some(obstacle) = obstacle(account, outgoing) {
                return Err(Denied::Refused(obstacle));
            }
            if outgoing.request != Request::Account {
                let reserved = self
                    .fofa
                    .quota
                    .reserve(&self.wallet, &account.id, demand)
                    .await?;
                meter.demand.is_retry = true;
                reservation.get_or_init(|| reserved);
            }
            Ok(())
        };
        let exchange = async {
            let send = client::send(outgoing, &account.credentials, settings);
            let sent = self
                .in_turn(account, &outgoing.request, may_leave, send)
                .await?;
            Ok::<_, Denied>(Attempt {
                asked_to_wait: sent.as_ref().ok().and_then(retry_after),
                reply: async { client::read(outgoing, sent?, settings, &self.transcript).await }
                    .await,
            })
        };
        let attempt = tokio::select! {
            attempt = exchange => attempt?,
            never = keep_alive(&reservation) => match never {},
        };
        if let Some(reservation) = reservation.into_inner() {
            // After a timeout FOFA may still be working, and charge only later.
            let has_timed_out = started.elapsed() >= settings.request_timeout;
            meter.may_be_charged =
                reservation.is_priced() || (reservation.is_probe() && has_timed_out);
            let outcome = match &attempt.reply {
                Ok(reply) => Outcome::Answered {
                    rows: reply.rows,
                    fpoints: reply.consumed_fpoints,
                },
                Err(failure) if failure.rejection.is_some() => Outcome::Refused,
                Err(_) => Outcome::Lost,
            };
            reservation.settle(outcome).await;
        }
        Ok(attempt)
    }

    /// Runs `send` at the account's pace, unless `may_leave` stops it after the wait.
    pub(crate) async fn in_turn<T, E>(
        &self,
        account: &Account,
        request: &Request,
        may_leave: impl Future<Output = Result<(), E>>,
        send: impl Future<Output = T>,
    ) -> Result<T, E> {
        let Some(pacer) = &account.pacer else {
            may_leave.await?;
            return Ok(send.await);
        };
        let shared = Some((&self.fofa.quota, account.id.as_str()));
        pacer
            .pace(&self.queue, shared, request, may_leave, send)
            .await
    }
}

async fn keep_alive(reservation: &OnceLock<Reservation<'_>>) -> std::convert::Infallible {
    loop {
        sleep(Reservation::RENEWAL).await;
        if let Some(reservation) = reservation.get() {
            reservation.renew();
        }
    }
}

/// Account info is what one asks for after a quota error, so cooling never holds it back.
fn obstacle(account: &Account, outgoing: &Outgoing) -> Option<Failure> {
    account
        .obstacle(outgoing)
        .filter(|_| outgoing.request != Request::Account)
}

/// FOFA may have charged for an attempt whose answer was lost, and the budget covers only one.
fn may_have_cost(meter: &Meter, failure: &Failure) -> bool {
    let is_lost = failure.rejection.is_none()
        && matches!(failure.kind, ErrorKind::Network | ErrorKind::RemoteApi);
    is_lost && meter.may_be_charged
}
