//! The budgets that the operator has set: the `FOFA_MAX_*` settings, `[budget]`, and a topic's `budget`.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::budget::{Budget, HOME, UNLIMITED, Unit, Window};

/// The limits of a local session, and of a remote client's day where its topic sets none.
#[derive(Clone, Copy, Debug)]
pub struct SessionLimits {
    pub requests: u64,
    pub rows: u64,
    pub saved_rows: u64,
    pub fpoints: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSection {
    daily: Option<Amounts>,
    monthly: Option<Amounts>,
}

impl BudgetSection {
    fn of(self, window: Window) -> Option<Amounts> {
        match window {
            Window::Session => None,
            Window::Day => self.daily,
            Window::Month => self.monthly,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Amounts {
    requests: Option<u64>,
    /// This counts saved rows too.
    rows: Option<u64>,
    fpoints: Option<u64>,
}

impl Amounts {
    fn budget(self, holder: &str, window: Window, defaults: Option<SessionLimits>) -> Budget {
        let requests = self.requests.or(defaults.map(|limits| limits.requests));
        let fpoints = self.fpoints.or(defaults.map(|limits| limits.fpoints));
        let mut limits = vec![(Unit::Requests, requests.unwrap_or(UNLIMITED))];
        match (self.rows, defaults) {
            (None, Some(defaults)) => limits.extend([
                (Unit::ShownRows, defaults.rows),
                (Unit::SavedRows, defaults.saved_rows),
            ]),
            (rows, _) => limits.push((Unit::Rows, rows.unwrap_or(UNLIMITED))),
        }
        limits.push((Unit::Fpoints, fpoints.unwrap_or(UNLIMITED)));
        Budget {
            holder: holder.to_owned(),
            window,
            limits,
        }
    }
}

/// The budget of a job on the command line. It limits F-points alone, since the job's `--limit`
/// bounds its rows.
pub(crate) fn job_budget(max_fpoints: u64) -> Budget {
    let amounts = Amounts {
        fpoints: Some(max_fpoints),
        ..Amounts::default()
    };
    amounts.budget(HOME, Window::Session, None)
}

/// Every budget of a config.
#[derive(Clone, Debug)]
pub struct Budgets {
    pub session: SessionLimits,
    pub home: BudgetSection,
    pub topics: BTreeMap<String, BudgetSection>,
}

impl Budgets {
    pub(crate) fn of_home(&self, window: Window) -> Option<Budget> {
        Some(self.home.of(window)?.budget(HOME, window, None))
    }

    /// All who use a topic by stdio or the command line count as one client of it, with no `client`
    /// name. The session's limits are theirs for a session, and a remote client's for a day, so that
    /// reconnecting renews nothing.
    pub(crate) fn of_client(
        &self,
        topic: &str,
        client: Option<&str>,
        window: Window,
    ) -> Option<Budget> {
        let holder = client.map_or_else(|| format!("(local) {topic}"), String::from);
        let amounts = self.topics.get(topic).and_then(|topic| topic.of(window));
        Some(match (client, window) {
            (Some(_), Window::Day) | (None, Window::Session) => {
                let amounts = amounts.unwrap_or_default();
                amounts.budget(&holder, window, Some(self.session))
            }
            _ => amounts?.budget(&holder, window, None),
        })
    }

    /// The longest window comes first, since a refusal should give the latest renewal.
    pub fn applying_to(&self, topic: &str, client: Option<&str>) -> Vec<Budget> {
        [Window::Month, Window::Day, Window::Session]
            .into_iter()
            .flat_map(|window| [self.of_client(topic, client, window), self.of_home(window)])
            .flatten()
            .collect()
    }

    /// Whether a daily or monthly budget applies to those who use `topic` locally.
    pub fn has_calendar_budget(&self, topic: &str) -> bool {
        let budgets = self.applying_to(topic, None);
        budgets.iter().any(Budget::is_in_ledger)
    }
}
