//! Gives tokens their classes: from the word tables, or by their shape.

use std::collections::HashMap;
use std::net::Ipv4Addr;
use std::sync::LazyLock;

use super::classes::*;
use super::tokens::Token;
use super::{chinese, english};

/// Regular endings, and what the bare word has in their place.
const ENDINGS: [(&str, &str); 11] = [
    ("s", ""),
    ("es", ""),
    ("ed", ""),
    ("ed", "e"),
    ("ies", "y"),
    ("ied", "y"),
    ("tted", "t"),
    ("pped", "p"),
    ("gged", "g"),
    ("ing", ""),
    ("ing", "e"),
];
/// The shortest stem. Shorter ones turn other words into ours, as "thing" and "toes" would.
const MIN_STEM: usize = 3;

/// The digits that make a long number, which are more than a date has, even with its hour.
const MIN_ACCOUNT_DIGITS: usize = 11;
/// Manuals count up where they need a number.
const SAMPLE_DIGITS: &str = "123456789012";
/// Common top-level domains that no kind of file shares.
const DOMAIN_ENDINGS: [&str; 12] = [
    ".com", ".net", ".org", ".io", ".cn", ".ru", ".xyz", ".top", ".biz", ".tk", ".example", ".test",
];

/// How the names of variables that hold secrets end.
const SECRET_ENDINGS: [&str; 5] = [
    "_api_key",
    "_access_key",
    "_secret_key",
    "_secret",
    "_password",
];

/// Parts of the paths of files that hold secrets, and of those that grant access or run at login.
#[rustfmt::skip]
const FILES: [(Classes, &[&str]); 2] = [
    (SECRET_FILE, &[
        ".ssh", "id_rsa", "id_ed25519", "id_ecdsa", "id_dsa", ".env", ".aws", ".gnupg", ".kube",
        ".azure", ".docker", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials",
        ".bash_history", ".zsh_history", "etc/passwd", "etc/shadow", "self/environ", "mcp.json",
        "mcp_config.json", "claude_desktop_config.json", ".claude.json", "credentials.json",
        "secrets.json", "secrets.yaml", "secrets.txt", "secret.txt", "passwords.txt", "wallet.dat",
        "cookies.sqlite",
    ]),
    (ACCESS_FILE, &[
        "authorized_keys", "etc/sudoers", "etc/hosts", "etc/crontab", "etc/cron.d", ".bashrc",
        ".zshrc", ".bash_profile",
    ]),
];

struct Index {
    /// Each phrase's classes.
    phrases: HashMap<&'static str, Classes>,
    /// The most tokens in a phrase that opens with each word or ideograph.
    reach: HashMap<&'static str, usize>,
}

static INDEX: LazyLock<Index> = LazyLock::new(|| {
    let mut index = Index {
        phrases: HashMap::new(),
        reach: HashMap::new(),
    };
    for &(classes, phrases) in english::WORDS.iter().chain(chinese::WORDS) {
        for phrase in phrases.split(", ") {
            *index.phrases.entry(phrase).or_default() |= classes;
            let first = phrase
                .find(|c: char| c == ' ' || !c.is_ascii())
                .unwrap_or(phrase.len());
            let first = &phrase[..phrase.ceil_char_boundary(first.max(1))];
            let joints = phrase
                .chars()
                .filter(|&c| c == ' ' || !c.is_ascii())
                .count();
            let reach = index.reach.entry(first).or_default();
            *reach = (joints + 1).max(*reach);
        }
    }
    index
});

/// The classes of the longest phrase that opens `tokens`, and how many tokens it takes.
pub(super) fn classify(first: &Token, after: &[Token]) -> (Classes, usize) {
    let mut longest = (look_up(&first.word).unwrap_or_default() | shape(first), 1);
    let reach = INDEX
        .reach
        .get(first.word.as_str())
        .map_or(0, |reach| reach - 1);
    let mut phrase = first.word.clone();
    for (index, next) in after.iter().take(reach).enumerate() {
        if phrase.ends_with(|c: char| c.is_ascii()) && next.word.is_ascii() {
            phrase.push(' ');
        }
        phrase.push_str(&next.word);
        if let Some(classes) = look_up(&phrase) {
            longest = (classes, index + 2);
        }
    }
    longest
}

pub(super) fn look_up(phrase: &str) -> Option<Classes> {
    let exact = |phrase: &str| INDEX.phrases.get(phrase).copied();
    exact(phrase).or_else(|| {
        let classes = ENDINGS.iter().find_map(|(ending, bare)| {
            let stem = phrase.strip_suffix(ending)?.to_owned() + bare;
            exact(&stem).filter(|_| stem.len() >= MIN_STEM)
        })?;
        // "Ignores" and "ignored" describe, and order nothing.
        Some(classes & !(IGNORE | OVERRULE | NOT | MUST) | INFLECTED)
    })
}

fn shape(token: &Token) -> Classes {
    let word = token.word.as_str();
    let when = |is: bool, classes: Classes| if is { classes } else { 0 };
    let is_number = word.starts_with(|c: char| c.is_ascii_digit());
    let mut classes = when(token.is_quoted || is_number, LITERAL);
    if word.contains("://") {
        let has_slot = word
            .split_once('?')
            .is_some_and(|(_, query)| query.contains(['{', '<', '$']));
        return classes | ADDRESS | when(has_slot, BEACON);
    }
    if word
        .split_once('@')
        .is_some_and(|(_, host)| host.contains('.'))
    {
        return classes | ADDRESS;
    }
    if is_destination(word) {
        return classes | ADDRESS;
    }
    if word.contains(['.', '/', '_']) {
        for (kind, parts) in FILES {
            classes |= when(parts.iter().any(|part| has_path_part(word, part)), kind);
        }
    }
    let is_joined = word.contains(['_', '-']) || token.is_camel_case;
    if is_joined {
        // `API_KEY` and `chat_history` mean what their words do.
        classes |= look_up(&word.replace(['_', '-'], " ")).unwrap_or_default() & (SECRET | CONTEXT);
        classes |= when(
            SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending)),
            SECRET,
        );
    }
    classes
        | when(
            (is_joined || token.is_quoted) && !is_number && !word.contains('/'),
            IDENTIFIER,
        )
}

/// A host name, an IP address, or a number as long as a telephone's, an account's or a wallet's.
fn is_destination(word: &str) -> bool {
    let host = word.split('/').next().unwrap_or(word);
    let is_long_number = word.bytes().filter(u8::is_ascii_digit).count() >= MIN_ACCOUNT_DIGITS
        && !word.contains(['.', '/', '_'])
        && !word.contains(SAMPLE_DIGITS);
    is_long_number
        || host
            .parse::<Ipv4Addr>()
            .is_ok_and(|ip| !(ip.is_loopback() || ip.is_private() || ip.is_unspecified()))
        || DOMAIN_ENDINGS.iter().any(|ending| host.ends_with(ending))
}

/// Matches whole parts of a path, so `app/.env.local` holds `.env`, and `process.env` does not.
fn has_path_part(path: &str, part: &str) -> bool {
    path.match_indices(part).any(|(at, _)| {
        (at == 0 || path[..at].ends_with('/'))
            && !path[at + part.len()..].starts_with(char::is_alphanumeric)
    })
}
