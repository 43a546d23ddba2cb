//! What the two feeds say about the catalogue's products.
//!
//! The built-in facts in `facts.json` are derived from CISA's Known Exploited Vulnerabilities
//! catalogue (CC0) and from endoflife.date (MIT). `examples/update_facts.rs` writes that file.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::version::numbers;
use crate::{Catalogue, Exploit, Product, Release};

const BUILT_IN: &str = include_str!("../facts.json");

/// A summary of a product's exploited flaws.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Exploited {
    pub count: u32,
    pub newest_cve: String,
    pub newest_added: String,
    /// Whether ransomware has used any of them.
    pub is_ransomware: bool,
}

/// A release cycle whose support has ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ended {
    pub cycle: String,
    pub day: Option<String>,
}

/// When a cycle's support ends: on a day, or, with no day known, [`ENDED`] or [`SUPPORTED`].
type Cycles = BTreeMap<String, String>;
const ENDED: &str = "ended";
const SUPPORTED: &str = "supported";

/// Dated facts, by product name. Every day is written `YYYY-MM-DD`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct Facts {
    pub exploits_as_of: String,
    pub releases_as_of: String,
    exploited: BTreeMap<String, Exploited>,
    cycles: BTreeMap<String, Cycles>,
}

impl Facts {
    pub fn built_in() -> Self {
        // A test reads the file, so a release never falls back to the default.
        serde_json::from_str(BUILT_IN).unwrap_or_default()
    }

    /// Takes in a KEV feed. One older than these facts only fills in products that have none.
    /// A product that the feed lacks keeps its flaws, so a partial file clears nothing.
    pub fn with_exploits(
        mut self,
        catalogue: &Catalogue,
        as_of: &str,
        exploits: &[Exploit],
    ) -> Self {
        let is_current = as_of >= self.exploits_as_of.as_str();
        if is_current {
            self.exploits_as_of = as_of.to_owned();
        }
        for product in catalogue.products() {
            let flaws = product.exploits_among(exploits);
            if let Some(newest) = flaws.iter().max_by_key(|flaw| (&flaw.added, &flaw.cve))
                && (is_current || !self.exploited.contains_key(&product.name))
            {
                let exploited = Exploited {
                    count: u32::try_from(flaws.len()).unwrap_or(u32::MAX),
                    newest_cve: newest.cve.clone(),
                    newest_added: newest.added.clone(),
                    is_ransomware: flaws.iter().any(|flaw| flaw.is_ransomware),
                };
                self.exploited.insert(product.name.clone(), exploited);
            }
        }
        self
    }

    /// Takes in endoflife.date's feed. One older than these facts only fills in products that
    /// have none. A product whose page is missing from the feed keeps its dates.
    pub fn with_releases(
        mut self,
        catalogue: &Catalogue,
        as_of: &str,
        releases: &[Release],
    ) -> Self {
        let is_current = as_of >= self.releases_as_of.as_str();
        if is_current {
            self.releases_as_of = as_of.to_owned();
        }
        for product in catalogue.products() {
            let Some(page) = &product.endoflife else {
                continue;
            };
            let mut cycles = Cycles::new();
            for release in releases {
                if release.product == *page && is_cycle(&release.cycle) {
                    let undated = if release.has_ended { ENDED } else { SUPPORTED };
                    let end = release.end.as_deref().unwrap_or(undated);
                    cycles.insert(release.cycle.clone(), end.to_owned());
                }
            }
            if !cycles.is_empty() && (is_current || !self.cycles.contains_key(&product.name)) {
                self.cycles.insert(product.name.clone(), cycles);
            }
        }
        self
    }

    /// Whether the product gives its name in a feed, and these facts have nothing under that name.
    pub fn lack(&self, product: &Product) -> bool {
        (!product.kev.is_empty() && !self.exploited.contains_key(&product.name))
            || (product.endoflife.is_some() && !self.cycles.contains_key(&product.name))
    }

    /// The product's exploited flaws, whatever its kind.
    pub fn exploited(&self, product: &Product) -> Option<&Exploited> {
        self.exploited.get(&product.name)
    }

    /// The version's release cycle, if its support had ended by `today`.
    ///
    /// A cycle that is not listed, such as nginx 1.17, has ended if the next listed one has.
    /// A version that is too short to tell its cycle, such as Apache 2, has not.
    pub fn ended(&self, product: &Product, version: &str, today: &str) -> Option<Ended> {
        let cycles = if product.support_ends.is_empty() {
            self.cycles.get(&product.name)?
        } else {
            &product.support_ends
        };
        let version = numbers(version);
        let cycles: Vec<_> = cycles
            .iter()
            .map(|(name, end)| (numbers(name), name, end))
            .collect();
        let is_too_short = cycles
            .iter()
            .any(|(cycle, ..)| cycle.len() > version.len() && cycle.starts_with(&version));
        if is_too_short {
            return None;
        }
        let has_ended = |end: &str| end == ENDED || (end != SUPPORTED && end <= today);

        let matching = cycles
            .iter()
            .filter(|(cycle, ..)| version.starts_with(cycle));
        if let Some(&(_, name, end)) = matching.max_by_key(|(cycle, ..)| cycle.len()) {
            let day = (end != ENDED).then(|| end.clone());
            return has_ended(end).then(|| Ended {
                cycle: name.clone(),
                day,
            });
        }
        let newer = cycles.iter().filter(|(cycle, ..)| *cycle > version);
        let (next, _, end) = newer.min()?;
        let cycle: Vec<_> = version
            .iter()
            .take(next.len())
            .map(u64::to_string)
            .collect();
        has_ended(end).then(|| Ended {
            cycle: cycle.join("."),
            day: None,
        })
    }
}

/// Whether a cycle's name is only numbers and dots. No version can be placed in another kind.
pub(crate) fn is_cycle(name: &str) -> bool {
    let is_numeric = name
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    is_numeric && numbers(name).len() == name.split('.').count()
}
