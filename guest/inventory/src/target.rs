//! Targets: root domains, host names, addresses and blocks, read as people paste them.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;

use fofa_arguments::Arguments;
use fofa_dsl::{Condition, Operator, excerpt, names};
use fofa_screen::hidden;
use ipnet::IpNet;
use serde_json::Value;

use crate::wit::{Refusal, Result};

/// This many take at least 100 searches, which is a session's whole budget by default.
const MAX_TARGETS: usize = 10_000;

/// What a spreadsheet's column of targets may be headed.
const HEADINGS: &[&str] = &[
    "address", "asset", "cidr", "domain", "host", "hostname", "ip", "name", "target", "url",
    "域名", "目标", "地址", "资产",
];

/// How reports and chats spell an address so that it is no link, and what an input method types.
const SPELLINGS: [(&str, &str); 6] = [
    ("[.]", "."),
    ("(.)", "."),
    ("[:]", ":"),
    ("。", "."),
    ("．", "."),
    ("：", ":"),
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// A name stands for itself and all that lies below it.
    Name(String),
    Network(IpNet),
}

impl Target {
    pub fn parse(word: &str) -> Option<Self> {
        let mut word = word.trim_matches(is_wrapping).to_owned();
        for (spelling, plain) in SPELLINGS {
            word = word.replace(spelling, plain);
        }
        if let Ok(block) = word.parse::<IpNet>() {
            return Some(Self::Network(block.trunc()));
        }
        let after_scheme = word.split_once("://").map(|(_, rest)| rest);
        let rest = after_scheme.unwrap_or(&word);
        let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        // With no scheme, `a@example.com` is somebody's mailbox, and `a\b` could be read two ways.
        if authority.contains('\\') || (after_scheme.is_none() && authority.contains('@')) {
            return None;
        }
        let authority = authority.rsplit('@').next()?;
        let host = names::in_cell(authority);
        match address(authority).or_else(|| address(host)) {
            // A block that did not parse, such as `/33`, is not an address with a path.
            Some(_)
                if after_scheme.is_none() && path.chars().nth(1).is_some_and(char::is_numeric) =>
            {
                None
            }
            Some(address) => Some(Self::Network(address.into())),
            None => names::parse(host.trim_start_matches(['*', '.']))
                .filter(|name| name.contains('.') && !name.ends_with(|c: char| c.is_ascii_digit()))
                .map(Self::Name),
        }
    }

    /// The condition that asks FOFA for this target, or with `Excludes`, for all else.
    pub fn condition(&self, operator: Operator) -> Condition {
        let key = match self {
            Self::Name(name) if names::is_root(name) => "domain",
            // FOFA then matches look-alikes too, which `Targets::matching` leaves out.
            Self::Name(_) => "host",
            Self::Network(_) => "ip",
        };
        Condition::new(key, operator, &self.to_string())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Network(block) if block.prefix_len() == block.max_prefix_len() => {
                block.addr().fmt(f)
            }
            Self::Network(block) => block.fmt(f),
        }
    }
}

pub fn address(text: &str) -> Option<IpAddr> {
    let address = text.trim_matches(['[', ']']).parse::<IpAddr>().ok()?;
    Some(address.to_canonical())
}

fn is_wrapping(c: char) -> bool {
    hidden::is_hidden(c) || "\"'`<>“”‘’".contains(c)
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;，；、".contains(c)
}

/// Targets in order, each once, with the names first.
#[derive(Default)]
pub struct Targets(BTreeSet<Target>);

impl Targets {
    /// Reads `targets`, which is a list or the text of a file.
    pub fn read(arguments: &Arguments) -> Result<Self> {
        let text = arguments.get("targets").and_then(Value::as_str);
        match text.filter(|text| text.contains(['\n', '\r'])) {
            Some(text) if serde_json::from_str::<Vec<Value>>(text).is_err() => {
                let text = text.replace("\r\n", "\n");
                Self::of_lines(text.split(['\n', '\r']), "Line")
            }
            _ => Self::of_lines(
                arguments.list("targets")?.iter().map(String::as_str),
                "Item",
            ),
        }
    }

