//! Reading the audit.

use std::path::Path;
use std::time::{Duration, SystemTime};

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
    pub until: Option<SystemTime>,
    /// Text in the query, the reason, or a file's name or digest, in any case.
    pub search: Option<String>,
    /// Only records with a lesser id, for the next page.
    pub before: Option<u64>,
    /// Only the newest so many records are read.
    pub limit: Option<u32>,
}

/// Reads `2h`, `7d`, a time in UTC, or a date, which stands for the beginning of that day.
pub fn parse_since(text: &str) -> Result<SystemTime, &'static str> {
    let before_now = |ago| {
        SystemTime::now()
            .checked_sub(ago)
            .unwrap_or(SystemTime::UNIX_EPOCH)
    };
    let time = humantime::parse_duration(text).ok().map(before_now);
    let time = time.or_else(|| humantime::parse_rfc3339_weak(text).ok());
    time.or_else(|| start_of_day(text))
        .ok_or("give a span such as 2h or 7d, or a date such as 2026-01-31")
}

/// As [`parse_since`], but a date stands for the end of that day.
pub fn parse_until(text: &str) -> Result<SystemTime, &'static str> {
    match start_of_day(text) {
        Some(start) => Ok(start + Duration::from_secs(24 * 3600)),
        None => parse_since(text),
    }
}

fn start_of_day(date: &str) -> Option<SystemTime> {
    humantime::parse_rfc3339_weak(&format!("{date} 00:00:00")).ok()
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
         AND (?9 IS NULL OR client = ?9) AND (?10 IS NULL OR time < ?10) \
         AND id < coalesce(?11, 9223372036854775807) \
         AND (?12 IS NULL OR instr(lower(concat_ws(' ', query, inventory, reason, file, file_sha256)), lower(?12))) \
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
            filter.client,
            filter.until.map(timestamp),
            filter.before,
            filter.search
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
            ValueRef::Integer(flag) if name == "cached" => (flag != 0).into(),
            ValueRef::Integer(number) => number.into(),
            _ => Value::Null,
        };
        record.insert(name.to_owned(), value);
    }
    Ok(record.into())
}
