//! Finding the server entries in one config, whichever client's it is.

use std::path::Path;

use anyhow::{Result, anyhow, ensure};
use fofa_base::text;
use fofa_upstream::entry::Entry;
use serde_json::Value;

use super::dialects;

/// JSON pointers to the tables of servers. All are read: one table must not hide another.
const TABLES: [&str; 9] = [
    "/mcpServers",
    "/servers",
    "/mcp/servers",
    "/mcp.servers",
    "/context_servers",
    "/mcp_servers",
    "/settings/mcp/servers",
    "/settings/mcp.servers",
    "/customizations/vscode/mcp/servers",
];

pub fn entries(path: &Path) -> Result<Vec<Entry>> {
    let config = parse(path)?;
    let mut tables: Vec<_> = TABLES
        .iter()
        .filter_map(|at| Some((config.pointer(at)?, None)))
        .collect();
    // Claude Code keeps each project's servers under the project's path.
    for (project, settings) in config["projects"].as_object().into_iter().flatten() {
        tables.push((&settings["mcpServers"], Some(Path::new(project))));
    }
    // A plugin's file may be the table itself.
    if tables.is_empty() && path.ends_with(".mcp.json") {
        tables.push((&config, None));
    }
    let entries = tables.into_iter().flat_map(|(table, project)| {
        let named = table.as_object().into_iter().flatten();
        named.filter_map(move |(name, entry)| dialects::parse(name, entry, path, project))
    });
    Ok(entries.collect())
}

/// No error quotes the file, which holds secrets.
fn parse(path: &Path) -> Result<Value> {
    ensure!(!path.is_dir(), "it is a folder");
    let content = text::read_file(path)?;
    if path
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
    {
        return toml::from_str(&content)
            .map_err(|error| anyhow!(text::toml_error(&content, &error)));
    }
    let parsed = jsonc_parser::parse_to_ast(&content, &Default::default(), &Default::default());
    let parsed = parsed.map_err(|error| {
        anyhow!(
            "it is not JSON, at line {}, column {}",
            error.line_display(),
            error.column_display()
        )
    })?;
    // Editors make settings files that hold nothing, or only comments.
    let config = parsed
        .value
        .map_or(Value::Object(Default::default()), Value::from);
    ensure!(config.is_object(), "it is not a JSON object");
    Ok(config)
}
