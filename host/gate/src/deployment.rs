//! The policy, the plans and the topics that are in force. A call holds one deployment from start to
//! end, so an edit never changes its rules midway.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fofa_api::{Fofa, FofaProvider};
use fofa_base::{ErrorKind, Failure, Principal};
use fofa_sandbox::Policy;
use serde_json::Value;

use crate::catalog::{Catalog, Plan};
use crate::config::{Budgets, ConfigFile, DEFAULT_TOPIC};
use crate::extension::{Extensions, LoadContext};
use crate::policies::{ByTopic, Policies, Unfinished};
use crate::registry::Registry;
use crate::topic::{Topic, Topics};

#[derive(Clone)]
pub struct Deployment {
    pub policies: Policies,
    plans: Registry,
    /// A catalog is made from the two fields above, and is all that a call sees of them.
    pub catalogs: ByTopic<Catalog>,
    pub budgets: Budgets,
    pub topics: Topics,
    pub lacks_default_topic: bool,
    /// Once reloading is off, it stays off.
    reloads: bool,
    /// An edit has turned reloading off. That waits for these topics' guards, or they could never load.
    stops_reloading_after: Option<BTreeSet<String>>,
    is_configured: bool,
    /// Why the files on disk are not in force.
    pub refusals: Vec<String>,
}

/// Reads the files, and makes deployments from them.
pub struct Loader<'a> {
    pub extensions: Extensions,
    pub fofa: &'a Arc<Fofa>,
    pub context: LoadContext<'a>,
}

impl Deployment {
    pub fn topic_of(&self, principal: &Principal) -> Result<&Topic, Failure> {
        // No topic would narrow such a client, so its token is good for the admin page alone.
        if self.lacks_default_topic
            && principal.topic == DEFAULT_TOPIC
            && principal.remote.is_some()
        {
            return Err(ErrorKind::PolicyDenied.because(
                "This token has no topic, so it can call no tool. Ask the operator for one that has.",
            ));
        }
        self.topics.get(&principal.topic).ok_or_else(|| {
            ErrorKind::PolicyDenied.because(format!("There is no topic `{}`.", principal.topic))
        })
    }

    pub fn catalog(&self, principal: &Principal) -> &Catalog {
        self.catalogs.of(&principal.topic)
    }

    /// What each topic lists.
    pub fn tool_lists(&self) -> Vec<Vec<Value>> {
        let topics = self.topics.iter();
        topics
            .map(|topic| self.catalogs.of(&topic.name).tools(topic))
            .collect()
    }

    /// The policy's instructions to a model, then those of each plan whose tools the principal sees.
    pub fn instructions(&self, principal: &Principal) -> String {
        let policy = self.policies.of(&principal.topic);
        let mut parts = vec![policy.description.instructions.as_str()];
        if let Ok(topic) = self.topic_of(principal) {
            for plan in self.catalog(principal).visible_in(topic) {
                if let Some(instructions) = plan.provider.instructions()
                    && plan.is_exposed
                    && !plan.provider.methods().is_empty()
                {
                    parts.push(instructions);
                }
            }
        }
        parts.join("\n\n")
    }

    /// This deployment once a topic's guards have loaded, or have failed to.
    pub fn with_topic_policy(
        mut self,
        topic: String,
        loaded: Result<Arc<Policy>, String>,
        fofa: &Arc<Fofa>,
    ) -> Self {
        match loaded {
            Ok(policy) => {
                self.stops_reloading_after
                    .iter_mut()
                    .for_each(|topics| _ = topics.remove(&topic));
                self.policies.set(topic, policy);
                self.stop_reloading_if_due();
            }
            Err(cause) => self.refusals.push(cause),
        }
        self.with_catalogs(fofa)
    }

    fn stop_reloading_if_due(&mut self) {
        let awaited = self.stops_reloading_after.as_ref();
        self.reloads &= awaited.is_none_or(|topics| !topics.is_empty());
    }

    fn with_catalogs(mut self, fofa: &Arc<Fofa>) -> Self {
        self.catalogs = self.policies.map(|policy| {
            let plans = self.plans.0.iter().filter_map(|entry| {
                let under_policy = FofaProvider::new(fofa.clone(), policy.clone());
                Some(Plan {
                    name: entry.declared.name.clone(),
                    provider: entry.loaded.provider(under_policy)?,
                    is_exposed: entry.declared.is_exposed,
                })
            });
            Catalog::new(plans.collect())
        });
        self
    }

