//! Noticing that FOFA sends rows again. Counting rows cannot show that: a page that repeats an
//! earlier one adds up to the total as well as the right page would.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// This many rows of a page's start and of its end are remembered. Single rows do come twice in a
/// sound search, but not a run of them.
const SAMPLE_ROWS: usize = 32;

/// The first page and the latest ones are remembered, which keeps a checkpoint small.
const MAX_SAMPLED_PAGES: usize = 16;

/// Rows that name no host, such as bare ports, often come in the same order by chance.
const MIN_DISTINCT_UNNAMED_ROWS: usize = 16;

/// What a search's earlier pages held, as checksums of rows. Checkpoints store this.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SeenRows {
    /// The first rows of earlier pages.
    starts: Vec<Vec<u32>>,
    /// The last rows of the page before.
    end: Vec<u32>,
    /// The rows that came a second time, since a page overlapped the one before.
    pub(super) overlap: u64,
}

/// The checksums of one page's rows.
pub(super) struct PageRows {
    rows: Vec<u32>,
    /// The fields tell one asset from another.
    is_identified: bool,
    /// A run with fewer different rows than this may come twice by chance.
    min_distinct: usize,
}

impl PageRows {
    pub(super) fn of(reply: &str, fields: &[String]) -> Self {
        #[derive(Default, Deserialize)]
        struct Body<'a> {
            #[serde(borrow)]
            results: Vec<&'a RawValue>,
        }
        let body: Body = serde_json::from_str(reply).unwrap_or_default();
        let checksum = |row: &&RawValue| crc32fast::hash(row.get().as_bytes());
        let has = |name: &&str| fields.iter().any(|field| field == name);
        let is_named = ["host", "ip", "link"].iter().any(has);
        Self {
            rows: body.results.iter().map(checksum).collect(),
            is_identified: ["host", "ip", "port"].iter().all(has),
            min_distinct: if is_named {
                2
            } else {
                MIN_DISTINCT_UNNAMED_ROWS
            },
        }
    }

    fn is_distinctive(&self, run: &[u32]) -> bool {
        let distinct = run.iter().collect::<HashSet<_>>().len();
        distinct >= self.min_distinct && distinct * 2 > run.len()
    }

    /// Whether the page and `run` begin alike, for as long as both last.
    fn starts_like(&self, run: &[u32]) -> bool {
        let shared = &run[..run.len().min(self.rows.len())];
        self.rows.starts_with(shared) && self.is_distinctive(shared)
    }

    /// Whether the page has all of `run`, in any order.
    fn includes(&self, run: &[u32]) -> bool {
        self.is_identified
            && run.iter().all(|row| self.rows.contains(row))
            && self.is_distinctive(run)
    }
}

impl SeenRows {
    /// Whether `page` is an earlier page again.
    pub(super) fn is_repeated_by(&self, page: &PageRows) -> bool {
        let mut starts = self.starts.iter();
        starts.any(|start| page.starts_like(start) || page.includes(start))
    }

    pub(super) fn add(&mut self, page: &PageRows) {
        let rows = &page.rows;
        self.overlap = self.overlap.saturating_add(self.overlap_with(page) as u64);
        if self.starts.len() >= MAX_SAMPLED_PAGES {
            self.starts.remove(1);
        }
        self.starts.push(rows[..rows.len().min(SAMPLE_ROWS)].into());
        self.end = rows[rows.len().saturating_sub(SAMPLE_ROWS)..].into();
    }

    /// The number of rows at the start of `page` that ended the page before.
    fn overlap_with(&self, page: &PageRows) -> usize {
        let ends_the_overlap = |count: &usize| {
            let run = &self.end[self.end.len().saturating_sub(*count)..];
            page.rows[..*count].ends_with(run) && page.is_distinctive(run)
        };
        if !page.is_identified || self.end.is_empty() {
            return 0;
        }
        (1..=page.rows.len()).find(ends_the_overlap).unwrap_or(0)
    }
}
