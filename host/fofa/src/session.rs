//! One principal's dealings with FOFA. Nothing in a session is shared with another, not even the
//! cache: a hit would tell what someone else has asked, and spend their budget in place of one's own.

use std::sync::Arc;

use fofa_base::{ErrorKind, Failure, Principal};
use fofa_quota::Wallet;
use fofa_sandbox::{Policy, Request};

use crate::Fofa;
use crate::cache::{Cache, Origin};
use crate::demand;
use crate::dispatch::{Delivered, Meter};
use crate::outgoing::Outgoing;
use crate::pacing::Queue;
use crate::tokens::Tokens;
use crate::transcript::Transcript;

/// How much a session remembers.
struct Capacity {
    tokens: usize,
    replies: usize,
    reply_bytes: usize,
}

/// The tokens are enough for fifty searches of the default twenty pages. An agent repeats one of its
/// last few calls, if any, and the bytes keep the server small.
const FOR_ONE_USER: Capacity = Capacity {
    tokens: 1024,
    replies: 64,
    reply_bytes: 4 << 20,
};

/// A team's server has hundreds of sessions, and lives for months. A search goes on from its newest
/// token, so a client can still make over a hundred other calls between two of its pages.
const FOR_EACH_OF_A_TEAM: Capacity = Capacity {
    tokens: 128,
    replies: 16,
    reply_bytes: 1 << 20,
};

pub struct Session {
    pub fofa: Arc<Fofa>,
    pub wallet: Arc<Wallet>,
    pub tokens: Tokens,
    pub cache: Cache,
    pub queue: Queue,
    pub transcript: Arc<Transcript>,
    pub is_remote: bool,
}

impl Session {
    pub fn new(
        fofa: Arc<Fofa>,
        principal: &Principal,
        wallet: Arc<Wallet>,
        transcript: Arc<Transcript>,
    ) -> Self {
        let (settings, is_remote) = (&fofa.settings, principal.remote.is_some());
        let capacity = match is_remote {
            true => FOR_EACH_OF_A_TEAM,
            false => FOR_ONE_USER,
        };
        Self {
            wallet,
            transcript,
            queue: Queue::default(),
            is_remote,
            tokens: Tokens::new(settings.max_cursor_pages, capacity.tokens),
            cache: Cache::new(settings.cache_ttl, capacity.replies, capacity.reply_bytes),
            fofa,
        }
    }

    /// Answers from the cache, or from an identical request in flight, before it asks FOFA.
    pub async fn fetch_shared(
        self: &Arc<Self>,
        outgoing: &Outgoing,
        policy: &Arc<Policy>,
    ) -> Result<(Arc<Delivered>, Origin), Failure> {
        let settings = &self.fofa.settings;
        outgoing.check(settings.max_page_size, settings.max_query_length)?;
        // Account info is free, and is asked for in order to see what has changed.
        if outgoing.request == Request::Account {
            return Ok((
                Arc::new(self.deliver(outgoing, &mut Meter::default()).await?),
                Origin::Fofa,
            ));
        }
        let start = || {
            let session = self.clone();
            let outgoing = outgoing.clone();
            let mut meter = Meter::new(demand::of(&outgoing.request), Some(policy.clone()));
            async move { session.deliver(&outgoing, &mut meter).await }
        };
        let result = self.cache.get_or_fetch(outgoing, start).await;
        if result
            .as_ref()
            .is_err_and(|f| f.kind == ErrorKind::Pagination)
        {
            // Otherwise starting again would hand out the same dead cursor.
            self.cache.forget(Outgoing::is_by_cursor);
        }
        result
    }
}
