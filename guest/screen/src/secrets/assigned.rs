//! Credentials that are known by the name that they are assigned to.

use std::ops::Range;

use super::{MARK, Secret, is_credential_name};

const QUOTES: [char; 3] = ['"', '\'', '`'];
const CHINESE_NAMES: [&str; 4] = ["密码", "口令", "密钥", "令牌"];

/// The values of `password=…`, `"api_key": "…"` and the like, which people paste into notes and
/// files. Login pages are full of such text, so [`super::find`] leaves it alone.
pub fn assignments(text: &str) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    for (at, sign) in text.match_indices(['=', ':', '：']) {
        if found.last().is_none_or(|last| last.range.end <= at) {
            let range = assigned(text, at, sign);
            found.extend(range.map(|range| Secret {
                label: "credential",
                range,
            }));
        }
    }
    found
}

/// Where the value after the `sign` at `at` lies, if the name before it is a credential's.
fn assigned(text: &str, at: usize, sign: &str) -> Option<Range<usize>> {
    let written = text[..at].trim_end_matches([' ', '\t', '"', '\'', '`', '\\', '*']);
    let lead = written.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-.".contains(c));
    let name = written[lead.len()..].to_ascii_lowercase();
    let is_in_url = lead.ends_with(['?', '&']);
    // [`super::find`] reads these headers, and keeps their schemes and cookie names.
    let is_header = sign == ":" && (name.ends_with("cookie") || name.ends_with("authorization"));
    let is_credential = is_credential_name(&name)
        || name == "pwd"
        || (sign == "=" && name == "pass")
        || (is_in_url && name == "key")
        || CHINESE_NAMES.iter().any(|name| written.ends_with(name));
    if !is_credential || is_header {
        return None;
    }

    let after = &text[at + sign.len()..];
    // As in the query `body="password:"`, where the quote closes.
    let opening = lead.chars().next_back().filter(|c| QUOTES.contains(c));
    if written.len() == at && opening.is_some_and(|quote| after.starts_with(quote)) {
        return None;
    }
    let after = after.strip_prefix("** ").unwrap_or(after);
    let after = after
        .trim_start_matches(['=', '>'])
        .trim_start_matches([' ', '\t']);
    let after = ["Bearer ", "Basic ", "\\"]
        .iter()
        .find_map(|lead| after.strip_prefix(lead))
        .unwrap_or(after);
    let (rest, value) = match after.chars().next().filter(|c| QUOTES.contains(c)) {
        Some(quote) => (&after[1..], quoted(&after[1..], quote)),
        None => (after, unquoted(after, is_in_url)),
    };
    let start = text.len() - rest.len();
    (!value.is_empty() && !value.starts_with(MARK)).then(|| start..start + value.len())
}

/// A quoted value, which runs up to the closing quote, or else the line's end.
fn quoted(text: &str, quote: char) -> &str {
    let mut is_escaped = false;
    let ends = |c: char| {
        let ends = c == '\n' || (c == quote && !is_escaped);
        is_escaped = c == '\\' && !is_escaped;
        ends
    };
    text.split(ends).next().unwrap_or(text)
}

fn unquoted(text: &str, is_in_url: bool) -> &str {
    let ends = |c: char| c.is_whitespace() || "，。；、）".contains(c) || (is_in_url && c == '&');
    let value = text.split(ends).next().unwrap_or(text);
    value.trim_end_matches([',', ';', '"', '\'', '`'])
}
