//! The tool `fofa_export`. An agent picks a file's name, and never its folder.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Context;
use fofa_arguments::Arguments;
use fofa_base::sync::blocking_in_place;
use fofa_base::tool::EXPORT;
use fofa_base::{ErrorKind, Failure, Principal, ToolDefinition};
use serde_json::{Map, Value, json};
use tokio_util::sync::CancellationToken;

use super::device_names::refuse_device_name;
use super::{DEFAULT_LIMIT, DEFAULT_PAGE_SIZE, Existing, Format, Job, Query, storage_failure};

/// With `.resume` after it, still well within what file systems allow.
const MAX_FILE_NAME_CHARS: usize = 100;

/// An agent's files are in this folder, below its principal's.
pub const AGENT_FOLDER: &str = "exports";

/// A report costs no budget, so without this bound one client could fill the whole team's disk.
const MAX_REMOTE_FOLDER_BYTES: u64 = 4 << 30;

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

pub fn job(arguments: Map<String, Value>, principal: &Principal) -> Result<Job, Failure> {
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
        stop: CancellationToken::new(),
    };
    job.path = Some(agent_folder(principal)?.join(name));
    Ok(job)
}

/// The folder for the files that an agent has written. It is made if need be.
pub fn agent_folder(principal: &Principal) -> Result<PathBuf, Failure> {
    let folder = principal.folder.join(AGENT_FOLDER);
    if principal.remote.is_some()
        && blocking_in_place(|| bytes_in(&folder)) >= MAX_REMOTE_FOLDER_BYTES
    {
        return Err(ErrorKind::Storage.because(format!(
            "This topic's exports and reports fill their {} GiB. The operator can delete some.",
            MAX_REMOTE_FOLDER_BYTES >> 30
        )));
    }
    let made = std::fs::create_dir_all(&folder);
    made.with_context(|| format!("cannot make {}", folder.display()))
        .map_err(storage_failure)?;
    Ok(folder)
}

fn bytes_in(folder: &Path) -> u64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.metadata().ok())
        .map(|file| file.len())
        .sum()
}

/// Checks the name that an agent gave a file, or makes one up that starts with `stem`.
pub fn agent_file_name(name: Option<String>, stem: &str) -> Result<String, Failure> {
    let name = name.unwrap_or_else(|| made_up_name(stem));
    let is_allowed = |c: char| c.is_alphanumeric() || "._-".contains(c);
    if !name.starts_with(char::is_alphanumeric)
        || name.len() > MAX_FILE_NAME_CHARS
        || !name.chars().all(is_allowed)
    {
        return Err(ErrorKind::InvalidQuery.because(format!(
            "`file` is a name with no folder: up to {MAX_FILE_NAME_CHARS} letters, digits or `._-`, \
             starting with a letter or digit."
        )));
    }
    refuse_device_name(Path::new(&name)).map_err(|why| ErrorKind::InvalidQuery.because(why))?;
    Ok(name)
}

fn file_name(name: Option<String>, format: Option<String>) -> Result<(String, Format), Failure> {
    let name = agent_file_name(name, "export")?;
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

fn made_up_name(stem: &str) -> String {
    let now = humantime::format_rfc3339_seconds(SystemTime::now()).to_string();
    let unique = uuid::Uuid::new_v4().as_fields().0;
    format!("{stem}-{}-{unique:08x}", now.replace([':', '-'], ""))
}
