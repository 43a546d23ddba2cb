//! What the fronts talk to.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use fofa_api::Fofa;
use fofa_base::tool::HEALTH;
use fofa_base::{Caller, ElicitationModes, Principal};
use fofa_sandbox::Policy;
use fofa_store::audit::{self, Audit};
use futures_util::future::join_all;
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::Envelope;
use crate::config::{Config, ConfigFile, DEFAULT_TOPIC};
use crate::live::Live;
use crate::route::Route;

/// Health waits this long for a swap, then describes the old policy.
const HEALTH_TIMEOUT: Duration = Duration::from_secs(10);

const DAY: Duration = Duration::from_secs(24 * 3600);

pub struct Gate {
    pub(crate) config: Arc<Config>,
    pub(crate) fofa: Arc<Fofa>,
    pub(crate) audit: Option<Arc<Audit>>,
    live: Live,
    /// The config names topics, but none of them is the default one.
    lacks_default_topic: bool,
}

impl Gate {
    pub async fn start(config: Config) -> Result<Self> {
        let config = Arc::new(config);
        let fofa = Fofa::new(config.settings.fofa.clone(), &config.accounts);
        let (live, file) = Live::start(config.clone(), fofa.clone()).await?;
        Ok(Self {
            audit: audit_settings(&config, &file).map(Audit::new).map(Arc::new),
            lacks_default_topic: !file.topics.is_empty()
                && !file.topics.contains_key(DEFAULT_TOPIC),
            fofa,
            live,
            config,
        })
    }

    /// A new caller of `topic`, with a budget, paging tokens and a cache of its own.
    pub fn principal(&self, topic: &str) -> Result<Arc<Principal>> {
        let is_known = self.live.last_known().topics.get(topic).is_some();
        ensure!(is_known, "the config has no [topics.{topic}]");
        if topic == DEFAULT_TOPIC && self.lacks_default_topic {
            tracing::warn!(
                "no topic applies: choose one with --topic, or name one [topics.default]"
            );
        }
        let (budget, folder) = (self.config.settings.budget, self.config.data_folder.clone());
        Ok(Arc::new(Principal::new(topic.to_owned(), budget, folder)))
    }

    /// The policy in force, after any edit of the files has been taken up.
    pub async fn policy(&self) -> Arc<Policy> {
        self.live.current().await.policy.clone()
    }

    /// Takes up any edit of the files. Calls do so themselves.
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
        let deployment = self.live.current().await;
        let Ok(topic) = deployment.topic_of(principal) else {
            return Vec::new();
        };
        let exposed = deployment
            .catalog
            .visible_in(topic)
            .filter(|plan| plan.is_exposed);
        join_all(exposed.map(|plan| plan.provider.refresh_briefly(client))).await;
        deployment.catalog.tools(topic)
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        caller: Caller,
    ) -> Envelope {
        let deployment = match tool {
            HEALTH => timeout(HEALTH_TIMEOUT, self.live.current())
                .await
                .unwrap_or_else(|_| self.live.last_known()),
            _ => self.live.current().await,
        };
        let route = Route::find(&deployment.catalog, tool, arguments);
        self.pass(&deployment, route, caller).await
    }

    /// Reads a resource of another server. Only a link that the caller has been given is followed.
    pub async fn read_resource(&self, uri: &str, caller: Caller) -> Envelope {
        let deployment = self.live.current().await;
        let route = Route::to_resource(&deployment.catalog, &caller.principal, uri);
        self.pass(&deployment, route, caller).await
    }

    /// Ends the other servers in good order. Dropping the gate kills them.
    pub async fn close(&self) {
        let deployment = self.live.last_known();
        let plans = deployment.catalog.plans.iter();
        join_all(plans.map(|plan| plan.provider.close())).await;
    }
}

/// Gives no settings where the audit is off.
fn audit_settings(config: &Config, file: &ConfigFile) -> Option<audit::Settings> {
    let section = &file.audit;
    section
        .enabled
        .unwrap_or(file.adds_plans())
        .then(|| audit::Settings {
            path: config.audit_path(file),
            keeps_content: section.keep_content,
            retention: (section.retention_days > 0).then(|| DAY * section.retention_days.into()),
        })
}
