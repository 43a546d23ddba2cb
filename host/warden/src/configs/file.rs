//! Reading one config, whichever client's it is. Whatever in it names a server is either read or
//! reported.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use fofa_base::text;
use fofa_upstream::entry::{Entry, Syntax, credentials};

use super::document::{self, LineIndex, Node, Value};
use super::layout::{self, Layout, Located, Table};
use super::{Configs, dialects};
use crate::rules::secrets;
use crate::{Finding, Severity};

const PLUGIN_MANIFEST: &str = "plugin.json";
const PLUGIN_MANIFEST_FOLDER: &str = ".claude-plugin";

/// A config that is yet to be read.
pub struct Source {
    pub path: PathBuf,
    pub origin: Origin,
}

#[derive(Clone)]
pub enum Origin {
    /// The user named the file, and so expects servers in it.
    Named,
    Discovered,
    /// The manifest of the plugin in this folder names the file.
    Plugin(PathBuf),
}

/// Adds the file's servers to `configs`, and gives the further files that it names.
pub fn read(source: &Source, configs: &mut Configs) -> Result<Vec<Source>> {
    let path = &source.path;
    ensure!(!path.is_dir(), "it is a folder");
    // A repository can link a config's name to a pipe or a terminal, which would never end.
    let may_be_a_pipe = matches!(source.origin, Origin::Named);
    ensure!(
        may_be_a_pipe || path.metadata()?.is_file(),
        "it is not an ordinary file"
    );
    let content = text::read_file(path)?;
    let root = document::parse(path, &content)?;
    ensure!(
        root.is_table() || matches!(root.value, Value::Null),
        "it is not a table of settings"
    );
    let mut reader = Reader {
        source,
        configs,
        named_files: Vec::new(),
    };
    reader.servers(&root);
    reader.secrets_outside_values(&content, &root);
    Ok(reader.named_files)
}

struct Reader<'a> {
    source: &'a Source,
    configs: &'a mut Configs,
    named_files: Vec<Source>,
}

impl Reader<'_> {
    fn servers(&mut self, root: &Node) {
        let mut layout = Layout::of(root);
        if layout.tables.is_empty() && self.source.may_be_a_bare_table() {
            layout = Layout::of_bare_table(root);
        }
        for table in &layout.tables {
            self.table(table);
        }
        for Located { path, node } in &layout.strays {
            let problem =
                "it looks like a server or a list of them, where no known client reads one";
            self.unrecognized(node.line, &path.join("."), problem);
            let entry = self.blank_entry(path.join("."), node);
            self.configs
                .inactive
                .push(dialects::read_values(node, entry));
        }
        for Located { path, node } in &layout.repeated {
            let problem = "the key is written twice, and only the last counts";
            self.unrecognized(node.line, &path.join("."), problem);
        }
        let has_settings = root.children().iter().any(|member| {
            !member.is_empty() && !layout::is_remark(member) && member.key != "inputs"
        });
        let is_unknown = layout.tables.is_empty() && layout.strays.is_empty() && has_settings;
        if is_unknown && self.source.is_meant_for_servers() {
            let location = self.source.path.display().to_string();
            self.unrecognized(
                1,
                &location,
                "the file has no table of servers that warden knows",
            );
        }
    }

    fn table(&mut self, table: &Table) {
        let is_manifest = self.source.path.ends_with(PLUGIN_MANIFEST);
        if is_manifest && !table.node.is_table() {
            return self.plugin_servers(table.node);
        }
        if table.node.children().is_empty() && !table.node.is_empty() {
            let problem = "it is neither a table nor a list of servers";
            return self.unrecognized(table.node.line, &table.path.join("."), problem);
        }
        for node in table.entries() {
            self.entry(&table.path, node);
        }
    }

    /// A manifest may give the path of a config, or a list of paths and tables.
    fn plugin_servers(&mut self, node: &Node) {
        let parts = if node.is_list() {
            node.children()
        } else {
            std::slice::from_ref(node)
        };
        for part in parts.iter().filter(|part| !part.is_empty()) {
            let named = part.text().zip(self.source.plugin_root());
            match named.filter(|(path, _)| is_config_of_the_plugin(path)) {
                Some((path, root)) => self.named_files.push(Source {
                    path: root.join(path).components().collect(),
                    origin: Origin::Plugin(root),
                }),
                None if part.is_table() => part
                    .children()
                    .iter()
                    .for_each(|entry| self.entry(&[], entry)),
                None => self.unrecognized(part.line, &node.key, "it is no JSON file of the plugin"),
            }
        }
    }

    fn entry(&mut self, table_path: &[&str], node: &Node) {
        // Continue keeps its servers in a list, each with its name inside.
        let own_name = ["name", "uses"]
            .iter()
            .find_map(|key| node.get(key)?.text());
        let name = match node.key.as_str() {
            "" => own_name.unwrap_or("(unnamed)"),
            key => key,
        };
        let mut entry = self.blank_entry(name.to_owned(), node);
        match table_path {
            ["projects", project, _] => entry.project = Some(project.into()),
            ["mcp", ..] if entry.syntax == Syntax::Common => entry.syntax = Syntax::Opencode,
            ["servers"]
                if self
                    .source
                    .path
                    .extension()
                    .is_some_and(|end| end == "toml") =>
            {
                entry.forbids_unconfined =
                    node.get("sandbox").and_then(Node::boolean) != Some(false);
            }
            _ => {}
        }
        let reading = dialects::read(node, entry);
        for (line, problem) in reading.problems {
            let finding = unrecognized(&problem).on(name, &self.source.path);
            self.configs.unread.push(finding.on_line(Some(line)));
        }
        if reading.is_active {
            self.configs.entries.push(reading.entry)
        } else {
            self.configs.inactive.push(reading.entry)
        }
    }

    fn blank_entry(&self, name: String, node: &Node) -> Entry {
        Entry {
            name,
            file: self.source.path.clone(),
            line: Some(node.line),
            plugin_root: self.source.plugin_root(),
            syntax: self.source.syntax(),
            ..Entry::default()
        }
    }

    /// A token that the text has and the tree lacks is in a comment, or under a repeated key.
    fn secrets_outside_values(&mut self, content: &str, root: &Node) {
        let values = root.descendants().filter_map(Node::text);
        let in_values: HashSet<_> = values
            .flat_map(|value| {
                credentials::tokens(value).map(|token| first_word(&value[token.range]))
            })
            .collect();
        let lines = LineIndex::new(content);
        for token in credentials::tokens(content) {
            if !in_values.contains(first_word(&content[token.range.clone()])) {
                let finding = secrets::hardcoded(token.label).at("(not in use)");
                let line = lines.line(token.range.start);
                let finding = finding.in_file(&self.source.path).on_line(Some(line));
                self.configs.loose_secrets.push(finding);
            }
        }
    }

    fn unrecognized(&mut self, line: usize, location: &str, problem: &str) {
        let finding = unrecognized(problem)
            .at(location)
            .in_file(&self.source.path);
        self.configs.unread.push(finding.on_line(Some(line)));
    }
}

