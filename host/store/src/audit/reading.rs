//! Reading the audit.

use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use clap::Args;
use rusqlite::types::ValueRef;
use rusqlite::{Row, params};
use serde_json::{Map, Value};

use super::{MIGRATIONS, timestamp};
use crate::store::database;

#[derive(Args)]
pub struct Filter {
    /// Only this plan
    #[arg(long)]
    plan: Option<String>,
    /// Only this method
    #[arg(long)]
    method: Option<String>,
    /// Only calls that ended so
    #[arg(long, value_parser = ["ok", "denied", "unknown", "failed", "timeout", "cancelled", "unfinished"])]
    outcome: Option<String>,
    /// Only this task_id
    #[arg(long, alias = "task-id", value_name = "ID")]
    task: Option<String>,
    /// Only this request_id
    #[arg(long, alias = "request-id", value_name = "ID")]
    request: Option<String>,
    /// Only calls since then: 2h, 7d, 2026-01-31, or a time in UTC
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<String>,
    /// Only the newest so many [default: all as JSON, 50 in a table]
    #[arg(long, short = 'n', value_name = "N")]
    pub limit: Option<u32>,
}

fn moment(text: &str) -> Result<String, &'static str> {
    let ago = humantime::parse_duration(text).ok();
    let time = ago.map(|ago| {
        SystemTime::now()
            .checked_sub(ago)
            .unwrap_or(SystemTime::UNIX_EPOCH)
    });
    let time = time.or_else(|| humantime::parse_rfc3339_weak(text).ok());
    let time = time.or_else(|| humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")).ok());
    time.map(timestamp)
        .ok_or("give a span such as 2h or 7d, or a date such as 2026-01-31")
}

/// Hands over each matching record, oldest first.
pub fn read(
    path: &Path,
    filter: &Filter,
    topic: Option<&str>,
    mut each: impl FnMut(Value) -> Result<()>,
) -> Result<()> {
    let connection =
        database::open(path, MIGRATIONS).map_err(|error| database::failure(path, &error))?;
    let mut select = connection.prepare(
        "SELECT * FROM calls WHERE id IN (SELECT id FROM calls WHERE plan = coalesce(?1, plan) \
         AND (?2 IS NULL OR method IN (?2, plan || '_' || ?2)) AND outcome = coalesce(?3, outcome) \
         AND task_id = coalesce(?4, task_id) AND request_id = coalesce(?5, request_id) \
         AND topic = coalesce(?6, topic) AND time >= coalesce(?7, '') \
         ORDER BY id DESC LIMIT coalesce(?8, -1)) ORDER BY id",
    )?;
    let names: Vec<_> = select
        .column_names()
        .into_iter()
        .map(str::to_owned)
        .collect();
    let Filter {
        plan,
        method,
        outcome,
        task,
        request,
        since,
        limit,
    } = filter;
    let mut rows = select.query(params![
        plan, method, outcome, task, request, topic, since, limit
    ])?;
    while let Some(row) = rows.next()? {
        each(record(&names, row)?)?;
    }
    Ok(())
}

fn record(names: &[String], row: &Row) -> Result<Value> {
    let mut record = Map::new();
    for (index, name) in names.iter().enumerate() {
        let is_content = name == "arguments" || name == "result";
        let value = match row.get_ref(index)? {
            ValueRef::Null if is_content => continue,
            ValueRef::Text(json) if is_content => serde_json::from_slice(json).unwrap_or_default(),
            ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
            ValueRef::Integer(number) => number.into(),
            _ => Value::Null,
        };
        record.insert(name.clone(), value);
    }
    Ok(record.into())
}
