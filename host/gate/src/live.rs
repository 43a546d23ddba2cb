//! Keeps the deployment in step with the files that it came from.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use tokio::sync::watch;

use super::deployment::{Deployment, Loader};
use super::watch::Watched;
use crate::config::{Config, ConfigFile};
use crate::sandbox::Sandbox;
use crate::sync::lock;

pub struct Live {
    config: Arc<Config>,
    sandbox: Sandbox,
    /// Held during a swap, so that calls made after an edit wait for its rules.
    files: tokio::sync::Mutex<Watched>,
    current: Mutex<Arc<Deployment>>,
    changes: watch::Sender<()>,
}

impl Live {
    /// Also gives the config as it was at the start.
    pub async fn start(config: Arc<Config>) -> Result<(Self, ConfigFile)> {
        let settings = &config.settings;
        let sandbox = Sandbox::new(settings.guest_timeout, settings.code_cache.as_deref())?;
        let changes = watch::Sender::new(());
        let mut loader = Loader {
            config: &config,
            sandbox: &sandbox,
            files: Watched::default(),
        };
        let file = loader.read_config()?;
        let deployment = loader.first(&file, &changes).await?;
        let live = Self {
            files: loader.files.into(),
            current: Mutex::new(Arc::new(deployment)),
            config,
            sandbox,
            changes,
        };
        Ok((live, file))
    }

    /// Without a look at the files.
    pub fn last_known(&self) -> Arc<Deployment> {
        lock(&self.current).clone()
    }

    /// Wakes when the tool list may have changed.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub async fn current(&self) -> Arc<Deployment> {
        let mut files = self.files.lock().await;
        let old = self.last_known();
        if !files.has_changed() {
            return old;
        }
        files.settle().await;
        let mut loader = Loader {
            config: &self.config,
            sandbox: &self.sandbox,
            files: Watched::default(),
        };
        let new = Arc::new(loader.next(Deployment::clone(&old)).await);
        *files = loader.files;
        *lock(&self.current) = new.clone();

        if !Arc::ptr_eq(&old.policy, &new.policy) {
            tracing::info!(sha256 = new.policy.sha256, "policy swapped");
        }
        for cause in &new.refusals {
            tracing::warn!(cause, "refused; what was there keeps serving");
        }
        if old.tools() != new.tools() {
            self.changes.send_replace(());
        }
        new
    }
}
