//! `fofa-mcp export`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use clap::builder::{PathBufValueParser, PossibleValue, PossibleValuesParser, TypedValueParser};
use fofa_api::MAX_BULK_PAGE_SIZE;
use fofa_base::tool::EXPORT;
use fofa_base::{Cause, CommandLine, ErrorKind, text};
use fofa_export::{DEFAULT_PAGE_SIZE, Existing, Job, Query};
use fofa_gate::Envelope;
use fofa_table::Format;
use serde_json::{Value, json};

use super::args::Global;
use super::connection::Connection;
use super::exit::Exit;
use super::{input, inventory, outcome, output};
use crate::signals;

#[derive(Args)]
pub struct ExportArgs {
    /// A FOFA query; `-` or nothing reads it from stdin
    query: Option<String>,
    /// A file with one query a line, in place of QUERY; `-` for stdin
    #[arg(long, value_name = "FILE", conflicts_with = "query")]
    queries: Option<PathBuf>,
    /// A file of domains, host names, addresses, CIDR blocks or URLs, in place of QUERY
    #[arg(long, value_name = "FILE", conflicts_with_all = ["query", "queries"])]
    targets: Option<PathBuf>,
    #[command(flatten)]
    reading: inventory::FileArgs,
    /// A .csv, .jsonl, .xlsx or .txt file; `-` for stdout
    #[arg(long, short, value_name = "FILE", value_parser = output_parser())]
    output: PathBuf,
    /// The file's format, whatever its extension
    #[arg(long, ignore_case = true, value_parser = format_parser())]
    format: Option<Format>,
    /// Columns, separated by commas
    #[arg(long, short, value_name = "A,B")]
    fields: Option<String>,
    /// The most rows to fetch from FOFA [default: 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    limit: Option<u64>,
    /// Drop rows that repeat these columns
    #[arg(long, value_name = "A,B")]
    dedupe: Vec<String>,
    /// The most F-points to spend in this run [default: FOFA_MAX_ESTIMATED_FPOINTS]
    #[arg(long, value_name = "N")]
    max_fpoints: Option<u64>,
    /// The most rows to ask for at once
    #[arg(long, value_name = "N", default_value_t = DEFAULT_PAGE_SIZE,
          value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_BULK_PAGE_SIZE)))]
    page_size: u32,
    /// Include assets last seen over a year ago; needs --confirm
    #[arg(long)]
    full: bool,
    /// Go ahead with a query of high risk
    #[arg(long)]
    confirm: bool,
    /// Carry on where an earlier run stopped
    #[arg(long)]
    resume: bool,
    /// Replace the file if it exists
    #[arg(long, conflicts_with = "resume")]
    force: bool,
}

/// The file of an export or a report.
pub(super) fn output_parser() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| fofa_base::refuse_device_name(&path).map(|()| path))
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let names = [
        "csv".into(),
        PossibleValue::new("jsonl").alias("ndjson"),
        "xlsx".into(),
        "txt".into(),
    ];
    PossibleValuesParser::new(names).try_map(|name| Format::named(&name).ok_or("no such format"))
}

pub async fn run(global: &Global, args: ExportArgs) -> Result<Exit> {
    let connection = Connection::for_job(global, args.max_fpoints).await?;
    connection.require_key()?;
    let targets = args.targets.clone();
    let reading = args.reading.clone();
    let mut job = args.into_job()?;
    if let Connection::Remote(_) = connection {
        job.existing = existing_on_server(&job)?;
    }
    if let Some(file) = targets {
        let queries = inventory::queries_for(&connection, &file, &reading, job.confirm).await?;
        job.queries
            .extend(queries.into_iter().map(|text| Query { text, line: None }));
    }
    let mut command_line = CommandLine {
        command: json!(job),
        file: job.path.clone(),
        ..CommandLine::default()
    };
    // With stdout there is nothing to put in order, and a signal may end the process as usual.
    if job.path.is_some() {
        command_line.interrupted = signals::cancelled_on_interruption()?;
    }
    let envelope = connection
        .write(EXPORT, job.as_arguments(), command_line, job.path.is_some())
        .await;
    Ok(report(&job, &envelope))
}

/// The flags speak of the file here, and a team's server has one of its own.
fn existing_on_server(job: &Job) -> Result<Existing> {
    Ok(
        match (job.existing, job.path.as_ref().filter(|path| path.exists())) {
            (Existing::Refuse, Some(path)) => bail!(
                "{} exists already. --resume carries on with the file, and --force replaces it",
                path.display()
            ),
            (Existing::Resume, Some(_)) => Existing::ResumeOnly,
            (Existing::Resume, None) => Existing::Resume,
            // What the server still has under this name is a leftover.
            _ => Existing::Replace,
        },
    )
}

