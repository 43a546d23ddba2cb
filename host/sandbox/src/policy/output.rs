//! A guest's part of a result, once it is known to be well formed and to forge nothing.

use fofa_base::json::{self, CheckedJson};
use fofa_base::text;
use serde_json::{Map, Value};

use crate::Shaped;

/// A result's keys that only the host sets, even where this result leaves them out; then those
/// that have a place of their own in [`Shaped`].
const HOST_KEYS: &[&str] = &[
    "ok",
    "schema_version",
    "request_id",
    "task_id",
    "error",
    "account",
    "pagination",
    "cost",
    "collection",
    "budget",
    "cached",
    "demo",
    "policy",
    "data",
    "summary",
    "warnings",
];
const HOST_SUMMARY_KEYS: &[&str] = &["page", "page_size", "has_more", "total", "accounts"];

/// Nobody reads more warnings than this, or longer ones.
const MAX_WARNINGS: usize = 32;
const MAX_WARNING_CHARS: usize = 1000;

/// This is twice what a request may name, since a policy may derive columns.
pub(crate) const MAX_COLUMNS: usize = 256;

pub struct Output {
    pub data: CheckedJson,
    pub columns: Vec<String>,
    pub summary: Map<String, Value>,
    pub details: Map<String, Value>,
    pub warnings: Vec<String>,
    pub dropped: DroppedRows,
}

/// The rows that guards have dropped.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct DroppedRows {
    pub count: u64,
    /// The same rows give the same digest, in whatever order and pages they come.
    pub digest: u64,
}

impl DroppedRows {
    pub(crate) fn one(cells: &str) -> Self {
        let hex = text::sha256(cells);
        let digest = u64::from_str_radix(&hex[..size_of::<u64>() * 2], 16).unwrap_or_default();
        Self { count: 1, digest }
    }

    pub fn include(&mut self, more: Self) {
        self.count = self.count.saturating_add(more.count);
        self.digest = self.digest.wrapping_add(more.digest);
    }
}

impl Output {
    /// The error never quotes the guest's output: that might be the raw reply.
    pub(super) fn check(shaped: Shaped) -> Result<Self, String> {
        Self::check_reserving(shaped, HOST_SUMMARY_KEYS)
    }

    pub(crate) fn check_reserving(shaped: Shaped, summary_keys: &[&str]) -> Result<Self, String> {
        if shaped.columns.len() > MAX_COLUMNS {
            return Err(format!("it named more than {MAX_COLUMNS} columns"));
        }
        for part in [&shaped.summary, &shaped.details] {
            json::check_size(part)?;
        }
        let warnings = shaped.warnings.iter().take(MAX_WARNINGS);
        Ok(Self {
            data: CheckedJson::new(shaped.data)?,
            summary: object("summary", &shaped.summary, summary_keys)?,
            details: object("details", &shaped.details, HOST_KEYS)?,
            warnings: warnings
                .map(|w| text::sanitize(w, MAX_WARNING_CHARS))
                .collect(),
            columns: shaped.columns,
            dropped: DroppedRows::default(),
        })
    }
}

fn object(part: &str, json: &str, reserved: &[&str]) -> Result<Map<String, Value>, String> {
    let object: Map<String, Value> =
        serde_json::from_str(json).map_err(|_| format!("its `{part}` is not a JSON object"))?;
    match reserved.iter().find(|&&key| object.contains_key(key)) {
        Some(key) => Err(format!(
            "it set `{key}` in `{part}`, which is the host's to set"
        )),
        None => Ok(object),
    }
}
