//! One word of a list of targets, as people paste it.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};

use fofa_dsl::names;
use fofa_screen::hidden;
use ipnet::{IpNet, Ipv4Subnets, Ipv6Subnets};

use super::{Target, address, split_pattern};

/// How reports and chats spell an address so that it is no link.
const DEFANGED: [(&str, &str); 3] = [("[.]", "."), ("(.)", "."), ("[:]", ":")];

/// What stands between the two ends of a range, once [`normalize`] has made every dash a hyphen.
pub const RANGE_SIGNS: [char; 4] = ['-', '~', '至', '到'];

/// The distance from a full-width letter, digit or sign to its ASCII form.
const FULL_WIDTH_OFFSET: u32 = '！' as u32 - '!' as u32;

/// Why a word is not a target. It is shown after the word.
#[derive(Debug, PartialEq)]
pub enum Fault {
    Unknown,
    AutonomousSystem(u32),
    PublicSuffix,
    WidePattern,
    Range,
    Mask,
    LoneMask,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => "is not a domain, host name, address, block or URL",
            Self::AutonomousSystem(number) => {
                return write!(f, "is an AS number. Use --query 'asn=\"{number}\"'");
            }
            Self::PublicSuffix => "is a public suffix. Give your own domain below it",
            Self::WidePattern => "could match strangers' domains. Put the * below your own",
            Self::Range => "is not a range from a lower address to a higher one",
            Self::Mask => "has no valid prefix length or mask",
            Self::LoneMask => "looks like a mask, but follows no address",
        })
    }
}

/// `text` with the signs of input methods, word processors and reports in their ASCII forms.
pub fn normalize(text: &str) -> String {
    let plain = |c| match c {
        '！'..='～' => char::from_u32(c as u32 - FULL_WIDTH_OFFSET).unwrap_or(c),
        '‐'..='―' | '−' => '-',
        '〜' => '~',
        '。' => '.',
        _ => c,
    };
    let mut text: String = text.chars().map(plain).collect();
    for (spelling, sign) in DEFANGED {
        text = text.replace(spelling, sign);
    }
    text
}

/// `word` without the quotes and invisible characters around it. A spreadsheet may save `="text"`.
pub fn unwrap(word: &str) -> &str {
    word.trim_matches(|c: char| hidden::is_hidden(c) || "=\"'`<>“”‘’".contains(c))
}

/// The targets that a normalized word stands for: one, or the blocks that make up a range.
pub fn parse(word: &str) -> Result<Vec<Target>, Fault> {
    let word = unwrap(word);
    if let Some(number) = autonomous_system(word) {
        return Err(Fault::AutonomousSystem(number));
    }
    if is_mask(word) {
        return Err(Fault::LoneMask);
    }
    if let Some((first, last)) = word.split_once(RANGE_SIGNS)
        && let Some(first) = address(first)
        && last
            .chars()
            .all(|c| c.is_ascii_hexdigit() || ".:-".contains(c))
    {
        let blocks = range(first, last.trim_start_matches('-')).ok_or(Fault::Range)?;
        return Ok(blocks.into_iter().map(Target::Network).collect());
    }
    if let Some((first, size)) = word.split_once('/')
        && let Some(first) = address(first)
        && size.starts_with(char::is_numeric)
    {
        let block = prefix_length(first, size).and_then(|length| IpNet::new(first, length).ok());
        return Ok(vec![Target::Network(block.ok_or(Fault::Mask)?.trunc())]);
    }
    match starred_block(word) {
        Some(block) => Ok(vec![Target::Network(block)]),
        None => Ok(vec![host(word)?]),
    }
}

/// Whether `word` can only be meant as a mask: no host's address begins with 255 or 0.
pub fn is_mask(word: &str) -> bool {
    let mask = word.parse::<Ipv4Addr>();
    mask.is_ok_and(|mask| matches!(mask.octets(), [255 | 0, ..]))
}

fn autonomous_system(word: &str) -> Option<u32> {
    let word = word.to_ascii_lowercase();
    let number = word.strip_prefix("as")?.trim_start_matches(['n', ':', '-']);
    number.parse().ok()
}

/// The blocks from `first` to `last`, which may be only the last part of an address.
fn range(first: IpAddr, last: &str) -> Option<Vec<IpNet>> {
    let last = address(last).or_else(|| {
        let first = first.to_string();
        let shared = &first[..=first.rfind(['.', ':'])?];
        address(&format!("{shared}{last}")).filter(|_| !last.contains(['.', ':']))
    })?;
    match (first, last) {
        _ if first > last => None,
        (IpAddr::V4(first), IpAddr::V4(last)) => {
            Some(Ipv4Subnets::new(first, last, 0).map(IpNet::V4).collect())
        }
        (IpAddr::V6(first), IpAddr::V6(last)) => {
            Some(Ipv6Subnets::new(first, last, 0).map(IpNet::V6).collect())
        }
        _ => None,
    }
}

