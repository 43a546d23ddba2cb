//! Fetching a whole search in large pages, for an export: through the policy like any search,
//! past the cache, and never more than can be paid for.

use std::sync::Arc;

use fofa_base::{Cause, ErrorKind, Failure, Principal};
use fofa_sandbox::{Output, Paging, PolicyCall, Prepared, Request, Search};
use serde_json::{Map, Value};
use tokio::sync::SemaphorePermit;

use super::FofaProvider;
use super::accounts::is_account_fault;
use super::allowance::Allowance;
use super::dispatch::Delivered;
use super::paging::{NextPage, Position};
use super::session::Session;

/// The policy's tool that an export drives.
const BULK_TOOL: &str = "fofa_search_next";

/// FOFA's own bound on a page.
pub const MAX_BULK_PAGE_SIZE: u32 = 10_000;

/// By page number, FOFA charges points for rows past this, whatever the allowance.
const FREE_NUMBERED_ROWS: u64 = 10_000;

/// Shaping this shows the columns at no cost.
const EMPTY_REPLY: &str = r#"{"error":false,"size":0,"results":[]}"#;

/// A query that the policy has passed.
pub struct BulkSearch<'a> {
    call: PolicyCall<'a>,
    pub search: Search,
}

impl<'a> BulkSearch<'a> {
    pub async fn prepare(
        provider: &'a FofaProvider,
        arguments: &Map<String, Value>,
    ) -> Result<Self, Failure> {
        let call = provider
            .policy
            .call(BULK_TOOL, arguments)
            .for_a_file(MAX_BULK_PAGE_SIZE);
        match call.prepare().await? {
            Prepared::Fetch(Request::Search(search)) => Ok(Self { call, search }),
            _ => Err(ErrorKind::PolicyDenied.because(format!(
                "The policy's {BULK_TOOL} makes no search of this, so there is nothing to export."
            ))),
        }
    }

    pub async fn columns(&self) -> Result<Vec<String>, Failure> {
        let sent = Request::Search(self.search.clone());
        Ok(self
            .call
            .shape(&sent, &EMPTY_REPLY.to_owned())
            .await?
            .columns)
    }
}

pub struct BulkPage {
    pub output: Output,
    /// Where this page was, which differs from what was asked after a fall-back to page numbers.
    pub position: Position,
    pub next: Option<Position>,
    /// FOFA's rows, before the policy dropped any.
    pub fetched: u64,
    pub total: Option<u64>,
    pub fpoints: u64,
}

/// One export's dealings with FOFA, on one account at a time.
pub struct Bulk {
    session: Arc<Session>,
    allowance: Allowance,
    has_cursors: bool,
    /// Accounts that have refused a page, for their quota or their key.
    spent: Vec<String>,
}

impl FofaProvider {
    pub fn can_fetch_in_bulk(&self) -> bool {
        self.policy.tool(BULK_TOOL).is_some()
    }

    /// A fetch in bulk counts among FOFA's calls in flight for as long as it holds this.
    pub fn take_slot(&self) -> Result<SemaphorePermit<'_>, Failure> {
        self.fofa.slots.take()
    }

    /// Asks FOFA for the allowance of `account`, or of the first account that has some.
    pub async fn bulk(
        &self,
        principal: &Principal,
        account: Option<&str>,
    ) -> Result<Bulk, Failure> {
        let is_eligible = |label: &str| account.is_none_or(|only| only == label);
        let session = self.fofa.session(principal);
        Ok(Bulk {
            allowance: session.allowance(is_eligible).await?,
            session,
            has_cursors: true,
            spent: Vec::new(),
        })
    }
}

impl Bulk {
    /// The account that the next page is asked of.
    pub fn account(&self) -> &str {
        &self.allowance.account
    }

    pub fn is_allowance_known(&self) -> bool {
        self.allowance.is_known
    }

    /// A search keeps one size throughout, so it is chosen to divide what may be fetched evenly:
    /// the last page then wastes next to nothing.
    pub fn start(&self, search: &Search, rows_wanted: u64) -> Position {
        let mut position = Position::start_of(&Search {
            paging: if self.has_cursors {
                Paging::Cursor
            } else {
                Paging::Page(1)
            },
            ..search.clone()
        });
        let largest = u64::from(search.size).max(1);
        let affordable = self
            .affordable_rows(&position)
            .min(self.session.budget.left().rows);
        let pages = |rows: u64| rows.div_ceil(largest).max(1);
        let size = match rows_wanted.div_ceil(pages(rows_wanted)) {
            size if size.saturating_mul(pages(rows_wanted)) <= affordable => size,
            _ => rows_wanted.min(affordable) / pages(rows_wanted.min(affordable)),
        };
        position.size = u32::try_from(size.max(1)).unwrap_or(search.size);
        position
    }

