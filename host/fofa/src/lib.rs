//! Everything between a typed request and FOFA's reply.
//!
//! [`Fofa`] is what all callers share: the accounts, their pacing, cooling and quota, which the
//! ledger shares with other processes too. A `Session` is what each principal has alone:
//! a wallet, paging tokens and a cache. [`FofaProvider`] joins them
//! to the policy in force.

mod accounts;
mod allowance;
mod bulk;
mod cache;
mod client;
mod codes;
mod demand;
mod dispatch;
mod outgoing;
mod pacing;
mod paging;
mod provider;
mod reply;
mod session;
mod tokens;
mod transcript;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use fofa_base::{BudgetReport, Principal, Slots};
use fofa_keys::Accounts;
use fofa_quota::{Quota, Wallet};
use serde_json::Value;

pub use bulk::{
    BULK_TOOL, BulkPage, BulkSearch, MAX_BULK_PAGE_SIZE, Need, PageContent, PageCursor,
    PageRequest, Pager, Spent,
};
pub use paging::Position;
pub use provider::FofaProvider;
pub use transcript::{Exchange, Transcript};

use accounts::Account;
use session::Session;

/// `docs/configuration.md` describes each setting.
#[derive(Clone)]
pub struct Settings {
    pub request_timeout: Duration,
    pub call_timeout: Duration,
    pub job_timeout: Duration,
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
    quota: Quota,
    slots: Slots,
}

impl Fofa {
    pub fn new(settings: Settings, accounts: &Accounts, ledger: PathBuf) -> Arc<Self> {
        let account = |credentials| Account::new(credentials, settings.request_gap);
        Arc::new(Self {
            accounts: accounts.list().iter().cloned().map(account).collect(),
            quota: Quota::new(ledger, settings.request_gap.is_some()),
            slots: Slots::default(),
            settings,
        })
    }

    /// Each account's label, availability and last error, for `fofa_health`.
    pub async fn account_states(&self) -> Value {
        self.adopt_coolings().await;
        self.accounts.iter().map(Account::report).collect()
    }

    pub async fn budget(&self, principal: &Principal) -> BudgetReport {
        self.quota.report(&Wallet::of(principal)).await
    }

    /// The principal's session, once the accounts are up to date with the ledger.
    async fn session(self: &Arc<Self>, principal: &Principal) -> Arc<Session> {
        self.adopt_coolings().await;
        let wallet = Wallet::of(principal);
        let transcript = Transcript::of(principal);
        principal.state(|| Session::new(self.clone(), principal, wallet, transcript))
    }

    /// Takes up the coolings that other processes have recorded.
    async fn adopt_coolings(&self) {
        let ledger = self.quota.ledger();
        if !ledger.is_in_use() {
            return;
        }
        let coolings = self.quota.optional(ledger.coolings()).await;
        for cooling in coolings.unwrap_or_default() {
            if let Some(account) = self.accounts.iter().find(|ours| ours.id == cooling.account) {
                account.adopt(&cooling);
            }
        }
    }
}
