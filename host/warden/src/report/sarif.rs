//! SARIF 2.1.0.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use serde_json::{Value, json};
use url::Url;

use super::{ascii_json, gravest_first};
use crate::{Finding, Severity};
use fofa_base::text;

/// The length of the hashes that GitHub computes itself.
const LINE_HASH_DIGITS: usize = 16;

pub fn sarif(findings: &[Finding]) -> String {
    let sorted = gravest_first(findings);
    // Reversed, so that each rule is described by its gravest finding.
    let rules: BTreeMap<_, _> = sorted
        .iter()
        .rev()
        .map(|finding| (finding.rule, rule(finding)))
        .collect();
    let mut fingerprints = Fingerprints::default();
    let results: Value = sorted
        .iter()
        .map(|finding| result(finding, &mut fingerprints))
        .collect();
    ascii_json(&json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "fofa-mcp warden",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().collect::<Value>(),
            }},
            "results": results,
        }],
    }))
}

/// SARIF's level, and the score by which GitHub ranks alerts.
fn grade(severity: Severity) -> (&'static str, &'static str) {
    match severity {
        Severity::Critical => ("error", "9.5"),
        Severity::High => ("error", "8.0"),
        Severity::Medium => ("warning", "5.5"),
        Severity::Low => ("note", "2.0"),
        Severity::Info => ("note", "0.0"),
    }
}

fn rule(finding: &Finding) -> Value {
    json!({
        "id": finding.rule,
        "shortDescription": {"text": finding.title},
        "properties": {"tags": ["security"], "security-severity": grade(finding.severity).1},
    })
}

/// GitHub tells alerts apart by `primaryLocationLineHash` alone. Ours hashes what the finding is
/// about and not the line's text, which may hold a secret, or several findings.
#[derive(Default)]
struct Fingerprints {
    occurrences: HashMap<String, usize>,
}

impl Fingerprints {
    fn next(&mut self, finding: &Finding, place: &str) -> Value {
        let file = finding.file.as_deref().and_then(uri).unwrap_or_default();
        let hash = text::sha256(format!("{file} {} {place}", finding.rule));
        let occurrence = self.occurrences.entry(hash.clone()).or_default();
        *occurrence += 1;
        json!({
            "primaryLocationLineHash": format!("{hash:.LINE_HASH_DIGITS$}:{occurrence}"),
            "place/v1": text::sha256(format!("{} {place}", finding.rule)),
        })
    }
}

fn result(finding: &Finding, fingerprints: &mut Fingerprints) -> Value {
    let place = finding.place();
    let locations = finding.file.iter().map(|file| {
        json!({
            "physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": finding.line.unwrap_or(1)}},
            "logicalLocations": [{"fullyQualifiedName": place}],
        })
    });
    // In SARIF's text, square brackets make a link.
    let message = format!("{place}: {}. {}", finding.title, finding.detail)
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({
        "ruleId": finding.rule,
        "level": grade(finding.severity).0,
        "message": {"text": message.trim_start_matches(": ")},
        "locations": locations.collect::<Value>(),
        "partialFingerprints": fingerprints.next(finding, &place),
        "properties": {"severity": finding.severity},
    })
}

/// Relative where the file is below the working directory, which is how a service finds it in a
/// repository.
fn uri(file: &Path) -> Option<String> {
    let file = Url::from_file_path(std::path::absolute(file).ok()?).ok()?;
    let here = Url::from_directory_path(std::env::current_dir().ok()?).ok()?;
    Some(
        file.as_str()
            .strip_prefix(here.as_str())
            .unwrap_or(file.as_str())
            .to_owned(),
    )
}
