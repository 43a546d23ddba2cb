//! The API that the fronts use: principals, tool lists and calls.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use fofa_api::Fofa;
use fofa_base::tool::HEALTH;
use fofa_base::{Caller, ElicitationModes, ErrorKind, Principal, Prompt, RemoteClient, Status};
use fofa_quota::Wallet;
use fofa_sandbox::Policy;
use fofa_store::audit::Audit;
use futures_util::future::join_all;
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::time::timeout;
use tokio_util::task::TaskTracker;

use crate::config::{Budgets, Config, DEFAULT_TOPIC, topic_slug};
use crate::deployment::Deployment;
use crate::extension::Extensions;
use crate::live::Live;
use crate::metrics::Metrics;
use crate::route::Route;
use crate::{Envelope, free_calls, registry, remote};

/// Health waits this long for a swap, then describes the old policy.
const HEALTH_TIMEOUT: Duration = Duration::from_secs(10);

/// The state of the whole server, for its operator.
pub struct Overview {
    pub policy: Value,
    pub accounts: Value,
    pub servers: Vec<(String, Status)>,
    /// Those that a client can have. One that an edit has deleted is not among them.
    pub topics: Vec<String>,
    pub budgets: Budgets,
}

pub struct Gate {
    pub(crate) config: Arc<Config>,
    pub(crate) fofa: Arc<Fofa>,
    pub(crate) audit: Option<Arc<Audit>>,
    pub metrics: Metrics,
    live: Live,
    calls: TaskTracker,
}

