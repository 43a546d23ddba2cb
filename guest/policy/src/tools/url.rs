//! The field `url`, which FOFA does not have: its `host` comes in many forms, and `link` can be
//! empty.

use std::net::{IpAddr, Ipv6Addr};

use fofa_dsl::names;

/// A URL for a web service, `ip:port` for any other, and nothing for a row that names no machine.
/// The cells are those of [`URL_SOURCES`](crate::fields::URL_SOURCES).
pub(super) fn build([host, ip, port, protocol]: [&str; 4]) -> String {
    let (scheme, rest) = host.split_once("://").unwrap_or(("", host));
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    let (name, address) = (names::in_cell(host), address(ip));
    // With no brackets, an IPv6 address cannot be told from its port, so the other cells decide.
    let is_bare_ipv6 = !authority.starts_with('[') && authority.matches(':').count() > 1;
    let (named, own_port) = match is_bare_ipv6 {
        true => (address.clone().or_else(|| self::address(authority)), None),
        false => (
            self::address(name).or_else(|| is_name(name).then(|| name.to_owned())),
            authority
                .rsplit_once(':')
                .and_then(|(_, port)| number(port)),
        ),
    };
    let port = own_port.or_else(|| number(port));
    let stated = [scheme, transport(protocol)]
        .into_iter()
        .find(|text| !text.is_empty());
    // FOFA writes a plain HTTP site with no scheme, and at times with no protocol.
    let stated =
        stated.or_else(|| (!is_bare_ipv6 && names::parse(name).is_some()).then_some("http"));
    let web = [("http", 80), ("https", 443)]
        .into_iter()
        .find(|(web, _)| stated.is_some_and(|stated| stated.eq_ignore_ascii_case(web)));
    let (lead, machine, port) = match web {
        Some((scheme, usual)) => (
            format!("{scheme}://"),
            named.or(address),
            port.filter(|&port| port != usual),
        ),
        None => (String::new(), address.or(named), port),
    };
    match (machine, port) {
        (Some(machine), Some(port)) => format!("{lead}{machine}:{port}"),
        (Some(machine), None) => lead + &machine,
        (None, _) => String::new(),
    }
}

/// What a service is spoken over: `https` for `kubernetes(https)`, and otherwise the protocol itself.
fn transport(protocol: &str) -> &str {
    let bracketed = protocol.trim().strip_suffix(')');
    let parts = bracketed.and_then(|rest| rest.rsplit_once('('));
    parts.map_or(protocol, |(_, transport)| transport).trim()
}

/// The address in `text`, as a URL spells it.
fn address(text: &str) -> Option<String> {
    let bare = text.trim_matches(['[', ']']);
    match bare.parse::<Ipv6Addr>() {
        Ok(_) => Some(format!("[{bare}]")),
        Err(_) => bare.parse::<IpAddr>().is_ok().then(|| bare.to_owned()),
    }
}

/// Whether `text` can be a URL's host. International names pass; whatever could change the meaning
/// of a URL does not.
fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphanumeric() || c == '_')
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || matches!(c, '.' | '-' | '_'))
}

fn number(port: &str) -> Option<u16> {
    port.parse().ok().filter(|&port| port > 0)
}
