//! Spares FOFA identical requests: recent replies are kept, and calls in flight share one.
//!
//! It holds replies, never results, so every answer passes the policy that is in force now.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use fofa_base::Failure;
use fofa_base::sync::lock;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, WeakShared};
use hashlink::LinkedHashMap;
use tokio::time::{Instant, sleep_until};

use super::dispatch::Delivered;
use super::outgoing::Outgoing;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Fofa,
    /// Another call paid for it.
    Cache,
}

type Flight = BoxFuture<'static, Result<Arc<Delivered>, Failure>>;

pub struct Cache {
    tables: Arc<Mutex<Tables>>,
}

#[derive(Default)]
struct Tables {
    ttl: Duration,
    max_replies: usize,
    /// A larger reply is not kept at all.
    max_bytes: usize,
    /// The oldest reply comes first, with the time at which it expires.
    replies: LinkedHashMap<Outgoing, (Instant, Arc<Delivered>)>,
    /// The references are weak, so that a request ends when its last caller gives up.
    flights: HashMap<Outgoing, WeakShared<Flight>>,
    has_sweeper: bool,
}

impl Cache {
    pub fn new(ttl: Duration, max_replies: usize, max_bytes: usize) -> Self {
        let tables = Tables {
            ttl,
            max_replies,
            max_bytes,
            ..Tables::default()
        };
        Self {
            tables: Arc::new(tables.into()),
        }
    }

    pub async fn get_or_fetch<F>(
        &self,
        outgoing: &Outgoing,
        start: impl FnOnce() -> F,
    ) -> Result<(Arc<Delivered>, Origin), Failure>
    where
        F: Future<Output = Result<Delivered, Failure>> + Send + 'static,
    {
        let (flight, origin) = {
            let mut tables = lock(&self.tables);
            tables.drop_expired();
            if let Some((_, delivered)) = tables.replies.get(outgoing) {
                tracing::debug!("cache hit");
                return Ok((delivered.clone(), Origin::Cache));
            }
            tables
                .flights
                .retain(|_, flight| flight.upgrade().is_some());
            match tables.flights.get(outgoing).and_then(WeakShared::upgrade) {
                Some(flight) => {
                    tracing::debug!("joining an identical request in flight");
                    (flight, Origin::Cache)
                }
                None => {
                    tracing::debug!("cache miss");
                    let flight = self.cache_on_success(outgoing.clone(), start()).shared();
                    let entry = flight.downgrade().map(|weak| (outgoing.clone(), weak));
                    tables.flights.extend(entry);
                    (flight, Origin::Fofa)
                }
            }
        };
        Ok((flight.await?, origin))
    }

    fn cache_on_success(
        &self,
        outgoing: Outgoing,
        fetch: impl Future<Output = Result<Delivered, Failure>> + Send + 'static,
    ) -> Flight {
        let shared = self.tables.clone();
        Box::pin(async move {
            let result = fetch.await.map(Arc::new);
            let mut tables = lock(&shared);
            tables.flights.remove(&outgoing);
            if let Ok(delivered) = &result
                && delivered.reply.body.len() <= tables.max_bytes
                && !tables.ttl.is_zero()
            {
                tables.keep(outgoing, delivered.clone());
                if !mem::replace(&mut tables.has_sweeper, true) {
                    tokio::spawn(sweep(Arc::downgrade(&shared)));
                }
            }
            result
        })
    }

    pub fn forget(&self, is_stale: impl Fn(&Outgoing) -> bool) {
        let mut tables = lock(&self.tables);
        tables.replies.retain(|outgoing, _| !is_stale(outgoing));
    }
}

/// Frees each reply as it expires, since its caller may never call again. Ends once none is left.
async fn sweep(tables: Weak<Mutex<Tables>>) {
    let next_expiry = || {
        let tables = tables.upgrade()?;
        let mut tables = lock(&tables);
        tables.drop_expired();
        tables.has_sweeper = !tables.replies.is_empty();
        tables.first_expiry()
    };
    while let Some(expiry) = next_expiry() {
        sleep_until(expiry).await;
    }
}

impl Tables {
    fn keep(&mut self, outgoing: Outgoing, delivered: Arc<Delivered>) {
        self.replies
            .insert(outgoing, (Instant::now() + self.ttl, delivered));
        while self.is_overfull() {
            self.replies.pop_front();
        }
    }

    fn is_overfull(&self) -> bool {
        let sizes = self.replies.values().map(|(_, kept)| kept.reply.body.len());
        self.replies.len() > self.max_replies || sizes.sum::<usize>() > self.max_bytes
    }

    fn first_expiry(&self) -> Option<Instant> {
        self.replies.front().map(|(_, (expiry, _))| *expiry)
    }

    fn drop_expired(&mut self) {
        while self.first_expiry().is_some_and(|at| at <= Instant::now()) {
            self.replies.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use fofa_keys::http::StatusCode;
    use fofa_sandbox::Request;
    use tokio::time::sleep;

    use super::*;
    use crate::reply::Reply;

    const TTL: Duration = Duration::from_secs(60);

    /// Fetches one reply, of which the cache then has the only copy.
    async fn fetch(cache: &Cache) -> Weak<Delivered> {
        let deliver = || async {
            Ok(Delivered {
                reply: Reply::parse(StatusCode::OK, r#"{"size":0}"#.into())?,
                account: "primary".into(),
                tried: Vec::new(),
            })
        };
        let outgoing = Outgoing::from(Request::Account);
        let (delivered, _) = cache.get_or_fetch(&outgoing, deliver).await.unwrap();
        Arc::downgrade(&delivered)
    }

    #[tokio::test(start_paused = true)]
    async fn an_expired_reply_is_freed_though_nobody_calls_again() {
        let cache = Cache::new(TTL, 1, 100);
        // The second reply comes after the first one's sweeper has ended.
        for _ in 0..2 {
            let reply = fetch(&cache).await;
            sleep(TTL - Duration::from_secs(1)).await;
            assert_eq!(reply.strong_count(), 1);
            sleep(Duration::from_secs(2)).await;
            assert_eq!(reply.strong_count(), 0);
        }
    }
}
