//! The checks behind findings: those of `checks.json`, and the operator's own.

use fofa_dsl::{Mistake, excerpt};
use serde::Deserialize;

use crate::classify::{self, ServiceRule, TitleRule};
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

/// What a built-in check looks for, where a `where` cannot say it. [`classify`] applies these.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rule {
    Service(ServiceRule),
    Title(TitleRule),
    /// A provider's page for a name that it does not know.
    Dangling(TitleRule),
    InvalidCertificate,
    EveryPort,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub id: String,
    pub severity: Severity,
    /// A check has either a rule or a `where`.
    pub rule: Option<Rule>,
    #[serde(rename = "where", default)]
    condition: String,
    pub title: String,
    #[serde(default)]
    pub advice: String,
    pub title_zh: Option<String>,
    pub advice_zh: Option<String>,
    /// What the check looks for often has no name, so only following addresses finds all of it.
    #[serde(default)]
    needs_addresses: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    #[serde(default)]
    checks: Vec<Check>,
}

impl Check {
    pub fn needs_addresses(&self) -> bool {
        self.needs_addresses || matches!(self.rule, Some(Rule::Service(_)))
    }

    /// A `where` that lists the check's assets.
    pub fn condition(&self, now: u64) -> String {
        if self.rule.is_some() {
            return format!("check={}", self.id);
        }
        self.condition
            .replace("{today}", &date::day(now))
            .replace("{in_30_days}", &date::day(now.saturating_add(30 * DAY)))
    }

    /// The saved fields that the check reads. A rule can run with only the first.
    pub fn fields(&self) -> Result<Vec<String>> {
        let field = match self.rule {
            None => return Ok(filter::fields(&self.filter(0)?).map(String::from).collect()),
            Some(Rule::Service(_)) => return Ok(vec!["port".into(), "protocol".into()]),
            Some(Rule::Title(_) | Rule::Dangling(_)) => "title",
            Some(Rule::InvalidCertificate) => "cert.is_valid",
            Some(Rule::EveryPort) => "port",
        };
        Ok(vec![field.to_owned()])
    }

    pub fn filter(&self, now: u64) -> Result<Filter> {
        if self.rule.is_some() {
            return Ok(classify::tagged(&self.id));
        }
        let text = self.condition(now);
        filter::compile(&text, now, &[]).map_err(|mistake: Mistake| {
            wrong(format!(
                "check `{}`: {}",
                excerpt(&self.id),
                mistake.render(&text)
            ))
        })
    }
}

pub fn built_in() -> Result<Vec<Check>> {
    stored(include_str!("../checks.json"))
}

/// Every check, the gravest first. One of the operator's replaces the built-in one with its id.
pub fn all(settings: &str) -> Result<Vec<Check>> {
    let own = own(settings)?;
    let mut checks: Vec<Check> = built_in()?;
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
        if check.rule.is_some() || check.condition.is_empty() {
            let id = excerpt(&check.id);
            return Err(wrong(format!(
                "check `{id}` needs a `where`, and takes no `rule`."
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
