//! Everything between a typed request and FOFA's reply.
//!
//! [`Fofa`] is what all callers share: the accounts, their pacing and their cooling. A `Session` is
//! what each principal has alone: a budget, paging tokens and a cache. [`FofaProvider`] joins them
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
mod outgoing;
mod pacing;
mod paging;
mod pricing;
mod provider;
mod reply;
mod session;
mod tokens;

use std::sync::Arc;
use std::time::Duration;

use fofa_base::{BudgetReport, Principal, Slots};
use fofa_keys::Accounts;
use serde_json::Value;

pub use bulk::{
    BULK_TOOL, Bulk, BulkPage, BulkSearch, MAX_BULK_PAGE_SIZE, PageOrder, Place, Spent,
};
pub use paging::Position;
pub use provider::FofaProvider;

use accounts::Account;
use session::Session;

/// `docs/configuration.md` describes each setting.
#[derive(Clone)]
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
    slots: Slots,
}

impl Fofa {
    pub fn new(settings: Settings, accounts: &Accounts) -> Arc<Self> {
        let account = |credentials| Account::new(credentials, settings.request_gap);
        Arc::new(Self {
            accounts: accounts.list().iter().cloned().map(account).collect(),
            slots: Slots::default(),
            settings,
        })
    }

    /// Each account's label, availability and last error, for `fofa_health`.
    pub fn account_states(&self) -> Value {
        self.accounts.iter().map(Account::report).collect()
    }

    pub fn budget(self: &Arc<Self>, principal: &Principal) -> BudgetReport {
        self.session(principal).budget.report()
    }

    fn session(self: &Arc<Self>, principal: &Principal) -> Arc<Session> {
        principal.state(|| Session::new(self.clone(), principal.budget))
    }
}
