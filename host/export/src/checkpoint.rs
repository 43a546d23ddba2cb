//! How far an export has come. This is a stored format: every later release must read it.

use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fofa_api::{BulkPage, Position};
use fofa_base::{files, text};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::journal::Mark;

const VERSION: u64 = 1;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    version: u64,
    /// A digest of all that must stay the same for the rows to belong in one file.
    pub job: String,
    /// The columns, once they are known. Earlier releases did not record them.
    #[serde(default)]
    pub columns: Vec<String>,
    /// The fingerprints of the guards that all rows so far have passed. Earlier releases did not
    /// record them.
    pub guards: Option<Vec<String>>,
    /// A digest of the tool call that ran out of time here. The same call goes on with this export.
    pub paused_call: Option<String>,
    pub limit: u64,
    /// The query under way, from 0.
    pub query_index: usize,
    /// There is no position before that query's first page.
    pub position: Option<Position>,
    /// The policy's rows from `position` on that are dealt with: the limit fell inside a page.
    pub rows_taken: usize,
    /// The dropped rows from `position` on that are counted. Version 0.1.0 did not record them.
    pub dropped_ahead: Option<u64>,
    /// FOFA's count for each query that has been begun.
    pub matches: Vec<Option<u64>>,
    pub counts: Counts,
    pub rows: Mark,
    pub seen: Mark,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Counts {
    pub requests: u64,
    pub fetched: u64,
    /// The rows that the policy dropped, as outside its scope.
    pub dropped: u64,
    pub duplicates: u64,
    pub written: u64,
    pub fpoints: u64,
    /// The queries that ended without all of their rows.
    #[serde(default)]
    pub cut_short: u64,
}

impl Checkpoint {
    pub fn new(limit: u64) -> Self {
        Self {
            version: VERSION,
            limit,
            ..Self::default()
        }
    }

    pub fn load(path: &Path) -> Result<Option<Self>> {
        let damaged = || {
            format!(
                "the checkpoint {} is damaged. Start the export again",
                path.display()
            )
        };
        let content = match text::read_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.with_context(damaged)?,
        };
        let json: Value = serde_json::from_str(&content).with_context(damaged)?;
        ensure!(
            json["version"]
                .as_u64()
                .is_none_or(|version| version == VERSION),
            "the checkpoint {} is from a later fofa-mcp. Resume it with that one.",
            path.display()
        );
        let checkpoint: Self = serde_json::from_value(json).with_context(damaged)?;
        ensure!(checkpoint.is_consistent(), damaged());
        Ok(Some(checkpoint))
    }

    /// A checkpoint that contradicts itself would skip rows, or cut off those that were saved.
    fn is_consistent(&self) -> bool {
        let Counts {
            fetched,
            dropped,
            duplicates,
            written,
            ..
        } = self.counts;
        let queries_under_way = usize::from(self.position.is_some());
        let is_in_a_page = |position: &Position| position.page > 0 && position.size > 0;
        self.query_index.checked_add(queries_under_way) == Some(self.matches.len())
            && (self.position.as_ref()).map_or(self.rows_taken == 0, is_in_a_page)
            && written.saturating_add(duplicates).saturating_add(dropped) == fetched
            && (written == 0 || self.rows.bytes > 0)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::replace(path, &serde_json::to_vec(self)?)
    }

    /// Moves past `page`, from which the policy kept `kept` rows, or as far into it as the limit
    /// allows. It gives the kept rows that are new, and leaves them to the caller to count as
    /// written or as duplicates.
    pub fn advance(&mut self, page: &BulkPage, kept: usize) -> Range<usize> {
        let room = self.limit.saturating_sub(self.counts.fetched);
        let room = usize::try_from(room).unwrap_or(usize::MAX);
        // The page may be smaller than the one in which the limit once fell.
        let first = self.rows_taken.min(kept);
        let new = first..kept.min(first.saturating_add(room));
        let dropped = page.fetched.saturating_sub(kept as u64);
        let counted = match (self.dropped_ahead, self.rows_taken) {
            (Some(counted), _) => counted,
            (None, 0) => 0,
            (None, _) => dropped,
        };
        let newly_dropped = dropped.saturating_sub(counted);
        self.counts.dropped = self.counts.dropped.saturating_add(newly_dropped);
        self.counts.fetched =
            (self.counts.fetched).saturating_add(new.len() as u64 + newly_dropped);
        self.matches.truncate(self.query_index);
        self.matches.push(page.total);

        (self.position, self.rows_taken, self.dropped_ahead) = match &page.next {
            _ if new.end < kept => {
                let position = page.position.clone();
                (Some(position), new.end, Some(counted.max(dropped)))
            }
            Some(next) => {
                let ahead = counted.saturating_sub(dropped);
                (Some(next.clone()), self.rows_taken - first, Some(ahead))
            }
            None => (None, 0, Some(0)),
        };
        self.query_index += usize::from(self.position.is_none());
        let is_cut_short = self.position.is_none() && page.is_cut_short();
        self.counts.cut_short = self.counts.cut_short.saturating_add(is_cut_short.into());
        new
    }

    /// The rows that must be fetched from `position` on to reach the limit.
    pub fn rows_wanted(&self) -> u64 {
        if self.counts.fetched >= self.limit {
            return 0;
        }
        let again = (self.rows_taken as u64).saturating_add(self.dropped_ahead.unwrap_or(0));
        let left = self.limit.saturating_sub(self.counts.fetched);
        left.saturating_add(again)
    }

    pub fn total_matches(&self) -> u64 {
        self.matches
            .iter()
            .flatten()
            .fold(0, |sum, &matches| sum.saturating_add(matches))
    }
}
