//! `[budget]`, and a topic's `budget`: what may be spent in a day and in a month.

use std::collections::BTreeMap;

use fofa_base::{BudgetLimits, Period, PeriodBudget};
use serde::Deserialize;

use super::ConfigFile;

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSection {
    daily: Option<Amounts>,
    monthly: Option<Amounts>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Amounts {
    requests: Option<u64>,
    rows: Option<u64>,
    fpoints: Option<u64>,
}

impl BudgetSection {
    fn of(self, period: Period) -> Option<Amounts> {
        match period {
            Period::Day => self.daily,
            Period::Month => self.monthly,
        }
    }
}

impl Amounts {
    /// `rows` counts those that are saved too.
    fn or(self, defaults: BudgetLimits) -> BudgetLimits {
        BudgetLimits {
            requests: self.requests.unwrap_or(defaults.requests),
            rows: self.rows.unwrap_or(defaults.rows),
            saved_rows: defaults.saved_rows.filter(|_| self.rows.is_none()),
            fpoints: self.fpoints.unwrap_or(defaults.fpoints),
        }
    }
}

#[derive(Clone)]
pub struct Budgets {
    home: BudgetSection,
    topics: BTreeMap<String, BudgetSection>,
    /// A client's daily budget, as far as its topic sets none.
    client_defaults: BudgetLimits,
}

impl Budgets {
    pub fn new(file: &ConfigFile, client_defaults: BudgetLimits) -> Self {
        let topics = file
            .topics
            .iter()
            .map(|(name, topic)| (name.clone(), topic.budget));
        Self {
            home: file.budget,
            topics: topics.collect(),
            client_defaults,
        }
    }

    pub fn of_home(&self, period: Period) -> Option<PeriodBudget> {
        Some(PeriodBudget {
            holder: PeriodBudget::HOME.to_owned(),
            period,
            limits: self.home.of(period)?.or(BudgetLimits::NONE),
            name: format!("[budget.{}]", period.adjective()),
        })
    }

    /// All who use a topic by stdio or the command line count as one client of it, with no `client`
    /// name. Their processes have budgets of their own, so they get no default here.
    pub fn of_client(
        &self,
        topic: &str,
        client: Option<&str>,
        period: Period,
    ) -> Option<PeriodBudget> {
        let amounts = self
            .topics
            .get(topic)
            .and_then(|section| section.of(period));
        let limits = match (client, period) {
            (Some(_), Period::Day) => amounts.unwrap_or_default().or(self.client_defaults),
            _ => amounts?.or(BudgetLimits::NONE),
        };
        Some(PeriodBudget {
            holder: client.map_or_else(|| format!("(local) {topic}"), String::from),
            period,
            limits,
            name: format!("this client's {} budget", period.adjective()),
        })
    }

    /// The longest period comes first, since a refusal should give the later renewal.
    pub fn applying_to(
        &self,
        topic: &str,
        client: Option<&str>,
    ) -> impl Iterator<Item = PeriodBudget> {
        let periods = Period::ALL.into_iter().rev();
        periods
            .flat_map(move |period| [self.of_client(topic, client, period), self.of_home(period)])
            .flatten()
    }
}
