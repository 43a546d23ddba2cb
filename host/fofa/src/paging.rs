//! Walking through a search's pages, by number or by FOFA's cursor.

use serde::{Deserialize, Serialize};

use super::dispatch::Delivered;
use super::outgoing::Outgoing;
use crate::sandbox::{Paging, Request, Search};

/// FOFA's place in a search. It is only good on the account that opened it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cursor {
    value: String,
    pub account: String,
}

/// Where the next page is, and what came before it. Export checkpoints store this.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Position {
    /// From 1.
    pub page: u32,
    /// It stays the same throughout: another size would shift every numbered page.
    pub size: u32,
    pub by_cursor: bool,
    /// None before a cursor's first page.
    pub cursor: Option<Cursor>,
    pub rows_before: u64,
    pub has_skipped: bool,
}

/// What follows a page.
pub enum Onward {
    More(Position),
    End { is_complete: bool, rows_seen: u64 },
}

impl Position {
    pub fn start_of(search: &Search) -> Self {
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
        }
    }

    /// The policy's search, moved to this position.
    pub fn request(&self, search: Search) -> Outgoing {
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

    pub fn after(&self, delivered: &Delivered) -> Onward {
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
            return Onward::End {
                is_complete: !self.has_skipped && !is_cut_short,
                rows_seen,
            };
        }
        let cursor = reply.next.clone().map(|value| Cursor {
            value,
            account: delivered.account.clone(),
        });
        Onward::More(Self {
            page: self.page.saturating_add(1),
            size: self.size,
            by_cursor: cursor.is_some(),
            cursor,
            rows_before: rows_seen,
            has_skipped: self.has_skipped,
        })
    }
}
