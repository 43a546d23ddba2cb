//! Keeps the deployment in step with the files that it came from.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use anyhow::Result;
use fofa_api::Fofa;
use fofa_base::ErrorKind;
use fofa_base::sync::lock;
use fofa_sandbox::{Policy, Sandbox};
use fofa_store::audit::{Audit, AuditOutcome, AuditStart, FileRecord};
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use tokio::sync::watch;
use tokio::time::timeout;

use super::deployment::{Deployment, Loader};
use super::watch::Watched;
use crate::config::{Config, ConfigFile};
use crate::extension::{Extensions, LoadContext};

/// A call that waits for a guard looks this often for an edit that replaces the guard.
const LOADING_POLL: Duration = Duration::from_millis(250);

/// A topic's policy, whose guards are loading in a task of their own. The error is the cause.
type Loading = Shared<BoxFuture<'static, Result<Arc<Policy>, String>>>;

/// The files, and the part of their last edit that is not in force yet.
struct Edits {
    files: Watched,
    loading: BTreeMap<String, Loading>,
}

pub struct Live {
    config: Arc<Config>,
    extensions: Extensions,
    sandbox: Sandbox,
    fofa: Arc<Fofa>,
    /// This lock is held during a swap, so that calls made after an edit wait for its rules.
    edits: tokio::sync::Mutex<Edits>,
    current: Mutex<Arc<Deployment>>,
    changes: watch::Sender<()>,
    /// A team's server records each change here.
    audit: OnceLock<Arc<Audit>>,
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
        let edits = Edits {
            files: loader.context.files,
            loading: BTreeMap::new(),
        };
        let live = Self {
            edits: edits.into(),
            current: Mutex::new(Arc::new(deployment)),
            config,
            extensions,
            sandbox,
            fofa,
            changes,
            audit: OnceLock::new(),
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

    /// The deployment after any edit. A topic whose guards are still loading has its old policy in
    /// it, so a topic's calls use [`Self::current_for`].
    pub async fn current(&self) -> Arc<Deployment> {
        let _edits = self.apply_edits().await;
        self.last_known()
    }

    /// The deployment after any edit, once the guards of `topic` have loaded.
    pub async fn current_for(&self, topic: &str) -> Arc<Deployment> {
        loop {
            let edits = self.apply_edits().await;
            let Some(loading) = edits.loading.get(topic).cloned() else {
                return self.last_known();
            };
            drop(edits);
            // The next turn puts the outcome in force, or takes up a later edit.
            let _ = timeout(LOADING_POLL, loading).await;
        }
    }

    async fn apply_edits(&self) -> tokio::sync::MutexGuard<'_, Edits> {
        let mut edits = self.edits.lock().await;
        let awaited = edits.loading.len();
        self.take_loaded(&mut edits);
        if edits.loading.len() < awaited {
            self.record("guards").await;
        }
        if edits.files.has_changed() {
            self.reload_boxed(&mut edits).await;
            self.record("reload").await;
        }
        edits
    }

    pub async fn record_in(&self, audit: Arc<Audit>) {
        self.audit.get_or_init(|| audit);
        self.record("start").await;
    }

    /// Records the config file as it is, and the policies that are in force after `event`.
    fn record(&self, event: &'static str) -> BoxFuture<'_, ()> {
        Box::pin(async move {
            let Some(audit) = self.audit.get() else {
                return;
            };
            let deployment = self.last_known();
            let policies = deployment
                .topics
                .iter()
                .map(|topic| deployment.policies.of(&topic.name));
            let digests = policies
                .map(|policy| policy.digests())
                .collect::<Vec<_>>()
                .join("+");
            let distinct = BTreeSet::from_iter(digests.split('+'));
            let start = AuditStart {
                plan: "config".to_owned(),
                method: event.to_owned(),
                digest: Some(Vec::from_iter(distinct).join("+")),
                ..AuditStart::default()
            };
            let refusals =
                (!deployment.refusals.is_empty()).then(|| deployment.refusals.join("; "));
            let end = AuditOutcome {
                error: refusals.as_ref().map(|_| ErrorKind::Configuration),
                reason: refusals,
                file: FileRecord::of(&self.config.file.path).ok(),
                ..AuditOutcome::default()
            };
            if let Err(failure) = audit.note(start, end).await {
                tracing::error!("a change of the config is not on record. {failure}");
            }
        })
    }

    /// Puts in force the policy of each topic whose guards have loaded.
    fn take_loaded(&self, edits: &mut Edits) {
        edits.loading.retain(|topic, loading| {
            let Some(loaded) = loading.clone().now_or_never() else {
                return true;
            };
            match &loaded {
                Ok(policy) => tracing::info!(topic, sha256 = policy.digests(), "guards loaded"),
                Err(cause) => tracing::warn!(cause, "refused; what was there keeps serving"),
            }
            let old = Deployment::clone(&self.last_known());
            self.swap(old.with_topic_policy(topic.clone(), loaded, &self.fofa));
            false
        });
    }

    fn swap(&self, new: Deployment) {
        let is_list_changed = self.last_known().tool_lists() != new.tool_lists();
        *lock(&self.current) = Arc::new(new);
        if is_list_changed {
            self.changes.send_replace(());
        }
    }

    /// Unboxed, this rare and large future would be part of every call's, and be compiled with each.
    fn reload_boxed<'a>(&'a self, edits: &'a mut Edits) -> BoxFuture<'a, ()> {
        Box::pin(self.reload(edits))
    }

    async fn reload(&self, edits: &mut Edits) {
        let old = self.last_known();
        edits.files.settle().await;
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
        let (new, unfinished) = loader.next(Deployment::clone(&old)).await;
        edits.files = loader.context.files;
        if let Some(unfinished) = unfinished {
            let tasks = unfinished.into_iter();
            edits.loading = tasks.map(|(topic, load)| (topic, spawn(load))).collect();
        }

        if !Arc::ptr_eq(&old.policies.common, &new.policies.common) {
            tracing::info!(sha256 = new.policies.common.digests(), "policy swapped");
        }
        for cause in &new.refusals {
            tracing::warn!(cause, "refused; what was there keeps serving");
        }
        self.swap(new);
    }
}

fn spawn(load: BoxFuture<'static, Result<Arc<Policy>>>) -> Loading {
    let task = tokio::spawn(load);
    let outcome = async { task.await? };
    let outcome = outcome.map(|loaded| loaded.map_err(|error| format!("{error:#}")));
    outcome.boxed().shared()
}
