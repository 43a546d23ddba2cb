//! Pages that were still on their way when their job ran out of time. FOFA charges for such a page
//! whether or not it is read, so it is left to arrive, and the next call that asks for it takes it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fofa_api::{BulkPage, Pager};
use fofa_base::sync::lock;
use fofa_base::{Failure, Principal};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

/// An agent calls again at once. Rows that are older than this should not pass for new ones.
const LIFETIME: Duration = Duration::from_secs(600);

/// A page can take tens of megabytes, and a principal rarely has several jobs at once.
const MAX_PAGES: usize = 8;

pub(crate) struct PendingPage {
    /// A digest of the job, the policy, the search and the position.
    pub key: String,
    pub since: Instant,
    pub task: AbortOnDropHandle<Result<Option<BulkPage>, Failure>>,
    /// The task has this locked until it ends. It then holds the page's cost.
    pub pager: Arc<tokio::sync::Mutex<Pager>>,
}

/// One principal's pending pages, oldest first.
#[derive(Default)]
struct PendingPages(Mutex<VecDeque<PendingPage>>);

impl PendingPage {
    pub fn keep_for(self, principal: &Principal) {
        let kept = principal.state(PendingPages::default);
        let expiring = Arc::downgrade(&kept);
        tokio::spawn(async move {
            tokio::time::sleep(LIFETIME).await;
            if let Some(kept) = expiring.upgrade() {
                lock(&kept.0).retain(|page| page.since.elapsed() < LIFETIME);
            }
        });
        let mut pages = lock(&kept.0);
        if pages.len() == MAX_PAGES {
            pages.pop_front();
        }
        pages.push_back(self);
    }

    pub fn take(principal: &Principal, key: &str) -> Option<Self> {
        let kept = principal.state(PendingPages::default);
        let mut pages = lock(&kept.0);
        let index = pages.iter().position(|page| page.key == key)?;
        pages.remove(index)
    }
}
