//! How the live servers differ from a lockfile.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use similar::{ChangeTag, TextDiff};

use super::scope;
use crate::survey::Server;
use crate::{Finding, Lockfile, Severity, Survey};
use fofa_base::screening::INSTRUCTIONS;
use fofa_base::text;
use fofa_upstream::pins::snapshot;
use fofa_upstream::pins::{Pin, Pins};
use fofa_upstream::{Listing, RemoteTool};

const SHOWN_HASH_DIGITS: usize = 12;
const MAX_CHANGE_CHARS: usize = 1500;

/// Unchanged words shown on each side of a change.
const CONTEXT_TOKENS: usize = 8;

/// After this the diff is coarser, but still right.
const DIFF_PATIENCE: Duration = Duration::from_millis(100);

/// `lock.*` and `scope.*`. Pins of servers that `is_selected` leaves out are not looked at.
pub fn compare(
    lock: &Lockfile,
    lock_path: &Path,
    survey: &Survey,
    has_unread_configs: bool,
    is_selected: impl Fn(&str) -> bool,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    if lock.version == 1 {
        let detail = "Version 1 keeps only hashes, so a change cannot be explained. Pin again.";
        findings.push(
            Finding::new(
                "lock.stale-format",
                Severity::Info,
                "the lockfile has an old format",
                detail,
            )
            .in_file(lock_path),
        );
    }
    if has_unread_configs {
        findings.push(
            unverified(
                Severity::Medium,
                "A config cannot be read, so its servers are unknown.",
            )
            .in_file(lock_path),
        );
    }
    for server in &survey.servers {
        let found = compare_server(lock, server).into_iter();
        findings.extend(found.map(|finding| finding.on(&server.label, &server.file)));
    }
    let is_gone = |name: &&String| {
        is_selected(name) && survey.servers.iter().all(|server| server.label != **name)
    };
    for name in lock.servers.keys().filter(is_gone) {
        let detail = "No config names it. Pin again to drop it from the lockfile.";
        findings.push(
            Finding::new(
                "lock.server-removed",
                Severity::Info,
                "a pinned server is gone",
                detail,
            )
            .on(name, lock_path),
        );
    }
    survey.with_lines(findings)
}

fn unverified(severity: Severity, detail: &str) -> Finding {
    Finding::new(
        "lock.unverified",
        severity,
        "there are tools that cannot be verified",
        detail,
    )
}

fn compare_server(lock: &Lockfile, server: &Server) -> Vec<Finding> {
    match (lock.servers.get(&server.label), &server.listing) {
        (None, None) => Vec::new(),
        (Some(_), None) => vec![unverified(
            Severity::High,
            "The server is pinned, but its tools cannot be listed.",
        )],
        (None, Some(_)) => {
            let added = Finding::new(
                "lock.server-added",
                Severity::Low,
                "a server is not pinned",
                "Inspect it, then pin it.",
            );
            // mcpwarden never pinned remote servers, and its lockfiles must keep passing.
            let failing = (!server.is_remote)
                .then(|| unverified(Severity::Medium, "The server is not pinned."));
            [added].into_iter().chain(failing).collect()
        }
        (Some(pins), Some(listing)) => {
            let mut findings = compare_tools(pins, listing);
            let pinned = lock.instructions.get(&server.label);
            if pinned.is_some_and(|pinned| *pinned != text::sha256(&listing.instructions)) {
                let detail = format!(
                    "They now read: {}",
                    text::one_line(&listing.instructions, MAX_CHANGE_CHARS)
                );
                let title = "the server's instructions have changed";
                findings.push(
                    Finding::new("lock.instructions-changed", Severity::High, title, detail)
                        .at(INSTRUCTIONS),
                );
            }
            findings
        }
    }
}

