//! Secrets written into a config. A finding says where and of what kind, never what.

use fofa_upstream::entry::Entry;
use fofa_upstream::entry::credentials::{self, Evidence};

use crate::{Finding, Severity};

const ADVICE: &str = "Anyone who can read the config has it. Replace it, and pass the new one \
                      through a placeholder or the environment.";

pub fn check(entry: &Entry) -> Vec<Finding> {
    let mut findings: Vec<_> = credentials::find(entry)
        .map(|(location, evidence)| {
            let line = entry.value_lines.get(&location).copied();
            let finding = finding(evidence).on(&entry.name, &entry.file);
            finding.at(location).on_line(line.or(entry.line))
        })
        .collect();
    // One place gives one finding, the gravest.
    findings.sort_by(|a, b| (&a.location, b.severity).cmp(&(&b.location, a.severity)));
    findings.dedup_by(|a, b| a.location == b.location);
    findings
}

pub fn hardcoded(label: &str) -> Finding {
    let title = format!("a secret ({label}) is written in the config");
    Finding::new("secret.hardcoded", Severity::High, title, ADVICE)
}

fn finding(evidence: Evidence) -> Finding {
    match evidence {
        Evidence::Shape(label) => hardcoded(label),
        Evidence::Context => Finding::new(
            "secret.inline-credential",
            Severity::Medium,
            "a credential seems to be written in the config",
            ADVICE,
        ),
    }
}
