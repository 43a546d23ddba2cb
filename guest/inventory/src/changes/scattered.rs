//! Wildcard DNS behind a CDN, whose names are scattered over too many addresses for any one address to
//! show it. It shows in the changes instead: random names with one page come and go.

use std::collections::BTreeMap;

use super::news::{Entry, Kind};
use crate::checks::Severity;
use crate::classify::{authority, wildcard};

/// This many pages are watched at once. It bounds the memory where every title is different.
const MAX_PAGES: usize = 10_000;

/// This many of a page's random names tell what they lie below.
const MAX_SAMPLES: usize = 30;

/// A root domain, a port and a title.
type Page = (String, String, String);

#[derive(Default)]
struct Names {
    all: usize,
    random: usize,
    samples: Vec<String>,
    has_come: bool,
    has_gone: bool,
}

/// Counts the names that came or went, by their page.
#[derive(Default)]
pub struct Survey(BTreeMap<Page, Names>);

impl Survey {
    pub fn add(&mut self, entry: &Entry) {
        let Some(page) = page_of(entry) else { return };
        let is_random = wildcard::looks_random(&entry.host, &page.0);
        let has_room = self.0.len() < MAX_PAGES || self.0.contains_key(&page);
        if has_room {
            let names = self.0.entry(page).or_default();
            names.all += 1;
            names.random += usize::from(is_random);
            if is_random && names.samples.len() < MAX_SAMPLES {
                names.samples.push(entry.host.clone());
            }
            names.has_come |= is_random && entry.kind == Kind::New;
            names.has_gone |= is_random && entry.kind == Kind::Gone;
        }
    }

    pub fn into_wildcards(self) -> Wildcards {
        let wildcards = self.0.into_iter().filter_map(|(page, names)| {
            let samples: Vec<_> = names.samples.iter().map(String::as_str).collect();
            let is_wildcard = names.has_come
                && names.has_gone
                && wildcard::are_mostly_random(names.random, names.all);
            let parent = wildcard::usual_parent(&samples).filter(|_| is_wildcard)?;
            Some((page, parent.to_owned()))
        });
        Wildcards(wildcards.collect())
    }
}

/// For each page that a wildcard serves, the name that its names lie below.
#[derive(Default)]
pub struct Wildcards(BTreeMap<Page, String>);

impl Wildcards {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn patterns(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .map(|((_, port, _), parent)| pattern(parent, port))
    }

    /// Notes in `entry` the wildcard that it belongs to.
    pub fn mark(&self, entry: &mut Entry) {
        if !self.is_empty()
            && let Some(parent) = page_of(entry).and_then(|page| self.0.get(&page))
            && wildcard::is_below(&entry.host, parent)
        {
            entry.wildcard = pattern(parent, &entry.port);
        }
    }
}

fn pattern(parent: &str, port: &str) -> String {
    authority(&format!("*.{parent}"), port)
}

/// Gives nothing for an entry that is news whatever its name.
fn page_of(entry: &Entry) -> Option<Page> {
    let is_plain = matches!(entry.kind, Kind::New | Kind::Gone)
        && entry.wildcard.is_empty()
        && entry.severity < Some(Severity::High);
    let root = is_plain.then(|| wildcard::root_above(&entry.host))??;
    let title = wildcard::page_of(&entry.title, &entry.host);
    Some((root.to_owned(), entry.port.clone(), title))
}
