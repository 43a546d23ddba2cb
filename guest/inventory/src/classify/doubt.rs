//! Findings whose evidence is weak. They count like any other, but are listed after the sure ones,
//! and their reason says why.

use std::collections::{BTreeMap, BTreeSet};

use super::{Row, Speech, wildcard};
use crate::filter;
use crate::snapshot::Snapshot;
use crate::software::ZONE;
use crate::wit::{Window, saved};

/// One organisation's zone lies in a handful of networks. Forged DNS answers, which FOFA gets for
/// some names, point all over the internet.
pub const MIN_SCATTERED_NETWORKS: usize = 10;

/// Only this many pairs of a zone and a network are looked at, those with most assets.
const MAX_ZONE_GROUPS: u32 = 20_000;

/// A zone is at most this many labels below its root domain.
const ZONE_DEPTH: usize = 2;

const BGP_PORT: u16 = 179;

/// From the surest evidence to the weakest.
#[derive(Clone, Copy, PartialEq)]
pub enum Doubt {
    None,
    /// FOFA did not recognise the service, so only its port gives it away.
    PortAlone,
    /// FOFA says Telnet on BGP's port. Both protocols begin with the byte 255.
    LikelyBgp,
    /// The names on the address are of a zone that is scattered over many networks.
    ScatteredNames,
}

impl Doubt {
    pub const ALL: [Self; 4] = [
        Self::None,
        Self::PortAlone,
        Self::LikelyBgp,
        Self::ScatteredNames,
    ];
}

/// The name that `name` lies below, near its root domain: `b.c.example.com` for `a.a.b.c.example.com`.
/// It is empty for a name right below the root, since a whole domain may well be in many networks.
pub fn zone_of(name: &str) -> &str {
    let Some(root) = wildcard::root_above(name) else {
        return "";
    };
    let below_root = wildcard::parents(name).take_while(|parent| *parent != root);
    let below_root = Vec::from_iter(below_root);
    let nearest = below_root.len().saturating_sub(ZONE_DEPTH);
    below_root.get(nearest).copied().unwrap_or_default()
}

pub fn scattered_zones(snapshot: &Snapshot) -> BTreeSet<String> {
    if !snapshot.has("org") {
        return BTreeSet::new();
    }
    let in_zone = filter::not(filter::equals(ZONE, ""));
    let selection = snapshot.select(in_zone, vec![ZONE.to_owned(), "org".to_owned()]);
    let grouping = saved::groups(&selection, Window::first(MAX_ZONE_GROUPS));
    let mut networks = BTreeMap::<_, usize>::new();
    for group in grouping.into_iter().flat_map(|grouping| grouping.groups) {
        if let Some(zone) = group.values.into_iter().next() {
            *networks.entry(zone).or_default() += 1;
        }
    }
    networks.retain(|_, count| *count >= MIN_SCATTERED_NETWORKS);
    networks.into_keys().collect()
}

/// Marks the findings of one address that are in doubt for more than their port.
pub(super) fn mark(rows: &mut [&mut Row]) {
    let named = rows.iter().filter(|row| row.is_named);
    let (scattered, others): (Vec<_>, Vec<_>) = named.partition(|row| row.is_in_scattered_zone);
    let is_scattered = scattered.len() > others.len();
    for row in rows {
        let is_telnet = matches!(&row.speech, Speech::Service(name) if name == "telnet");
        let doubt = if is_scattered {
            Doubt::ScatteredNames
        } else if is_telnet && row.port == BGP_PORT {
            Doubt::LikelyBgp
        } else {
            continue;
        };
        for found in row
            .found
            .iter_mut()
            .filter(|it| it.rank.doubt == Doubt::None)
        {
            found.rank.doubt = doubt;
        }
    }
}
