//! `fofa-mcp inventory mark` and `marks`.

use std::path::PathBuf;

use anyhow::Result;
use clap::{ArgGroup, Args};
use fofa_base::json::items;
use fofa_base::table;
use fofa_base::text::cell;
use fofa_gate::Envelope;
use fofa_inventory::Command;
use fofa_keys::environment;
use serde_json::{Value, json};

use super::args::Paging;
use super::files::{self, FileArgs};
use super::{View, call, views};
use crate::cli::args::Global;
use crate::cli::connection::Connection;
use crate::cli::exit::Exit;
use crate::cli::outcome::{self, Style};
use crate::cli::{input, output};

#[derive(Args)]
#[command(group = ArgGroup::new("effect").required(true))]
pub struct MarkArgs {
    name: String,
    /// The assets, as in `query`; `-` reads it from stdin
    #[arg(
        value_name = "WHERE",
        required_unless_present = "from",
        conflicts_with = "from"
    )]
    condition: Option<String>,
    /// Take the assets that match now out of every count, finding and alert
    #[arg(long, group = "effect")]
    not_ours: bool,
    /// Count the assets that match now as confirmed
    #[arg(long, group = "effect")]
    ours: bool,
    /// Take this check's findings on the assets that match now off the fix list
    #[arg(long, group = "effect", value_name = "CHECK", requires_all = ["until", "reason"])]
    accept: Option<String>,
    /// The day on which an accepted finding returns, such as 2027-03-31
    #[arg(long, value_name = "DATE", requires = "accept")]
    until: Option<String>,
    /// Who looks after the assets that match, now and later
    #[arg(long, group = "effect", value_name = "TEXT")]
    owner: Option<String>,
    /// A CMDB's list of names, addresses or blocks, which may have a column of owners. It replaces the last
    #[arg(long, group = "effect", value_name = "FILE")]
    from: Option<PathBuf>,
    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    #[command(flatten)]
    reading: FileArgs,
    #[command(flatten)]
    style: Style,
}

#[derive(Args)]
pub struct MarksArgs {
    name: String,
    /// List the assets that this mark names
    #[arg(conflicts_with = "confirm")]
    id: Option<u32>,
    /// Put an agent's proposal in force, for the assets that it named
    #[arg(long, value_name = "ID")]
    confirm: Option<u32>,
    /// Also list the marks that have ended
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    paging: Paging,
    #[command(flatten)]
    style: Style,
}

/// Who runs the command, by the name that the system gives.
pub fn person() -> String {
    let name = ["USER", "USERNAME"]
        .into_iter()
        .find_map(environment::variable);
    name.map_or("command line".to_owned(), |name| {
        name.to_string_lossy().into_owned()
    })
}

pub async fn mark(global: &Global, args: MarkArgs) -> Result<Exit> {
    let (verb, arguments) = match &args.from {
        Some(file) => {
            let text = args.reading.read_targets(file)?;
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            let arguments =
                json!({"name": args.name, "targets": [text], "file": name, "reason": args.reason});
            ("records", arguments)
        }
        None => {
            let arguments = json!({
                "name": args.name, "where": input::query(args.condition)?,
                "not_ours": args.not_ours, "ours": args.ours, "accept": args.accept,
                "until": args.until, "reason": args.reason, "owner": args.owner,
            });
            ("mark", arguments)
        }
    };
    let connection = Connection::keyless(global).await?;
    let mut envelope = call(&connection, verb, Command::Mark { by: person() }, arguments).await;
    if let Some(file) = &args.from {
        files::name_file_of_targets(&mut envelope, file);
    }
    args.style
        .show(envelope, None, print_made)
        .map(outcome::exit)
}

pub async fn list(global: &Global, args: MarksArgs) -> Result<Exit> {
    let connection = Connection::keyless(global).await?;
    let (envelope, view): (_, View) = match args.confirm {
        Some(id) => {
            let command = Command::Confirm { id, by: person() };
            let arguments = json!({"name": args.name, "id": id});
            (
                call(&connection, "confirm", command, arguments).await,
                print_state,
            )
        }
        None => {
            let arguments = json!({
                "name": args.name, "id": args.id, "all": args.all,
                "size": args.paging.size, "page": args.paging.page,
            });
            let view: View = if args.id.is_some() {
                views::assets
            } else {
                print_list
            };
            (
                call(&connection, "marks", Command::Ask, arguments).await,
                view,
            )
        }
    };
    args.style.show(envelope, None, view).map(outcome::exit)
}

fn print_made(envelope: &Envelope) -> Result<()> {
    views::print_table(envelope)?;
    let summary = &envelope.json["summary"];
    output::remark(
        &format!("mark {}", summary["id"]),
        &cell(&summary["result"]),
    );
    Ok(())
}

pub fn print_state(envelope: &Envelope) -> Result<()> {
    let summary = &envelope.json["summary"];
    output::remark(&format!("mark {}", summary["id"]), &state(summary));
    Ok(())
}

fn state(mark: &Value) -> String {
    cell(&mark["state"]).replace('_', " ")
}

fn print_list(envelope: &Envelope) -> Result<()> {
    let marks = items(&envelope.json["data"]);
    let rows = marks.iter().map(|mark| {
        let day = cell(&mark["at"])
            .chars()
            .take_while(|c| *c != 'T')
            .collect();
        let covers = match (mark["assets"].as_u64(), mark["examples"][0].as_str()) {
            (Some(1), Some(only)) => only.to_owned(),
            (Some(count), Some(first)) => format!("{first} and {} more", count.saturating_sub(1)),
            _ => cell(&mark["where"]),
        };
        [
            cell(&mark["id"]),
            state(mark),
            cell(&mark["mark"]),
            covers,
            cell(&mark["by"]),
            day,
            cell(&mark["reason"]),
        ]
    });
    if !marks.is_empty() {
        output::line(table::render(
            &["id", "state", "mark", "assets", "by", "on", "reason"],
            rows,
        ))?;
    }
    views::print_total(
        envelope,
        &format!("marks: {}", envelope.json["summary"]["total"]),
    );
    if marks.iter().any(|mark| mark["state"] == "proposed") {
        let hint = "`marks NAME ID` lists a proposal's assets, `--confirm ID` puts it in force, and `unmark` rejects it";
        output::remark("hint", hint);
    }
    Ok(())
}
