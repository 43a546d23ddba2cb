//! The rules, by what they look at: a config's entries, a server's tools, or a lockfile.

mod container;
mod drift;
pub mod launch;
mod packages;
mod scope;
pub mod secrets;
mod shadow;
mod similarity;
pub mod snapshot;
pub mod tools;

pub use drift::compare;

use super::configs::Entry;
use super::{Finding, Survey};
use crate::keys::Keys;

/// `secret.*` and `command.*`.
pub fn scan(entries: &[Entry], keys: &Keys) -> Vec<Finding> {
    let findings = entries.iter().flat_map(|entry| {
        // After an unknown option, its value can be taken for the package, and quoted.
        let (mut launched, secret_values) =
            (launch::check(&entry.words), secrets::written_values(entry));
        for finding in &mut launched {
            finding.mask(&secret_values);
        }
        let found = secrets::check(entry, keys).into_iter().chain(launched);
        found.map(|finding| finding.on(&entry.name, &entry.file))
    });
    findings.collect()
}

/// `poison.*`, `tool.*` and `shadow.*`.
pub fn inspect_tools(survey: &Survey) -> Vec<Finding> {
    let own = survey.reached().flat_map(|(server, listing)| {
        tools::check(&server.label, listing)
            .into_iter()
            .map(|finding| finding.in_file(&server.file))
    });
    own.chain(shadow::check(survey)).collect()
}
