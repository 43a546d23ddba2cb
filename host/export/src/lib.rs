//! Exports: every row of a search into a file, in a way that survives being cut off.
//!
//! A [`Job`] describes an export, and has a JSON form. [`WithExport`] makes one from a tool call or
//! takes it from the command line, and `run.rs` hands it to the job runner. After each page a
//! checkpoint is saved beside the file, from which a later run resumes.

mod checkpoint;
mod claim;
mod dedupe;
mod journal;
mod paused;
mod plan;
mod provider;
mod query_list;
mod report;
mod run;
mod sink;
mod tool;
mod warnings;

use std::path::PathBuf;

use fofa_arguments::Arguments;
use fofa_base::json::members;
use fofa_base::{ErrorKind, Failure};
use fofa_table::Format;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

pub use provider::WithExport;
pub use query_list::parse as parse_query_list;

/// The cells of one row, in the order of the columns.
type Row = Vec<String>;

pub const DEFAULT_LIMIT: u64 = 10_000;

/// FOFA's cap for all but its heaviest field. A larger page risks the timeout, and more is lost
/// with it.
pub const DEFAULT_PAGE_SIZE: u32 = 2000;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Job {
    pub queries: Vec<Query>,
    /// The fields stay as the caller gave them, since the policy reads them.
    pub fields: Value,
    pub full: bool,
    pub confirm: bool,
    /// The most rows to fetch from FOFA. None is the default, or that of the run being resumed.
    pub limit: Option<u64>,
    pub page_size: u32,
    pub dedupe: Vec<String>,
    pub format: Format,
    /// Without a path, the rows go to stdout. JSON cannot set it, so a client can never choose one.
    #[serde(skip)]
    pub path: Option<PathBuf>,
    pub existing: Existing,
}

impl Job {
    /// A team's server cannot trust that a client's job has passed our own flags, or that it is what the
    /// gate has checked and `recorded`.
    fn check_from_afar(&self, mut recorded: Map<String, Value>) -> Result<(), Failure> {
        let mut own = self.as_arguments();
        for arguments in [&mut own, &mut recorded] {
            arguments.shift_remove("file");
        }
        let is_sound = own == recorded
            && self.path.is_some()
            && !self.queries.is_empty()
            && self.limit != Some(0)
            && (1..=fofa_api::MAX_BULK_PAGE_SIZE).contains(&self.page_size);
        let refusal =
            || ErrorKind::InvalidArgument.because("This is no job that `fofa-mcp export` makes.");
        is_sound.then_some(()).ok_or_else(refusal)
    }

    /// The fields to ask the policy for. A list has URLs unless the caller names another field.
    fn fields(&self) -> Value {
        let given = Arguments::new(Map::from_iter([("fields".into(), self.fields.clone())]));
        match self.format {
            Format::Txt if given.list("fields").is_ok_and(|fields| fields.is_empty()) => {
                "url".into()
            }
            _ => self.fields.clone(),
        }
    }

    /// The arguments of the policy's search for `query`. A policy of the operator's own need not know
    /// those that are not in use.
    fn search_arguments(&self, query: &Query) -> Map<String, Value> {
        let mut arguments = members(json!({
            "query": query.text,
            "size": self.page_size,
            "fields": self.fields(),
            "full": self.full,
            "confirm": self.confirm,
        }));
        arguments.retain(|_, value| !value.is_null() && *value != false);
        arguments
    }

    /// A list has each value of its one column once.
    fn dedupe_by<'a>(&'a self, columns: &'a [String]) -> Result<&'a [String], Failure> {
        match (self.format, columns) {
            (Format::Txt, [_]) => Ok(columns),
            (Format::Txt, _) => Err(ErrorKind::InvalidField
                .because("A txt file lists one field. Give `fields` only one.")),
            _ => Ok(&self.dedupe),
        }
    }

    /// What the gate checks and records.
    pub fn as_arguments(&self) -> Map<String, Value> {
        let queries = self.queries.iter().map(|query| query.text.as_str());
        Map::from_iter([
            ("queries".into(), queries.collect()),
            ("fields".into(), self.fields.clone()),
            ("dedupe".into(), self.dedupe.clone().into()),
            ("limit".into(), self.limit.into()),
            (
                "file".into(),
                self.path.as_ref().map(|path| path.to_string_lossy()).into(),
            ),
        ])
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    /// The query's line, if it came from a list.
    pub line: Option<usize>,
}

impl Query {
    fn blame(&self, mut failure: Failure) -> Failure {
        if let Some(line) = self.line {
            failure.message = format!("Line {line}: {}", failure.message);
        }
        failure
    }
}

/// What to do if the file is there already.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Existing {
    Refuse,
    Replace,
    Resume,
    /// As `Resume`, but never from the start: the caller has a file of this name elsewhere.
    ResumeOnly,
}

fn storage_failure(error: anyhow::Error) -> Failure {
    ErrorKind::Storage.because(format!("{error:#}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_survives_json_but_for_its_path() {
        let mut described = json!({
            "queries": [{"text": "domain=\"example.com\"", "line": 3}], "fields": ["ip", "port"],
            "full": true, "confirm": true, "limit": 50, "page_size": 10, "dedupe": ["ip"],
            "format": "xlsx", "existing": "resume",
        });
        let mut job: Job = serde_json::from_value(described.clone()).unwrap();
        job.path = Some("a.xlsx".into());
        assert_eq!(json!(job), described);

        described["path"] = "a.xlsx".into();
        assert!(serde_json::from_value::<Job>(described).is_err());
    }
}