    fn of_lines<'a>(lines: impl Iterator<Item = &'a str>, unit: &str) -> Result<Self> {
        let mut targets = BTreeSet::new();
        for (number, line) in (1..).zip(lines) {
            let line = line.trim_matches(|c| is_separator(c) || is_wrapping(c));
            let is_heading = targets.is_empty() && is_heading(line);
            let words = line
                .split(is_separator)
                .map(|word| word.trim_matches(is_wrapping));
            let words = words.take_while(|word| !is_heading && !word.starts_with('#'));
            for word in words.filter(|word| !word.is_empty()) {
                targets.insert(Target::parse(word).ok_or_else(|| misread(unit, number, word))?);
            }
            if targets.len() > MAX_TARGETS {
                return Err(Refusal::argument(format!(
                    "`targets` has more than {MAX_TARGETS}. Use CIDR blocks, or several inventories."
                )));
            }
        }
        Ok(Self(targets))
    }

    pub fn of_texts(texts: &[String]) -> Self {
        Self(
            texts
                .iter()
                .filter_map(|text| Target::parse(text))
                .collect(),
        )
    }

    pub fn iter(&self) -> impl Iterator<Item = &Target> {
        self.0.iter()
    }

    pub fn names(&self) -> impl Iterator<Item = &Target> {
        self.iter().take_while(|t| matches!(t, Target::Name(_)))
    }

    /// The targets that `host` lies under, the nearest first.
    pub fn over_name(&self, host: &str) -> Vec<&Target> {
        let name = names::in_cell(host).to_ascii_lowercase();
        let parents = std::iter::successors(Some(&*name), |name| Some(name.split_once('.')?.1));
        let found = parents.filter_map(|parent| self.0.get(&Target::Name(parent.to_owned())));
        found.collect()
    }

    /// The targets that `ip` lies in, the narrowest first.
    pub fn over_address(&self, ip: &str) -> Vec<&Target> {
        let has_networks = matches!(self.0.last(), Some(Target::Network(_)));
        let narrowest = address(ip).filter(|_| has_networks).map(IpNet::from);
        let blocks = std::iter::successors(narrowest, IpNet::supernet);
        let found = blocks.filter_map(|block| self.0.get(&Target::Network(block)));
        found.collect()
    }

    /// The targets that a row belongs to. The first is the one that it is counted under.
    pub fn matching(&self, host: &str, ip: &str) -> Vec<&Target> {
        [self.over_name(host), self.over_address(ip)].concat()
    }
}

fn is_heading(line: &str) -> bool {
    let line = line.to_lowercase();
    let singular = line.strip_suffix('s').unwrap_or(&line);
    HEADINGS.contains(&singular) || HEADINGS.contains(&&*line) || line.starts_with("sep=")
}

fn misread(unit: &str, number: u32, word: &str) -> Refusal {
    let advice = if !word.is_ascii() && word.contains('.') {
        "Write an international name in its xn-- form."
    } else if word
        .split_once('-')
        .is_some_and(|(first, _)| address(first).is_some())
    {
        "Write a range as a block, such as 192.0.2.0/24."
    } else {
        "Give only targets, and start a comment with #."
    };
    Refusal::argument(format!(
        "{unit} {number} of `targets`: `{}` is no domain, host name, address, CIDR block or URL. \
         {advice}",
        excerpt(word)
    ))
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
            "192.0.2.1-9",
            "192.0.2.1-192.0.2.9",
            "me@example.com",
            "http://example.com\\@example.org",
            "example.com\"||port=\"80",
        ] {
            assert!(Target::parse(pasted).is_none(), "{pasted}");
        }
    }
}
