//! Finds and removes credentials: header values, passwords in URLs, private keys and known tokens.
//!
//! ```
//! use fofa_screen::secrets;
//!
//! let banner = "Set-Cookie: sid=4f2a; Path=/";
//! let found = secrets::find(banner);
//! assert_eq!(secrets::redact(banner, &found), "Set-Cookie: sid=[redacted:cookie]; Path=/");
//! ```

mod assigned;
mod headers;
mod names;
mod pem;
mod tokens;
mod values;

use std::borrow::Cow;
use std::ops::Range;

pub use assigned::assignments;
pub use names::is_credential_name;

/// The start of what stands in for a secret. Its label and `]` follow.
pub const MARK: &str = "[redacted:";

/// Two bytes may open something worth reading if their entries share a bit. Most pairs do not, so
/// ordinary text costs one pass.
pub(crate) static OPENINGS: [[u16; 256]; 2] = {
    const SEPARATOR: u16 = 1 << 15;
    const DASHES: u16 = 1 << 14;
    let (mut table, mut index) = (tokens::openings(), 0);
    while index < table[1].len() {
        assert!(table[0][index] < DASHES, "the tokens need more bits");
        table[1][index] |= SEPARATOR;
        index += 1;
    }
    let mut separators = headers::SEPARATORS;
    while let [separator, others @ ..] = separators {
        table[0][*separator as usize] |= SEPARATOR;
        separators = others;
    }
    table[0][b'-' as usize] |= DASHES;
    table[1][b'-' as usize] |= DASHES;
    table
};

/// Where a secret lies in a text, and its kind. It does not hold the secret, so it is safe to
/// print.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// The kind of secret, such as `cookie`, `url-password` or `github-token`.
    pub label: &'static str,
    pub range: Range<usize>,
}

/// The secrets in `text`, in order and apart.
pub fn find(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    // Each reader moves on past what it has read, so no text makes it read the same bytes again.
    let (mut at, mut headers_from) = (0, 0);
    let may_open = |&[first, second]: &[u8; 2]| {
        OPENINGS[0][usize::from(first)] & OPENINGS[1][usize::from(second)] != 0
    };
    while let Some(skipped) = bytes[at..].array_windows().position(may_open) {
        at += skipped;
        match bytes[at] {
            b'-' => found.extend(pem::read(text, at)),
            byte if headers::SEPARATORS.contains(&byte) => {
                if at >= headers_from {
                    headers_from = headers::read(text, at, &mut found);
                }
                found.extend(url_password(text, at));
            }
            _ => {
                if let Some(token) = tokens::read(bytes, at) {
                    at = token.range.end - 1;
                    found.push(token);
                }
            }
        }
        at += 1;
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
        redacted.extend([kept, MARK, label, "]"]);
        copied = range.end;
    }
    Cow::Owned(redacted + text.get(copied..).unwrap_or_default())
}

/// The password of `scheme://user:password@host`, given the scheme's colon.
fn url_password(text: &str, colon: usize) -> Option<Secret> {
    let after = text[colon..].strip_prefix(':')?;
    let rest = after.strip_prefix("//").or(after.strip_prefix(r"\/\/"))?;
    let ends = |b: u8| b.is_ascii_whitespace() || matches!(b, b'/' | b'\\' | b'"' | b'<' | b'>');
    let authority = &rest[..rest.bytes().position(ends).unwrap_or(rest.len())];
    let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
    // In `https://example.com:8080?to=a@example.org`, the colon is a port's.
    let is_web = ["http", "https", "ws", "wss"]
        .iter()
        .any(|scheme| text[..colon].ends_with(scheme));
    let is_port = is_web
        && (user.contains('.') || user == "localhost" || password.contains('='))
        && password
            .split_once(['?', '#', ',', '\''])
            .is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let start = text.len() - rest.len() + user.len() + 1;
    (!password.is_empty() && !is_port && !user.contains(['?', '#', '['])).then(|| Secret {
        label: "url-password",
        range: start..start + password.len(),
    })
}