impl Source {
    fn may_be_a_bare_table(&self) -> bool {
        let is_known_name =
            self.path.ends_with(".mcp.json") || self.path.ends_with(".github/mcp.json");
        is_known_name || matches!(self.origin, Origin::Plugin(_))
    }

    /// A client's general settings may well have no servers.
    fn is_meant_for_servers(&self) -> bool {
        let name = self.path.file_name().unwrap_or_default();
        let is_mcp_json = name.to_string_lossy().contains("mcp")
            && self.path.extension().is_some_and(|end| end == "json");
        matches!(self.origin, Origin::Named) || is_mcp_json
    }

    fn plugin_root(&self) -> Option<PathBuf> {
        if let Origin::Plugin(root) = &self.origin {
            return Some(root.clone());
        }
        let folder = std::path::absolute(&self.path).ok()?.parent()?.to_owned();
        if folder.ends_with(PLUGIN_MANIFEST_FOLDER) {
            folder.parent().map(Path::to_owned)
        } else {
            Some(folder)
        }
    }

    /// Gemini CLI's entries look like any other's, so the file's name or folder has to tell.
    fn syntax(&self) -> Syntax {
        let path = std::path::absolute(&self.path).unwrap_or_default();
        let mut names = path
            .iter()
            .rev()
            .take(2)
            .map(|name| name.to_string_lossy().to_lowercase());
        if names.any(|name| name.contains("gemini") || name.contains("qwen")) {
            Syntax::Gemini
        } else {
            Syntax::Common
        }
    }
}

fn unrecognized(problem: &str) -> Finding {
    Finding::new(
        "config.unrecognized",
        Severity::Medium,
        "a server may be set up in a way that warden does not understand",
        format!("This was not checked in full: {problem}."),
    )
}

/// Bundles and URLs are not opened, nor is anything outside the plugin's folder.
fn is_config_of_the_plugin(path: &str) -> bool {
    let stays_inside = |part| matches!(part, Component::CurDir | Component::Normal(_));
    path.ends_with(".json")
        && !path.contains("://")
        && Path::new(path).components().all(stays_inside)
}

/// A private key spans lines, which the file escapes or indents and its value does not.
fn first_word(token: &str) -> &str {
    token.split(' ').next().unwrap_or(token)
}
