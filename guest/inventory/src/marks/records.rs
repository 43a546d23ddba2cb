//! A CMDB's list: what is on record, and whose it is.

use std::collections::{BTreeMap, BTreeSet};

use fofa_screen::hidden;
use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::making::MAX_OWNER_CHARS;
use crate::classify::wildcard;
use crate::target::{self, List, Target};

/// Each entry with its owner, which may be empty. The logbook keeps this, so a later version must
/// still read it.
#[derive(Default, Serialize, Deserialize)]
pub struct Records {
    names: BTreeMap<String, String>,
    /// By the domain, each pattern for the labels before it.
    patterns: BTreeMap<String, BTreeMap<String, String>>,
    blocks: BTreeMap<String, String>,
    prefix_lengths: BTreeSet<u8>,
}

impl Records {
    pub fn of(list: &List) -> Self {
        let mut records = Self::default();
        for entry in &list.entries {
            let owner = list
                .owners
                .get(&entry.target)
                .map_or_else(String::new, |it| plain(it));
            match entry.target.clone() {
                Target::Name(name) => records.names.insert(name, owner),
                Target::Pattern { domain, labels } => records
                    .patterns
                    .entry(domain)
                    .or_default()
                    .insert(labels, owner),
                Target::Network(block) => {
                    records.prefix_lengths.insert(block.prefix_len());
                    records.blocks.insert(block.to_string(), owner)
                }
            };
        }
        records
    }

    /// The owners of the entries that cover an asset, from the most exact entry to the widest.
    pub fn covering<'a>(&'a self, name: &str, addresses: &[&str]) -> Vec<&'a str> {
        let mut owners = Vec::from_iter(self.names.get(name));
        let addresses = addresses.iter().copied().chain([name]);
        let addresses = Vec::from_iter(addresses.filter_map(target::address));
        let mut blocks = Vec::new();
        for &length in self.prefix_lengths.iter().rev() {
            let around = addresses
                .iter()
                .filter_map(|address| IpNet::new(*address, length).ok());
            blocks.extend(around.filter_map(|block| {
                let is_one_address = length == block.max_prefix_len();
                Some((is_one_address, self.blocks.get(&block.trunc().to_string())?))
            }));
        }
        let (machines, networks): (Vec<_>, Vec<_>) =
            blocks.into_iter().partition(|(is_one, _)| *is_one);
        owners.extend(machines.into_iter().map(|(_, owner)| owner));
        for parent in wildcard::parents(name) {
            let leading = &name[..name.len() - parent.len() - 1];
            let patterns = self.patterns.get(parent).into_iter().flatten();
            let matching = patterns.filter(|(labels, _)| WildMatch::new(labels).matches(leading));
            owners.extend(matching.map(|(_, owner)| owner));
        }
        owners.extend(networks.into_iter().map(|(_, owner)| owner));
        owners.into_iter().map(String::as_str).collect()
    }
}

/// A spreadsheet's cell as one short line.
fn plain(owner: &str) -> String {
    let line = Vec::from_iter(owner.split_whitespace()).join(" ");
    let visible = line
        .chars()
        .filter(|c| !c.is_control() && !hidden::is_hidden(*c));
    visible.take(MAX_OWNER_CHARS).collect()
}
