//! Reading one server's entry, in whichever client's dialect it is written.

use std::path::Path;

use fofa_base::text;
use fofa_upstream::Pairs;
use fofa_upstream::entry::{Entry, split_command};
use serde_json::Value;

const URL_KEYS: [&str; 4] = ["httpUrl", "url", "serverUrl", "uri"];

/// Gives no entry for what is switched off, or is no server of the user's own.
pub fn parse(name: &str, entry: &Value, file: &Path, project: Option<&Path>) -> Option<Entry> {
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
    Some(Entry {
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
