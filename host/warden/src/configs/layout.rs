//! Where in a config its servers stand, and what looks like a server anywhere else.

use std::sync::LazyLock;

use fofa_base::text;
use regex::Regex;

use super::dialects;
use super::document::Node;

/// The paths of the tables and lists of servers, where `*` is any key. All are read: one table
/// must not hide another. Of servers that share a name the last keeps it in a lockfile, so a new
/// path goes at the top.
const TABLES: [&[&str]; 13] = [
    // Goose
    &["extensions"],
    // opencode, Kilo Code and Crush
    &["mcp"],
    &["amp.mcpServers"],
    &["mcpServers"],
    &["servers"],
    &["mcp", "servers"],
    &["mcp.servers"],
    &["context_servers"],
    &["mcp_servers"],
    &["settings", "mcp", "servers"],
    &["settings", "mcp.servers"],
    &["customizations", "vscode", "mcp", "servers"],
    // Claude Code keeps each project's servers under the project's path.
    &["projects", "*", "mcpServers"],
];

/// What VS Code, Gemini CLI and opencode keep under `mcp` that is no server.
const MCP_SETTINGS: [&str; 5] = ["servers", "inputs", "allowed", "excluded", "timeout"];

/// Keys under which a client that warden does not know may keep servers.
static TABLE_LIKE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(r"(?i)^[\w.-]*(mcps?|(mcp|context|protocol)[ ._-]?servers?[\w.-]*)$")
});

/// Claude Code's lists of what may run. They give URLs, but set up no server.
const FILTER_KEYS: [&str; 2] = ["allowedMcpServers", "deniedMcpServers"];

#[derive(Default)]
pub struct Layout<'a> {
    /// The tables of servers, in the order of [`TABLES`].
    pub tables: Vec<Table<'a>>,
    /// What looks like a server, or a table of them, where no known client reads one.
    pub strays: Vec<Located<'a>>,
    /// Keys that are written twice, of which the earlier may have held servers.
    pub repeated: Vec<Located<'a>>,
}

pub struct Located<'a> {
    pub path: Vec<&'a str>,
    pub node: &'a Node,
}

pub struct Table<'a> {
    pub path: Vec<&'a str>,
    pub node: &'a Node,
    rank: usize,
}

impl<'a> Layout<'a> {
    pub fn of(root: &'a Node) -> Self {
        let mut layout = Self::default();
        layout.visit(&mut Vec::new(), root);
        layout.tables.sort_by_key(|table| table.rank);
        layout
    }

    /// The layout of a file that is one table of servers and nothing else.
    pub fn of_bare_table(root: &'a Node) -> Self {
        let table = Table {
            path: Vec::new(),
            node: root,
            rank: 0,
        };
        Self {
            tables: vec![table],
            ..Self::default()
        }
    }

    fn visit(&mut self, path: &mut Vec<&'a str>, parent: &'a Node) {
        for node in parent.children() {
            path.push(&node.key);
            self.classify(path, node);
            path.pop();
        }
    }

    fn classify(&mut self, path: &mut Vec<&'a str>, node: &'a Node) {
        let located = || Located {
            path: path.clone(),
            node,
        };
        if node.is_repeated && TABLES.iter().any(|known| leads_to(path, known)) {
            self.repeated.push(located());
        }
        let is_here = |known: &&[&str]| known.len() == path.len() && leads_to(path, known);
        let table = TABLES.iter().position(is_here).map(|rank| Table {
            path: path.clone(),
            node,
            rank,
        });
        if let Some(table) = table.filter(Table::is_for_servers) {
            let inner = node.get("servers").filter(|inner| is_mcp_setting(inner));
            self.tables.push(table);
            if let Some(inner) = inner.filter(|_| *path == ["mcp"]) {
                self.classify(&mut vec!["mcp", "servers"], inner);
            }
        } else if is_stray(path, node) {
            self.strays.push(located());
        } else {
            self.visit(path, node);
        }
    }
}

impl<'a> Table<'a> {
    pub fn entries(&self) -> impl Iterator<Item = &'a Node> {
        let is_entry = |node: &&Node| match self.path[..] {
            ["mcp"] => !is_mcp_setting(node) && !is_remark(node),
            [] => node.key != "inputs" && !is_remark(node),
            _ => !is_remark(node),
        };
        self.node.children().iter().filter(is_entry)
    }

    /// Editors have an `extensions` too, with lists and switches in it, and `mcp` may be a switch.
    fn is_for_servers(&self) -> bool {
        let is_goose_entry = |node: &Node| node.get("type").is_some() || dialects::has_launch(node);
        match self.path[..] {
            ["extensions"] => self.node.children().iter().any(is_goose_entry),
            ["mcp"] => !self.node.is_switch(),
            _ => true,
        }
    }
}

/// Whether `path` is `known`, or the start of it.
fn leads_to(path: &[&str], known: &[&str]) -> bool {
    let is_same = |(key, known): (&&str, &&str)| key == known || *known == "*";
    path.len() <= known.len() && path.iter().zip(known).all(is_same)
}

fn is_mcp_setting(node: &Node) -> bool {
    node.is_switch() || (MCP_SETTINGS.contains(&node.key.as_str()) && !dialects::has_launch(node))
}

/// JSON has no comments, so people write them as members.
pub fn is_remark(node: &Node) -> bool {
    node.text().is_some() && node.key.starts_with(['/', '#', '_', '$'])
}

fn is_stray(path: &[&str], node: &Node) -> bool {
    if !dialects::has_launch(node) {
        // A key that ends in `servers` leaves no doubt, whatever form its entries have.
        let is_plainly_a_table = node.key.to_lowercase().ends_with("servers");
        let is_entry =
            |child: &Node| dialects::has_launch(child) || (is_plainly_a_table && child.is_table());
        return node.children().iter().any(is_entry)
            && TABLE_LIKE_KEY.is_match(&node.key)
            && !FILTER_KEYS.contains(&node.key.as_str());
    }
    // An entry that was pasted one brace too late stands at the top level.
    let is_beside_the_table = path.len() == 1 && node.get("args").is_some();
    is_beside_the_table || dialects::names_mcp_transport(node) || TABLE_LIKE_KEY.is_match(&node.key)
}
