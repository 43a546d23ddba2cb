//! Asking the configured servers for their tools, side by side. No tool is ever called.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use futures_util::{StreamExt, stream};

use super::rules::launch;
use super::saved::SavedListing;
use super::{Finding, Lockfile, Severity};
use fofa_upstream::entry::{self, Entry, credentials};
use fofa_upstream::{Connection, Endpoint, Listing, Options};

/// Launchers such as `npx` are heavy to start.
const SERVERS_AT_ONCE: usize = 16;

/// How far warden may go to reach a server.
pub struct Reach {
    pub timeout: Duration,
    /// What sets `timeout`, for the message.
    pub timeout_setting: &'static str,
    pub allows_critical: bool,
    pub allows_remote: bool,
    /// A server may list more tools for a client that can answer its questions.
    pub offers_elicitation: bool,
}

pub struct Server {
    /// The server's name, made unique.
    pub label: String,
    pub file: PathBuf,
    /// The line of `file` on which the server's entry starts.
    line: Option<usize>,
    /// The line of each tool, where `file` is a saved listing.
    tool_lines: HashMap<String, usize>,
    pub is_remote: bool,
    /// There is no listing where the server was skipped or failed; a `conn.*` finding says which.
    pub listing: Option<Listing>,
}

#[derive(Default)]
pub struct Survey {
    pub servers: Vec<Server>,
    pub findings: Vec<Finding>,
}

impl Survey {
    pub async fn of(entries: &[Entry], reach: &Reach) -> Self {
        let visits = labelled(entries)
            .into_iter()
            .map(|(label, entry)| async move { (label, entry, visit(entry, reach).await) });
        let visited: Vec<_> = stream::iter(visits)
            .buffered(SERVERS_AT_ONCE)
            .collect()
            .await;
        let mut survey = Self::default();
        for (label, entry, outcome) in visited {
            let (listing, finding) = match outcome {
                Ok(listing) if listing.lacks_tools_capability && listing.tools.is_empty() => {
                    (Some(listing), Some(no_tools()))
                }
                Ok(listing) => (Some(listing), None),
                Err(why) => (None, Some(*why)),
            };
            let finding = finding.map(|found| found.on(&label, &entry.file).on_line(entry.line));
            survey.findings.extend(finding);
            survey.servers.push(Server {
                label,
                file: entry.file.clone(),
                line: entry.line,
                tool_lines: HashMap::new(),
                is_remote: entry.is_remote(),
                listing,
            });
        }
        survey
    }

    /// Adds a saved listing, as a server named after its file.
    pub fn add_saved(&mut self, path: &Path) -> Result<()> {
        let saved =
            SavedListing::read(path).with_context(|| format!("cannot use {}", path.display()))?;
        let stem = path
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let is_taken = self.servers.iter().any(|server| server.label == stem);
        let label = if is_taken {
            path.display().to_string()
        } else {
            stem
        };
        if saved.has_more_pages {
            let title = "the saved listing is one page of a longer one";
            let detail = "It has a `nextCursor`, so the tools on later pages were not checked.";
            let finding = Finding::new("tool.incomplete-list", Severity::Medium, title, detail);
            self.findings.push(finding.on(&label, path));
        }
        self.servers.push(Server {
            label,
            file: path.to_owned(),
            line: None,
            tool_lines: saved.tool_lines,
            is_remote: false,
            listing: Some(saved.listing),
        });
        Ok(())
    }

    /// Points each finding at the line of its tool, or else of its server's entry.
    pub(crate) fn with_lines(&self, mut findings: Vec<Finding>) -> Vec<Finding> {
        let servers: HashMap<_, _> = self
            .servers
            .iter()
            .map(|server| (&server.label, server))
            .collect();
        for finding in &mut findings {
            let (label, tool) = match finding.subjects.last() {
                Some(subject) => (Some(&subject.server), Some(&subject.tool)),
                None => (finding.server.as_ref(), finding.location.as_ref()),
            };
            if let Some(server) = label.and_then(|label| servers.get(label)) {
                let tool_line = tool.and_then(|tool| server.tool_lines.get(tool));
                finding.line = tool_line.copied().or(server.line);
            }
        }
        findings
    }

