//! Keeps the deployment in step with the files that it came from.

use std::sync::{Arc, Mutex};

use anyhow::Result;
use fofa_api::Fofa;
use fofa_base::sync::lock;
use fofa_sandbox::Sandbox;
use futures_util::future::BoxFuture;
use tokio::sync::watch;

use super::deployment::{Deployment, Loader};
use super::watch::Watched;
use crate::config::{Config, ConfigFile};
use crate::extension::{Extensions, LoadContext};

pub struct Live {
    config: Arc<Config>,
    extensions: Extensions,
    sandbox: Sandbox,
    fofa: Arc<Fofa>,
    /// This lock is held during a swap, so that calls made after an edit wait for its rules.
    files: tokio::sync::Mutex<Watched>,
    current: Mutex<Arc<Deployment>>,
    changes: watch::Sender<()>,
}

impl Live {
    /// Also returns the config file as it was at start-up.
    pub async fn start(
        config: Arc<Config>,
        extensions: Extensions,
        fofa: Arc<Fofa>,
    ) -> Result<(Self, ConfigFile)> {
        let sandbox = Sandbox::new(&config.settings.sandbox)?;
        let changes = watch::Sender::new(());
        let mut loader = Loader {
            extensions,
            fofa: &fofa,
            context: LoadContext {
                config: &config,
                sandbox: &sandbox,
                tools_changed: &changes,
                files: Watched::default(),
            },
        };
        let file = loader.read_config()?;
        let deployment = loader.first(&file).await?;
        let live = Self {
            files: loader.context.files.into(),
            current: Mutex::new(Arc::new(deployment)),
            config,
            extensions,
            sandbox,
            fofa,
            changes,
        };
        Ok((live, file))
    }

    /// The deployment, without checking the files for edits.
    pub fn last_known(&self) -> Arc<Deployment> {
        lock(&self.current).clone()
    }

    /// Wakes when the tool list may have changed.
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    pub async fn current(&self) -> Arc<Deployment> {
        let mut files = self.files.lock().await;
        if files.has_changed() {
            self.reload_boxed(&mut files).await;
        }
        self.last_known()
    }

    /// Unboxed, this rare and large future would be part of every call's, and be compiled with each.
    fn reload_boxed<'a>(&'a self, files: &'a mut Watched) -> BoxFuture<'a, ()> {
        Box::pin(self.reload(files))
    }

    async fn reload(&self, files: &mut Watched) {
        let old = self.last_known();
        files.settle().await;
        let mut loader = Loader {
            extensions: self.extensions,
            fofa: &self.fofa,
            context: LoadContext {
                config: &self.config,
                sandbox: &self.sandbox,
                tools_changed: &self.changes,
                files: Watched::default(),
            },
        };
        let new = Arc::new(loader.next(Deployment::clone(&old)).await);
        *files = loader.context.files;
        *lock(&self.current) = new.clone();

        if !Arc::ptr_eq(&old.policies.common, &new.policies.common) {
            tracing::info!(sha256 = new.policies.common.digests(), "policy swapped");
        }
        for cause in &new.refusals {
            tracing::warn!(cause, "refused; what was there keeps serving");
        }
        if old.tool_lists() != new.tool_lists() {
            self.changes.send_replace(());
        }
    }
}
