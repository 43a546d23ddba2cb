//! Runs one guard on a made-up request and its rows, by the steps that a real call takes.

use std::collections::{BTreeMap, BTreeSet};

use fofa_base::Failure;
use fofa_base::json::CheckedJson;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::guest::Kind;
use super::rows::Rows;
use super::terms::IDENTIFYING_COLUMNS;
use super::{Guard, Guarded};

/// The columns that the built-in policy gives a count.
const STATS_COLUMNS: [&str; 3] = ["field", "value", "count"];

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RequestKind {
    #[default]
    Search,
    Stats,
    Lookup,
    Account,
    Saved,
}

/// A `request` of `wit/guard/guard.wit`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrialRequest {
    pub kind: RequestKind,
    pub query: String,
    pub fields: Vec<String>,
    pub full: bool,
}

/// Cells by their column's name. One that is left out is empty.
pub type TrialRow = BTreeMap<String, String>;

/// What the guard made of a call that it did not refuse.
#[derive(Default)]
pub struct TrialOutcome {
    /// There is one for each row that it was given.
    pub rows: Vec<RowOutcome>,
    pub warnings: Vec<String>,
}

#[derive(Clone)]
pub enum RowOutcome {
    Dropped,
    Kept { masked: Vec<String> },
}

impl TrialRequest {
    pub fn has_one_row(&self) -> bool {
        matches!(self.kind, RequestKind::Lookup | RequestKind::Account)
    }

    /// The columns that a guard sees whose section has `guard_fields`. A result of one row has no
    /// fixed ones.
    pub fn columns(&self, guard_fields: &[String]) -> Option<Vec<String>> {
        match self.kind {
            RequestKind::Lookup | RequestKind::Account => None,
            RequestKind::Stats => Some(STATS_COLUMNS.map(String::from).into()),
            RequestKind::Search | RequestKind::Saved => {
                let identifying = IDENTIFYING_COLUMNS.map(String::from);
                let all = self.fields.iter().chain(&identifying).chain(guard_fields);
                let mut seen = BTreeSet::new();
                Some(all.filter(|name| seen.insert(*name)).cloned().collect())
            }
        }
    }
}

impl Guard {
    /// Fails as the call would: with the guard's refusal, or its fault.
    pub async fn try_out(
        &self,
        request: &TrialRequest,
        rows: &[TrialRow],
    ) -> Result<TrialOutcome, Failure> {
        let fields = request.fields.iter().map(String::as_str).collect();
        let guarded = Guarded {
            kind: match request.kind {
                RequestKind::Search => Kind::Search,
                RequestKind::Stats => Kind::Stats,
                RequestKind::Lookup => Kind::Lookup,
                RequestKind::Account => Kind::Account,
                RequestKind::Saved => Kind::Saved,
            },
            query: &request.query,
            full: request.full,
            ..Guarded::saved(std::slice::from_ref(self), fields)
        };
        guarded.check_request().await?;

        let (columns, data) = match (request.columns(&self.terms.fields), rows.first()) {
            (Some(columns), _) => {
                let data = rows.iter().map(|row| to_object(row, &columns)).collect();
                (columns, data)
            }
            (None, Some(row)) => {
                let columns = Vec::from_iter(row.keys().cloned());
                let data = to_object(row, &columns);
                (columns, data)
            }
            (None, None) => return Ok(TrialOutcome::default()),
        };
        let data = CheckedJson::new(data.to_string()).map_err(|cause| self.fault(cause))?;
        let mut table = Rows::of(&data, &columns, Vec::new()).map_err(|cause| self.fault(cause))?;
        let warnings = guarded.apply_each(&mut table).await?;

        let mut outcomes = vec![RowOutcome::Dropped; rows.len()];
        for (row, masked) in &table.origins {
            let masked = masked.iter().map(|&at| columns[at].clone()).collect();
            outcomes[*row] = RowOutcome::Kept { masked };
        }
        Ok(TrialOutcome {
            rows: outcomes,
            warnings,
        })
    }
}

fn to_object(row: &TrialRow, columns: &[String]) -> Value {
    let cell = |column| row.get(column).cloned().unwrap_or_default().into();
    let members = columns.iter().map(|column| (column.clone(), cell(column)));
    Map::from_iter(members).into()
}
