//! Keeps this process in step with the others of its home, by way of the ledger. Where that cannot
//! be used, pacing, cooling and prices carry on within the process, and period budgets refuse.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use fofa_base::{Failure, PeriodBudget};
use fofa_store::Queued;
use fofa_store::ledger::{self, Ledger, Usage};
use serde_json::json;

use crate::Fofa;
use crate::features::Features;
use crate::pricing::Charge;

pub struct SharedLedger {
    pub ledger: Ledger,
    has_warned: AtomicBool,
}

impl SharedLedger {
    pub fn new(path: PathBuf) -> Self {
        Self {
            ledger: Ledger::new(path),
            has_warned: AtomicBool::new(false),
        }
    }

    /// Waits for work that the process can do without.
    pub async fn optional<T: Send + 'static>(&self, work: Queued<T>) -> Option<T> {
        let warn = |failure: &Failure| {
            if !self.has_warned.swap(true, Ordering::Relaxed) {
                tracing::warn!("pacing is not shared with other processes. {failure}");
            }
        };
        work.await.inspect_err(warn).ok()
    }
}

impl Fofa {
    /// Takes up the others' coolings and charges, and gives what is taken of `budgets`. All that this
    /// process has handed to the ledger is in it by then.
    pub(crate) async fn catch_up(&self, budgets: Arc<[PeriodBudget]>) -> Option<Vec<Usage>> {
        let shared = &self.shared;
        if !shared.ledger.is_in_use() {
            return None;
        }
        let standing = shared.optional(shared.ledger.standing(budgets)).await?;
        let ours = |id: &str| self.accounts.iter().find(|account| account.id == id);
        for cooling in standing.coolings {
            ours(&cooling.account).inspect(|account| account.adopt(&cooling));
        }
        for charge in standing.charges {
            if let (Some(account), Ok(features)) = (
                ours(&charge.account),
                serde_json::from_str(&charge.features),
            ) {
                self.pricing.learn(Charge {
                    account: account.label().to_owned(),
                    features,
                    time: charge.time,
                    is_in_doubt: charge.is_in_doubt,
                });
            }
        }
        Some(standing.taken)
    }

    pub(crate) fn record_charge(&self, account: &str, features: &Features) {
        // The ledger keeps no finer time, and must give back the very same one.
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let time = SystemTime::UNIX_EPOCH + Duration::from_micros(since_1970.as_micros() as u64);
        self.pricing.learn(Charge {
            account: account.to_owned(),
            features: features.clone(),
            time,
            is_in_doubt: true,
        });
        for account in self
            .accounts
            .iter()
            .filter(|known| known.label() == account)
        {
            self.shared.ledger.record_charge(ledger::Charge {
                account: account.id.clone(),
                features: json!(features).to_string(),
                time,
                is_in_doubt: true,
            });
        }
    }

    pub(crate) fn dispel(&self, doubt: &Charge) {
        self.pricing.dispel(doubt.time);
        for account in &self.accounts {
            self.shared
                .ledger
                .dispel_doubt(account.id.clone(), doubt.time);
        }
    }
}
