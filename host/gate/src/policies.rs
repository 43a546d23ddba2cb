//! The policy in force, under `[policy.settings]` and under each topic's own settings and guards.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use fofa_sandbox::{Guard, Limits, Policy, Sandbox};

use crate::config::{ConfigFile, GuardSection};

/// One value for every topic, but for those that have settings or guards of their own.
#[derive(Clone, Default)]
pub struct ByTopic<T> {
    pub common: T,
    own: BTreeMap<String, T>,
}

impl<T> ByTopic<T> {
    pub fn of(&self, topic: &str) -> &T {
        self.own.get(topic).unwrap_or(&self.common)
    }

    pub fn map<U>(&self, make: impl Fn(&T) -> U) -> ByTopic<U> {
        let own = self
            .own
            .iter()
            .map(|(topic, value)| (topic.clone(), make(value)));
        ByTopic {
            common: make(&self.common),
            own: own.collect(),
        }
    }
}

pub type Policies = ByTopic<Arc<Policy>>;

impl Policies {
    /// All load, or none does: a topic must never fall back to settings that are wider than its own.
    pub async fn load(
        sandbox: &Sandbox,
        limits: Limits,
        file: &ConfigFile,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let mut known: Vec<_> = previous
            .iter()
            .flat_map(|policies| policies.guards())
            .collect();
        let previous = previous.map(|policies| &*policies.common);
        let mut common = Policy::load(sandbox, limits, &file.policy.spec(), previous).await?;
        common.guards = load_guards(sandbox, &file.policy.guards, &mut known).await?;
        let mut own = BTreeMap::new();
        for (name, topic) in &file.topics {
            if topic.settings.is_empty() && topic.guards.is_empty() {
                continue;
            }
            let mut spec = file.policy.with_settings(&topic.settings).spec();
            spec.sha256 = Some(common.sha256.clone());
            let policy = Policy::load(sandbox, limits, &spec, Some(&common)).await;
            let mut policy = policy.with_context(|| format!("[topics.{name}] settings"))?;
            let added = load_guards(sandbox, &topic.guards, &mut known).await;
            let added = added.with_context(|| format!("[topics.{name}] guards"))?;
            policy.guards = [common.guards.clone(), added].concat();
            own.insert(name.clone(), Arc::new(policy));
        }
        let common = Arc::new(common);
        Ok(Self { common, own })
    }

    fn guards(&self) -> impl Iterator<Item = Guard> {
        let policies = self.own.values().chain([&self.common]);
        policies.flat_map(|policy| policy.guards.iter().cloned())
    }
}

/// `known` has the guards whose code is compiled already, and gains these.
async fn load_guards(
    sandbox: &Sandbox,
    sections: &[GuardSection],
    known: &mut Vec<Guard>,
) -> Result<Vec<Guard>> {
    let first = known.len();
    for GuardSection(section) in sections {
        let guard = Guard::load(sandbox, &section.spec(), known).await?;
        known.push(guard);
    }
    Ok(known[first..].to_vec())
}
