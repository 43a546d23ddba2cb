//! `[plans.inventory.settings]`: the operator's own checks and products.

use std::fmt::Display;

use fofa_dsl::excerpt;
use fofa_software::{Catalogue, Product};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::checks::Check;
use crate::filter::Vocabulary;
use crate::rules;
use crate::wit::{BadSettings, Refusal, RefusalKind, stored};

/// Each check is tried on every row, and takes a row of a result.
const MAX_OWN_CHECKS: usize = 100;

pub struct Settings {
    pub checks: Vec<Check>,
    pub products: Vec<Product>,
}

/// The lists are read an item at a time, so that a fault has a place.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    #[serde(default)]
    checks: Vec<Value>,
    #[serde(default)]
    products: Vec<Value>,
}

impl Settings {
    pub fn read(settings: &str) -> Result<Self, BadSettings> {
        // By way of a value, so that an error names no place in JSON that the operator never wrote.
        let lists: Lists = serde_json::from_value(stored(settings)?).map_err(wrong)?;
        Ok(Self {
            checks: items("checks", lists.checks)?,
            products: items("products", lists.products)?,
        })
    }
}

fn items<T: DeserializeOwned>(key: &str, list: Vec<Value>) -> Result<Vec<T>, BadSettings> {
    let read =
        |(index, item)| serde_json::from_value(item).map_err(|it| wrong(it).at(&[&key, &index]));
    list.into_iter().enumerate().map(read).collect()
}

pub fn validate(settings: &str) -> Result<(), BadSettings> {
    let own = Settings::read(settings)?;
    Catalogue::validate(&own.products).map_err(|bad| {
        let index = bad.index.unwrap_or(0);
        wrong(&bad).at(&[&"products", &index, &bad.key, &bad.item.unwrap_or(0)])
    })?;
    let vocabulary = Vocabulary {
        now: 0,
        catalogue: &rules::catalogue(own.products)?,
        checks: &[],
        saved_fields: &[],
    };
    for (index, check) in own.checks.iter().enumerate() {
        let place = |key: &str, refusal: Refusal| refusal.at(&[&"checks", &index, &key]);
        if let Some(problem) = problem_of(check, &own.checks[..index]) {
            return Err(place("id", wrong(problem)));
        }
        check
            .compile(vocabulary)
            .map_err(|refusal| place("where", refusal))?;
    }
    Ok(())
}

fn problem_of(check: &Check, earlier: &[Check]) -> Option<String> {
    let id = excerpt(&check.id);
    if earlier.len() >= MAX_OWN_CHECKS {
        Some(format!("there are more than {MAX_OWN_CHECKS} checks."))
    } else if earlier.iter().any(|other| other.id == check.id) {
        Some(format!("two checks are called `{id}`."))
    } else if check.id.is_empty() || check.id.contains(',') || check.id.trim() != check.id {
        Some(format!(
            "check `{id}` needs an id with no comma, and no space at either end."
        ))
    } else if check.rule.is_some() || check.condition.is_empty() {
        Some(format!(
            "check `{id}` needs a `where`, and takes no `rule`."
        ))
    } else {
        None
    }
}

pub fn wrong(problem: impl Display) -> Refusal {
    let message = format!("[plans.inventory.settings]: {problem}");
    Refusal::new(RefusalKind::Configuration, message)
}

impl Refusal {
    fn at(self, path: &[&dyn Display]) -> BadSettings {
        BadSettings {
            refusal: self,
            path: path.iter().map(ToString::to_string).collect(),
        }
    }
}

impl From<Refusal> for BadSettings {
    fn from(refusal: Refusal) -> Self {
        refusal.at(&[])
    }
}