    fn free_rows(&self, position: &Position) -> u64 {
        let free = self.allowance.free_rows(position.rows_before);
        match (self.session.budget.left().is_charging, position.by_cursor) {
            (true, _) => 0,
            (false, true) => free,
            (false, false) => free.min(FREE_NUMBERED_ROWS.saturating_sub(position.rows_before)),
        }
    }

    fn spendable_fpoints(&self) -> u64 {
        self.session
            .budget
            .left()
            .fpoints
            .min(self.allowance.fpoints)
    }

    fn affordable_rows(&self, position: &Position) -> u64 {
        self.free_rows(position)
            .saturating_add(self.spendable_fpoints())
    }

    /// `total` is the search's matches, once a page has told.
    pub async fn page(
        &mut self,
        search: &BulkSearch<'_>,
        mut position: Position,
        total: Option<u64>,
    ) -> Result<BulkPage, Failure> {
        let mut fetched = self.fetch_on_any_account(search, &position, total).await;
        let is_refused =
            |f: &Failure| matches!(f.kind, ErrorKind::PermissionDenied | ErrorKind::Fofa);
        if position.by_cursor && position.page == 1 && fetched.as_ref().is_err_and(is_refused) {
            (self.has_cursors, position.by_cursor) = (false, false);
            fetched = self.fetch_on_any_account(search, &position, total).await;
        }
        let sent = position.request(search.search.clone()).request;
        let delivered = match fetched {
            Ok(delivered) => delivered,
            Err(failure) => return Err(search.call.explain(&sent, failure).await),
        };
        let reply = &delivered.reply;
        self.allowance.spend(reply.rows, reply.consumed_fpoints);
        Ok(BulkPage {
            output: search.call.shape(&sent, &reply.body).await?,
            next: following(&position, &delivered),
            position,
            fetched: reply.rows,
            total: reply.total,
            fpoints: reply.consumed_fpoints,
        })
    }

    /// A cursor is good only on the account that opened it. Any other page may go to the next.
    async fn fetch_on_any_account(
        &mut self,
        search: &BulkSearch<'_>,
        position: &Position,
        total: Option<u64>,
    ) -> Result<Delivered, Failure> {
        loop {
            let failure = match self.fetch(search, position, total).await {
                Err(failure) if position.cursor.is_none() && is_account_fault(failure.kind) => {
                    failure
                }
                other => return other,
            };
            self.spent.push(self.allowance.account.clone());
            let is_fresh = |label: &str| !self.spent.iter().any(|spent| spent == label);
            self.allowance = self
                .session
                .allowance(is_fresh)
                .await
                .map_err(|_| failure)?;
        }
    }

    async fn fetch(
        &self,
        search: &BulkSearch<'_>,
        position: &Position,
        total: Option<u64>,
    ) -> Result<Delivered, Failure> {
        let matches_left =
            total.map_or(u64::MAX, |total| total.saturating_sub(position.rows_before));
        let rows = matches_left.min(position.size.into());
        if rows > self.affordable_rows(position) {
            return Err(ErrorKind::PolicyDenied.because(format!(
                "The next page has up to {rows} rows. The account's allowance covers {}, and the \
                 F-point budget (FOFA_MAX_ESTIMATED_FPOINTS) and balance {} more, at a point a row.",
                self.free_rows(position),
                self.spendable_fpoints()
            )).caused_by(Cause::FpointBudget));
        }
        let mut outgoing = position.request(search.search.clone());
        outgoing.account = Some(self.allowance.account.clone());
        outgoing.check(
            MAX_BULK_PAGE_SIZE,
            self.session.fofa.settings.max_query_length,
        )?;
        self.session.fetch_in_time(&outgoing).await
    }
}

/// An export must not end early, so while FOFA counts more matches it goes on past the signs
/// that end an ordinary search: a short page, or a first page with no cursor.
fn following(position: &Position, delivered: &Delivered) -> Option<Position> {
    let reply = &delivered.reply;
    let rows_seen = position.rows_before.saturating_add(reply.rows);
    let mut taken = position.clone();
    if reply.rows > 0 && reply.total.is_some_and(|total| rows_seen < total) {
        taken.by_cursor &= reply.next.is_some() || position.page > 1;
        if taken.by_cursor || position.page == 1 {
            taken.size = u32::try_from(reply.rows)
                .unwrap_or(u32::MAX)
                .min(position.size);
        }
    }
    match taken.after(delivered) {
        NextPage::At(next) if next.by_cursor => Some(Position {
            size: position.size,
            ..next
        }),
        NextPage::At(next) => Some(next),
        NextPage::End { .. } => None,
    }
}
