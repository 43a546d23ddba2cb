//! The rules, by what they look at: a config's entries, a server's tools, or a lockfile.

mod container;
mod drift;
pub mod launch;
mod packages;
mod scope;
mod secrets;
mod shadow;
mod similarity;
mod sketch;

pub use drift::compare;

use super::{Finding, Survey};
use fofa_upstream::entry::{Entry, credentials};
use fofa_upstream::pins::tool_rules;

/// `secret.*` and `command.*`.
pub fn scan(entries: &[Entry]) -> Vec<Finding> {
    let findings = entries.iter().flat_map(|entry| {
        // After an unknown option, its value can be taken for the package, and quoted.
        let (mut launched, secret_values) = (
            launch::check(&entry.words),
            credentials::written_values(entry),
        );
        for finding in &mut launched {
            finding.mask(&secret_values);
        }
        let found = secrets::check(entry).into_iter().chain(launched);
        found.map(|finding| finding.on(&entry.name, &entry.file))
    });
    findings.collect()
}

/// `poison.*`, `tool.*` and `shadow.*`.
pub fn inspect_tools(survey: &Survey) -> Vec<Finding> {
    let own = survey.reached().flat_map(|(server, listing)| {
        tool_rules::check(&server.label, listing)
            .into_iter()
            .map(|finding| finding.in_file(&server.file))
    });
    own.chain(shadow::check(survey)).collect()
}
