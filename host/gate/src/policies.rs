//! The policy in force, under `[policy.settings]` and under each topic's own settings and guards.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use fofa_sandbox::{Guard, GuardTerms, Limits, Policy, Sandbox};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::Mutex;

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

    pub fn set(&mut self, topic: String, value: T) {
        self.own.insert(topic, value);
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

/// For each topic that has guards of its own, the work that gives its policy. Compiling a guard can
/// take many seconds, which no other topic should have to wait for.
pub type Unfinished = BTreeMap<String, BoxFuture<'static, Result<Arc<Policy>>>>;

impl Policies {
    /// Loads the policies at start-up. All load, or none does.
    pub async fn load(sandbox: &Sandbox, limits: Limits, file: &ConfigFile) -> Result<Self> {
        let (mut policies, unfinished) = Self::begin(sandbox, limits, file, None).await?;
        for (topic, policy) in unfinished {
            policies.set(topic, policy.await?);
        }
        Ok(policies)
    }

    /// Loads all but the topics' own guards. A topic that has some keeps its policy of `self` until
    /// they have loaded: it must never fall back to rules that are wider than its own.
    pub async fn reload(
        &self,
        sandbox: &Sandbox,
        limits: Limits,
        file: &ConfigFile,
    ) -> Result<(Self, Unfinished)> {
        let (mut policies, unfinished) = Self::begin(sandbox, limits, file, Some(self)).await?;
        for topic in unfinished.keys() {
            policies.set(topic.clone(), self.of(topic).clone());
        }
        Ok((policies, unfinished))
    }

    async fn begin(
        sandbox: &Sandbox,
        limits: Limits,
        file: &ConfigFile,
        previous: Option<&Self>,
    ) -> Result<(Self, Unfinished)> {
        let known: Vec<_> = previous
            .iter()
            .flat_map(|policies| policies.guards())
            .collect();
        let loader = Arc::new(GuardLoader::new(sandbox, file, &known));
        let previous = previous.map(|policies| &*policies.common);
        let common = Policy::load(sandbox, limits, &file.policy.spec(), previous).await?;
        let guards = loader.load("policy", &file.policy.guards).await?;
        let common = Arc::new(common.with_guards(guards).await);
        let mut own = BTreeMap::new();
        let mut unfinished = Unfinished::new();
        for (name, topic) in &file.topics {
            if topic.settings.is_empty() && topic.guards.is_empty() {
                continue;
            }
            let mut spec = file.policy.with_settings(&topic.settings).spec();
            spec.sha256 = Some(common.sha256.clone());
            let policy = Policy::load(sandbox, limits, &spec, Some(&common)).await;
            let policy = policy.with_context(|| format!("[topics.{name}] settings"))?;
            let mut guards = common.guards().to_vec();
            if topic.guards.is_empty() {
                own.insert(name.clone(), Arc::new(policy.with_guards(guards).await));
                continue;
            }
            let loader = loader.clone();
            let table = format!("topics.{name}");
            let sections = topic.guards.clone();
            let finish = async move {
                let added = loader.load(&table, &sections).await;
                guards.extend(added.with_context(|| format!("[{table}] guards"))?);
                Ok(Arc::new(policy.with_guards(guards).await))
            };
            unfinished.insert(name.clone(), finish.boxed());
        }
        Ok((Self { common, own }, unfinished))
    }

    fn guards(&self) -> impl Iterator<Item = Guard> {
        let policies = self.own.values().chain([&self.common]);
        policies.flat_map(|policy| policy.guards().iter().cloned())
    }
}

/// Loads guards, and compiles each file once however many topics name it.
struct GuardLoader {
    sandbox: Sandbox,
    /// The guards whose code is compiled already. Each file has a list and a lock of its own, so that
    /// no topic waits for a file that it does not name.
    known: BTreeMap<Option<PathBuf>, Mutex<Vec<Guard>>>,
}

impl GuardLoader {
    fn new(sandbox: &Sandbox, file: &ConfigFile, known: &[Guard]) -> Self {
        let paths = file.guards().map(|guard| guard.path.clone());
        Self {
            sandbox: sandbox.clone(),
            known: paths.map(|path| (path, known.to_vec().into())).collect(),
        }
    }

    /// Loads the guards of the file's `table`.
    async fn load(&self, table: &str, sections: &[GuardSection]) -> Result<Vec<Guard>> {
        let mut guards = Vec::new();
        for section in sections {
            let mut known = self.known[&section.guest.path].lock().await;
            let mut guard = Guard::load(&self.sandbox, &section.guest.spec(), &known).await?;
            guard.terms = GuardTerms {
                section: format!("[[{table}.guards]]"),
                fields: section.fields.clone(),
                allow: section.allow.clone(),
            };
            known.push(guard.clone());
            guards.push(guard);
        }
        Ok(guards)
    }
}