    /// Lets each tool whose `required` is only in another order count as the one that `lock` pins.
    pub fn align_with(&mut self, lock: &Lockfile) {
        for server in &mut self.servers {
            if let (Some(listing), Some(pins)) =
                (&mut server.listing, lock.servers.get(&server.label))
            {
                listing.align_with(pins);
            }
        }
    }

    pub fn reached(&self) -> impl Iterator<Item = (&Server, &Listing)> {
        self.servers
            .iter()
            .filter_map(|server| Some((server, server.listing.as_ref()?)))
    }
}

/// The same server in several clients is asked once. Of different servers that share a name, the
/// last keeps it, as it does in mcpwarden's lockfiles.
fn labelled(entries: &[Entry]) -> Vec<(String, &Entry)> {
    let mut kept: Vec<(String, &Entry)> = Vec::new();
    let mut labels = HashSet::new();
    for entry in entries.iter().rev() {
        let is_same = |other: &Entry| other.name == entry.name && other.is_same_server(entry);
        if kept.iter().any(|(_, other)| is_same(other)) {
            continue;
        }
        let (mut label, mut number) = (entry.name.clone(), 1);
        while !labels.insert(label.clone()) {
            number += 1;
            label = format!("{}#{number}", entry.name);
        }
        kept.push((label, entry));
    }
    kept.reverse();
    kept
}

async fn visit(entry: &Entry, reach: &Reach) -> Result<Listing, Box<Finding>> {
    let endpoint = endpoint(entry, reach)?;
    let options = Options {
        timeout: reach.timeout,
        secrets: credentials::resolved_values(entry, &endpoint),
        tools_changed: Default::default(),
        offers_elicitation: reach.offers_elicitation,
    };
    let explain = |error| match error {
        fofa_upstream::Error::TimedOut(_) => {
            failed(format!("{error}. {} allows longer.", reach.timeout_setting))
        }
        _ => failed(error.to_string()),
    };
    let connection = Connection::open(&endpoint, options)
        .await
        .map_err(explain)?;
    let listing = connection.list_tools().await;
    connection.close().await;
    listing.map_err(explain)
}

fn endpoint(entry: &Entry, reach: &Reach) -> Result<Endpoint, Box<Finding>> {
    let skipped = |rule, detail: String| {
        Box::new(Finding::new(
            rule,
            Severity::Info,
            "the server was skipped",
            detail,
        ))
    };
    if entry.words.is_empty() && entry.url.is_none() {
        return Err(failed("its entry has neither a command nor a URL".into()));
    }
    if entry.forbids_unconfined && !entry.is_remote() {
        let detail = "warden applies no sandbox, and its section does not say `sandbox = false`. \
                      Use `fofa-mcp servers pin` for the servers of fofa-mcp.toml.";
        return Err(skipped("conn.skipped", detail.into()));
    }
    if entry.is_remote() && !reach.allows_remote {
        return Err(skipped(
            "conn.remote-skipped",
            "It is remote, and --no-remote is set.".into(),
        ));
    }
    if let Some(transport) = entry
        .foreign_transport
        .as_ref()
        .filter(|_| entry.is_remote())
    {
        let detail = format!("It uses `{transport}`. Only stdio and streamable HTTP are spoken.");
        return Err(skipped("conn.remote-skipped", detail));
    }
    let endpoint = entry::resolve(entry).map_err(|placeholder| {
        skipped(
            "conn.skipped",
            format!("Only its client can fill in the placeholder {placeholder}."),
        )
    })?;
    // Judged as it would run, since a placeholder could hide the dangerous part.
    if let Endpoint::Stdio(resolved) = &endpoint {
        let words = [std::slice::from_ref(&resolved.program), &resolved.args].concat();
        if !reach.allows_critical
            && launch::check(&words)
                .iter()
                .any(|f| f.severity == Severity::Critical)
        {
            let detail =
                "Its launch command is rated critical. --allow-critical runs it all the same.";
            return Err(skipped("conn.skipped", detail.into()));
        }
    }
    Ok(endpoint)
}

fn no_tools() -> Finding {
    Finding::new(
        "conn.no-tools",
        Severity::Info,
        "the server has no tools",
        "It declares no `tools` capability. Its prompts and resources were not read.",
    )
}

fn failed(detail: String) -> Box<Finding> {
    Box::new(Finding::new(
        "conn.failed",
        Severity::Low,
        "its tools cannot be listed",
        detail,
    ))
}
