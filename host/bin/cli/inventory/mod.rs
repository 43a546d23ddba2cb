//! `fofa-mcp inventory`.

mod args;
mod files;
mod marks;
mod report;
mod verdict;
mod views;
mod watch;

use std::path::Path;

use anyhow::{Result, ensure};
use fofa_base::tool::CALL_PLAN;
use fofa_base::{ErrorKind, text};
use fofa_gate::Envelope;
use fofa_inventory::{Command, Import};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

pub use args::InventoryArgs;
pub use files::FileArgs;

use super::args::Global;
use super::connection::Connection;
use super::exit::Exit;
use super::outcome::{self, Style};
use super::{input, output, remote};
use crate::signals;
use args::{Change, CollectArgs, Severity, Verb};
use verdict::verdict;

type View = fn(&Envelope) -> Result<()>;

pub async fn run(global: &Global, args: InventoryArgs) -> Result<Exit> {
    let ask = async |verb, command, arguments, style: Style, view: View| {
        let envelope = call(
            &Connection::keyless(global).await?,
            verb,
            command,
            arguments,
        )
        .await;
        style.show(envelope, None, view)
    };
    let envelope = match args.verb {
        Verb::Collect(args) => return collect(global, args).await,
        Verb::Report(args) => return report::run(global, args).await,
        Verb::Mark(args) => return marks::mark(global, args).await,
        Verb::Marks(args) => return marks::list(global, args).await,
        Verb::Watch {
            name,
            max_fpoints,
            style,
        } => return watch::run(global, &name, max_fpoints, style).await,
        Verb::Unmark { name, id, style } => {
            let command = Command::Unmark {
                id,
                by: marks::person(),
            };
            ask(
                "unmark",
                command,
                json!({"name": name, "id": id}),
                style,
                marks::print_state,
            )
            .await?
        }
        Verb::History {
            name,
            host,
            paging,
            style,
        } => {
            let arguments =
                json!({"name": name, "host": host, "size": paging.size, "page": paging.page});
            ask("history", Command::Ask, arguments, style, views::history).await?
        }
        Verb::Import {
            name,
            file,
            taken,
            reading,
            style,
        } => {
            remote::refuse("`inventory import`")?;
            let arguments = json!({"name": name, "file": file.to_string_lossy()});
            let import = Import {
                path: file,
                options: reading.options(),
                taken,
            };
            ask(
                "import",
                Command::Import(import),
                arguments,
                style,
                views::imported,
            )
            .await?
        }
        Verb::Remove { name, style } => {
            ask(
                "remove",
                Command::Remove,
                json!({"name": name}),
                style,
                views::removed,
            )
            .await?
        }
        Verb::List { paging, style } => {
            let arguments = json!({"size": paging.size, "page": paging.page});
            ask("query", Command::Ask, arguments, style, views::inventories).await?
        }
        Verb::Query {
            name,
            condition,
            group_by,
            fields,
            paging,
            style,
        } => {
            let condition = condition.map(|text| input::query(Some(text))).transpose()?;
            let arguments = json!({
                "name": name, "where": condition, "group_by": group_by, "fields": fields,
                "size": paging.size, "page": paging.page,
            });
            ask("query", Command::Ask, arguments, style, views::assets).await?
        }
        Verb::Findings {
            name,
            top,
            severity,
            fail_on,
            freshness,
            style,
        } => {
            ensure!(
                fail_on.is_none() || fail_on >= severity,
                "--severity would hide what --fail-on looks for"
            );
            let arguments = json!({"name": name, "top": top, "severity": severity});
            let view = if top.is_some() {
                views::fix_list
            } else {
                views::findings
            };
            let envelope = ask("findings", Command::Ask, arguments, style, view).await?;
            return Ok(verdict(
                envelope,
                freshness.max_age,
                fail_on.map(|least| move |result: &Value| has_findings(result, least)),
            ));
        }
        Verb::Changes {
            name,
            since,
            condition,
            maybe,
            fail_on,
            freshness,
            paging,
            style,
        } => {
            let arguments = json!({
                "name": name, "since": since, "where": condition, "maybe": maybe,
                "size": paging.size, "page": paging.page,
            });
            let envelope = ask("changes", Command::Ask, arguments, style, views::changes).await?;
            let fails =
                (!fail_on.is_empty()).then_some(|result: &Value| has_changes(result, &fail_on));
            return Ok(verdict(envelope, freshness.max_age, fails));
        }
    };
    Ok(outcome::exit(envelope))
}

async fn call(connection: &Connection, verb: &str, command: Command, arguments: Value) -> Envelope {
    call_until(
        CancellationToken::new(),
        connection,
        verb,
        command,
        arguments,
    )
    .await
}

