//! Everything between a typed request and FOFA's reply.
//!
//! [`Fofa`] is what all callers share: the accounts, their pacing, cooling and prices, which the
//! ledger shares with other processes too. A `Session` is what each principal has alone:
//! a budget, paging tokens and a cache. [`FofaProvider`] joins them
//! to the policy in force.

mod accounts;
mod allowance;
mod budget;
mod bulk;
mod cache;
mod client;
mod codes;
mod dispatch;
mod features;
mod limits;
mod outgoing;
mod pacing;
mod paging;
mod pricing;
mod provider;
mod reply;
mod session;
mod sharing;
mod tokens;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fofa_base::{BudgetReport, Principal, Slots};
use fofa_keys::Accounts;
use serde_json::Value;

pub use bulk::{
    BULK_TOOL, Bulk, BulkPage, BulkSearch, MAX_BULK_PAGE_SIZE, PageOrder, Place, Spent,
    stopped_reason,
};
pub use paging::Position;
pub use provider::FofaProvider;

use accounts::Account;
use pricing::Pricing;
use session::Session;
use sharing::SharedLedger;

/// `docs/configuration.md` describes each setting.
#[derive(Clone)]
#[cfg_attr(test, derive(Default))]
pub struct Settings {
    pub request_timeout: Duration,
    pub call_timeout: Duration,
    pub max_retries: u32,
    pub retry_backoff: Duration,
    /// The pause between one account's requests. `None` turns all pacing off.
    pub request_gap: Option<Duration>,
    pub cache_ttl: Duration,
    pub max_page_size: u32,
    pub max_cursor_pages: u32,
    pub max_query_length: u32,
    pub max_response_bytes: usize,
    pub max_host_response_bytes: usize,
}

pub struct Fofa {
    settings: Settings,
    accounts: Vec<Account>,
    pricing: Pricing,
    shared: SharedLedger,
    slots: Slots,
}

impl Fofa {
    pub fn new(settings: Settings, accounts: &Accounts, ledger: PathBuf) -> Arc<Self> {
        let account = |credentials| Account::new(credentials, settings.request_gap);
        Arc::new(Self {
            accounts: accounts.list().iter().cloned().map(account).collect(),
            pricing: Pricing::default(),
            shared: SharedLedger::new(ledger),
            slots: Slots::default(),
            settings,
        })
    }

    /// Each account's label, availability and last error, for `fofa_health`.
    pub async fn account_states(&self) -> Value {
        self.catch_up(Arc::default()).await;
        self.accounts.iter().map(Account::report).collect()
    }

    pub async fn budget(self: &Arc<Self>, principal: &Principal) -> BudgetReport {
        self.session(principal).await.budget.report()
    }

    /// The principal's session, up to date with the ledger.
    async fn session(self: &Arc<Self>, principal: &Principal) -> Arc<Session> {
        let session = principal.state(|| Session::new(self.clone(), principal));
        session
            .budget
            .catch_up_under(principal.period_budgets())
            .await;
        session
    }
}

#[cfg(test)]
impl Fofa {
    /// With no account and no pace, nothing touches the ledger.
    fn without_accounts() -> Arc<Self> {
        let settings = Settings::default();
        Self::new(
            settings,
            &Accounts::parse(&Default::default()).unwrap(),
            PathBuf::new(),
        )
    }
}
