//! Finds and removes credentials: header values, passwords in URLs, private keys and known tokens.
//!
//! ```
//! use fofa_screen::secrets;
//!
//! let banner = "Set-Cookie: sid=4f2a; Path=/";
//! let found = secrets::find(banner);
//! assert_eq!(secrets::redact(banner, &found), "Set-Cookie: sid=[redacted:cookie]; Path=/");
//! ```

mod headers;
mod names;
mod tokens;

use std::borrow::Cow;
use std::ops::Range;

pub use names::is_credential_name;

const PEM_OPENING: &str = "-----BEGIN ";
const PEM_CLOSING: &str = "-----END ";
/// Room for the longest label, `ENCRYPTED PRIVATE KEY`, and its dashes.
const MAX_PEM_LABEL_BYTES: usize = 40;

/// Where a secret lies in a text, and its kind. It does not hold the secret, so it is safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// Such as `cookie`, `url-password` or `github-token`.
    pub label: &'static str,
    pub range: Range<usize>,
}

/// The secrets in `text`, in order and apart.
pub fn find(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    // Each reader moves on past what it has read, so no text makes it read the same bytes again.
    let (mut at, mut headers_from) = (0, 0);
    let may_open = |&byte: &u8| matches!(byte, b':' | b'-') || tokens::may_open(byte);
    while let Some(skipped) = bytes[at..].iter().position(may_open) {
        at += skipped;
        let byte = bytes[at];
        let secret = match byte {
            b':' => {
                if at >= headers_from {
                    headers_from = headers::read(text, at, &mut found);
                }
                url_password(text, at)
            }
            b'-' => private_key(text, at),
            _ => tokens::read(bytes, at),
        };
        at += 1;
        if let Some(secret) = secret {
            // A URL's user name, which comes before its password, may be a token.
            if byte != b':' {
                at = secret.range.end;
            }
            found.push(secret);
        }
    }
    if found.len() > 1 { merge(found) } else { found }
}

/// Puts `secrets` in order, and makes one of those that overlap.
pub fn merge(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_unstable_by_key(|secret| (secret.range.start, secret.label));
    secrets.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
        }
        overlaps
    });
    secrets
}

/// `text` with `[redacted:LABEL]` for each of `secrets`, which come from [`find`] or [`merge`].
pub fn redact<'a>(text: &'a str, secrets: &[Secret]) -> Cow<'a, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut redacted, mut copied) = (String::new(), 0);
    for Secret { label, range } in secrets {
        let kept = text.get(copied..range.start).unwrap_or_default();
        redacted.extend([kept, "[redacted:", label, "]"]);
        copied = range.end;
    }
    Cow::Owned(redacted + text.get(copied..).unwrap_or_default())
}

/// The password of `scheme://user:password@host`, given the scheme's colon.
fn url_password(text: &str, colon: usize) -> Option<Secret> {
    let after = &text[colon + 1..];
    let rest = after.strip_prefix("//").or(after.strip_prefix(r"\/\/"))?;
    let ends = |b: u8| b.is_ascii_whitespace() || matches!(b, b'/' | b'\\' | b'"' | b'<' | b'>');
    let authority = &rest[..rest.bytes().position(ends).unwrap_or(rest.len())];
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    // In `example.com:8080?to=a@example.org`, the colon is a port's.
    let is_port = password
        .split_once(['?', '#', ',', '\''])
        .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let start = text.len() - rest.len() + user.len() + 1;
    (!password.is_empty() && !is_port && !user.contains(['?', '#', '['])).then(|| Secret {
        label: "url-password",
        range: start..start + password.len(),
    })
}

/// A PEM block. Banners are often cut short, so one with no closing line runs to the text's end.
fn private_key(text: &str, start: usize) -> Option<Secret> {
    let label_of = |line: &str| {
        let line = &line[..line.floor_char_boundary(MAX_PEM_LABEL_BYTES)];
        let (label, _) = line.split_once("-----")?;
        label
            .contains("PRIVATE KEY")
            .then_some(label.len() + "-----".len())
    };
    let body = text[start..].strip_prefix(PEM_OPENING)?;
    label_of(body)?;
    let left = body.match_indices(PEM_CLOSING).find_map(|(at, _)| {
        let line = &body[at + PEM_CLOSING.len()..];
        Some(line.len() - label_of(line)?)
    });
    Some(Secret {
        label: "private-key-block",
        range: start..text.len() - left.unwrap_or(0),
    })
}
