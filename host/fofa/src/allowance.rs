//! How many rows an account may still fetch before FOFA charges points. An export asks first,
//! since one of its pages can cost far more than the whole F-point budget.

use fofa_base::{ErrorKind, Failure};
use fofa_sandbox::Request;
use serde_json::Value;

use super::accounts::{Account, is_account_fault};
use super::outgoing::Outgoing;
use super::session::Session;

pub struct Allowance {
    pub account: String,
    /// The allowance is unknown where the API has no `/info/my`, as with some relays.
    pub is_known: bool,
    /// The rows left this month; `u64::MAX` where FOFA does not count.
    rows: u64,
    requests: u64,
    /// Members of the older plans get the first rows of each query free instead.
    rows_per_query: u64,
    pub fpoints: u64,
}

impl Allowance {
    fn read(account: &str, info: &Value) -> Self {
        // FOFA gives -1 for "not counted", and older replies leave the keys out.
        let left = |key: &str| info[key].as_u64().unwrap_or(u64::MAX);
        let rows = left("remain_api_data");
        Self {
            account: account.to_owned(),
            is_known: !info.is_null(),
            rows,
            requests: left("remain_api_query"),
            rows_per_query: match (rows, info["vip_level"].as_u64()) {
                (u64::MAX, Some(1)) => 100,
                (u64::MAX, Some(2 | 20 | 22)) => 10_000,
                (u64::MAX, Some(3)) => 100_000,
                _ => u64::MAX,
            },
            fpoints: left("fofa_point"),
        }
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
        self.fpoints = self.fpoints.saturating_sub(fpoints);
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
            let outgoing = Outgoing {
                account: Some(label.to_owned()),
                ..Request::Account.into()
            };
            let info = match self.fetch_in_time(&outgoing).await {
                Ok(delivered) => serde_json::from_str(&delivered.reply.body).unwrap_or_default(),
                Err(failure) if failure.kind.is_retryable() || is_account_fault(failure.kind) => {
                    best = best.or(Err(failure));
                    continue;
                }
                Err(_) => Value::Null,
            };
            let allowance = Allowance::read(label, &info);
            if allowance.free_rows(0) > 0 {
                return Ok(allowance);
            }
            if best
                .as_ref()
                .map_or(true, |best: &Allowance| best.fpoints == 0)
            {
                best = Ok(allowance);
            }
        }
        best
    }
}
