//! `fofa-mcp audit`.

use anyhow::Result;
use clap::Args;

use super::args::Global;
use super::exit::Exit;
use super::{launch, output};
use crate::audit::{self, Filter};
use crate::config::ConfigFile;
use crate::{table, text};

/// About a screenful.
const TABLE_ROWS: u32 = 50;

const COLUMNS: [&str; 8] = [
    "time",
    "topic",
    "task_id",
    "plan",
    "method",
    "outcome",
    "duration_ms",
    "fpoints",
];

#[derive(Args)]
pub struct AuditArgs {
    #[command(flatten)]
    filter: Filter,
    /// Print one JSON record a line
    #[arg(long)]
    json: bool,
}

/// The global `--topic` is a filter here.
pub async fn run(global: &Global, AuditArgs { mut filter, json }: AuditArgs) -> Result<Exit> {
    let config = launch::config(global).await?;
    let path = audit::path(&config, &ConfigFile::read(&config.file, &config.keys)?);
    if !path.exists() {
        output::note(&format!("nothing has been recorded in {}", path.display()));
        return Ok(Exit::Success);
    }
    let topic = global.topic.as_deref();
    if json {
        audit::read(&path, &filter, topic, |record| Ok(output::json(&record)?))?;
        return Ok(Exit::Success);
    }
    filter.limit.get_or_insert(TABLE_ROWS);
    let (columns, mut rows) = (COLUMNS.map(str::to_owned), Vec::new());
    audit::read(&path, &filter, topic, |record| {
        rows.push(text::cells(&record, &columns));
        Ok(())
    })?;
    output::line(table::render(&columns, rows))?;
    Ok(Exit::Success)
}
