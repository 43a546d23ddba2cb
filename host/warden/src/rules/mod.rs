//! The rules, by what they look at: a config's entries, a server's tools, or a lockfile.

mod container;
mod drift;
pub mod launch;
mod packages;
mod scope;
pub mod secrets;
mod shadow;
mod similarity;
mod sketch;

pub use drift::compare;

use super::{Configs, Finding, Survey};
use fofa_upstream::entry::{Entry, credentials};
use fofa_upstream::pins::tool_rules;

/// `secret.*` and `command.*`.
pub fn scan(configs: &Configs) -> Vec<Finding> {
    let active = configs
        .entries
        .iter()
        .flat_map(|entry| [secrets::check(entry), commands(entry)].concat());
    let inactive = configs.inactive.iter().flat_map(secrets::check);
    active
        .chain(inactive)
        .chain(configs.loose_secrets.clone())
        .collect()
}

fn commands(entry: &Entry) -> Vec<Finding> {
    let line = entry.value_lines.get("command").copied();
    let secret_values = credentials::written_values(entry);
    let findings = launch::check(&entry.words).into_iter().map(|mut finding| {
        // After an unknown option, its value can be taken for the package, and quoted.
        finding.mask(&secret_values);
        finding.on(&entry.name, &entry.file).on_line(line)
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
    survey.with_lines(own.chain(shadow::check(survey)).collect())
}
