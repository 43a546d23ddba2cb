//! What FOFA says that an account has left.

use serde::{Deserialize, Serialize};

/// How many rows an account may still fetch before FOFA charges points, and how many points it has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Allowance {
    /// The account's label, which is each process's own.
    #[serde(skip)]
    pub account: String,
    /// The allowance is unknown where the API has no `/info/my`, as with some relays.
    pub is_known: bool,
    pub vip_level: Option<i64>,
    /// The rows left this month; `u64::MAX` where FOFA does not count.
    pub rows: u64,
    pub requests: u64,
    /// Members of the older plans get the first rows of each query free instead.
    pub rows_per_query: u64,
    /// The balance. Older replies tell none.
    pub fpoints: Option<u64>,
}

impl Allowance {
    /// The points that the account can pay; `u64::MAX` where FOFA does not tell.
    pub fn balance(&self) -> u64 {
        self.fpoints.unwrap_or(u64::MAX)
    }

    /// The free rows left for a query of which `rows_before` have been fetched.
    pub fn free_rows(&self, rows_before: u64) -> u64 {
        if self.requests == 0 {
            return 0;
        }
        self.rows
            .min(self.rows_per_query.saturating_sub(rows_before))
    }
}
