//! One server's entry, in the form that all clients' dialects reduce to.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::text;
use crate::upstream::Pairs;

const URL_KEYS: [&str; 4] = ["httpUrl", "url", "serverUrl", "uri"];

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    pub file: PathBuf,
    /// The program, then its arguments. Empty for a remote server.
    pub words: Vec<String>,
    pub env: Pairs,
    pub cwd: Option<String>,
    pub url: Option<String>,
    pub headers: Pairs,
    /// Values of the entry that no launch uses, but which may be secrets.
    pub other_values: Pairs,
    /// A transport that warden does not speak, such as `sse`.
    pub foreign_transport: Option<String>,
    /// The project to which it belongs, where its file is not in that project.
    pub project: Option<PathBuf>,
}

impl Entry {
    /// None for what is switched off, or is no server of the user's own.
    pub fn parse(name: &str, entry: &Value, file: &Path, project: Option<&Path>) -> Option<Self> {
        let is_off = entry["disabled"] == true || entry["enabled"] == false;
        let url = URL_KEYS.iter().find_map(|key| entry[key].as_str());
        let is_zed_extension =
            entry.get("settings").is_some() && entry["command"].is_null() && url.is_none();
        if !entry.is_object() || is_off || is_zed_extension {
            return None;
        }
        // Zed's older form nests the launch.
        let (command, launch) = match &entry["command"] {
            nested @ Value::Object(_) => (&nested["path"], nested),
            command => (command, entry),
        };
        let mut words = match command {
            Value::String(line) => split_command(line.trim()),
            other => list(other),
        };
        if !words.is_empty() {
            words.extend(list(&launch["args"]));
        }
        let transport = entry["type"].as_str().or(entry["transportType"].as_str());
        // Codex names variables where other clients write placeholders.
        let forwarded = list(&entry["env_vars"])
            .into_iter()
            .map(|name| (name.clone(), format!("${{{name}:-}}")));
        Some(Self {
            name: name.to_owned(),
            file: file.to_owned(),
            words,
            env: forwarded.chain(pairs(&launch["env"])).collect(),
            cwd: entry["cwd"].as_str().map(str::to_owned),
            url: url.map(str::to_owned),
            headers: headers(entry),
            other_values: [pairs(&entry["oauth"]), pairs(&entry["auth"])].concat(),
            foreign_transport: transport
                .filter(|t| matches!(*t, "sse" | "ws" | "websocket"))
                .map(str::to_owned),
            project: project.map(Path::to_owned),
        })
    }

    pub fn is_remote(&self) -> bool {
        self.words.is_empty() && self.url.is_some()
    }

    /// Whether both reach one server. `node server.js` is another program in each project.
    pub fn is_same_server(&self, other: &Self) -> bool {
        (&self.words, &self.env, &self.cwd) == (&other.words, &other.env, &other.cwd)
            && (&self.url, &self.headers) == (&other.url, &other.headers)
            && self.project_with_its_files() == other.project_with_its_files()
    }

    fn project_with_its_files(&self) -> Option<&PathBuf> {
        self.project.as_ref().filter(|project| {
            let is_there =
                |word: &String| Path::new(word).is_relative() && project.join(word).exists();
            self.words.iter().any(is_there)
        })
    }
}

fn headers(entry: &Value) -> Pairs {
    let named = pairs(&entry["env_http_headers"])
        .into_iter()
        .map(|(header, name)| (header, format!("${{{name}}}")));
    let bearer = entry["bearer_token_env_var"]
        .as_str()
        .map(|name| ("Authorization".to_owned(), format!("Bearer ${{{name}}}")));
    let written = [pairs(&entry["headers"]), pairs(&entry["http_headers"])].concat();
    written.into_iter().chain(named).chain(bearer).collect()
}

/// Some clients take a whole command line. A path with spaces in it stays whole.
pub fn split_command(line: &str) -> Vec<String> {
    let lower = line.to_ascii_lowercase();
    let is_windows_program = line.get(1..2) == Some(":")
        && [".exe", ".cmd", ".bat"]
            .iter()
            .any(|end| lower.find(end) == line.len().checked_sub(end.len()));
    if is_windows_program || Path::new(line).is_file() {
        return vec![line.to_owned()];
    }
    split_words(line)
}

/// As a shell would, but backslashes stay: they are far more often a Windows path's.
pub fn split_words(line: &str) -> Vec<String> {
    const BACKSLASH: &str = "\0";
    match shell_words::split(&line.replace('\\', BACKSLASH)) {
        Ok(words) => words
            .iter()
            .map(|word| word.replace(BACKSLASH, "\\"))
            .collect(),
        Err(_) => line.split_whitespace().map(str::to_owned).collect(),
    }
}

fn list(value: &Value) -> Vec<String> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items.iter().map(text::cell).collect(),
        scalar => vec![text::cell(scalar)],
    }
}

fn pairs(table: &Value) -> Pairs {
    let members = table.as_object().into_iter().flatten();
    members
        .map(|(name, value)| (name.clone(), text::cell(value)))
        .collect()
}
