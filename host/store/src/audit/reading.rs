//! Reading the audit.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde_json::{Map, Value};

use super::{MIGRATIONS, timestamp};
use crate::database::{self, Database};
use crate::parameters::params;

/// A record must match every field that is set.
#[derive(Default)]
pub struct Filter {
    pub client: Option<String>,
    pub plan: Option<String>,
    /// A leading `PLAN_` may be left out.
    pub method: Option<String>,
    pub outcome: Option<String>,
    pub task: Option<String>,
    pub request: Option<String>,
    pub topic: Option<String>,
    pub since: Option<SystemTime>,
    /// Only the newest so many records are read.
    pub limit: Option<u32>,
}

/// Hands over each matching record, oldest first.
pub fn read(path: &Path, filter: &Filter, mut each: impl FnMut(Value) -> Result<()>) -> Result<()> {
    let database =
        Database::open(path, MIGRATIONS).map_err(|error| database::failure(path, &error))?;
    database.map_rows(
        "SELECT * FROM calls WHERE id IN (SELECT id FROM calls WHERE plan = coalesce(?1, plan) \
         AND (?2 IS NULL OR method IN (?2, plan || '_' || ?2)) AND outcome = coalesce(?3, outcome) \
         AND task_id = coalesce(?4, task_id) AND request_id = coalesce(?5, request_id) \
         AND topic = coalesce(?6, topic) AND time >= coalesce(?7, '') \
         AND (?9 IS NULL OR client = ?9) \
         ORDER BY id DESC LIMIT coalesce(?8, -1)) ORDER BY id",
        params![
            filter.plan,
            filter.method,
            filter.outcome,
            filter.task,
            filter.request,
            filter.topic,
            filter.since.map(timestamp),
            filter.limit,
            filter.client
        ],
        |row| each(record(row)?),
    )?;
    Ok(())
}

pub(super) fn record(row: &Row) -> rusqlite::Result<Value> {
    let mut record = Map::new();
    for (index, name) in row.as_ref().column_names().enumerate() {
        let is_content = name == "arguments" || name == "result";
        let value = match row.get_ref(index)? {
            ValueRef::Null if is_content => continue,
            ValueRef::Text(json) if is_content => serde_json::from_slice(json).unwrap_or_default(),
            ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
            ValueRef::Integer(number) => number.into(),
            _ => Value::Null,
        };
        record.insert(name.to_owned(), value);
    }
    Ok(record.into())
}
