//! Everything between a typed request and FOFA's reply: budget, cache, accounts, pacing, HTTP.

mod accounts;
mod allowance;
mod budget;
mod bulk;
mod cache;
mod client;
mod codes;
mod dispatch;
mod envelope;
mod health;
mod outgoing;
mod pacing;
mod paging;
mod reply;
mod tokens;
mod tools;

use std::sync::Arc;

pub use bulk::{BULK_TOOL, Bulk, BulkPage, BulkSearch, MAX_BULK_PAGE_SIZE};
pub use outgoing::NOT_SENT;
pub use paging::Position;
pub use tools::FofaTools;

use crate::config::Config;
use crate::failure::{Failure, Kind, within};
use crate::sandbox::Request;
use budget::Budget;
use cache::{Cache, Origin};
use dispatch::{Delivered, Dispatcher};
use outgoing::Outgoing;

pub struct Fofa {
    config: Arc<Config>,
    dispatcher: Dispatcher,
    budget: Budget,
    cache: Cache,
}

impl Fofa {
    pub fn new(config: Arc<Config>) -> Arc<Self> {
        Arc::new(Self {
            dispatcher: Dispatcher::new(config.clone()),
            budget: Budget::new(config.settings.budget),
            cache: Cache::new(config.settings.cache_ttl),
            config,
        })
    }

    /// Answers from the cache, or from an identical request in flight, before it asks FOFA.
    async fn fetch_shared(
        self: &Arc<Self>,
        outgoing: &Outgoing,
    ) -> Result<(Arc<Delivered>, Origin), Failure> {
        let settings = &self.config.settings;
        outgoing.check(settings.max_page_size, settings.max_query_length)?;
        // Account info is free, and is asked for in order to see what has changed.
        if outgoing.request == Request::Account {
            return Ok((Arc::new(self.fetch(outgoing).await?), Origin::Fofa));
        }
        let start = || {
            let (fofa, outgoing) = (self.clone(), outgoing.clone());
            async move { fofa.fetch(&outgoing).await }
        };
        let result = self.cache.get_or_fetch(outgoing, start).await;
        if result.as_ref().is_err_and(|f| f.kind == Kind::Pagination) {
            // Otherwise starting again would hand out the same dead cursor.
            self.cache.forget(Outgoing::is_by_cursor);
        }
        result
    }

    /// For an export, whose deadline is for each request.
    async fn fetch_in_time(&self, outgoing: &Outgoing) -> Result<Delivered, Failure> {
        within(self.config.settings.call_timeout, self.fetch(outgoing)).await
    }

    /// One request against the budget, however often it is retried.
    async fn fetch(&self, outgoing: &Outgoing) -> Result<Delivered, Failure> {
        if outgoing.request == Request::Account {
            return self.dispatcher.deliver(outgoing, &|| Ok(())).await;
        }
        let reservation = self.budget.reserve(outgoing.rows())?;
        let on_send = || reservation.before_sending();
        let result = self.dispatcher.deliver(outgoing, &on_send).await;
        match &result {
            Ok(Delivered { reply, .. }) => reservation.settle(reply.rows, reply.consumed_fpoints),
            Err(failure) if failure.rejection.is_some() => reservation.settle(0, 0),
            Err(_) => drop(reservation),
        }
        result
    }
}
