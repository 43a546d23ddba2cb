//! Gets one request answered: retries, then the next account.

use std::time::Duration;

use fofa_base::{ErrorKind, Failure};
use fofa_sandbox::Request;
use tokio::time::{Instant, sleep};

use super::accounts::{Account, is_account_fault};
use super::budget::Reservation;
use super::client::{self, retry_after};
use super::outgoing::Outgoing;
use super::reply::Reply;
use super::session::Session;

#[derive(Debug)]
pub struct Delivered {
    pub reply: Reply,
    pub account: String,
    /// The accounts that were asked, in order, ending with `account`.
    pub tried: Vec<String>,
}

impl Session {
    /// Account info is free, and needs no reservation.
    pub(crate) async fn deliver(
        &self,
        outgoing: &Outgoing,
        reservation: Option<&Reservation<'_>>,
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
                .ask(account, outgoing, reservation, Instant::now() + share)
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
                // Accounts are for availability, not for getting round a plan's permissions.
                Err(failure) if !failure.kind.is_retryable() && !is_account_fault(failure.kind) => {
                    return Err(failure);
                }
                Err(failure) if may_have_cost(reservation, &failure) => return Err(failure),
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
        reservation: Option<&Reservation<'_>>,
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
            let may_leave = async {
                // Another call, here or elsewhere, may have cooled the account or been charged meanwhile.
                if account.pacer.is_some() || retries > 0 {
                    self.budget.catch_up().await;
                }
                match (obstacle(account, outgoing), reservation) {
                    (Some(obstacle), _) => Err(obstacle),
                    (None, Some(reservation)) => reservation.before_sending().await,
                    (None, None) => Ok(()),
                }
            };
            let send = client::send(outgoing, &account.credentials, settings);
            let sent = match &account.pacer {
                Some(pacer) => {
                    let shared = Some((&self.fofa.shared, account.id.as_str()));
                    pacer
                        .pace(&self.queue, shared, &outgoing.request, may_leave, send)
                        .await?
                }
                None => {
                    may_leave.await?;
                    send.await
                }
            };
            let asked_to_wait = sent.as_ref().ok().and_then(retry_after);
            let mut failure = match async { client::read(outgoing, sent?, settings).await }.await {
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
                || may_have_cost(reservation, &failure)
            {
                failure.account = Some(account.label().to_owned());
                if let Some(asked) = asked_to_wait {
                    failure.message += &format!(" FOFA asks for a wait of {} s.", asked.as_secs());
                }
                let cooling =
                    account.record_failure(outgoing, &failure, asked_to_wait, self.is_remote);
                if let Some(cooling) = cooling {
                    let shared = &self.fofa.shared;
                    shared.optional(shared.ledger.record_cooling(cooling)).await;
                }
                return Err(failure);
            }
            sleep(wait).await;
            retries += 1;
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
fn may_have_cost(reservation: Option<&Reservation>, failure: &Failure) -> bool {
    let is_lost = failure.rejection.is_none()
        && matches!(failure.kind, ErrorKind::Network | ErrorKind::RemoteApi);
    is_lost && reservation.is_some_and(Reservation::is_priced)
}
