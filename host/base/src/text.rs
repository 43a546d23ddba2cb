//! Text on its way in from files, and on its way out to people.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use fofa_screen::hidden;
use regex::Regex;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::output;

/// Settings, query lists and client configs are far smaller; a larger file is the wrong file.
const MAX_TEXT_FILE_BYTES: u64 = 64 << 20;

/// This many digits tell the queries of one log apart.
const FINGERPRINT_DIGITS: usize = 12;

/// Reads a text file as people save them: UTF-8, or UTF-16 with a byte order mark.
pub fn read_file(path: &Path) -> io::Result<String> {
    read(File::open(path)?)
}

pub fn read(source: impl Read) -> io::Result<String> {
    let bytes = read_bounded(source, MAX_TEXT_FILE_BYTES)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed || text.contains('\0') {
        return Err(io::Error::other("it is not UTF-8 text; save it as UTF-8"));
    }
    Ok(text.into_owned())
}

pub fn read_bounded(source: impl Read, max_bytes: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(max_bytes + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > max_bytes {
        let mib = max_bytes >> 20;
        return Err(io::Error::other(format!("it is larger than {mib} MiB")));
    }
    Ok(bytes)
}

/// What is left of a cell that a guard has masked. It has the form of the policy's own marks.
pub const MASK: &str = "[redacted:guard]";

/// The line, from 1, on which a byte offset lies.
pub fn line_number(text: &str, offset: usize) -> usize {
    1 + text.bytes().take(offset).filter(|&b| b == b'\n').count()
}

/// Outside text, cut to `max_chars` and with its hidden characters spelt out.
pub fn sanitize(text: &str, max_chars: usize) -> String {
    // Keys go first: no writer would recognise one that has been cut, or wrapped in a table.
    let text = &*output::without_keys(text);
    match text.char_indices().nth(max_chars) {
        Some((cut, _)) => format!("{}…", hidden::escape(&text[..cut])),
        None => hidden::escape(text).into_owned(),
    }
}

/// Text as [`sanitize`] returns it, which also cannot start a line of its own.
pub fn one_line(text: &str, max_chars: usize) -> String {
    sanitize(&text.replace(['\r', '\n', '\t'], " "), max_chars)
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// The length and the SHA-256 of all that `source` gives.
pub fn sha256_of(mut source: impl Read) -> io::Result<(u64, String)> {
    let mut hasher = Sha256::new();
    let length = io::copy(&mut source, &mut hasher)?;
    Ok((length, hex::encode(hasher.finalize())))
}

/// A short digest, which stands for a query or arguments in a log without showing them.
pub fn fingerprint(text: &str) -> String {
    let mut digest = sha256(text);
    digest.truncate(FINGERPRINT_DIGITS);
    digest
}

/// Describes a TOML error. The parser's own message would quote the line, which may hold a secret.
pub fn toml_error(content: &str, error: &toml::de::Error) -> String {
    let line = line_number(content, error.span().map_or(0, |span| span.start));
    let hint = match content.lines().nth(line - 1) {
        Some(text) if text.contains('\\') => " Put a Windows path in single quotes.",
        Some(text) if text.contains('\u{a0}') => " The line has a no-break space; use a plain one.",
        _ => "",
    };
    let message = error
        .message()
        .trim()
        .replace("expected f64", "expected a number, without quotes");
    format!("line {line}: {message}.{hint}")
}

/// A JSON value as the text of a cell.
pub fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The cells of a row that is an object or an array, in the order of `columns`.
pub fn cells(row: &Value, columns: &[String]) -> Vec<String> {
    let found = columns
        .iter()
        .enumerate()
        .map(|(at, name)| row.get(name).or(row.get(at)));
    found
        .map(|value| value.map(cell).unwrap_or_default())
        .collect()
}

/// Rewrites the characters of JSON text that `must_escape` picks as `\uXXXX`.
pub fn escape_json(json: &str, must_escape: impl Fn(char) -> bool) -> String {
    let mut escaped = String::with_capacity(json.len());
    for c in json.chars() {
        if must_escape(c) {
            escaped.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Compiles a pattern that is written in the host's source, and that a test runs.
#[expect(clippy::expect_used, reason = "no outside input reaches the pattern")]
pub fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}
