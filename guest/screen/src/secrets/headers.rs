//! HTTP headers that carry credentials, on lines of their own or quoted in JSON or a script.
//!
//! Names, schemes and attributes stay: they tell an analyst what the server runs.

use std::ops::Range;

use super::Secret;
use super::values::{self, Place};

#[derive(Clone, Copy, PartialEq)]
enum Header {
    SetCookie,
    Cookie,
    Credential,
}

/// The headers, which are matched by the end of the name, so `Proxy-Authorization` and `X-Api-Key`
/// are here too. A `-` also stands for `_`, as in `HTTP_X_API_KEY`.
const HEADERS: &[(&str, Header)] = &[
    ("set-cookie", Header::SetCookie),
    ("set-cookie2", Header::SetCookie),
    ("cookie", Header::Cookie),
    ("authorization", Header::Credential),
    ("api-key", Header::Credential),
    ("apikey", Header::Credential),
    ("api-token", Header::Credential),
    ("vault-token", Header::Credential),
    ("subject-token", Header::Credential),
    ("session-token", Header::Credential),
    ("auth-token", Header::Credential),
    ("access-token", Header::Credential),
    ("security-token", Header::Credential),
    ("private-token", Header::Credential),
];
const SCHEMES: &[&str] = &["basic", "bearer", "digest", "negotiate", "ntlm", "token"];
const ATTRIBUTES: &[&str] = &[
    "path", "domain", "expires", "max-age", "samesite", "priority", "version", "comment",
];
/// What servers send to clear a cookie. Such values are the same everywhere, and name the
/// framework.
const CLEARED: &[&str] = &["", "\"\"", "deleted", "deleteMe"];
/// A longer run of letters is more likely a key than a word.
const MAX_WORD_BYTES: usize = 12;
/// How far into a `Cookie` its first `=` is looked for. It bounds the work for each `cookie:`.
const MAX_COOKIE_LEAD_BYTES: usize = 256;
/// The bytes that may follow a header's name.
pub(super) const SEPARATORS: &[u8] = b":=,<";
/// What lies between a name and its value in `phpinfo()`.
const NEXT_CELL: &str = r#"</td><td class="v">"#;

/// Adds the secrets of the header whose name ends at `separator`, and says how far it has read.
pub(super) fn read(text: &str, separator: usize, found: &mut Vec<Secret>) -> usize {
    let Some((header, [lead, name, after])) = split(text, separator) else {
        return separator;
    };
    let is_header = match header {
        Header::SetCookie => true,
        Header::Cookie => starts_with_pair(after),
        Header::Credential => !is_prose(lead, name, after) && !is_code(lead, after),
    };
    if !is_header {
        return separator;
    }
    let mut end = separator;
    for value in values::read(text, text.len() - after.len(), Place::after(lead)) {
        end = value.end;
        match header {
            Header::Credential => found.extend(credential(text, value)),
            Header::SetCookie | Header::Cookie => cookies(text, value, header, found),
        }
    }
    end
}

/// The header whose name ends at `separator`, with the text before it, its name, and its value on.
fn split(text: &str, separator: usize) -> Option<(Header, [&str; 3])> {
    let (before, rest) = text.split_at(separator);
    let after = match rest.as_bytes() {
        // A URL's scheme, which is what most colons end.
        [b':', b'/', b'/', ..] => return None,
        [b'=', b'>', ..] => &rest[2..],
        [b'<', ..] => rest.strip_prefix(NEXT_CELL)?,
        _ => &rest[1..],
    };
    let written = before.trim_end_matches([' ', '\t']);
    let written = written
        .strip_suffix("&quot;")
        .or(written.strip_suffix("\x1b[0m"))
        .unwrap_or(written);
    let written = written.trim_end_matches(['"', '\'', '\\', ']']);
    let &(_, header) = HEADERS
        .iter()
        .find(|(ending, _)| ends_with(written, ending))?;
    let lead =
        written.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    let name = &written[lead.len()..];
    let is_header = match rest.as_bytes() {
        [b'=', b'>', ..] => true,
        [b'=', ..] => name.contains("HTTP_"),
        // As in `setRequestHeader("Authorization", "…")`.
        [b',', ..] => {
            lead.strip_suffix(['"', '\''])
                .is_some_and(|lead| lead.trim_ascii_end().ends_with('('))
                && after.trim_ascii_start().starts_with(['"', '\'', '`'])
        }
        _ => true,
    };
    is_header.then_some((header, [lead, name, after]))
}

/// Whether a cookie's pair follows. Scripts and notices are full of `cookie:`, but only a header
/// goes on with `name=` or `flag; name=`.
fn starts_with_pair(after: &str) -> bool {
    let mut start = &after[..after.floor_char_boundary(MAX_COOKIE_LEAD_BYTES)];
    start = values::skip_blanks(start);
    start = values::skip_blanks(start.strip_prefix('[').unwrap_or(start));
    let is_name = |name: &str| {
        !name
            .trim_ascii()
            .contains([' ', '\n', ',', '(', ')', '{', '}', '<', '>'])
    };
    start
        .split_once('=')
        .is_some_and(|(names, _)| names.split(';').all(is_name))
}

/// Whether the name is in code, as in `{authorization:t,…` or `"authorization":null,…`, where the
/// line may be a whole script.
fn is_code(lead: &str, after: &str) -> bool {
    let after = after.trim_ascii_start();
    let rest = after.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.$!".contains(c));
    let is_member = lead.ends_with(['"', '\'']) || lead.trim_end_matches(' ').ends_with(['{', ',']);
    is_member && rest.trim_ascii_start().starts_with([',', '}', '(', '{'])
}

/// Whether the name is in prose, as in the title `Device authorization: sign in`, with a word
/// before and a plain word after; or in `<p>Authorization: required</p>`.
fn is_prose(lead: &str, name: &str, after: &str) -> bool {
    let follows_word = lead
        .strip_suffix(' ')
        .is_some_and(|lead| lead.ends_with(char::is_alphabetic));
    let after = after.trim_ascii_start();
    let rest = after.trim_start_matches(char::is_alphabetic);
    let word = &after[..after.len() - rest.len()];
    let is_in_sentence =
        follows_word && (rest.is_empty() || rest.starts_with([' ', '.', ',', '<', '\r', '\n']));
    name.eq_ignore_ascii_case("authorization")
        && (is_in_sentence || (lead.ends_with('>') && rest.starts_with('<')))
        && (1..=MAX_WORD_BYTES).contains(&word.len())
        && !is_among(word, SCHEMES)
}

fn ends_with(name: &str, ending: &str) -> bool {
    let mut pairs = name.bytes().rev().zip(ending.bytes().rev());
    name.len() >= ending.len()
        && pairs.all(|(byte, known)| {
            byte.to_ascii_lowercase() == known || (byte, known) == (b'_', b'-')
        })
}

fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

fn credential(text: &str, value: Range<usize>) -> Option<Secret> {
    let written = text[value.clone()].trim_ascii_end();
    let end = value.start + written.len();
    let written = written.trim_ascii_start();
    let secret = match written.split_once([' ', '\t', '\r', '\n']) {
        Some((scheme, secret)) if is_among(scheme, SCHEMES) => secret.trim_ascii_start(),
        _ if is_among(written, SCHEMES) => "",
        _ => written,
    };
    let is_placeholder = secret.starts_with("${") || secret.starts_with("{{");
    (!secret.is_empty() && !is_placeholder).then(|| Secret {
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
