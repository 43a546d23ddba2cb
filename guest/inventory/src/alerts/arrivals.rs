//! The findings that are new or back since a point of the history, whoever collected in between.
//!
//! A finding that only takes the place of one that ends at the same time is no news: its name has moved
//! to another address, or it is this week's name of a wildcard.

use std::collections::{BTreeMap, BTreeSet};

use crate::checks::Severity;
use crate::classify::{authority, is_address, wildcard};
use crate::history;
use crate::wit::history::{Point, Standing, Version, VersionsOf};

/// A check and a subject.
pub type Key = (String, String);

/// A finding that a destination has not been told of.
pub struct Arrival {
    pub severity: Severity,
    /// One of the assets that it was on.
    pub asset: String,
    pub is_back: bool,
    /// In Unix time.
    pub came_at: u64,
}

/// A finding that came or went at one point, on one asset.
struct Event {
    key: Key,
    severity: Severity,
    standing: Standing,
    name: String,
    port: u16,
    ip: String,
    /// The root domain and the page, which the names of a wildcard share.
    page: Option<(String, String)>,
    has_come: bool,
}

/// Where a finding is. One that comes can replace one that goes only in the same place.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Place<'a> {
    Asset(&'a str, u16),
    /// A port of the address that this name has.
    Beside(&'a str, u16),
    Wildcard(&'a (String, String), u16),
}

/// What changed at one point.
#[derive(Default)]
struct Turnover {
    events: Vec<Event>,
    /// By whether they came, and by the address: the names that came to it or left it.
    names: BTreeMap<(bool, String), BTreeSet<String>>,
}

pub fn since<'a>(
    inventory: &str,
    points: impl Iterator<Item = &'a Point>,
) -> BTreeMap<Key, Arrival> {
    let mut arrivals = BTreeMap::new();
    for point in points {
        let mut turnover = Turnover::default();
        for version in history::versions(inventory, VersionsOf::Point(point.id)) {
            turnover.add(version, point.id);
        }
        turnover.apply(&mut arrivals, point.taken_at);
    }
    arrivals
}

/// A CDN's own ports come and go all the time, so a candidate is news only if it is grave.
fn is_told(severity: Severity, is_ours: bool) -> bool {
    is_ours || severity == Severity::High
}

impl Turnover {
    fn add(&mut self, version: Version, point: u32) {
        if version.is_not_ours {
            return;
        }
        let has_come = version.since == point;
        if !is_address(&version.name) {
            let names = self.names.entry((has_come, version.ip.clone()));
            names.or_default().insert(version.name.clone());
        }
        for finding in version.findings.into_iter().filter(|it| !it.is_accepted) {
            let Some(standing) = finding.standing else {
                continue;
            };
            let severity = Severity::of_number(finding.severity);
            let before = standing.severity_before.map(Severity::of_number);
            let was_known =
                before.is_some_and(|it| it >= severity && is_told(it, standing.was_ours));
            let is_change = if has_come {
                !was_known
            } else {
                !standing.is_present
            };
            if is_change && is_told(severity, !version.is_candidate) {
                let root =
                    wildcard::root_above(&version.name).filter(|_| severity < Severity::High);
                self.events.push(Event {
                    key: (finding.check, finding.subject),
                    severity,
                    standing,
                    name: version.name.clone(),
                    port: version.port,
                    ip: version.ip.clone(),
                    page: root.map(|root| {
                        (
                            root.to_owned(),
                            wildcard::page_of(&version.title, &version.name),
                        )
                    }),
                    has_come,
                });
            }
        }
    }

    /// The pages whose names, of those that came or went, are mostly random.
    fn wildcards(&self) -> BTreeSet<&(String, String)> {
        let mut names = BTreeMap::<_, BTreeSet<_>>::new();
        for event in &self.events {
            if let Some(page) = &event.page {
                names.entry(page).or_default().insert(&*event.name);
            }
        }
        names.retain(|(root, _), names| {
            let random = names
                .iter()
                .filter(|name| wildcard::looks_random(name, root));
            wildcard::are_mostly_random(random.count(), names.len())
        });
        names.into_keys().collect()
    }

    fn places<'a>(
        &'a self,
        event: &'a Event,
        wildcards: &BTreeSet<&(String, String)>,
    ) -> Vec<Place<'a>> {
        let mut places = vec![Place::Asset(&event.name, event.port)];
        if is_address(&event.name) {
            let names = self.names.get(&(event.has_come, event.ip.clone()));
            places.extend(
                names
                    .into_iter()
                    .flatten()
                    .map(|name| Place::Beside(name, event.port)),
            );
        }
        let page = event.page.as_ref().filter(|page| wildcards.contains(page));
        places.extend(page.map(|page| Place::Wildcard(page, event.port)));
        places
    }

    fn apply(&self, arrivals: &mut BTreeMap<Key, Arrival>, time: u64) {
        let wildcards = self.wildcards();
        let mut vacated = BTreeMap::new();
        for gone in self.events.iter().filter(|event| !event.has_come) {
            for place in self.places(gone, &wildcards) {
                vacated.insert((&gone.key.0, place), gone);
            }
        }
        let come = || self.events.iter().filter(|event| event.has_come);
        let mut replacing = BTreeMap::new();
        for event in come() {
            let places = self.places(event, &wildcards).into_iter();
            let mut gone = places.filter_map(|place| vacated.get(&(&event.key.0, place)));
            if let Some(gone) = gone.find(|gone| gone.severity >= event.severity) {
                replacing.insert(&event.key, &gone.key);
            }
        }
        // What has not been told yet is told under the id that it has by then.
        let moved = replacing
            .iter()
            .filter_map(|(new, old)| Some(((*new).clone(), arrivals.remove(*old)?)));
        let moved = Vec::from_iter(moved);
        arrivals.extend(moved);
        for event in come().filter(|event| !replacing.contains_key(&event.key)) {
            let arrival = arrivals
                .entry(event.key.clone())
                .or_insert_with(|| Arrival {
                    severity: event.severity,
                    asset: authority(&event.name, event.port),
                    is_back: event.standing.was_seen && event.standing.severity_before.is_none(),
                    came_at: time,
                });
            arrival.severity = arrival.severity.max(event.severity);
        }
    }
}