async fn call_until(
    interrupted: CancellationToken,
    connection: &Connection,
    verb: &str,
    command: Command,
    arguments: Value,
) -> Envelope {
    let (arguments, command_line) = (
        Command::call_of(verb, arguments),
        command.command_line(interrupted),
    );
    match command {
        Command::Report(_) => {
            connection
                .write(CALL_PLAN, arguments, command_line, false)
                .await
        }
        _ => {
            connection
                .run(
                    CALL_PLAN,
                    arguments,
                    command_line,
                    matches!(command, Command::Collect),
                )
                .await
        }
    }
}

/// The queries that ask for the targets in `file`, for an export.
pub async fn queries_for(
    connection: &Connection,
    file: &Path,
    reading: &FileArgs,
    confirm: bool,
) -> Result<Vec<String>> {
    let arguments = json!({"targets": reading.read_targets(file)?, "confirm": confirm});
    let envelope = call(connection, "batches", Command::Ask, arguments).await;
    ensure!(
        envelope.error().is_none(),
        "cannot use {}: {}",
        file.display(),
        envelope.message()
    );
    for warning in envelope.json["warnings"].as_array().into_iter().flatten() {
        output::remark("warning", &text::cell(warning));
    }
    Ok(envelope.json["data"]
        .as_array()
        .into_iter()
        .flatten()
        .map(text::cell)
        .collect())
}

async fn collect(global: &Global, args: CollectArgs) -> Result<Exit> {
    // `targets.txt` is a well-formed domain, and would be paid for.
    let is_list = |word: &&String| {
        let extension = Path::new(word).extension().unwrap_or_default();
        ["txt", "csv", "tsv", "xls", "xlsx"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
    };
    if let Some(word) = args
        .words
        .iter()
        .filter(|word| !word.contains("://"))
        .find(is_list)
    {
        anyhow::bail!("{word} looks like a file. Give it as --targets {word}");
    }
    let targets = match &args.targets {
        Some(file) => json!([vec![args.reading.read_targets(file)?], args.words.clone()].concat()),
        None => json!(args.words),
    };
    let connection = Connection::for_job(global, args.max_fpoints).await?;
    // Without a key the collect is still tried, so that the inventory records its failure.
    let has_key = connection.require_key();
    let arguments = json!({
        "name": args.name, "targets": targets, "query": args.query, "follow": args.follow,
        "fields": args.fields, "limit": args.limit, "confirm": args.confirm,
        "candidates": args.candidates, "add": args.add, "replace": args.replace,
        "estimate": args.estimate,
    });
    let stop = signals::cancelled_on_interruption()?;
    let mut envelope = call_until(stop, &connection, "collect", Command::Collect, arguments).await;
    if let Some(file) = &args.targets {
        files::name_file_of_targets(&mut envelope, file);
    }
    has_key?;
    let view = if args.estimate {
        views::estimated
    } else {
        views::collected
    };
    let envelope = args.style.show(envelope, args.query.as_deref(), view)?;
    Ok(
        match (
            envelope.error(),
            envelope.json["summary"]["stopped_reason"].as_str(),
        ) {
            (Some(ErrorKind::Cancelled), _) | (_, Some("interrupted")) => Exit::Interrupted,
            (None, Some("no_more_results")) => Exit::Success,
            _ => Exit::Failed,
        },
    )
}

fn has_findings(result: &Value, least: Severity) -> Option<&'static str> {
    let any_severe = |rows: &Value| {
        rows.as_array().into_iter().flatten().any(|row| {
            let severity = serde_json::from_value::<Severity>(row["severity"].clone());
            severity.is_ok_and(|severity| severity >= least)
        })
    };
    let found = any_severe(&result["data"]).then_some("there are findings at or above --fail-on");
    found.or(any_severe(&result["summary"]["not_checked"])
        .then_some("a check at or above --fail-on could not be run in full"))
}

fn has_changes(result: &Value, wanted: &[Change]) -> Option<&'static str> {
    let kinds = [
        (Change::New, "new"),
        (Change::New, "maybe_new"),
        (Change::Gone, "maybe_gone"),
        (Change::Gone, "gone"),
        (Change::Changed, "changed"),
    ];
    let has = |&(kind, key): &(Change, &str)| {
        (wanted.contains(&kind) || wanted.contains(&Change::Any))
            && result["summary"][key].as_u64() > Some(0)
    };
    let has_risky_candidate = result["summary"]["candidates"]["high"].as_u64() > Some(0)
        && wanted.iter().any(|kind| *kind != Change::Gone);
    let named = kinds
        .iter()
        .any(has)
        .then_some("there are, or may be, changes that --fail-on names");
    named.or(has_risky_candidate.then_some("an asset that may be yours has a new high finding"))
}