    pub fn policy_report(&self, policy: &Policy) -> Value {
        let mut report = policy.report();
        report["reload"] = self.reloads.into();
        report["reload_error"] = (!self.refusals.is_empty())
            .then(|| self.refusals.join("; "))
            .into();
        report
    }

    /// Applies the edits that only take something away. They apply even with `reload = false`,
    /// because whoever makes such an edit gains nothing by it.
    fn restrict_to(&mut self, file: &ConfigFile) {
        self.is_configured |= !file.is_blank;
        self.lacks_default_topic |= file.lacks_default_topic();
        self.topics.narrow(&file.topics);
        self.plans.restrict_to(file);
    }
}

impl Loader<'_> {
    pub fn read_config(&mut self) -> Result<ConfigFile> {
        let config = self.context.config;
        self.context.watch(&config.file.path);
        let file = config.policy_choice.read(&config.file)?;
        for destination in file.alerts.values() {
            // This makes its secrets known to the writers. One that is missing is reported when it is used.
            drop(destination.open(&config.env_file));
        }
        for extension in self.extensions {
            extension
                .validate(&file)
                .with_context(|| config.file.path.display().to_string())?;
        }
        Ok(file)
    }

    fn watch_policies(&mut self, file: &ConfigFile) {
        for guest in file.guards().chain([&file.policy]) {
            self.context.watch_guest(guest);
        }
    }

    /// Loads the deployment at start-up, where any error is fatal.
    pub async fn first(&mut self, file: &ConfigFile) -> Result<Deployment> {
        let config = self.context.config;
        self.watch_policies(file);
        let deployment = Deployment {
            policies: Policies::load(self.context.sandbox, config.settings.limits, file).await?,
            plans: Registry::load(self.extensions, file, &mut self.context).await?,
            catalogs: ByTopic::default(),
            budgets: config.budgets(file),
            topics: Topics::new(&file.topics),
            lacks_default_topic: file.lacks_default_topic(),
            reloads: file.policy.reload,
            stops_reloading_after: None,
            is_configured: !file.is_blank,
            refusals: Vec::new(),
        };
        Ok(deployment.with_catalogs(self.fofa))
    }

    /// Applies an edit. Each part that fails stays as it was, and holds up no other. If the
    /// policies were replaced, this also gives the topics whose guards have yet to load.
    pub async fn next(&mut self, mut deployment: Deployment) -> (Deployment, Option<Unfinished>) {
        let config = self.context.config;
        let mut unfinished = None;
        let mut errors = deployment.plans.restrict_to_own_files(&mut self.context);
        match self.read_edited_config(&deployment) {
            Ok(file) => {
                deployment.restrict_to(&file);
                if deployment.reloads {
                    deployment.budgets = config.budgets(&file);
                    self.watch_policies(&file);
                    let policies = &deployment.policies;
                    let limits = config.settings.limits;
                    match policies.reload(self.context.sandbox, limits, &file).await {
                        Ok((policies, topics)) => {
                            deployment.policies = policies;
                            deployment.stops_reloading_after =
                                (!file.policy.reload).then(|| topics.keys().cloned().collect());
                            deployment.stop_reloading_if_due();
                            unfinished = Some(topics);
                        }
                        Err(error) => errors.push(error),
                    }
                    errors.extend(deployment.plans.reload(&file, &mut self.context).await);
                }
            }
            Err(error) => errors.push(error),
        }
        deployment.refusals = errors.iter().map(|error| format!("{error:#}")).collect();
        // Plans that share a file report the same error.
        deployment.refusals.dedup();
        (deployment.with_catalogs(self.fofa), unfinished)
    }

    fn read_edited_config(&mut self, deployment: &Deployment) -> Result<ConfigFile> {
        let file = self.read_config()?;
        // A deleted or truncated file must not lift every restriction that it held.
        ensure!(
            !file.is_blank || !deployment.is_configured,
            "{} is gone or empty. Restart the server to run without it.",
            self.context.config.file.path.display()
        );
        Ok(file)
    }
}