impl ExportArgs {
    fn into_job(self) -> Result<Job> {
        let path = Some(self.output).filter(|path| path != Path::new("-"));
        let format = match (self.format, &path) {
            (Some(format), _) => format,
            (None, None) => Format::Csv,
            (None, Some(path)) => Format::of_path(path)
                .context("name the file .csv, .jsonl, .xlsx or .txt, or give --format")?,
        };
        ensure!(
            path.is_some() || (format != Format::Xlsx && !self.resume),
            "XLSX and --resume need a file, not stdout"
        );
        Ok(Job {
            queries: match self.queries {
                Some(list) => self
                    .reading
                    .read_text(&list)
                    .and_then(|content| fofa_export::parse_query_list(&content))
                    .with_context(|| format!("cannot use {}", list.display()))?,
                None if self.targets.is_some() => Vec::new(),
                None => vec![Query {
                    text: input::query(self.query)?,
                    line: None,
                }],
            },
            fields: self.fields.into(),
            full: self.full,
            confirm: self.confirm,
            limit: self.limit,
            page_size: self.page_size,
            dedupe: self
                .dedupe
                .iter()
                .flat_map(|list| fofa_arguments::split_list(list))
                .collect(),
            format,
            path,
            existing: match (self.resume, self.force) {
                (true, _) => Existing::Resume,
                (_, true) => Existing::Replace,
                _ => Existing::Refuse,
            },
        })
    }
}

fn report(job: &Job, envelope: &Envelope) -> Exit {
    if let Some(failure) = &envelope.failure {
        let kind = failure.kind;
        let typed = job.queries.first().filter(|query| query.line.is_none());
        outcome::print_error(envelope, typed.map(|query| query.text.as_str()));
        if kind == ErrorKind::Storage
            && job.existing == Existing::Refuse
            && job.path.as_ref().is_some_and(|path| path.is_file())
        {
            output::remark(
                "hint",
                "--resume carries on with the file, and --force replaces it",
            );
        }
        if failure.cause == Some(Cause::FpointBudget) {
            output::remark("hint", "here, --max-fpoints sets that budget");
        } else if typed.is_none()
            && matches!(kind, ErrorKind::InvalidQuery | ErrorKind::PolicyDenied)
        {
            output::remark(
                "hint",
                "a list has one query a line, and no other column; start a heading with #",
            );
        }
        return match kind {
            ErrorKind::Storage => Exit::Unusable,
            ErrorKind::Cancelled => Exit::Interrupted,
            _ => Exit::Failed,
        };
    }
    let summary = &envelope.json["summary"];
    let (reason, advice, exit) = match summary["stopped_reason"].as_str().unwrap_or_default() {
        "no_more_results" => ("no more results", "", Exit::Success),
        "closed_pipe" => return Exit::Success,
        "limit" => (
            "the limit was reached",
            " and a higher --limit",
            Exit::Success,
        ),
        "budget" => (
            "the F-point budget",
            " and a higher --max-fpoints",
            Exit::Failed,
        ),
        "refused" => (
            "the policy or a guard refused a page",
            ", once the operator allows it",
            Exit::Failed,
        ),
        "rows_withheld" => (
            "FOFA did not give every row, so the export is incomplete",
            "",
            Exit::Failed,
        ),
        "interrupted" => ("interrupted", "", Exit::Interrupted),
        _ => ("an error", "", Exit::Failed),
    };
    outcome::print_warnings(envelope);
    output::note(&totals(&envelope.json));
    output::remark("stopped", reason);
    if let Some(cause) = summary
        .get("stopped_by")
        .filter(|cause| cause["type"] != "cancelled")
    {
        output::remark(&text::cell(&cause["type"]), &text::cell(&cause["message"]));
    }
    if summary["can_resume"] == true {
        output::remark(
            "hint",
            &format!("to go on, run the same command with --resume{advice}"),
        );
    }
    exit
}

fn totals(result: &Value) -> String {
    let summary = &result["summary"];
    let dropped = match &summary["dropped_by_policy"] {
        none if *none == 0 => String::new(),
        count => format!(", {count} dropped by the policy"),
    };
    format!(
        "{}{} matches, {} rows fetched, {} duplicates dropped{dropped}\n\
         {} rows written to {}{}\n\
         cost: {} request(s), {} F-points",
        summary.get("queries").map(queries_run).unwrap_or_default(),
        summary["matches"],
        summary["rows_fetched"],
        summary["duplicates"],
        summary["rows_written"],
        result["path"].as_str().unwrap_or("stdout"),
        outcome::demo_mark(result),
        summary["requests"],
        result["cost"]["consumed_fpoint"],
    )
}

/// The line that says how much of a list the totals cover.
fn queries_run(queries: &Value) -> String {
    let (run, listed) = (&queries["run"], &queries["listed"]);
    let part = match queries["finished"] == *run {
        true => "",
        false => ", the last in part",
    };
    format!("{run} of {listed} queries run{part}\n")
}
