//! Fetching a whole search in large pages, for an export: through the policy like any search,
//! past the cache, and never more than can be paid for.

mod repeats;
mod request;
mod search;
mod sizing;
mod spending;

use std::time::Duration;

use fofa_base::{ErrorKind, Failure, Principal, text};
use fofa_sandbox::{DroppedRows, Output, Paging, Search};
use serde_json::Value;
use tokio::sync::SemaphorePermit;

use crate::FofaProvider;
use crate::accounts::is_account_fault;
use crate::demand::FREE_NUMBERED_ROWS;
use crate::dispatch::Delivered;
use crate::paging::{NextPage, Position};

use repeats::PageRows;
pub(crate) use repeats::SeenRows;
pub use request::{Need, PageRequest, Pager};
pub use search::BulkSearch;
use sizing::Sizing;
pub use spending::Spent;
use spending::{Funds, PageFailure, Spending};

/// The policy's tool that an export or a collect drives.
pub const BULK_TOOL: &str = "fofa_search_next";

/// A cursor keeps its order while FOFA's data moves, so it is left only for pages this many times as large.
const MIN_GROWTH_TO_LEAVE_CURSOR: u32 = 8;

/// FOFA's own bound on a page.
pub const MAX_BULK_PAGE_SIZE: u32 = 10_000;

/// How far a job has come in one search.
#[derive(Clone, Debug)]
pub struct PageCursor {
    /// There is no position before the first page.
    pub position: Option<Position>,
    /// The search's matches, once a page has told.
    pub total: Option<u64>,
    /// The rows that are wanted from the position on.
    pub rows_wanted: u64,
}

impl PageCursor {
    fn matches_left(&self, position: &Position) -> u64 {
        let left = |total: u64| total.saturating_sub(position.rows_before);
        self.total.map_or(u64::MAX, left)
    }
}

/// What the policy has made of a page.
#[derive(Default)]
pub struct PageContent {
    pub columns: Vec<String>,
    pub warnings: Vec<String>,
    pub dropped: DroppedRows,
    data: Value,
}

impl PageContent {
    fn of(output: Output) -> Self {
        Self {
            data: output.data.parse(),
            columns: output.columns,
            warnings: output.warnings,
            dropped: output.dropped,
        }
    }

    /// Each row, with a cell for each of `columns`.
    pub fn rows(&self, columns: &[String]) -> Vec<Vec<String>> {
        let rows = self.data.as_array().into_iter().flatten();
        rows.map(|row| text::cells(row, columns)).collect()
    }
}

pub struct BulkPage {
    pub content: PageContent,
    /// The page starts at the row that was asked for, but its size and way of paging may differ.
    pub position: Position,
    pub next: Option<Position>,
    /// FOFA's rows, before the policy dropped any.
    pub fetched: u64,
    /// The rows of a page that only repeated an earlier one. They were paid for, but are left out
    /// of `content` and `fetched`, and the search ends there.
    pub discarded: u64,
    /// The largest count of matches that FOFA has given for this search.
    pub total: Option<u64>,
    /// The rows that have come up to the end of this page, less those that came twice.
    pub rows_seen: u64,
}

impl BulkPage {
    /// The matches that have not come so far.
    pub fn rows_missing(&self) -> u64 {
        self.total.unwrap_or(0).saturating_sub(self.rows_seen)
    }

    /// Whether the search ends here without all of its rows.
    pub fn is_cut_short(&self) -> bool {
        self.next.is_none() && (self.rows_missing() > 0 || self.discarded > 0)
    }
}

/// One export's dealings with FOFA, on one account at a time.
struct Bulk {
    spending: Spending,
    sizing: Sizing,
    has_cursors: bool,
    /// FOFA has refused to continue a cursor at another size.
    is_cursor_size_fixed: bool,
    has_shrunk: bool,
    has_left_cursor: bool,
}

impl FofaProvider {
    pub fn can_fetch_in_bulk(&self) -> bool {
        self.policy.tool(BULK_TOOL).is_some()
    }

    /// The time in which a job must answer a client that gives up.
    pub fn job_timeout(&self) -> Duration {
        self.fofa.settings.job_timeout
    }

