//! Spaces one account's requests, so that FOFA never has to refuse one.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::{Mutex, MutexGuard};
use tokio::time::{Instant, sleep_until, timeout};

use crate::sandbox::Request;

/// FOFA's limits on two endpoints, on top of the general one.
const STATS_GAP: Duration = Duration::from_secs(5);
const LOOKUP_GAP: Duration = Duration::from_secs(1);

/// A request that is still unanswered after this long is taken to have arrived, so that a slow
/// one does not hold up the rest.
const LONGEST_TRANSIT: Duration = Duration::from_secs(1);

pub struct Pacer {
    general: Lane,
    stats: Lane,
    lookups: Lane,
}

impl Pacer {
    pub fn new(gap: Duration) -> Self {
        Self {
            general: Lane::new(gap),
            stats: Lane::new(STATS_GAP),
            lookups: Lane::new(LOOKUP_GAP),
        }
    }

    /// Runs `send` in its turn. The next gap starts with the answer, not with the sending: FOFA
    /// counts arrivals, and a request that must first connect arrives late.
    pub async fn pace<T>(&self, request: &Request, send: impl Future<Output = T>) -> T {
        // The endpoint's lane comes first, so that waiting stats do not block searches.
        let endpoint_turn = match request {
            Request::Stats(_) => Some(self.stats.turn().await),
            Request::Lookup(_) => Some(self.lookups.turn().await),
            Request::Search(_) | Request::Account => None,
        };
        let general_turn = self.general.turn().await;
        let mut send = pin!(send);
        if let Ok(answer) = timeout(LONGEST_TRANSIT, &mut send).await {
            return answer;
        }
        drop((general_turn, endpoint_turn));
        send.await
    }
}

struct Lane {
    gap: Duration,
    /// tokio's mutex is fair, so calls go in the order in which they came.
    opens_at: Mutex<Instant>,
}

impl Lane {
    fn new(gap: Duration) -> Self {
        Self {
            gap,
            opens_at: Mutex::new(Instant::now()),
        }
    }

    async fn turn(&self) -> Turn<'_> {
        let opens_at = self.opens_at.lock().await;
        sleep_until(*opens_at).await;
        Turn {
            gap: self.gap,
            opens_at,
        }
    }
}

/// The gap starts when this is dropped, also by a cancelled call.
struct Turn<'a> {
    gap: Duration,
    opens_at: MutexGuard<'a, Instant>,
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *self.opens_at = Instant::now() + self.gap;
    }
}
