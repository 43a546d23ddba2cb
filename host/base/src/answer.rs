//! What a provider has to say about a call that succeeded. These are parts, not yet a result: the
//! gate alone turns them into JSON.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Map, Value};

use crate::Call;
use crate::json::CheckedJson;

#[derive(Default)]
pub struct Answer {
    /// The result keys that are particular to the tool, such as `query` or `path`.
    pub details: Map<String, Value>,
    pub summary: Option<Map<String, Value>>,
    /// Every tool of the policy has a source, even one that did not ask FOFA.
    pub source: Option<Source>,
    pub cost: Option<Cost>,
    pub budget: Option<BudgetReport>,
    pub warnings: Vec<String>,
    pub data: Data,
    /// The keys of each row, where `data` is a list of rows.
    pub columns: Vec<String>,
    /// The file that the call has written. The gate names it in a way that the caller can use.
    pub file: Option<PathBuf>,
}

impl Answer {
    /// An answer with the members of the JSON object `details` as its only keys.
    pub fn with_details(details: Value) -> Self {
        Self {
            details: crate::json::members(details),
            ..Self::default()
        }
    }

    /// The answer of a component or of another server, which names the method that gave it.
    pub fn of_method(call: &Call, data: Value) -> Self {
        Self {
            data: Data::Tree(data),
            ..Self::with_details(serde_json::json!({"plan": call.plan, "method": call.method}))
        }
    }
}

#[derive(Default)]
pub enum Data {
    #[default]
    Absent,
    Tree(Value),
    /// A policy's rows stay text all the way to the wire, which spares building a tree of them.
    Text(CheckedJson),
}

impl Data {
    /// The length of the data if it is a list, else 0.
    pub fn items(&self) -> usize {
        match self {
            Self::Absent => 0,
            Self::Tree(data) => data.as_array().map_or(0, Vec::len),
            Self::Text(data) => data.items,
        }
    }
}

/// How FOFA's reply was obtained.
#[derive(Default)]
pub struct Source {
    /// The accounts that were asked, in order. The last one answered.
    pub accounts_tried: Vec<String>,
    pub is_cached: bool,
    pub page: Option<Page>,
}

/// One page of a search.
pub struct Page {
    pub number: u32,
    pub size: u32,
    pub by_cursor: bool,
    pub next_token: Option<String>,
    /// With this page, the caller has seen every match.
    pub is_complete: bool,
}

/// A result's `cost`.
#[derive(Serialize)]
pub struct Cost {
    pub consumed_fpoint: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub required_fpoints: Option<u64>,
}

/// A result's `budget`.
#[derive(Debug, Serialize)]
pub struct BudgetReport {
    pub requests_used: u64,
    pub max_requests: u64,
    pub estimated_fpoints_used: u64,
    pub actual_fpoints_used: u64,
    pub max_estimated_fpoints: u64,
    pub results_seen: u64,
    pub max_total_results: u64,
    /// These two are left out until a row has gone to disk on a budget of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_saved: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_saved_rows: Option<u64>,
    /// A remote client's budget is its daily one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub renews_at: Option<String>,
}