impl Gate {
    pub async fn start(config: Config, extensions: Extensions) -> Result<Self> {
        let config = Arc::new(config);
        let fofa = Fofa::new(
            config.settings.fofa.clone(),
            &config.accounts,
            config.ledger_path(),
        );
        let (live, file) = Live::start(config.clone(), extensions, fofa.clone()).await?;
        let is_audited = config.is_for_team
            || file
                .audit
                .enabled
                .unwrap_or(registry::adds_plans(extensions, &file) || file.audit.log);
        Ok(Self {
            audit: is_audited.then(|| Arc::new(Audit::new(config.audit_settings(&file)))),
            metrics: Metrics::default(),
            fofa,
            live,
            calls: TaskTracker::new(),
            config,
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    /// A new caller of `topic`, with a budget, paging tokens and a cache of its own.
    pub fn principal(&self, topic: &str, remote: Option<RemoteClient>) -> Result<Arc<Principal>> {
        ensure!(self.has_topic(topic), "the config has no [topics.{topic}]");
        if topic == DEFAULT_TOPIC && self.live.last_known().lacks_default_topic && remote.is_none()
        {
            tracing::warn!(
                "no topic applies: choose one with --topic, or name one [topics.default]"
            );
        }
        let folder = if self.config.is_for_team {
            self.config.topics_folder().join(topic_slug(topic))
        } else {
            self.config.data_folder.clone()
        };
        Ok(Arc::new(Principal::new(topic.to_owned(), folder, remote)))
    }

    /// Whether the config had this topic at the start.
    pub fn has_topic(&self, topic: &str) -> bool {
        self.live.last_known().topics.get(topic).is_some()
    }

    /// Whether the topic lets its callers use anything at all. One that was deleted does not.
    pub async fn admits(&self, principal: &Principal) -> bool {
        let deployment = self.live.current_for(&principal.topic).await;
        let catalog = deployment.catalog(principal);
        deployment
            .topic_of(principal)
            .is_ok_and(|topic| catalog.visible_in(topic).next().is_some())
    }

    /// The policy in force for `principal`, after any edit of the files has been applied.
    pub async fn policy(&self, principal: &Principal) -> Arc<Policy> {
        self.live
            .current_for(&principal.topic)
            .await
            .policies
            .of(&principal.topic)
            .clone()
    }

    pub async fn overview(&self) -> Overview {
        let deployment = self.live.current().await;
        let plans = deployment.catalogs.common.plans.iter();
        Overview {
            policy: deployment.policy_report(&deployment.policies.common),
            accounts: self.fofa.account_states().await,
            servers: plans
                .filter_map(|plan| Some((plan.name.clone(), plan.provider.status()?)))
                .collect(),
            topics: deployment
                .topics
                .iter()
                .filter(|topic| !topic.is_deleted)
                .map(|topic| topic.name.clone())
                .filter(|name| name != DEFAULT_TOPIC || !deployment.lacks_default_topic)
                .collect(),
            budgets: deployment.budgets.clone(),
        }
    }

    /// Records the rules that are in force, and from now on each change of them.
    pub async fn record_changes(&self) {
        if let Some(audit) = &self.audit {
            self.live.record_in(audit.clone()).await;
        }
    }

    /// Whether calls can be served under the rules on disk.
    pub async fn is_ready(&self) -> bool {
        let accounts = self.fofa.account_states().await;
        let mut accounts = accounts.as_array().into_iter().flatten();
        let has_key =
            accounts.any(|account| account["last_error"] != ErrorKind::Authentication.name());
        let can_record = match &self.audit {
            Some(audit) => audit.can_write().await,
            None => true,
        };
        has_key && can_record && self.live.current().await.refusals.is_empty()
    }

    /// Applies any edit of the files. Calls do so themselves.
    pub async fn reload(&self) {
        self.live.current().await;
    }

    /// Wakes when a tool list may have changed.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.live.subscribe()
    }

    pub fn instructions(&self, principal: &Principal) -> String {
        self.live.last_known().instructions(principal)
    }

    /// Only a server itself knows its tools, so listing is the first use of one that is exposed.
    pub async fn tools(&self, principal: &Principal, client: ElicitationModes) -> Vec<Value> {
        let deployment = self.live.current_for(&principal.topic).await;
        let Ok(topic) = deployment.topic_of(principal) else {
            return Vec::new();
        };
        let exposed = deployment
            .catalog(principal)
            .visible_in(topic)
            .filter(|plan| plan.is_exposed);
        join_all(exposed.map(|plan| plan.provider.refresh_briefly(client))).await;
        deployment.catalog(principal).tools(topic)
    }

    /// The prompts whose tools are all listed to `principal`. No server is started for this.
    pub async fn prompts(&self, principal: &Principal) -> Vec<&'static Prompt> {
        let deployment = self.live.current_for(&principal.topic).await;
        let Ok(topic) = deployment.topic_of(principal) else {
            return Vec::new();
        };
        let catalog = deployment.catalog(principal);
        let tools = catalog.tools(topic);
        let is_listed = |name: &&str| tools.iter().any(|tool| tool["name"] == *name);
        let plans = catalog.visible_in(topic).filter(|plan| plan.is_exposed);
        let prompts = plans.flat_map(|plan| plan.provider.prompts());
        prompts
            .filter(|prompt| prompt.tools.iter().all(is_listed))
            .collect()
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        caller: Caller,
    ) -> Envelope {
        let current = self.live.current_for(&caller.principal.topic);
        let deployment = match tool {
            HEALTH => timeout(HEALTH_TIMEOUT, current)
                .await
                .unwrap_or_else(|_| self.live.last_known()),
            _ => current.await,
        };
        let route = Route::find(deployment.catalog(&caller.principal), tool, arguments);
        self.admit(&deployment, route, caller).await
    }

    /// Reads a resource of another server. Only a link that the caller has been given is followed.
    pub async fn read_resource(&self, uri: &str, caller: Caller) -> Envelope {
        let deployment = self.live.current_for(&caller.principal.topic).await;
        let route = Route::to_resource(
            deployment.catalog(&caller.principal),
            &caller.principal,
            uri,
        );
        self.admit(&deployment, route, caller).await
    }

    /// What a front's call needs before it passes, and a provider's inner call does not.
    async fn admit(
        &self,
        deployment: &Deployment,
        mut route: Route<'_>,
        caller: Caller,
    ) -> Envelope {
        let principal = &caller.principal;
        let _running = self.calls.token();
        let budgets = deployment
            .budgets
            .applying_to(&principal.topic, principal.client_name());
        Wallet::of(principal).set_budgets(budgets);
        let slot = remote::take_slot(principal);
        if let Err(refusal) = &slot {
            route.destination = Err(refusal.clone());
        }
        match free_calls::admit(principal) {
            Ok(()) => {}
            Err(excess) if excess.is_recorded => {
                route.destination = Err(excess.failure);
                // The record stands for many calls, and its size must not be the caller's to choose.
                route.arguments.clear();
            }
            Err(excess) => return self.turn_away(route, principal, excess.failure),
        }
        self.pass(deployment, route, caller).await
    }

    /// Returns once no call is in flight.
    pub async fn idle(&self) {
        self.calls.close();
        self.calls.wait().await;
    }

    /// Shuts the other servers down gracefully. Dropping the gate kills them.
    pub async fn close(&self) {
        let deployment = self.live.last_known();
        let plans = deployment.catalogs.common.plans.iter();
        join_all(plans.map(|plan| plan.provider.close())).await;
    }
}
