//! Findings for a person, a script or a code-scanning service. All three get the same list.

mod sarif;

use std::cmp::Reverse;

use serde_json::{Map, Value, json};

pub use sarif::sarif;

use super::Finding;
use fofa_base::{table, text};

const MAX_DETAIL_CHARS: usize = 8000;
const MAX_HEADING_CHARS: usize = 300;

fn gravest_first(findings: &[Finding]) -> Vec<&Finding> {
    let mut sorted: Vec<_> = findings.iter().collect();
    sorted.sort_by_key(|f| {
        (
            Reverse(f.severity),
            f.server.as_deref().unwrap_or(""),
            f.rule,
        )
    });
    sorted
}

/// In the order in which each severity first comes up.
fn counts<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Map<String, Value> {
    let mut counts = Map::new();
    for finding in findings {
        let count = counts.entry(finding.severity.name()).or_insert(json!(0));
        *count = json!(count.as_u64().unwrap_or(0) + 1);
    }
    counts
}

/// Indented and in ASCII, as Python writes it.
fn ascii_json(value: &Value) -> String {
    text::escape_json(&format!("{value:#}"), |c| c >= '\u{7f}')
}

pub fn json(findings: &[Finding]) -> String {
    ascii_json(&json!({"findings": gravest_first(findings), "summary": counts(findings)}))
}

pub fn human(findings: &[Finding]) -> String {
    if findings.is_empty() {
        return "no issues found".to_owned();
    }
    let sorted = gravest_first(findings);
    let server = |finding: &Finding| finding.server.clone().unwrap_or_else(|| "-".to_owned());
    let rows = sorted.iter().map(|f| {
        [
            f.severity.name(),
            server(f),
            f.rule.to_owned(),
            f.title.clone(),
        ]
    });
    let mut parts = vec![table::render(&["sev", "server", "rule", "what"], rows)];
    for finding in &sorted {
        let heading = format!("{} {}", finding.rule, finding.place());
        let line = finding
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let file = finding
            .file
            .as_ref()
            .map(|file| format!("\n(in {}{line})", file.display()));
        let detail = finding.detail.clone() + &file.unwrap_or_default();
        // Indenting keeps a server's text from posing as a line of ours.
        let detail = text::sanitize(&detail, MAX_DETAIL_CHARS).replace('\n', "\n    ");
        parts.push(format!(
            "{}\n    {detail}",
            text::one_line(heading.trim_end(), MAX_HEADING_CHARS)
        ));
    }
    let counts: Vec<_> = counts(sorted)
        .iter()
        .map(|(name, count)| format!("{count} {name}"))
        .collect();
    parts.push(format!(
        "{} finding(s): {}",
        findings.len(),
        counts.join(", ")
    ));
    parts.join("\n\n")
}
