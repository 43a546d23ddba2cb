//! Commands that call one tool and print its result.

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::exit::Exit;
use super::{output, table};
use crate::failure::Kind;
use crate::registry::{Envelope, Hub};

#[derive(Args)]
pub struct SearchArgs {
    /// A FOFA query, such as 'domain="example.com"'
    query: String,
    /// Columns, separated by commas
    #[arg(long, short, value_name = "A,B")]
    fields: Option<String>,
    /// Rows a page
    #[arg(long, short = 'n')]
    size: Option<u32>,
    /// The page to show, from 1
    #[arg(long)]
    page: Option<u32>,
    /// Go ahead with a query of high risk
    #[arg(long)]
    confirm: bool,
    /// Print the whole result as JSON
    #[arg(long)]
    json: bool,
}

pub async fn search(hub: &Hub, args: SearchArgs) -> Result<Exit> {
    let arguments = json!({
        "query": args.query,
        "fields": args.fields,
        "size": args.size,
        "page": args.page,
        "confirm": args.confirm,
    });
    let envelope = call(hub, "fofa_search", arguments).await;
    if args.json {
        output::line(&envelope.json)?;
    } else if envelope.error.is_some() {
        let error = &envelope.json["error"];
        output::remark(
            &table::cell_text(&error["type"]),
            &table::cell_text(&error["message"]),
        );
    } else {
        print_rows(&envelope)?;
    }
    if envelope.error == Some(Kind::InvalidQuery) && !args.query.contains('"') {
        output::remark(
            "hint",
            "a shell removes quotes. Put the whole query in single quotes: 'app=\"Example\"'",
        );
    }
    Ok(envelope.error.map_or(Exit::Success, |_| Exit::Failed))
}

async fn call(hub: &Hub, tool: &str, arguments: Value) -> Envelope {
    let mut arguments = arguments.as_object().cloned().unwrap_or_default();
    arguments.retain(|_, value| !value.is_null());
    hub.call(tool, arguments, &CancellationToken::new()).await
}

fn print_rows(envelope: &Envelope) -> Result<()> {
    let result = &envelope.json;
    let rows = result["data"].as_array().map_or(&[][..], Vec::as_slice);
    if !rows.is_empty() {
        output::line(table::of_json_rows(&envelope.columns, rows))?;
    }
    for warning in result["warnings"].as_array().into_iter().flatten() {
        output::remark("warning", &table::cell_text(warning));
    }
    let demo = if result["demo"] == true {
        " (demo data)"
    } else {
        ""
    };
    output::note(&format!(
        "{} of {} matches{demo}",
        rows.len(),
        result["summary"]["total"]
    ));
    Ok(())
}
