//! Finds text in a tool's definition that is aimed at the model and against its user.

mod characters;
mod rules;

pub use rules::RULES;

use crate::hidden;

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
pub fn screen(_tool: &str, texts: &[(&str, &str)], _own_tools: &[&str]) -> Vec<Finding> {
    characters::screen(texts)
}

fn quote(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().take(MAX_QUOTE).collect();
    let line = words.join(" ");
    let shown: String = line.chars().take(MAX_QUOTE).collect();
    let more = if shown.len() < line.len() { "..." } else { "" };
    format!("\"{}{more}\"", hidden::escape(&shown))
}
