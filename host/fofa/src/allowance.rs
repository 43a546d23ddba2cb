//! Asking FOFA what an account has left, which is free, and telling the quota.

use std::time::{Duration, Instant};

use fofa_base::{ErrorKind, Failure, within};
pub use fofa_quota::Allowance;
use fofa_sandbox::Request;
use serde_json::Value;

use super::accounts::{Account, is_account_fault};
use super::client;
use super::dispatch::Meter;
use super::outgoing::Outgoing;
use super::reply::Reply;
use super::session::Session;

/// The balances that can pay for a search: points that were bought, and points that FOFA gave.
const BALANCES: [&str; 2] = ["fofa_point", "remain_free_point"];

/// A search waits no longer than this for the allowance, and then goes without.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(5);

/// An API that has no account info, as some relays, gives an allowance that is not known.
fn read(account: &str, reply: Result<Reply, Failure>) -> Result<Allowance, Failure> {
    let info = match reply {
        Ok(reply) => serde_json::from_str(&reply.body).unwrap_or_default(),
        Err(failure) if failure.kind.is_retryable() || is_account_fault(failure.kind) => {
            return Err(failure);
        }
        Err(_) => Value::Null,
    };
    // Relays quote some of the numbers.
    let number = |key: &str| {
        let value = &info[key];
        value.as_i64().or_else(|| value.as_str()?.parse().ok())
    };
    let vip_level = number("vip_level");
    // FOFA gives -1 for "not counted". Older replies leave the keys out, and so may those for a
    // free account, which has no allowance.
    let left = |key: &str| match (number(key), vip_level) {
        (None, Some(0)) => 0,
        (left, _) => left.and_then(|n| n.try_into().ok()).unwrap_or(u64::MAX),
    };
    let rows = left("remain_api_data");
    let balances = BALANCES.into_iter().filter_map(number);
    Ok(Allowance {
        account: account.to_owned(),
        is_known: !info.is_null(),
        vip_level,
        rows,
        requests: left("remain_api_query"),
        rows_per_query: match (rows, vip_level) {
            (u64::MAX, Some(1)) => 100,
            (u64::MAX, Some(2 | 20 | 22)) => 10_000,
            (u64::MAX, Some(3)) => 100_000,
            _ => u64::MAX,
        },
        fpoints: balances
            .map(|balance| u64::try_from(balance).unwrap_or(0))
            .reduce(u64::saturating_add),
    })
}

impl Session {
    /// The allowance of the first eligible account that has rows left, or failing that, points.
    pub(super) async fn allowance(
        &self,
        is_eligible: impl Fn(&str) -> bool,
    ) -> Result<Allowance, Failure> {
        let mut best = Err(ErrorKind::Configuration
            .because("The account that began this export is no longer configured."));
        for account in self
            .fofa
            .accounts
            .iter()
            .filter(|account| is_eligible(account.label()))
        {
            match self.allowance_of(account).await {
                Ok(allowance) if allowance.free_rows(0) > 0 => return Ok(allowance),
                Ok(_) if best.as_ref().is_ok_and(|b: &Allowance| b.balance() > 0) => {}
                Ok(allowance) => best = Ok(allowance),
                Err(failure) => best = best.or(Err(failure)),
            }
        }
        best
    }

    /// Reads the allowance for a job, with the retries of any other request.
    async fn allowance_of(&self, account: &Account) -> Result<Allowance, Failure> {
        let outgoing = Outgoing {
            account: Some(account.label().to_owned()),
            ..Request::Account.into()
        };
        let mut meter = Meter::default();
        let delivered = within(
            self.fofa.settings.call_timeout,
            self.deliver(&outgoing, &mut meter),
        );
        let reply = async { Ok(delivered.await?.reply) };
        self.record_allowance(account, Box::pin(reply), true).await
    }

    /// Reads the allowance ahead of a request, in one short attempt. A failure cools no account: the
    /// request itself will meet it and report it.
    pub(super) async fn refresh_allowance(&self, account: &Account) -> Result<(), Failure> {
        let waiting_since = Instant::now();
        let mut last_read = account.allowance_read_at.lock().await;
        // A reading that has ended meanwhile serves this request too.
        if *last_read > Some(waiting_since) {
            return Ok(());
        }
        let settings = &self.fofa.settings;
        let reply = async {
            let timeout = settings.request_timeout.min(REFRESH_TIMEOUT);
            let send = client::get(&account.credentials, ["info", "my"], &[], timeout);
            let may_leave = async { Ok::<_, Failure>(()) };
            let response = self
                .in_turn(account, &Request::Account, may_leave, send)
                .await??;
            client::read(
                &Request::Account.into(),
                response,
                settings,
                &self.transcript,
            )
            .await
        };
        let recorded = self.record_allowance(account, reply, false).await;
        *last_read = Some(Instant::now());
        recorded.map(drop)
    }

    async fn record_allowance(
        &self,
        account: &Account,
        reply: impl Future<Output = Result<Reply, Failure>>,
        is_for_job: bool,
    ) -> Result<Allowance, Failure> {
        let quota = &self.fofa.quota;
        let reading = quota.begin_reading(&self.wallet, &account.id).await;
        let allowance = read(account.label(), reply.await);
        tracing::debug!(
            account = account.label(),
            is_read = allowance.is_ok(),
            "asked for the allowance"
        );
        let told = allowance.as_ref().ok().cloned();
        quota
            .finish_reading(&self.wallet, reading, told, is_for_job)
            .await;
        allowance
    }
}
