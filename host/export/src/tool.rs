//! The tool `fofa_export`. An agent picks a file's name, and never its folder.

use std::path::Path;

use fofa_arguments::Arguments;
use fofa_base::sync::blocking_in_place;
use fofa_base::tool::EXPORT;
use fofa_base::{ErrorKind, Failure, Principal, ToolDefinition, agent_files, text};
use fofa_table::Format;
use serde_json::{Map, Value, json};

use super::{DEFAULT_LIMIT, DEFAULT_PAGE_SIZE, Existing, Job, Query, paused};

pub fn definition() -> ToolDefinition {
    let list = |description| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let flag =
        |description| json!({"type": "boolean", "default": false, "description": description});
    ToolDefinition::of_host(
        EXPORT,
        "Save a search's rows to a file on the server's machine, for results too large to read. \
         Returns the path, the counts and three sample rows. It spends the same budgets as \
         searching; summary.stopped_reason says whether it got every row.",
        json!({
            "query": {"type": "string", "description": "A FOFA query."},
            "fields": list("Columns, as for fofa_search."),
            "limit": {"type": "integer", "minimum": 1, "default": DEFAULT_LIMIT, "description": "The most rows to fetch."},
            "dedupe": list("Drop rows that repeat these columns."),
            "format": {"type": "string", "enum": ["csv", "jsonl", "xlsx", "txt"], "description": "By default the file's extension, else csv. txt lists one field, by default url."},
            "file": {"type": "string", "description": "A new file's name, with no folder. Made up when empty."},
            "resume": flag("Continue the stopped export in `file`, with the same arguments."),
            "full": flag("Include assets last seen over a year ago."),
            "confirm": flag("Go ahead with a query of high risk."),
        }),
        &["query"],
    )
    .writing()
}

/// The job that a tool call asks for, and a digest by which the same call is known again.
pub fn job(
    arguments: Map<String, Value>,
    principal: &Principal,
    policy: &str,
) -> Result<(Job, String), Failure> {
    let arguments = Arguments::new(arguments);
    let parameters = &definition().listing["inputSchema"]["properties"];
    if let Some(name) = arguments.unknown(|name| parameters.get(name).is_some()) {
        return Err(Failure::no_such_argument(name));
    }
    let (name, format) = file_name(arguments.text("file")?, arguments.text("format")?)?;
    let mut job = Job {
        queries: vec![Query {
            text: arguments.required_text("query")?,
            line: None,
        }],
        fields: arguments.get("fields").cloned().unwrap_or_default(),
        full: arguments.flag("full")?,
        confirm: arguments.flag("confirm")?,
        limit: arguments.count("limit")?,
        page_size: DEFAULT_PAGE_SIZE,
        dedupe: arguments.list("dedupe")?,
        format,
        path: None,
        existing: if arguments.flag("resume")? {
            Existing::Resume
        } else {
            Existing::Refuse
        },
    };
    let call = json!([
        principal.client_name(),
        policy,
        job,
        arguments.text("file")?
    ]);
    let digest = text::sha256(call.to_string());
    let folder = agent_files::folder(principal, policy)?;
    let paused = blocking_in_place(|| paused::find(&folder, &digest));
    if paused.is_some() {
        job.existing = Existing::Resume;
    }
    job.path = paused.or(Some(folder.join(name)));
    Ok((job, digest))
}

fn file_name(name: Option<String>, format: Option<String>) -> Result<(String, Format), Failure> {
    let name = agent_files::file_name(name, "export")?;
    let by_extension = Format::of_path(Path::new(&name));
    let format = match format {
        Some(format) => Format::named(&format).ok_or_else(|| {
            ErrorKind::InvalidQuery.because("`format` must be csv, jsonl, xlsx or txt.")
        })?,
        None => by_extension.unwrap_or(Format::Csv),
    };
    // The extension is always ours, so strangers' text is never saved as a script.
    Ok(match by_extension == Some(format) {
        true => (name, format),
        false => (format!("{name}.{}", format.extension()), format),
    })
}
