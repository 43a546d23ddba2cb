//! Makes a stranger's text harmless in a chat. Services read `@all` and `<at …>` as mentions, and their
//! clients make a link of anything that looks like a URL, a domain or an address.

use std::net::Ipv4Addr;

use fofa_base::text;

/// A host name has at most 253 characters, and may have a port.
const MAX_ASSET_CHARS: usize = 260;

/// Text on one line that mentions nobody and links to nothing.
pub fn text(raw: &str, max_chars: usize) -> String {
    let line = text::one_line(raw, max_chars);
    let line = line.replace("://", "[:]//").replace("](", "] (");
    let mut inert = String::new();
    for word in line.split_inclusive(' ') {
        let mut numbers = word.split(|c: char| !c.is_ascii_digit() && c != '.');
        let has_address = numbers.any(|it| it.trim_matches('.').parse::<Ipv4Addr>().is_ok());
        let mut characters = word.chars().peekable();
        while let Some(character) = characters.next() {
            let next = characters.peek();
            let goes_on =
                next.is_some_and(|c| c.is_alphabetic() || (has_address && c.is_numeric()));
            match character {
                '.' | '．' if goes_on => inert += "[.]",
                '@' | '＠' => inert += "(at)",
                '<' => inert.push('‹'),
                '>' => inert.push('›'),
                other => inert.push(other),
            }
        }
    }
    inert
}

/// A host name or an address stays as it is, so that it can be searched for. Anything else is text.
pub fn asset(raw: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:*[]".contains(c);
    if raw.len() <= MAX_ASSET_CHARS && raw.chars().all(is_plain) {
        raw.to_owned()
    } else {
        text(raw, MAX_ASSET_CHARS)
    }
}
