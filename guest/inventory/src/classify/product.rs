//! Judges an asset by the products that it runs. A banner cannot show whether a machine is patched,
//! so these checks speak of the product or its version, and never of the machine.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use fofa_software::{Catalogue, Ended, Exploited, Facts, Kind};
use serde::Deserialize;

use super::rank::Found;
use super::{Row, Speech, wildcard};
use crate::checks::{Check, Rule, Severity};
use crate::software::Software;

/// A finding's order has six bits for the number of flaws.
const MAX_COUNTED_FLAWS: u32 = 63;

/// A finding's order has one byte for the year in which support ended, counted from this one.
const FIRST_YEAR: u16 = 1990;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ProductRule {
    KnownExploited,
    EndOfLife,
    RemoteAccess,
}

/// The fact that makes a product a concern.
pub enum Ground<'a> {
    Exploited(&'a Exploited),
    Ended(Ended),
    RemoteAccess,
}

pub struct Concern<'a> {
    pub software: Software<'a>,
    pub kind: Kind,
    pub ground: Ground<'a>,
    pub severity: Severity,
}

impl Concern<'_> {
    pub fn rule(&self) -> ProductRule {
        match self.ground {
            Ground::Exploited(_) => ProductRule::KnownExploited,
            Ground::Ended(_) => ProductRule::EndOfLife,
            Ground::RemoteAccess => ProductRule::RemoteAccess,
        }
    }

    /// Of exploited products, devices come first, then those that ransomware has used, then those with
    /// most flaws. Of ended versions, the oldest end comes first.
    fn order(&self) -> u8 {
        match &self.ground {
            Ground::Exploited(flaws) => {
                let fewer = MAX_COUNTED_FLAWS - flaws.count.min(MAX_COUNTED_FLAWS);
                u8::from(!self.serves_whole_port()) << 7
                    | u8::from(!flaws.is_ransomware) << 6
                    | fewer as u8
            }
            Ground::Ended(end) => {
                let year = end
                    .day
                    .as_deref()
                    .and_then(|day| day.get(..4)?.parse().ok());
                year.map_or(u8::MAX, |year: u16| year.saturating_sub(FIRST_YEAR) as u8)
            }
            Ground::RemoteAccess => 0,
        }
    }

    /// Whether one copy of the product serves every site on its address and port.
    fn serves_whole_port(&self) -> bool {
        !matches!(self.kind, Kind::Console | Kind::Application)
    }
}

/// What is of concern in some items of the derived software, the gravest first.
pub fn concerns<'a>(
    items: impl Iterator<Item = &'a str>,
    catalogue: &'a Catalogue,
    facts: &'a Facts,
    today: &str,
) -> Vec<Concern<'a>> {
    let mut concerns = Vec::new();
    for software in items.filter_map(Software::read) {
        let Some(product) = catalogue.named(software.name) else {
            continue;
        };
        let kind = product.kind;
        let mut add = |ground, severity| {
            concerns.push(Concern {
                software,
                kind,
                ground,
                severity,
            });
        };
        match (facts.exploited(product), kind) {
            (None, _) | (_, Kind::Server) => {}
            (Some(flaws), Kind::Application) => add(Ground::Exploited(flaws), Severity::Medium),
            (Some(flaws), _) => add(Ground::Exploited(flaws), Severity::High),
        }
        match facts.ended(product, software.version, today) {
            None => {}
            Some(end) if software.distribution.is_empty() => {
                add(Ground::Ended(end), Severity::Medium);
            }
            Some(end) => add(Ground::Ended(end), Severity::Low),
        }
        if matches!(kind, Kind::Vpn | Kind::Bastion) {
            add(Ground::RemoteAccess, Severity::Low);
        }
    }
    concerns.sort_by_key(|concern| (Reverse(concern.severity), concern.order()));
    concerns
}

/// Adds the findings about products to the rows of one address and port.
pub(super) fn apply_checks<'a>(rows: &mut [&mut Row<'a>], checks: &'a [Check]) {
    for (place, check) in checks.iter().enumerate() {
        let Some(Rule::Product(rule)) = check.rule else {
            continue;
        };
        let gravest = |row: &Row<'a>| row.concerns.iter().find(|concern| concern.rule() == rule);
        let mut copies = Copies::default();
        for row in rows.iter() {
            if let Some(concern) = gravest(row) {
                copies.add(row, concern);
            }
        }
        for row in rows.iter_mut() {
            let Some(concern) = gravest(row) else {
                continue;
            };
            let mut found = Found::new(place, check);
            found.rank.severity = concern.severity;
            found.rank.order = concern.order();
            found.rank.is_console =
                rule == ProductRule::KnownExploited && concern.kind == Kind::Console;
            found.product = concern.software.name;
            found.subject = copies.subject_of(row, concern);
            row.found.push(found);
        }
    }
}

/// The copies of products on one address and port. Each is one thing to fix, whatever number of
/// names lead to it. It is known by its plainest name, which outlasts a change of address.
#[derive(Default)]
struct Copies<'a> {
    /// By product and page. The page is `None` for any page of that product.
    subjects: BTreeMap<(&'a str, Option<String>), String>,
}

impl<'a> Copies<'a> {
    fn add(&mut self, row: &Row, concern: &Concern<'a>) {
        if !row.is_named || row.speech != Speech::Web {
            return;
        }
        let subject = row.subject();
        let plainness = |name: &str| (name.matches('.').count(), name.to_owned());
        for page in [None, Self::page_of(row, concern)] {
            let known = self.subjects.entry((concern.software.name, page));
            let known = known.or_insert_with(|| subject.clone());
            if plainness(&subject) < plainness(known) {
                known.clone_from(&subject);
            }
        }
    }

    fn subject_of(&self, row: &Row, concern: &Concern<'a>) -> String {
        let key = (concern.software.name, Self::page_of(row, concern));
        self.subjects.get(&key).cloned().unwrap_or_default()
    }

    /// Two sites of one machine may each have a copy of an application.
    fn page_of(row: &Row, concern: &Concern) -> Option<String> {
        let is_own_copy = row.is_named && !concern.serves_whole_port();
        is_own_copy.then(|| wildcard::page_of(row.title, row.name))
    }
}
