//! The checks behind findings: those of `checks.json`, and the operator's own.

use fofa_dsl::{Mistake, excerpt};
use serde::Deserialize;

use crate::date::{self, DAY};
use crate::filter::{self, Filter};
use crate::wit::{Refusal, RefusalKind, Result, stored};

/// Each check takes a pass over every asset, and a row of a result.
const MAX_OWN_CHECKS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub id: String,
    pub severity: Severity,
    #[serde(rename = "where")]
    condition: String,
    pub title: String,
    #[serde(default)]
    pub advice: String,
    pub title_zh: Option<String>,
    pub advice_zh: Option<String>,
    /// What the check looks for has no name, so only following addresses finds it.
    #[serde(default)]
    pub needs_addresses: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    checks: Vec<Check>,
}

impl Check {
    /// The check's `where`, with its dates filled in.
    pub fn condition(&self, now: u64) -> String {
        self.condition
            .replace("{today}", &date::day(now))
            .replace("{in_30_days}", &date::day(now.saturating_add(30 * DAY)))
    }

    pub fn filter(&self, now: u64) -> Result<Filter> {
        let text = self.condition(now);
        filter::compile(&text, now).map_err(|mistake: Mistake| {
            wrong(format!(
                "check `{}`: {}",
                excerpt(&self.id),
                mistake.render(&text)
            ))
        })
    }
}

/// Every check, the gravest first. One of the operator's replaces the built-in one with its id.
pub fn all(settings: &str) -> Result<Vec<Check>> {
    let own = own(settings)?;
    let mut checks: Vec<Check> = stored(include_str!("../checks.json"))?;
    checks.retain(|check| own.iter().all(|own| own.id != check.id));
    checks.extend(own);
    checks.sort_by_key(|check| std::cmp::Reverse(check.severity));
    Ok(checks)
}

pub fn validate(settings: &str) -> Result<()> {
    let own = own(settings)?;
    if own.len() > MAX_OWN_CHECKS {
        return Err(wrong(format!(
            "there are more than {MAX_OWN_CHECKS} checks."
        )));
    }
    for (index, check) in own.iter().enumerate() {
        if own[..index].iter().any(|earlier| earlier.id == check.id) {
            return Err(wrong(format!(
                "two checks are called `{}`.",
                excerpt(&check.id)
            )));
        }
        check.filter(0)?;
    }
    Ok(())
}

fn own(settings: &str) -> Result<Vec<Check>> {
    // By way of a value, so that an error names no place in JSON that the operator never wrote.
    let settings = serde_json::from_value::<Settings>(stored(settings)?);
    Ok(settings.map_err(wrong)?.checks)
}

fn wrong(problem: impl std::fmt::Display) -> Refusal {
    Refusal::new(
        RefusalKind::Configuration,
        format!("[plans.inventory.settings]: {problem}"),
    )
}