/// Every copy of a name is compared, so an altered one cannot hide behind a sound one.
fn compare_tools(pins: &Pins, listing: &Listing) -> Vec<Finding> {
    let mut findings = Vec::new();
    for tool in listing.tools.iter().filter(|tool| !tool.name.is_empty()) {
        let found = match pins.get(&tool.name) {
            Some(pin) if pin.hash == tool.hash => continue,
            Some(pin) => redefined(pin, tool),
            None => {
                let detail = format!(
                    "It says: {}",
                    text::one_line(tool.description(), MAX_CHANGE_CHARS)
                );
                vec![Finding::new(
                    "lock.tool-added",
                    Severity::Medium,
                    "a tool has been added",
                    detail,
                )]
            }
        };
        findings.extend(found.into_iter().map(|finding| finding.at(&tool.name)));
    }
    let names = listing.names();
    for name in pins.keys().filter(|name| !names.contains(name.as_str())) {
        findings.push(
            Finding::new(
                "lock.tool-removed",
                Severity::Info,
                "a pinned tool is gone",
                "The server no longer lists it.",
            )
            .at(name),
        );
    }
    findings
}

fn redefined(pin: &Pin, tool: &RemoteTool) -> Vec<Finding> {
    let short = |hash: &str| hash.chars().take(SHOWN_HASH_DIGITS).collect::<String>();
    let mut lines = vec![format!(
        "Pinned as {}, now {}.",
        short(&pin.hash),
        short(&tool.hash)
    )];
    let mut widened = None;
    if pin.schema.is_object() {
        let (old, new) = (&pin.schema, &snapshot::of(&tool.definition));
        let (marked, added_text) = diff_words(
            &text::cell(&old["description"]),
            &text::cell(&new["description"]),
        );
        lines.extend(
            changes(old, new, marked)
                .iter()
                .map(|line| text::one_line(line, MAX_CHANGE_CHARS)),
        );
        widened = scope::widened(old, new, &added_text);
    }
    let changed = Finding::new(
        "lock.tool-redefined",
        Severity::High,
        "a pinned tool has changed",
        lines.join("\n"),
    );
    [changed].into_iter().chain(widened).collect()
}

fn changes(old: &Value, new: &Value, marked_description: String) -> Vec<String> {
    let mut lines = Vec::new();
    if old["description"] != new["description"] {
        lines.push(format!("description: {marked_description}"));
    }
    for list in ["properties", "required"] {
        let added = scope::gained(old, new, list)
            .into_iter()
            .map(|name| format!("{{+{name}+}}"));
        let removed = scope::gained(new, old, list)
            .into_iter()
            .map(|name| format!("[-{name}-]"));
        let marked: Vec<_> = removed.chain(added).collect();
        lines.extend((!marked.is_empty()).then(|| format!("{list}: {}", marked.join(" "))));
    }
    for key in ["additionalProperties", "enums", "annotations"]
        .into_iter()
        .filter(|key| old[key] != new[key])
    {
        lines.push(format!("{key}: [-{}-] {{+{}+}}", old[key], new[key]));
    }
    if lines.is_empty() {
        lines.push("The change is in a part that lockfiles do not keep, such as a parameter's description.".to_owned());
    }
    lines
}

/// The changes marked as `git diff --word-diff` marks them, and the added words by themselves.
fn diff_words(old: &str, new: &str) -> (String, String) {
    let diff = TextDiff::configure()
        .timeout(DIFF_PATIENCE)
        .diff_words(old, new);
    let (mut hunks, mut added) = (Vec::new(), String::new());
    for group in diff.grouped_ops(CONTEXT_TOKENS) {
        let changes: Vec<_> = group.iter().flat_map(|op| diff.iter_changes(op)).collect();
        let mut hunk = String::new();
        for run in changes.chunk_by(|a, b| a.tag() == b.tag()) {
            let words: String = run.iter().map(|change| change.value()).collect();
            hunk += &match run[0].tag() {
                ChangeTag::Equal => words,
                ChangeTag::Delete => format!("[-{words}-]"),
                ChangeTag::Insert => {
                    added += &format!("{words} ");
                    format!("{{+{words}+}}")
                }
            };
        }
        hunks.push(hunk);
    }
    (hunks.join(" … "), added)
}
