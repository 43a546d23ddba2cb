//! What rows are judged by: the checks, the catalogue of products and the facts about those. Each is
//! built in, and the operator can add to it.

use std::cell::OnceCell;
use std::cmp::Reverse;

use fofa_dsl::excerpt;
use fofa_software::{Catalogue, Facts, Product};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::checks::Check;
use crate::filter::Vocabulary;
use crate::wit::{Refusal, RefusalKind, Result, stored};

/// Each check is tried on every row, and takes a row of a result.
const MAX_OWN_CHECKS: usize = 100;

/// `[plans.inventory.settings]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    checks: Vec<Check>,
    #[serde(default)]
    products: Vec<Product>,
}

impl Settings {
    fn read(settings: &str) -> Result<Self> {
        // By way of a value, so that an error names no place in JSON that the operator never wrote.
        serde_json::from_value(stored(settings)?).map_err(wrong)
    }
}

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
        let own = Settings::read(settings)?;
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

    pub fn facts(&self) -> &Facts {
        self.facts.get_or_init(Facts::built_in)
    }

    /// The dates of the facts, for a summary.
    pub fn fact_dates(&self) -> Value {
        let facts = self.facts();
        json!({"kev": facts.exploits_as_of, "endoflife": facts.releases_as_of})
    }
}

pub fn catalogue(own: Vec<Product>) -> Result<Catalogue> {
    Catalogue::new(own).map_err(|bad| wrong(bad.message))
}

pub fn validate(settings: &str) -> Result<()> {
    let own = Settings::read(settings)?;
    Catalogue::validate(&own.products).map_err(|bad| wrong(bad.message))?;
    if own.checks.len() > MAX_OWN_CHECKS {
        return Err(wrong(format!(
            "there are more than {MAX_OWN_CHECKS} checks."
        )));
    }
    let rules = Rules::read(settings)?;
    for (index, check) in own.checks.iter().enumerate() {
        let id = excerpt(&check.id);
        if own.checks[..index].iter().any(|other| other.id == check.id) {
            return Err(wrong(format!("two checks are called `{id}`.")));
        }
        if check.id.is_empty() || check.id.contains(',') || check.id.trim() != check.id {
            return Err(wrong(format!(
                "check `{id}` needs an id with no comma, and no space at either end."
            )));
        }
        if check.rule.is_some() || check.condition.is_empty() {
            return Err(wrong(format!(
                "check `{id}` needs a `where`, and takes no `rule`."
            )));
        }
        check.compile(Vocabulary {
            now: 0,
            catalogue: &rules.catalogue,
            checks: &[],
            saved_fields: &[],
        })?;
    }
    Ok(())
}

pub fn wrong(problem: impl std::fmt::Display) -> Refusal {
    Refusal::new(
        RefusalKind::Configuration,
        format!("[plans.inventory.settings]: {problem}"),
    )
}
