//! How far an export has come. This is a stored format: every later release must read it.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fofa_api::Position;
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
    pub limit: u64,
    /// The query under way, from 0.
    pub query_index: usize,
    /// There is no position before that query's first page.
    pub position: Option<Position>,
    /// Rows of the page at `position` that are dealt with: the limit fell inside it.
    pub rows_taken: usize,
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
}

impl Checkpoint {
    pub fn new(job: String, limit: u64) -> Self {
        Self {
            version: VERSION,
            job,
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
        serde_json::from_value(json).map(Some).with_context(damaged)
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        files::replace(path, &serde_json::to_vec(self)?)
    }

    pub fn total_matches(&self) -> u64 {
        self.matches
            .iter()
            .flatten()
            .fold(0, |sum, &matches| sum.saturating_add(matches))
    }
}
