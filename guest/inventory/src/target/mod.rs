//! Targets: root domains, host names, patterns, addresses and blocks.
//!
//! [`List`] reads them as people write them, and [`Targets`] says which of them a row belongs to.

mod heading;
mod list;
mod set;
mod table;
mod word;

use std::fmt;
use std::net::IpAddr;

use fofa_dsl::{Condition, Operator, names};
use ipnet::IpNet;

pub use list::{List, check_count};
pub use set::{Outline, Targets};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Target {
    /// A name stands for itself and all that lies below it.
    Name(String),
    /// The names below `domain` whose leading labels match `labels`, where `*` is any text.
    Pattern {
        domain: String,
        labels: String,
    },
    Network(IpNet),
}

/// One item of a list: a target to collect, or with `!`, one to leave out.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    pub is_exclusion: bool,
    pub target: Target,
}

impl Target {
    /// The one target that `word` stands for, however it is spelt.
    pub fn parse(word: &str) -> Option<Self> {
        let mut targets = word::parse(&word::normalize(word)).ok()?;
        targets.pop().filter(|_| targets.is_empty())
    }

    /// Reads a target as `Display` writes it. It was checked when it was given.
    pub fn stored(text: &str) -> Self {
        if let Ok(block) = text.parse() {
            return Self::Network(block);
        }
        if let Ok(address) = text.parse::<IpAddr>() {
            return Self::Network(address.into());
        }
        match split_pattern(text) {
            Some((labels, domain)) => Self::Pattern {
                domain: domain.to_owned(),
                labels: labels.to_owned(),
            },
            None => Self::Name(text.to_owned()),
        }
    }

    /// The name that all of this target's hosts lie under.
    pub fn domain(&self) -> Option<&str> {
        match self {
            Self::Name(domain) | Self::Pattern { domain, .. } => Some(domain),
            Self::Network(_) => None,
        }
    }

    /// The condition that asks FOFA for this target. It can match more, such as look-alikes of a
    /// host name, which [`Targets::matching`] leaves out. A pattern asks for its whole domain, since
    /// not all of FOFA's plans have wildcards.
    pub fn condition(&self) -> Condition {
        self.compared(Operator::Contains)
    }

    /// The condition that asks FOFA for all but this target. A pattern has none.
    pub fn negation(&self) -> Option<Condition> {
        (!matches!(self, Self::Pattern { .. })).then(|| self.compared(Operator::Excludes))
    }

    fn compared(&self, operator: Operator) -> Condition {
        match self.domain() {
            Some(name) if names::is_root(name) => Condition::new("domain", operator, name),
            Some(name) => Condition::new("host", operator, name),
            None => Condition::new("ip", operator, &self.to_string()),
        }
    }
}

impl Entry {
    /// Reads an entry as `Display` writes it.
    pub fn stored(text: &str) -> Self {
        Self {
            is_exclusion: text.starts_with('!'),
            target: Target::stored(text.trim_start_matches('!')),
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => name.fmt(f),
            Self::Pattern { domain, labels } => write!(f, "{labels}.{domain}"),
            Self::Network(block) if block.prefix_len() == block.max_prefix_len() => {
                block.addr().fmt(f)
            }
            Self::Network(block) => block.fmt(f),
        }
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mark = if self.is_exclusion { "!" } else { "" };
        write!(f, "{mark}{}", self.target)
    }
}

pub fn address(text: &str) -> Option<IpAddr> {
    let address = text.trim_matches(['[', ']']).parse::<IpAddr>().ok()?;
    Some(address.to_canonical())
}

/// Splits a name after its last label with a `*`.
fn split_pattern(name: &str) -> Option<(&str, &str)> {
    let star = name.rfind('*')?;
    let dot = star + name[star..].find('.')?;
    Some((&name[..dot], &name[dot + 1..]))
}
