//! Host names: their usual spelling, and how they nest.

use std::borrow::Cow;

use unicode_width::UnicodeWidthChar;

use crate::suffixes;

/// The limits of the DNS.
const MAX_NAME_BYTES: usize = 253;
const MAX_LABEL_BYTES: usize = 63;

/// `text` as the DNS has it, if it is a host name: in lower case, with no final dot, and with
/// international labels in their `xn--` form.
pub fn parse(text: &str) -> Option<String> {
    let text = to_ascii(text)?;
    let name = text.strip_suffix('.').unwrap_or(&text);
    // A name cannot end in a number: `192.0.2.300` is a mistyped address.
    let ends_in_number = name.rsplit('.').next()?.bytes().all(|b| b.is_ascii_digit());
    (name.len() <= MAX_NAME_BYTES && name.split('.').all(is_label) && !ends_in_number)
        .then(|| name.to_ascii_lowercase())
}

fn to_ascii(text: &str) -> Option<Cow<'_, str>> {
    if text.is_ascii() {
        return Some(text.into());
    }
    // IDNA would also encode symbols, which are a remark or a wrong encoding rather than a name.
    let is_mark = |c: char| c.width() == Some(0);
    let is_of_name = |c: char| c.is_alphanumeric() || is_mark(c) || "-_.。．｡".contains(c);
    if text.chars().count() > MAX_NAME_BYTES || !text.chars().all(is_of_name) {
        return None;
    }
    idna::domain_to_ascii(text).ok().map(Cow::Owned)
}

fn is_label(label: &str) -> bool {
    (1..=MAX_LABEL_BYTES).contains(&label.len())
        && label
            .bytes()
            .all(|b| b.is_ascii_alphanumeric() || matches!(b, b'-' | b'_'))
        && !label.starts_with('-')
        && !label.ends_with('-')
}

/// The name in one of FOFA's `host` cells, which may have a scheme, a port or a path.
pub fn in_cell(host: &str) -> &str {
    let rest = match host.split_once("://") {
        Some((scheme, rest)) if scheme.bytes().all(|b| b.is_ascii_alphanumeric()) => rest,
        _ => host,
    };
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or(rest);
    let name = match authority.rsplit_once(':') {
        Some((name, port)) if port.bytes().all(|b| b.is_ascii_digit()) => name,
        _ => authority,
    };
    name.strip_suffix('.').unwrap_or(name)
}

/// Whether `name` is `domain` or lies below it.
pub fn is_within(name: &str, domain: &str) -> bool {
    let split = name
        .len()
        .checked_sub(domain.len())
        .and_then(|at| name.split_at_checked(at));
    split.is_some_and(|(below, tail)| {
        tail.eq_ignore_ascii_case(domain) && (below.is_empty() || below.ends_with('.'))
    })
}

/// Whether `name` is a registry's suffix, such as `co.uk`, under which anyone can register.
/// Here and in [`is_root`], the name is spelt as [`parse`] gives it.
pub fn is_public_suffix(name: &str) -> bool {
    name.split('.').count() <= suffixes::icann_labels(name)
}

/// Whether `domain` is surely what FOFA's `domain` holds for the names below it.
///
/// FOFA follows the public suffix list, but may or may not use its private section. So neither
/// `github.io` nor `acme.github.io` is a root, and both are asked for by `host`.
pub fn is_root(domain: &str) -> bool {
    let above = domain.split('.').count() - 1;
    above == suffixes::labels(domain) && above == suffixes::icann_labels(domain)
}

/// Whether `text` is surely a name below a root domain. A name that may be either is not.
pub fn is_subdomain(text: &str) -> bool {
    parse(text).is_some_and(|name| name.split('.').count() > suffixes::labels(&name) + 1)
}
