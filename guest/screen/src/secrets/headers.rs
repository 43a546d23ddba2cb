//! HTTP headers that carry credentials, on lines of their own or quoted in JSON or a script.
//!
//! Names, schemes and attributes stay: they tell an analyst what the server runs.

use std::ops::Range;

use super::Secret;

#[derive(Clone, Copy, PartialEq)]
enum Header {
    SetCookie,
    Cookie,
    Credential,
}

/// By the end of the name, so `Proxy-Authorization` and `X-Api-Key` are here too.
const HEADERS: &[(&str, Header)] = &[
    ("set-cookie", Header::SetCookie),
    ("set-cookie2", Header::SetCookie),
    ("cookie", Header::Cookie),
    ("authorization", Header::Credential),
    ("api-key", Header::Credential),
    ("auth-token", Header::Credential),
    ("access-token", Header::Credential),
    ("security-token", Header::Credential),
    ("private-token", Header::Credential),
];
const SCHEMES: &[&str] = &["basic", "bearer", "digest", "negotiate", "ntlm", "token"];
const ATTRIBUTES: &[&str] = &[
    "path", "domain", "expires", "max-age", "samesite", "priority", "version", "comment",
];
/// What servers send to clear a cookie. Such values are the same everywhere, and name the framework.
const CLEARED: &[&str] = &["", "\"\"", "deleted", "deleteMe"];
/// A longer run of letters is more likely a key than a word.
const MAX_WORD_BYTES: usize = 12;

/// Adds the secrets of the header whose name ends at `colon`, and says how far it has read.
pub(super) fn read(text: &str, colon: usize, found: &mut Vec<Secret>) -> usize {
    // A URL's scheme, which is what most colons end.
    if text[colon..].starts_with("://") {
        return colon;
    }
    let written = text[..colon].trim_end_matches([' ', '\t']);
    let name = written.trim_end_matches(['"', '\'', '\\']);
    let Some(&(ending, header)) = HEADERS.iter().find(|(ending, _)| ends_with(name, ending)) else {
        return colon;
    };
    let (lead, after) = (&name[..name.len() - ending.len()], &text[colon + 1..]);
    let is_header = match header {
        Header::SetCookie => true,
        Header::Cookie => starts_with_pair(after),
        Header::Credential => !is_prose(lead, after) && !is_code(lead, after),
    };
    if !is_header {
        return colon;
    }
    let value = value(text, colon + 1);
    match header {
        Header::Credential => found.extend(credential(text, value.clone())),
        Header::SetCookie | Header::Cookie => cookies(text, value.clone(), header, found),
    }
    value.end
}

/// Scripts and notices are full of `cookie:`, but only a header goes on with `name=`.
fn starts_with_pair(after: &str) -> bool {
    let name = after.trim_start_matches([' ', '\t', '"', '\'', '[', '\\']);
    name.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_-.$%[]".contains(c))
        .starts_with('=')
}

/// As in `{authorization:t,…` or `"authorization":null,…`, where the line may be a whole script.
fn is_code(lead: &str, after: &str) -> bool {
    let after = after.trim_ascii_start();
    let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.$!".contains(c));
    lead.ends_with(['{', ',', '"', '\'']) && rest.starts_with([',', '}', '(', '{'])
}

/// As in the title `Device authorization: sign in`: a word before, and a plain word after.
fn is_prose(lead: &str, after: &str) -> bool {
    let follows_word = lead
        .strip_suffix(' ')
        .is_some_and(|lead| lead.ends_with(char::is_alphabetic));
    let after = after.trim_ascii_start();
    let rest = after.trim_start_matches(char::is_alphabetic);
    let word = &after[..after.len() - rest.len()];
    follows_word
        && (1..=MAX_WORD_BYTES).contains(&word.len())
        && (rest.is_empty() || rest.starts_with([' ', '.', ',', '<', '\r', '\n']))
        && !is_among(word, SCHEMES)
}

fn ends_with(name: &str, ending: &str) -> bool {
    let tail = name
        .len()
        .checked_sub(ending.len())
        .and_then(|at| name.get(at..));
    tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending))
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

/// A value runs to the end of its line, real or escaped, or to the quote that closes it.
fn value(text: &str, from: usize) -> Range<usize> {
    let rest = text[from..].trim_start_matches([' ', '\t']);
    let opening = ["\"", "'", "[\"", "\\\""]
        .iter()
        .find(|&opening| rest.starts_with(opening));
    let start = text.len() - rest.len() + opening.map_or(0, |opening| opening.len());
    let closing = opening.map(|opening| opening.strip_prefix('[').unwrap_or(opening));
    let bytes = text.as_bytes();
    let ends = |&at: &usize| match &bytes[at..] {
        [b'\r' | b'\n', ..] | [b'\\', b'r', b'\\', b'n', ..] => true,
        // A list of values is read as one.
        [b'"', b',', b'"', ..] if opening == Some(&"[\"") => false,
        rest => closing.is_some_and(|closing| {
            let is_inner = opening == Some(&"[\"") && bytes[..at].ends_with(b"\",");
            rest.starts_with(closing.as_bytes()) && bytes[at - 1] != b'\\' && !is_inner
        }),
    };
    start..(start..bytes.len()).find(ends).unwrap_or(bytes.len())
}

fn credential(text: &str, value: Range<usize>) -> Option<Secret> {
    let written = text[value.clone()].trim_ascii_end();
    let secret = match written.split_once(' ') {
        Some((scheme, secret)) if is_among(scheme, SCHEMES) => secret.trim_ascii_start(),
        _ if is_among(written, SCHEMES) => "",
        _ => written,
    };
    let end = value.start + written.len();
    (!secret.is_empty()).then(|| Secret {
        label: "authorization",
        range: end - secret.len()..end,
    })
}

fn cookies(text: &str, value: Range<usize>, header: Header, found: &mut Vec<Secret>) {
    let mut start = value.start;
    for (index, part) in text[value].split(';').enumerate() {
        let end = start + part.trim_ascii_end().len();
        start += part.len() + 1;
        let part = part.trim_ascii();
        let pair = match header {
            Header::SetCookie if index > 0 => folded_cookie(part),
            _ => part,
        };
        let secret = match pair.split_once('=') {
            Some((_, secret)) => secret.trim_ascii_start(),
            None if header == Header::SetCookie && index == 0 => pair,
            None => "",
        };
        if !CLEARED.contains(&secret) {
            found.push(Secret {
                label: "cookie",
                range: end - secret.len()..end,
            });
        }
    }
}

/// What is left of `part` after its attribute: a proxy may join cookies, as in `Path=/, next=1`.
fn folded_cookie(mut part: &str) -> &str {
    while let Some((name, value)) = part.split_once('=')
        && is_among(name.trim_ascii(), ATTRIBUTES)
    {
        part = value.split_once(',').map_or("", |(_, rest)| rest);
    }
    part
}
