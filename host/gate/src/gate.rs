//! What the fronts talk to.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::future::join_all;
use serde_json::{Map, Value};
use tokio::sync::watch;
use tokio::time::timeout;

use super::catalog::Kind;
use super::deployment::Deployment;
use super::live::Live;
use super::route::Route;
use super::tool::{EXPORT, HEALTH};
use super::{Caller, Envelope, Slots};
use crate::audit::Audit;
use crate::config::Config;
use crate::export::Job;
use crate::fofa::FofaTools;

/// Health waits this long for a swap, then describes the old policy.
const HEALTH_PATIENCE: Duration = Duration::from_secs(10);

pub struct Hub {
    pub(super) config: Arc<Config>,
    pub(super) fofa: FofaTools,
    pub(super) fofa_slots: Slots,
    pub(super) audit: Option<Audit>,
    live: Live,
}

impl Hub {
    pub async fn start(config: Config) -> Result<Self> {
        let config = Arc::new(config);
        let (live, file) = Live::start(config.clone()).await?;
        Ok(Self {
            fofa: FofaTools::new(config.clone()),
            fofa_slots: Slots::default(),
            audit: Audit::new(&config, &file),
            live,
            config,
        })
    }

    /// What is in force, after any edit of the files has been taken up.
    pub async fn deployment(&self) -> Arc<Deployment> {
        self.live.current().await
    }

    /// Wakes when the tool list may have changed.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.live.subscribe()
    }

    pub fn instructions(&self) -> String {
        self.live
            .last_known()
            .policy
            .description
            .instructions
            .clone()
    }

    /// Only a server itself knows its tools, so listing is the first use of one that is exposed.
    pub async fn tools(&self) -> Vec<Value> {
        let deployment = self.deployment().await;
        let visible = deployment
            .plans()
            .filter(|&plan| deployment.allows_any_of(plan));
        let refreshing = visible.filter_map(|plan| match plan.kind {
            Kind::Server(server) if server.is_exposed && !server.grant.pins.is_empty() => {
                Some(server.plan.refresh_briefly())
            }
            _ => None,
        });
        join_all(refreshing).await;
        deployment.tools()
    }

    pub async fn call(
        &self,
        tool: &str,
        arguments: Map<String, Value>,
        caller: Caller,
    ) -> Envelope {
        let deployment = match tool {
            HEALTH => timeout(HEALTH_PATIENCE, self.deployment())
                .await
                .unwrap_or_else(|_| self.live.last_known()),
            _ => self.deployment().await,
        };
        self.pass(
            &deployment,
            Route::find(&deployment, tool, arguments),
            caller,
            None,
        )
        .await
    }

    /// The command line's export, which may write anywhere.
    pub async fn export(&self, job: &Job, caller: Caller) -> Envelope {
        let deployment = self.deployment().await;
        let route = Route::find(&deployment, EXPORT, job.as_arguments());
        self.pass(&deployment, route, caller, Some(job)).await
    }

    /// Ends the other servers in good order. Dropping the hub kills them.
    pub async fn close(&self) {
        let deployment = self.live.last_known();
        join_all(
            deployment
                .servers
                .values()
                .map(|server| server.plan.close()),
        )
        .await;
    }
}
