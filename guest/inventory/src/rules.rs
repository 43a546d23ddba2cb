//! What rows are judged by: the checks, the catalogue of products and the facts about those. Each is
//! built in, and the operator can add to it.

use std::cell::OnceCell;
use std::cmp::Reverse;

use fofa_software::{Catalogue, Exploit, Facts, Product, Release};
use serde_json::{Value, json};

use crate::checks::Check;
use crate::settings::{self, Settings};
use crate::wit::{Result, feeds, stored};

pub struct Rules {
    /// The operator's settings, as the host gave them.
    pub settings: String,
    /// Every check, the gravest first. One of the operator's replaces the built-in one with its id.
    pub checks: Vec<Check>,
    pub own_products: Vec<Product>,
    pub catalogue: Catalogue,
    facts: OnceCell<Facts>,
}

impl Rules {
    pub fn read(settings: &str) -> Result<Self> {
        let own = Settings::read(settings).map_err(|bad| bad.refusal)?;
        let mut checks: Vec<Check> = stored(include_str!("../checks.json"))?;
        checks.retain(|check| own.checks.iter().all(|own| own.id != check.id));
        checks.extend(own.checks);
        checks.sort_by_key(|check| Reverse(check.severity));
        Ok(Self {
            settings: settings.to_owned(),
            checks,
            catalogue: catalogue(own.products.clone())?,
            own_products: own.products,
            facts: OnceCell::new(),
        })
    }

    pub fn check(&self, id: &str) -> Option<&Check> {
        self.checks.iter().find(|check| check.id == id)
    }

    /// The built-in facts, or those of the operator's feeds where these are newer.
    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| {
            let mut facts = Facts::built_in();
            if let Some((day, entries)) = feeds::exploits() {
                let entries = Vec::from_iter(entries.into_iter().map(exploit));
                facts = facts.with_exploits(&self.catalogue, &day, &entries);
            }
            if let Some((day, entries)) = feeds::releases() {
                let entries = Vec::from_iter(entries.into_iter().map(release));
                facts = facts.with_releases(&self.catalogue, &day, &entries);
            }
            facts
        })
    }

    /// What the checks of products may miss, for want of facts.
    pub fn warning(&self) -> Option<String> {
        let facts = self.facts();
        let lacking = self
            .own_products
            .iter()
            .filter(|product| facts.lack(product));
        let lacking = Vec::from_iter(lacking.map(|product| &*product.name)).join(", ");
        (!lacking.is_empty()).then(|| {
            format!(
                "No stored feed has the `kev` or `endoflife` name of {lacking}, so that was not \
                 checked. Run `fofa-mcp feeds update`, and check the spelling."
            )
        })
    }

    /// The dates of the facts, for a summary.
    pub fn fact_dates(&self) -> Value {
        let facts = self.facts();
        json!({"kev": facts.exploits_as_of, "endoflife": facts.releases_as_of})
    }
}

pub fn catalogue(own: Vec<Product>) -> Result<Catalogue> {
    Catalogue::new(own).map_err(settings::wrong)
}

fn exploit(entry: feeds::Exploit) -> Exploit {
    Exploit {
        vendor: entry.vendor,
        product: entry.product,
        cve: entry.cve,
        added: entry.added,
        is_ransomware: entry.is_ransomware,
    }
}

fn release(entry: feeds::Release) -> Release {
    Release {
        product: entry.product,
        cycle: entry.cycle,
        end: entry.end,
        has_ended: entry.has_ended,
    }
}
