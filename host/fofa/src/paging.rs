//! Walking through a search's pages, by number or by FOFA's cursor.

use fofa_sandbox::{Paging, Request, Search};
use serde::{Deserialize, Serialize};

use super::bulk::SeenRows;
use super::dispatch::Delivered;
use super::outgoing::Outgoing;

/// FOFA's place in a search. It is only good on the account that opened it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cursor {
    value: String,
    pub account: String,
}

/// Where the next page is, and what came before it. Export checkpoints store this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    /// Pages count from 1.
    pub page: u32,
    /// Another size shifts every numbered page, so only [`Self::resized`] may change it.
    pub size: u32,
    pub by_cursor: bool,
    /// There is no cursor before the first page.
    pub cursor: Option<Cursor>,
    pub rows_before: u64,
    pub has_skipped: bool,
    /// Only a fetch in bulk keeps this up.
    #[serde(default)]
    pub(crate) seen: SeenRows,
}

/// What follows a page.
pub enum NextPage {
    At(Position),
    End { is_complete: bool, rows_seen: u64 },
}

impl Position {
    pub(crate) fn start_of(search: &Search) -> Self {
        let page = match search.paging {
            Paging::Page(page) => page,
            Paging::Cursor => 1,
        };
        Self {
            page,
            size: search.size,
            by_cursor: search.paging == Paging::Cursor,
            cursor: None,
            rows_before: u64::from(page.saturating_sub(1)) * u64::from(search.size),
            has_skipped: page > 1,
            seen: SeenRows::default(),
        }
    }

    /// The position of the same row, in pages of at most `most` rows. A numbered page must start at
    /// that row, so its size divides the number of rows before it. Such a size may be small, but
    /// the rows that it adds soon make a number with larger divisors.
    pub(crate) fn resized(&self, most: u32) -> Self {
        if self.by_cursor {
            return Self {
                size: most,
                ..self.clone()
            };
        }
        let offset = u64::from(self.page.saturating_sub(1)) * u64::from(self.size);
        self.numbered(offset, most)
    }

    /// The numbered page, of at most `most` rows, that starts where this cursor stands.
    pub(crate) fn by_number(&self, most: u32) -> Self {
        self.numbered(self.rows_before, most)
    }

    fn numbered(&self, offset: u64, most: u32) -> Self {
        let divides = |size: &u32| offset.is_multiple_of(u64::from(*size));
        let size = (1..=most).rev().find(divides).unwrap_or(1);
        Self {
            page: u32::try_from(offset / u64::from(size) + 1).unwrap_or(u32::MAX),
            size,
            by_cursor: false,
            cursor: None,
            ..self.clone()
        }
    }

    /// The policy's search, moved to this position.
    pub(crate) fn request(&self, search: Search) -> Outgoing {
        let paging = match self.by_cursor {
            true => Paging::Cursor,
            false => Paging::Page(self.page),
        };
        Outgoing {
            request: Request::Search(Search {
                size: self.size,
                paging,
                ..search
            }),
            cursor: self.cursor.as_ref().map(|cursor| cursor.value.clone()),
            account: self.cursor.as_ref().map(|cursor| cursor.account.clone()),
        }
    }

    pub(crate) fn after(&self, delivered: &Delivered) -> NextPage {
        let reply = &delivered.reply;
        let is_full = reply.rows >= self.size.into();
        let is_stuck =
            self.cursor.is_some() && self.cursor.as_ref().map(|c| &c.value) == reply.next.as_ref();
        let has_more = match (self.by_cursor, reply.total) {
            (true, _) => is_full && reply.next.is_some() && !is_stuck,
            (false, Some(total)) => {
                reply.rows > 0 && u64::from(self.page) * u64::from(self.size) < total
            }
            (false, None) => is_full,
        };
        let rows_seen = self.rows_before.saturating_add(reply.rows);
        if !has_more {
            let is_cut_short = reply.total.map_or(is_stuck, |total| rows_seen < total);
            return NextPage::End {
                is_complete: !self.has_skipped && !is_cut_short,
                rows_seen,
            };
        }
        let cursor = reply.next.clone().map(|value| Cursor {
            value,
            account: delivered.account.clone(),
        });
        NextPage::At(Self {
            page: self.page.saturating_add(1),
            size: self.size,
            by_cursor: cursor.is_some(),
            cursor,
            rows_before: rows_seen,
            has_skipped: self.has_skipped,
            seen: self.seen.clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::reply::Reply;

    fn start(paging: Paging) -> Position {
        Position::start_of(&Search {
            query: String::new(),
            fields: Vec::new(),
            size: 10,
            full: false,
            paging,
        })
    }

    fn reply(rows: u64, total: u64, cursor: Option<&str>) -> Delivered {
        let reply = Reply {
            body: String::new(),
            next: cursor.map(str::to_owned),
            rows,
            total: Some(total),
            consumed_fpoints: 0,
            required_fpoints: 0,
        };
        Delivered {
            reply,
            account: "backup".to_owned(),
            tried: Vec::new(),
        }
    }

    #[track_caller]
    fn next(position: &Position, delivered: &Delivered) -> Position {
        match position.after(delivered) {
            NextPage::At(next) => next,
            NextPage::End { .. } => panic!("the search ended"),
        }
    }

    /// Whether the search ended complete, and after how many rows.
    #[track_caller]
    fn end(position: &Position, delivered: &Delivered) -> (bool, u64) {
        match position.after(delivered) {
            NextPage::At(_) => panic!("the search goes on"),
            NextPage::End {
                is_complete,
                rows_seen,
            } => (is_complete, rows_seen),
        }
    }

    #[test]
    fn numbered_pages_run_to_the_total() {
        let second = next(&start(Paging::Page(1)), &reply(10, 15, None));
        assert_eq!((second.page, second.by_cursor), (2, false));
        assert_eq!(end(&second, &reply(5, 15, None)), (true, 15));
    }

    #[test]
    fn a_resized_numbered_page_starts_at_the_same_row() {
        let after_sixty = start(Paging::Page(7));
        for (most, size, page) in [
            (10, 10, 7),
            (9, 6, 11),
            (1, 1, 61),
            (59, 30, 3),
            (99, 60, 2),
        ] {
            let resized = after_sixty.resized(most);
            assert_eq!((resized.size, resized.page), (size, page));
        }
    }

    #[test]
    fn a_search_that_skipped_pages_or_ran_dry_is_not_complete() {
        assert_eq!(
            end(&start(Paging::Page(2)), &reply(5, 15, None)),
            (false, 15)
        );
        assert_eq!(
            end(&start(Paging::Page(1)), &reply(0, 15, None)),
            (false, 0)
        );
    }

    #[test]
    fn a_cursor_stays_with_its_account_and_ends_when_it_repeats() {
        let second = next(&start(Paging::Cursor), &reply(10, 99, Some("a")));
        assert_eq!(second.cursor.as_ref().unwrap().account, "backup");
        assert_eq!(end(&second, &reply(10, 99, Some("a"))), (false, 20));
    }
}
