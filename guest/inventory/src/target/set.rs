//! The targets of a collect, and the rows that belong to them.

use std::collections::BTreeSet;
use std::iter::successors;

use fofa_dsl::names;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{Entry, Target, address};

/// The parameters of the 64-bit FNV-1a hash. Snapshots keep its value, so it must never change.
const FNV_OFFSET: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_PRIME: u64 = 0x0100_0000_01b3;

/// Entries in their order, as the text of a recipe's JSON list. A guest keeps nothing between the
/// steps of a collect, so each step searches this text in place and parses only what it looks at.
pub struct Targets {
    list: String,
    outline: Outline,
}

/// What takes a pass over all entries to learn. A collect works it out once.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Outline {
    prefix_lengths: BTreeSet<u8>,
    /// A hash of the exclusions, if there are any.
    pub exclusions: Option<u64>,
}

impl Targets {
    pub fn new(entries: &BTreeSet<Entry>) -> Self {
        let texts: Vec<_> = entries.iter().map(Entry::to_string).collect();
        Self::of_list(&texts.join(","), None)
    }

    /// `list` has sorted entries between commas, with or without quotes.
    pub fn of_list(list: &str, outline: Option<Outline>) -> Self {
        Self {
            outline: outline.unwrap_or_else(|| Outline::of(list)),
            list: list.to_owned(),
        }
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    /// The targets to search for, with the networks last.
    pub fn iter(&self) -> impl Iterator<Item = Target> {
        self.after(None)
    }

    /// The targets to search for that come after `last`.
    pub fn after(&self, last: Option<&str>) -> impl Iterator<Item = Target> + use<'_> {
        let last = Target::stored(last.unwrap_or_default());
        let rest = self.starting_at(false, last.clone());
        rest.filter(move |target| *target != last && !self.excludes(target))
    }

    pub fn names(&self) -> impl Iterator<Item = Target> {
        self.iter().take_while(|target| target.domain().is_some())
    }

    /// The targets that `host` lies under, the nearest first.
    pub fn over_name(&self, host: &str) -> Vec<Target> {
        self.over_host(false, host)
    }

    /// The targets that `ip` lies in, the narrowest first.
    pub fn over_address(&self, ip: &str) -> Vec<Target> {
        self.over_ip(false, ip)
    }

    /// The targets that a row belongs to. The first is the one that it is counted under.
    pub fn matching(&self, host: &str, ip: &str) -> Vec<Target> {
        [self.over_name(host), self.over_address(ip)].concat()
    }

    /// Whether an exclusion matches a row's host or its address.
    pub fn excludes_row(&self, host: &str, ip: &str) -> bool {
        self.outline.exclusions.is_some()
            && !(self.over_host(true, host).is_empty() && self.over_ip(true, ip).is_empty())
    }

    /// Whether an exclusion leaves out the whole of `target`.
    pub fn excludes(&self, target: &Target) -> bool {
        self.outline.exclusions.is_some() && self.has_all_of(true, target)
    }

    /// Whether one entry of the same kind stands for all that `entry` does.
    pub fn covers(&self, entry: &Entry) -> bool {
        self.has_all_of(entry.is_exclusion, &entry.target)
    }

    fn has_all_of(&self, is_exclusion: bool, target: &Target) -> bool {
        let has_parent = |name| {
            parents(name).any(|parent| self.has(is_exclusion, &Target::Name(parent.to_owned())))
        };
        match target {
            Target::Name(name) => has_parent(name),
            Target::Pattern { domain, .. } => self.has(is_exclusion, target) || has_parent(domain),
            Target::Network(block) => !self.over_block(is_exclusion, *block).is_empty(),
        }
    }

    fn over_host(&self, is_exclusion: bool, host: &str) -> Vec<Target> {
        let host = names::in_cell(host);
        let international = (!host.is_ascii()).then(|| names::parse(host)).flatten();
        let name = international.unwrap_or_else(|| host.to_ascii_lowercase());
        let mut found = Vec::new();
        for parent in parents(&name).filter(|parent| parent.contains('.')) {
            if let Some(leading) = name[..name.len() - parent.len()].strip_suffix('.') {
                found.extend(self.patterns_matching(is_exclusion, leading, parent));
            }
            let target = Target::Name(parent.to_owned());
            if self.has(is_exclusion, &target) {
                found.push(target);
            }
        }
        found
    }

    fn patterns_matching(&self, is_exclusion: bool, leading: &str, domain: &str) -> Vec<Target> {
        let first = Target::Pattern {
            domain: domain.to_owned(),
            labels: String::new(),
        };
        let patterns = self.starting_at(is_exclusion, first);
        let patterns = patterns.take_while(|pattern| pattern.domain() == Some(domain));
        let matches = |pattern: &Target| matches!(pattern, Target::Pattern { labels, .. } if WildMatch::new(labels).matches(leading));
        patterns.filter(matches).collect()
    }

    fn over_ip(&self, is_exclusion: bool, ip: &str) -> Vec<Target> {
        address(ip).map_or_else(Vec::new, |ip| self.over_block(is_exclusion, ip.into()))
    }

    fn over_block(&self, is_exclusion: bool, block: IpNet) -> Vec<Target> {
        let lengths = self
            .outline
            .prefix_lengths
            .range(..=block.prefix_len())
            .rev();
        let blocks = lengths.filter_map(|&length| IpNet::new(block.addr(), length).ok());
        let targets = blocks.map(|block| Target::Network(block.trunc()));
        targets
            .filter(|target| self.has(is_exclusion, target))
            .collect()
    }

    fn has(&self, is_exclusion: bool, target: &Target) -> bool {
        self.starting_at(is_exclusion, target.clone())
            .next()
            .as_ref()
            == Some(target)
    }

    /// The targets or the exclusions that do not sort before `target`, found by binary search.
    fn starting_at(&self, is_exclusion: bool, target: Target) -> impl Iterator<Item = Target> {
        let first = Entry {
            is_exclusion,
            target,
        };
        // Both bounds are always the start of an item, or past the end.
        let mut low = 0;
        let mut high = self.list.len();
        while low < high {
            let before = &self.list.as_bytes()[low..low.midpoint(high)];
            let comma = before.iter().rposition(|&byte| byte == b',');
            let start = comma.map_or(low, |comma| low + comma + 1);
            let item = self.list[start..].split(',').next().unwrap_or_default();
            if entry(item) < first {
                low = start + item.len() + 1;
            } else {
                high = start;
            }
        }
        entries(self.list.get(low..).unwrap_or_default())
            .take_while(move |entry| entry.is_exclusion == is_exclusion)
            .map(|entry| entry.target)
    }
}

impl Outline {
    fn of(list: &str) -> Self {
        let mut outline = Self::default();
        for entry in entries(list) {
            if let Target::Network(block) = entry.target {
                outline.prefix_lengths.insert(block.prefix_len());
            }
            if entry.is_exclusion {
                let hash = outline.exclusions.unwrap_or(FNV_OFFSET);
                let mix = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
                outline.exclusions = Some(entry.to_string().bytes().fold(hash, mix));
            }
        }
        outline
    }
}

fn entries(list: &str) -> impl Iterator<Item = Entry> {
    list.split_terminator(',').map(entry)
}

fn entry(item: &str) -> Entry {
    Entry::stored(item.trim_matches('"'))
}

/// `name`, and each name above it.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    successors(Some(name), |name| Some(name.split_once('.')?.1))
}
