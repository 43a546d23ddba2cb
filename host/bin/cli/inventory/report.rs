//! `fofa-mcp inventory report`: one file, or one for each owner.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fofa_base::ErrorKind;
use fofa_base::json::items;
use fofa_base::text::{self, cell};
use fofa_gate::Envelope;
use fofa_inventory::{Command, Destination, ReportFormat};
use fofa_table::Format;
use serde_json::json;

use super::args::ReportArgs;
use super::{call, views};
use crate::cli::args::Global;
use crate::cli::connection::Connection;
use crate::cli::exit::Exit;
use crate::cli::{outcome, output};

/// With the rest of a file's name, this much of an owner's stays within every file system's limit.
const MAX_OWNER_CHARS: usize = 40;

/// The part of a file's name that stands for the assets that have no owner.
const NO_OWNER: &str = "no-owner";

pub async fn run(global: &Global, args: ReportArgs) -> Result<Exit> {
    let path = args.output.clone().filter(|path| path != Path::new("-"));
    let format = match (args.format.as_deref().and_then(ReportFormat::named), &path) {
        (Some(format), _) => format,
        (None, None) => ReportFormat::Markdown,
        (None, Some(path)) => ReportFormat::of_path(path).with_context(|| {
            let names = ReportFormat::NAMES.join(", .");
            format!("name the file .{names}, or give --format")
        })?,
    };
    if args.split_by.is_some() {
        let path = path.context("--split-by needs a file's name: give --output")?;
        return split_by_owner(global, &args, format, &path).await;
    }
    match &path {
        Some(path) => check_is_free(path, &args)?,
        None => ensure!(
            format != ReportFormat::Rows(Format::Xlsx) && !args.style.json,
            "XLSX and --json need a file for the report: give --output"
        ),
    }
    let connection = Connection::keyless(global).await?;
    let envelope = write(&connection, &args, args.condition.as_deref(), format, path).await;
    // Only a reader that has closed stdout cancels a report.
    if envelope.error() == Some(ErrorKind::Cancelled) {
        return Ok(Exit::Success);
    }
    args.style
        .show(envelope, None, views::written)
        .map(outcome::exit)
}

fn check_is_free(path: &Path, args: &ReportArgs) -> Result<()> {
    ensure!(
        args.force || !path.exists(),
        "{} exists already; --force replaces it",
        path.display()
    );
    Ok(())
}

async fn write(
    connection: &Connection,
    args: &ReportArgs,
    condition: Option<&str>,
    format: ReportFormat,
    path: Option<PathBuf>,
) -> Envelope {
    let arguments = json!({
        "name": args.name, "where": condition, "fields": args.fields, "lang": args.lang,
        "since": args.since,
        "file": path.as_ref().map(|path| path.to_string_lossy()),
    });
    let destination = Destination {
        path,
        format,
        // On a team's server the file has another name, and this one has been checked.
        replaces: args.force || matches!(connection, Connection::Remote(_)),
    };
    call(
        connection,
        "report",
        Command::Report(destination),
        arguments,
    )
    .await
}

/// The result is the list of owners, in which each row has gained its `path`.
async fn split_by_owner(
    global: &Global,
    args: &ReportArgs,
    format: ReportFormat,
    path: &Path,
) -> Result<Exit> {
    let connection = Connection::keyless(global).await?;
    let arguments = json!({"name": args.name, "where": args.condition});
    let mut owners = call(&connection, "owners", Command::Ask, arguments).await;
    let rows = items(&owners.json["data"]).to_vec();
    let mut taken = BTreeSet::new();
    let paths = Vec::from_iter(
        rows.iter()
            .map(|row| path_for(path, &cell(&row["owner"]), &mut taken)),
    );
    paths
        .iter()
        .try_for_each(|path| check_is_free(path, args))?;
    for (place, (row, path)) in rows.iter().zip(paths).enumerate() {
        let written = write(&connection, args, row["where"].as_str(), format, Some(path)).await;
        if written.error().is_some() {
            return args
                .style
                .show(written, None, views::written)
                .map(outcome::exit);
        }
        owners.json["data"][place]["path"] = written.json["path"].clone();
    }
    let print = |owners: &Envelope| {
        for row in items(&owners.json["data"]) {
            output::remark(
                "written",
                &format!("{} ({} assets)", cell(&row["path"]), row["assets"]),
            );
        }
        Ok(())
    };
    args.style.show(owners, None, print).map(outcome::exit)
}

/// `week-web-team.html` for `week.html` and `Web team`. Only letters and digits of the owner's name get
/// into the path, and a digest keeps apart names that are then alike.
fn path_for(path: &Path, owner: &str, taken: &mut BTreeSet<String>) -> PathBuf {
    let short: String = owner.to_lowercase().chars().take(MAX_OWNER_CHARS).collect();
    let words = short.split(|c: char| !c.is_alphanumeric());
    let mut part = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    if owner.is_empty() {
        NO_OWNER.clone_into(&mut part);
    } else if part.is_empty() || part == NO_OWNER || !taken.insert(part.clone()) {
        part = format!("{part}_{}", text::fingerprint(owner));
    }
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{part}"));
    let named = path.with_file_name(name);
    named.with_added_extension(path.extension().unwrap_or_default())
}
