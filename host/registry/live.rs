//! The policy in force, kept in step with the files that it came from.

use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::Value;
use tokio::sync::{Mutex, watch};

use super::watch::Watched;
use crate::config::{Config, ConfigFile};
use crate::policy::Policy;
use crate::sandbox::Sandbox;

/// A call holds one of these from start to end, so a swap never changes its rules midway.
#[derive(Clone)]
pub struct Deployment {
    pub policy: Arc<Policy>,
    reloads: bool,
    is_configured: bool,
    /// Why what is on disk now is not in force.
    refusal: Option<String>,
}

impl Deployment {
    pub fn policy_report(&self) -> Value {
        let mut report = self.policy.report();
        report["reload"] = self.reloads.into();
        report["reload_error"] = self.refusal.clone().into();
        report
    }
}

pub struct Live {
    config: Arc<Config>,
    sandbox: Sandbox,
    /// Held during a swap, so that calls made after an edit wait for its rules.
    files: Mutex<Watched>,
    current: watch::Sender<Deployment>,
}

impl Live {
    pub async fn start(config: Arc<Config>) -> Result<Self> {
        let settings = &config.settings;
        let sandbox = Sandbox::new(settings.guest_timeout, settings.code_cache.as_deref())?;
        let mut files = Watched::default();
        let deployment = load(&config, &sandbox, None, &mut files).await?;
        Ok(Self {
            config,
            sandbox,
            files: Mutex::new(files),
            current: watch::Sender::new(deployment),
        })
    }

    /// Without a look at the files.
    pub fn last_known(&self) -> Deployment {
        self.current.borrow().clone()
    }

    /// Wakes when the tools or references have changed.
    pub fn subscribe(&self) -> watch::Receiver<Deployment> {
        self.current.subscribe()
    }

    pub async fn current(&self) -> Deployment {
        let mut files = self.files.lock().await;
        let old = self.last_known();
        if !old.reloads || !files.has_changed() {
            return old;
        }
        files.settle().await;
        let mut seen = Watched::default();
        let new = match load(&self.config, &self.sandbox, Some(&old), &mut seen).await {
            Ok(new) => {
                tracing::info!(sha256 = new.policy.sha256, "policy swapped");
                new
            }
            Err(error) => {
                let refusal = self
                    .config
                    .keys
                    .remove_from(&format!("{error:#}"))
                    .into_owned();
                tracing::warn!(cause = refusal, "the old policy keeps serving");
                Deployment {
                    refusal: Some(refusal),
                    ..old
                }
            }
        };
        *files = seen;
        self.current.send_if_modified(|current| {
            let old = std::mem::replace(current, new.clone());
            old.policy.description != new.policy.description
        });
        new
    }
}

/// Every file that it reads or tries to read is added to `files`.
async fn load(
    config: &Config,
    sandbox: &Sandbox,
    old: Option<&Deployment>,
    files: &mut Watched,
) -> Result<Deployment> {
    files.add(config.file.path.clone());
    let file = ConfigFile::read(&config.file, &config.keys)?;
    // A deleted or truncated file must not lift every restriction that it held.
    ensure!(
        !file.is_blank || !old.is_some_and(|old| old.is_configured),
        "{} is gone or empty. Restart the server to run without it.",
        config.file.path.display()
    );
    let spec = config.policy_choice.applied_to(file.policy);
    if let Some(path) = &spec.path {
        files.add(path.clone());
    }
    let previous = old.map(|old| old.policy.as_ref());
    Ok(Deployment {
        policy: Arc::new(Policy::load(sandbox, &config.settings, &spec, previous).await?),
        reloads: spec.reload,
        is_configured: !file.is_blank,
        refusal: None,
    })
}
