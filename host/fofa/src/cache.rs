//! Spares FOFA identical requests: recent replies are kept, and calls in flight share one.
//!
//! It holds replies, never results, so every answer passes the policy that is in force now.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fofa_base::Failure;
use fofa_base::sync::lock;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, WeakShared};
use hashlink::LinkedHashMap;

use super::dispatch::Delivered;
use super::outgoing::Outgoing;

/// An agent repeats one of its last few calls, if any.
const MAX_ENTRIES: usize = 64;

/// This keeps an idle server small. A larger reply is not kept at all.
const MAX_BYTES: usize = 4 << 20;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Fofa,
    /// Another call paid for it.
    Cache,
}

type Flight = BoxFuture<'static, Result<Arc<Delivered>, Failure>>;

pub struct Cache {
    ttl: Duration,
    tables: Arc<Mutex<Tables>>,
}

#[derive(Default)]
struct Tables {
    /// The oldest reply comes first.
    replies: LinkedHashMap<Outgoing, (Instant, Arc<Delivered>)>,
    /// The references are weak, so that a request ends when its last caller gives up.
    flights: HashMap<Outgoing, WeakShared<Flight>>,
}

impl Cache {
    pub fn new(ttl: Duration) -> Self {
        Self {
            ttl,
            tables: Arc::default(),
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
            tables.drop_oldest_while(|stored, _| stored.elapsed() >= self.ttl);
            if let Some((_, delivered)) = tables.replies.get(outgoing) {
                return Ok((delivered.clone(), Origin::Cache));
            }
            tables
                .flights
                .retain(|_, flight| flight.upgrade().is_some());
            match tables.flights.get(outgoing).and_then(WeakShared::upgrade) {
                Some(flight) => (flight, Origin::Cache),
                None => {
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
        let (tables, ttl) = (self.tables.clone(), self.ttl);
        Box::pin(async move {
            let result = fetch.await.map(Arc::new);
            let mut tables = lock(&tables);
            tables.flights.remove(&outgoing);
            if let Ok(delivered) = &result
                && delivered.reply.body.len() <= MAX_BYTES
                && !ttl.is_zero()
            {
                tables
                    .replies
                    .insert(outgoing, (Instant::now(), delivered.clone()));
                tables.drop_oldest_while(|_, tables| tables.is_overfull());
            }
            result
        })
    }

    pub fn forget(&self, is_stale: impl Fn(&Outgoing) -> bool) {
        let mut tables = lock(&self.tables);
        tables.replies.retain(|outgoing, _| !is_stale(outgoing));
    }
}

impl Tables {
    fn is_overfull(&self) -> bool {
        let sizes = self.replies.values().map(|(_, kept)| kept.reply.body.len());
        self.replies.len() > MAX_ENTRIES || sizes.sum::<usize>() > MAX_BYTES
    }

    fn drop_oldest_while(&mut self, must_go: impl Fn(Instant, &Self) -> bool) {
        while self
            .replies
            .front()
            .is_some_and(|(_, (stored, _))| must_go(*stored, self))
        {
            self.replies.pop_front();
        }
    }
}
