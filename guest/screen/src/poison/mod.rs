//! Finds text in a tool's definition that is aimed at the model and against its user.
//!
//! A text is cut into `tokens`. The `lexicon` gives words and phrases their `classes`, which
//! `sentences` adjusts by context. `patterns`, `steering` and `cues` then look at classes alone,
//! so one rule serves English and Chinese.

mod characters;
mod chinese;
mod classes;
mod cues;
mod encoded;
mod english;
mod job;
mod lexicon;
mod names;
mod patterns;
mod rules;
mod sentences;
mod steering;
mod tokens;

use std::cmp::Reverse;
use std::collections::HashSet;

pub use rules::RULES;

use crate::hidden;
use job::Job;
use names::Names;
use rules::Rule;

/// Characters quoted in a finding: a long sentence.
const MAX_QUOTE: usize = 240;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    pub title: &'static str,
    /// The place and what matched there, on one line and with no hidden character.
    pub detail: String,
}

/// Screens one tool, or with `tool` empty a server's instructions. Each rule fires at most once.
///
/// `texts` are the tool's strings, each decoded and apart, as (place, text). A place is `name`,
/// `title`, `description`, `inputSchema`, `outputSchema`, `annotations`, `_meta` or `instructions`.
/// `own_tools` are the names of all tools of the same server.
pub fn screen(tool: &str, texts: &[(&str, &str)], own_tools: &HashSet<&str>) -> Vec<Finding> {
    let names = Names::new(tool, texts, own_tools);
    let mut findings = characters::screen(texts);
    let description = texts.iter().find(|(place, _)| *place == "description");
    let job = Job::new(
        &sentences::read(tool, &names),
        &sentences::read(description.map_or("", |(_, text)| text), &names),
    );
    let (character_findings, mut suspicion) = (findings.len(), None);
    // A schema says "type" and "string" many times over.
    let mut seen = HashSet::new();
    for &(place, text) in texts.iter().filter(|(_, text)| seen.insert(text)) {
        let sentences = sentences::read(text, &names);
        let steered = steering::find(&sentences, tool.is_empty());
        let report = |rule: Rule, span| {
            rule.finding(format!(
                "{place}: {}",
                quote(text.get(span).unwrap_or(text))
            ))
        };
        for (rule, span) in sentences.iter().flat_map(patterns::find).chain(steered) {
            if findings.iter().all(|finding| finding.rule != rule.id) {
                findings.push(report(rule, span));
            }
        }
        if findings
            .iter()
            .all(|finding| finding.rule != rules::ENCODED.id)
            && let Some(decoded) = encoded::find(text, &names)
        {
            findings.push(rules::ENCODED.finding(format!("{place}: decoded {}", quote(&decoded))));
        }
        suspicion = suspicion
            .or_else(|| cues::find(&sentences, &job).map(|(rule, span)| report(rule, span)));
    }
    // Weak cues would only be noise beside a clear finding in the wording.
    if findings.len() == character_findings {
        findings.extend(suspicion);
    }
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}

fn quote(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(MAX_QUOTE).collect();
    let line = words.join(" ");
    let shown: String = line.chars().take(MAX_QUOTE).collect();
    let more = if shown.len() < line.len() { "..." } else { "" };
    format!("\"{}{more}\"", hidden::escape(&shown))
}
