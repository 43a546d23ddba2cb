//! `fofa-mcp audit`.

use std::time::SystemTime;

use anyhow::Result;
use clap::Args;
use fofa_base::{table, text};
use fofa_store::audit::{self, Filter};

use super::args::Global;
use super::exit::Exit;
use super::{launch, output};

/// This many rows fill about a screen.
const TABLE_ROWS: u32 = 50;

const COLUMNS: [&str; 14] = [
    "time",
    "client",
    "topic",
    "task_id",
    "plan",
    "method",
    "outcome",
    "duration_ms",
    "fpoints",
    "rows",
    "cached",
    "inventory",
    "file",
    "query",
];

#[derive(Args)]
pub struct AuditArgs {
    /// Only this client of `serve --http`
    #[arg(long, value_name = "NAME")]
    client: Option<String>,
    /// Only this plan
    #[arg(long)]
    plan: Option<String>,
    /// Only this method
    #[arg(long)]
    method: Option<String>,
    /// Only calls that ended so
    #[arg(long, value_parser = audit::OUTCOMES)]
    outcome: Option<String>,
    /// Only this task_id
    #[arg(long, alias = "task-id", value_name = "ID")]
    task: Option<String>,
    /// Only this request_id
    #[arg(long, alias = "request-id", value_name = "ID")]
    request: Option<String>,
    /// Only calls since then: 2h, 7d, 2026-01-31, or a time in UTC
    #[arg(long, value_name = "WHEN", value_parser = audit::parse_since)]
    since: Option<SystemTime>,
    /// Only calls before then; a date counts in full
    #[arg(long, value_name = "WHEN", value_parser = audit::parse_until)]
    until: Option<SystemTime>,
    /// Only records with this text in the query, the inventory's name, the reason, or a file's name or digest
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Only the newest so many [default: all as JSON, 50 in a table]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<u32>,
    /// Print one JSON record a line
    #[arg(long)]
    json: bool,
}

/// The global `--topic` is a filter here.
pub async fn run(global: &Global, args: AuditArgs) -> Result<Exit> {
    let config = launch::config(global).await?;
    let path = config.audit_path(&launch::file_or_default(
        &config,
        "The default audit is read.",
    ));
    if !path.exists() {
        output::note(&format!("nothing has been recorded in {}", path.display()));
        return Ok(Exit::Success);
    }
    let mut filter = Filter {
        client: args.client,
        plan: args.plan,
        method: args.method,
        outcome: args.outcome,
        task: args.task,
        request: args.request,
        topic: global.topic.clone(),
        since: args.since,
        until: args.until,
        search: args.search,
        before: None,
        limit: args.limit,
    };
    if args.json {
        audit::read(&path, &filter, |record| Ok(output::json(&record)?))?;
        return Ok(Exit::Success);
    }
    filter.limit.get_or_insert(TABLE_ROWS);
    let (columns, mut rows) = (COLUMNS.map(str::to_owned), Vec::new());
    audit::read(&path, &filter, |mut record| {
        record["cached"] = (record["cached"] == true).then_some("yes").into();
        rows.push(text::cells(&record, &columns));
        Ok(())
    })?;
    output::line(table::render(&columns, rows))?;
    Ok(Exit::Success)
}
