//! How many rows an account may still fetch before FOFA charges points, and how many points it has.

use fofa_base::{ErrorKind, Failure, within};
use fofa_sandbox::Request;
use serde_json::Value;

use super::accounts::{Account, is_account_fault};
use super::outgoing::Outgoing;
use super::session::Session;

/// The balances that can pay for a search: points that were bought, and points that FOFA gave.
const BALANCES: [&str; 2] = ["fofa_point", "remain_free_point"];

pub struct Allowance {
    pub account: String,
    /// The allowance is unknown where the API has no `/info/my`, as with some relays.
    pub is_known: bool,
    pub vip_level: Option<i64>,
    /// The rows left this month; `u64::MAX` where FOFA does not count.
    rows: u64,
    requests: u64,
    /// Members of the older plans get the first rows of each query free instead.
    rows_per_query: u64,
    /// Older replies tell no balance.
    fpoints: Option<u64>,
}

impl Allowance {
    fn read(account: &str, info: &Value) -> Self {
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
        Self {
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
        }
    }

    /// The points that the account can pay; `u64::MAX` where FOFA does not tell.
    pub fn balance(&self) -> u64 {
        self.fpoints.unwrap_or(u64::MAX)
    }

    /// The points that have left the balance between this reading and a `later` one.
    pub fn charged_until(&self, later: &Self) -> u64 {
        let balances = self.fpoints.zip(later.fpoints);
        balances.map_or(0, |(before, after)| before.saturating_sub(after))
    }

    /// The free rows left for a query of which `rows_before` have been fetched.
    pub fn free_rows(&self, rows_before: u64) -> u64 {
        match self.requests {
            0 => 0,
            _ => self
                .rows
                .min(self.rows_per_query.saturating_sub(rows_before)),
        }
    }

    pub fn spend(&mut self, rows: u64, fpoints: u64) {
        self.rows = self.rows.saturating_sub(rows);
        self.requests = self.requests.saturating_sub(1);
        self.fpoints = self.fpoints.map(|left| left.saturating_sub(fpoints));
    }
}

impl Session {
    /// The allowance of the first eligible account that has rows left, or failing that, points.
    pub(super) async fn allowance(
        &self,
        is_eligible: impl Fn(&str) -> bool,
    ) -> Result<Allowance, Failure> {
        let labels = self.fofa.accounts.iter().map(Account::label);
        let mut best = Err(ErrorKind::Configuration
            .because("The account that began this export is no longer configured."));
        for label in labels.filter(|&label| is_eligible(label)) {
            match self.allowance_of(label).await {
                Ok(allowance) if allowance.free_rows(0) > 0 => return Ok(allowance),
                Ok(_) if best.as_ref().is_ok_and(|b: &Allowance| b.balance() > 0) => {}
                Ok(allowance) => best = Ok(allowance),
                Err(failure) => best = best.or(Err(failure)),
            }
        }
        best
    }

    pub(super) async fn allowance_of(&self, account: &str) -> Result<Allowance, Failure> {
        let outgoing = Outgoing {
            account: Some(account.to_owned()),
            ..Request::Account.into()
        };
        let asked = self.deliver(&outgoing, None);
        let info = match within(self.fofa.settings.call_timeout, asked).await {
            Ok(delivered) => serde_json::from_str(&delivered.reply.body).unwrap_or_default(),
            Err(failure) if failure.kind.is_retryable() || is_account_fault(failure.kind) => {
                return Err(failure);
            }
            Err(_) => Value::Null,
        };
        Ok(Allowance::read(account, &info))
    }
}
