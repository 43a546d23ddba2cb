//! A list of queries, one a line.

use std::collections::HashSet;

use anyhow::{Result, ensure};

use super::Query;

/// Each costs a request at least, and FOFA's usual plans have this many a month.
const MAX_QUERIES: usize = 10_000;

/// Skips blank lines, `#` comments, and repeats, which would only cost quota.
pub fn parse(content: &str) -> Result<Vec<Query>> {
    let mut seen = HashSet::new();
    let queries: Vec<_> = (1..)
        .zip(content.replace("\r\n", "\n").split(['\n', '\r']))
        .map(|(line, text)| Query {
            text: unquote_cell(text.trim_matches(is_padding)),
            line: Some(line),
        })
        .filter(|query| !query.text.is_empty() && !query.text.starts_with('#'))
        .filter(|query| seen.insert(query.text.clone()))
        .collect();
    ensure!(!queries.is_empty(), "it holds no query");
    ensure!(
        queries.len() <= MAX_QUERIES,
        "it holds more than {MAX_QUERIES} queries; split it"
    );
    Ok(queries)
}

/// Joined files have a byte order mark in the middle, and old editors end a file with Ctrl-Z.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\u{1a}')
}

/// A spreadsheet saves the cell `app="x"` as `"app=""x"""`, with a separator for each empty cell
/// after it. No query looks like that.
fn unquote_cell(line: &str) -> String {
    let cell = line.trim_end_matches([',', ';']);
    if matches!(cell, "" | "\"\"") {
        return String::new();
    }
    let inner = cell
        .strip_prefix('"')
        .and_then(|rest| rest.strip_suffix('"'));
    match inner.filter(|inner| inner.contains("\"\"") && !inner.replace("\"\"", "").contains('"')) {
        Some(inner) => inner.replace("\"\"", "\""),
        None => line.to_owned(),
    }
}
