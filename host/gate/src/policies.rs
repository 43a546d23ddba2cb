//! The policy in force, under `[policy.settings]` and under each topic's own settings.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result};
use fofa_sandbox::{Limits, Policy, Sandbox};

use crate::config::ConfigFile;

/// One value for every topic, but for those that have settings of their own.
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
        let previous = previous.map(|policies| &*policies.common);
        let common = Arc::new(Policy::load(sandbox, limits, &file.policy.spec(), previous).await?);
        let mut own = BTreeMap::new();
        for (name, topic) in file
            .topics
            .iter()
            .filter(|(_, topic)| !topic.settings.is_empty())
        {
            let mut spec = file.policy.with_settings(&topic.settings).spec();
            spec.sha256 = Some(common.sha256.clone());
            let policy = Policy::load(sandbox, limits, &spec, Some(&common)).await;
            own.insert(
                name.clone(),
                Arc::new(policy.with_context(|| format!("[topics.{name}] settings"))?),
            );
        }
        Ok(Self { common, own })
    }
}