/// Reads `24`, the netmask `255.255.255.0`, or an access list's `0.0.0.255`. `0.0.0.0` is refused,
/// since it means every address as a netmask, and one address in an access list.
fn prefix_length(first: IpAddr, size: &str) -> Option<u8> {
    let Ok(mask) = size.parse::<Ipv4Addr>() else {
        return size.parse().ok();
    };
    let netmask = if mask.octets()[0] == 0 { !mask } else { mask };
    let length = ipnet::ipv4_mask_to_prefix(netmask).ok();
    length.filter(|_| first.is_ipv4() && !mask.is_unspecified())
}

/// Reads `192.0.2.*` and `198.18.*.*`.
fn starred_block(word: &str) -> Option<IpNet> {
    let fixed = word.strip_suffix(".*")?.trim_end_matches(".*");
    let first = word.replace(".*", ".0").parse::<Ipv4Addr>().ok()?;
    let length = u8::try_from(8 * fixed.split('.').count()).ok()?;
    IpNet::new(first.into(), length)
        .ok()
        .filter(|_| !fixed.contains('*'))
}

/// The address, name or pattern in `word`, which may be a URL.
fn host(word: &str) -> Result<Target, Fault> {
    let after_scheme = word.split_once("://").map(|(_, rest)| rest);
    let rest = after_scheme.unwrap_or(word);
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    // With no scheme, `a@example.com` is somebody's mailbox, and `a\b` could be read two ways.
    if authority.contains('\\') || (after_scheme.is_none() && authority.contains('@')) {
        return Err(Fault::Unknown);
    }
    let authority = authority.rsplit('@').next().unwrap_or(authority);
    let host = names::in_cell(authority);
    if let Some(address) = address(authority).or_else(|| address(host)) {
        // `192.0.2.0:80/24` is a mistyped block rather than an address with a path.
        if after_scheme.is_none() && path.chars().nth(1).is_some_and(char::is_numeric) {
            return Err(Fault::Mask);
        }
        return Ok(Target::Network(address.into()));
    }
    let host = host
        .strip_prefix("*.")
        .filter(|rest| !rest.contains('*'))
        .unwrap_or(host);
    let host = host.trim_start_matches('.');
    if host.contains('*') {
        return pattern(host);
    }
    name(host).map(Target::Name)
}

fn name(host: &str) -> Result<String, Fault> {
    let (_, ending) = host.rsplit_once('.').ok_or(Fault::Unknown)?;
    // No top-level domain mixes scripts: `example.com官网` is a name with a remark.
    let is_mixed = !ending.is_ascii() && ending.contains(|c: char| c.is_ascii());
    let name = names::parse(host).ok_or(Fault::Unknown)?;
    if is_mixed || !ending.starts_with(char::is_alphabetic) || ending.ends_with(char::is_numeric) {
        return Err(Fault::Unknown);
    }
    if names::is_public_suffix(&name) {
        return Err(Fault::PublicSuffix);
    }
    Ok(name)
}

fn pattern(host: &str) -> Result<Target, Fault> {
    name(&host.replace('*', "a"))?;
    let (labels, domain) = split_pattern(host).ok_or(Fault::WidePattern)?;
    // A `*` cannot stand for a part of an international label, whose `xn--` form is another text.
    if !labels.is_ascii() {
        return Err(Fault::Unknown);
    }
    Ok(Target::Pattern {
        domain: name(domain).map_err(|_| Fault::WidePattern)?,
        labels: labels.to_ascii_lowercase(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_read_as_people_paste_it() {
        for (pasted, target) in [
            ("Example.COM.", "example.com"),
            ("*.example.com", "example.com"),
            ("hxxps://vpn.example[.]com/a?b=c", "vpn.example.com"),
            ("https://me:pw@vpn.example.com:8443/", "vpn.example.com"),
            ("\u{feff}“example。com”", "example.com"),
            ("192.0.2.7:3389", "192.0.2.7"),
            ("192.0.2.7/24", "192.0.2.0/24"),
            ("http://192.0.2.7/24", "192.0.2.7"),
            ("http://[2001:DB8::1]:80/", "2001:db8::1"),
            ("2001:db8::1:80", "2001:db8::1:80"),
        ] {
            assert_eq!(Target::parse(pasted).unwrap().to_string(), target);
        }
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for pasted in [
            "com",
            "192.0.2.300",
            "192.0.2.0/33",
            "192.0.2.9-1",
            "192.0.2.1-web",
            "me@example.com",
            "http://example.com\\@example.org",
            "example.com\"||port=\"80",
        ] {
            assert!(parse(pasted).is_err(), "{pasted}");
        }
    }
}