    /// A fetch in bulk counts among FOFA's calls in flight for as long as it holds this.
    pub fn take_slot(&self) -> Result<SemaphorePermit<'_>, Failure> {
        self.fofa.slots.take()
    }

    /// Asks FOFA for the allowance of `account`, or of the first account that has some.
    /// `was_charged` says whether an earlier run of the same export cost points.
    async fn bulk(
        &self,
        principal: &Principal,
        account: Option<&str>,
        was_charged: bool,
    ) -> Result<Bulk, Failure> {
        let is_eligible = |label: &str| account.is_none_or(|only| only == label);
        let session = self.fofa.session(principal).await;
        let allowance = session.allowance(is_eligible).await?;
        Ok(Bulk {
            spending: Spending::new(session, allowance, was_charged),
            sizing: Sizing::new(),
            has_cursors: true,
            is_cursor_size_fixed: false,
            has_shrunk: false,
            has_left_cursor: false,
        })
    }
}

impl Bulk {
    /// The account that the next page is asked of.
    pub fn account(&self) -> &str {
        &self.spending.allowance.account
    }

    /// What the user should know of how the pages were fetched.
    pub fn warnings(&self) -> impl Iterator<Item = &'static str> {
        let warnings = [
            (
                !self.spending.allowance.is_known,
                "FOFA did not tell the allowance, so a page may cost F-points.",
            ),
            (
                self.has_shrunk,
                "A page was too large, too slow or too costly, so smaller pages were asked for.",
            ),
            (
                self.is_cursor_size_fixed,
                "FOFA would not continue a cursor at another page size. A job's first page has no \
                 more rows than its F-point budget covers, so a larger budget may take fewer requests.",
            ),
            (
                self.has_left_cursor,
                "The export left a cursor and went on by page number. If FOFA's order has changed \
                 meanwhile, rows may be missing or repeated.",
            ),
        ];
        (warnings.into_iter()).filter_map(|(applies, warning)| applies.then_some(warning))
    }

    /// The cost since the last call, also of a page that failed or was given up.
    pub fn take_spent(&mut self) -> Spent {
        std::mem::take(&mut self.spending.spent)
    }

    /// Fetches the page at `cursor`. Each turn of the loop gives up something for good: an account,
    /// a way of paging, or a size.
    pub async fn page(
        &mut self,
        search: &BulkSearch<'_>,
        cursor: &PageCursor,
    ) -> Result<BulkPage, Failure> {
        let mut from = cursor
            .position
            .clone()
            .unwrap_or_else(|| self.start(search));
        let mut has_failed_here = false;
        loop {
            let funds = self.spending.funds(search, &from).await?;
            let position = from.resized(self.size_at(&from, search, cursor, &funds));
            let failed = match self.attempt(search, &position, cursor, &funds).await {
                // A server that caps the size may count its pages by the cap, so these rows may
                // be from anywhere.
                Ok(page) if is_cut_after_growing(&from, &page) => {
                    self.sizing.record_failure(position.size);
                    continue;
                }
                Ok(page) => {
                    self.sizing.record_success(position.size);
                    return Ok(page);
                }
                Err(failed) => failed,
            };
            let kind = failed.failure.kind;
            let is_refused = matches!(kind, ErrorKind::PermissionDenied | ErrorKind::Fofa);
            let is_cursor_refused =
                is_refused || matches!(kind, ErrorKind::Pagination | ErrorKind::InvalidQuery);
            let has_cursor = position.cursor.is_some();
            if failed.may_pass_smaller && position.size > 1 {
                self.sizing.record_failure(position.size);
                (self.has_shrunk, has_failed_here) = (true, true);
            } else if is_refused && position.by_cursor && position.page == 1 {
                (self.has_cursors, from.by_cursor) = (false, false);
            } else if is_cursor_refused && has_cursor && position.size != from.size {
                self.is_cursor_size_fixed = true;
            } else if has_cursor || !is_account_fault(kind) || !self.spending.change_account().await
            {
                // A cursor is good only on the account that opened it.
                let sent = position.request(search.search.clone()).request;
                return Err(search.call.explain(&sent, failed.failure).await);
            }
            let is_unfit = has_failed_here || is_quicker_by_number(&from, position.size, cursor);
            if has_cursor && is_unfit && self.is_cursor_size_fixed {
                from = from.by_number(self.sizing.ceiling().min(from.size));
                self.has_left_cursor = true;
            }
        }
    }

    fn start(&self, search: &BulkSearch<'_>) -> Position {
        Position::start_of(&Search {
            paging: match self.has_cursors {
                true => Paging::Cursor,
                false => Paging::Page(1),
            },
            ..search.search.clone()
        })
    }

    /// FOFA's clients keep one size for a search, so it changes only for a good reason: it is too
    /// large to work or to be paid for, or is off the best size by a factor of two.
    fn size_at(
        &self,
        from: &Position,
        search: &BulkSearch<'_>,
        cursor: &PageCursor,
        funds: &Funds,
    ) -> u32 {
        let largest = search.search.size.min(self.sizing.ceiling());
        let affordable = funds.rows();
        let best = sizing::even_size(cursor.rows_wanted, affordable, largest);
        if cursor.position.is_none() {
            return best;
        }
        if from.cursor.is_some() && self.is_cursor_size_fixed {
            return from.size;
        }
        let matches_left = u32::try_from(cursor.matches_left(from)).unwrap_or(u32::MAX);
        let rows = u64::from(from.size.min(matches_left));
        if from.size > largest || rows > affordable || rows / 2 >= cursor.rows_wanted {
            return best.min(from.size);
        }
        match best.min(matches_left) {
            grown if grown / 2 >= from.size && self.sizing.may_grow() => grown,
            _ => from.size,
        }
    }

    async fn attempt(
        &mut self,
        search: &BulkSearch<'_>,
        position: &Position,
        cursor: &PageCursor,
        funds: &Funds,
    ) -> Result<BulkPage, PageFailure> {
        let mut outgoing = position.request(search.search.clone());
        outgoing.account = Some(self.account().to_owned());
        let settings = &self.spending.session.fofa.settings;
        outgoing.check(MAX_BULK_PAGE_SIZE, settings.max_query_length)?;
        // A cursor can outrun FOFA's count, which then says nothing of the page.
        let rows = match cursor.matches_left(position) {
            0 => position.size.into(),
            left => left.min(position.size.into()),
        };
        let delivered = self.spending.fetch(&outgoing, rows, funds).await?;
        let reply = &delivered.reply;
        // A count that shrinks on the way must hide no gap.
        let total = cursor.total.max(reply.total);
        let rows = PageRows::of(&reply.body, &search.search.fields);
        let mut seen = position.seen.clone();
        if seen.is_repeated_by(&rows) {
            return Ok(BulkPage {
                content: PageContent {
                    columns: search.columns().await?.unwrap_or_default(),
                    ..PageContent::default()
                },
                position: position.clone(),
                next: None,
                fetched: 0,
                discarded: reply.rows,
                total,
                rows_seen: position.rows_before.saturating_sub(seen.overlap),
            });
        }
        seen.add(&rows);
        let rows_sent = position.rows_before.saturating_add(reply.rows);
        let shaped = search.call.shape(&outgoing.request, &reply.body).await;
        Ok(BulkPage {
            content: shaped.map(PageContent::of).map_err(|failure| PageFailure {
                // The guest may have run out of time or memory.
                may_pass_smaller: failure.kind == ErrorKind::PolicyFault && reply.rows > 1,
                failure,
            })?,
            position: position.clone(),
            fetched: reply.rows,
            discarded: 0,
            total,
            rows_seen: rows_sent.saturating_sub(seen.overlap),
            next: following(position, &delivered).map(|next| Position { seen, ..next }),
        })
    }
}

/// A job's first page is small while its price is unknown. If the cursor then keeps that size, page
/// numbers save many requests, as far as their rows are free.
fn is_quicker_by_number(from: &Position, wanted_size: u32, cursor: &PageCursor) -> bool {
    let rows_left = cursor.rows_wanted.min(cursor.matches_left(from));
    wanted_size / MIN_GROWTH_TO_LEAVE_CURSOR >= from.size
        && from.rows_before.saturating_add(rows_left) <= FREE_NUMBERED_ROWS
}

fn is_cut_after_growing(from: &Position, page: &BulkPage) -> bool {
    let size = page.position.size;
    !from.by_cursor && size > from.size && page.fetched < size.into()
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
