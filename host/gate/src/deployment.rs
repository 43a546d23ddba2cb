//! All that is in force: the policy, the plans and the topic. A call holds one of these from
//! start to end, so an edit never changes its rules midway.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde_json::Value;
use tokio::sync::watch;

use super::topic::Topic;
use super::watch::Watched;
use crate::config::{Config, ConfigFile, GuestSpec, ServerSpec};
use crate::plans::{ComponentPlan, Grant, ServerPlan};
use crate::policy::Policy;
use crate::sandbox::Sandbox;
use crate::warden::Lockfile;

#[derive(Clone)]
pub struct Deployment {
    pub policy: Arc<Policy>,
    pub components: BTreeMap<String, Component>,
    pub servers: BTreeMap<String, Server>,
    pub topic: Topic,
    /// Once off, it stays off.
    reloads: bool,
    is_configured: bool,
    /// Why what is on disk now is not in force.
    pub(super) refusals: Vec<String>,
}

#[derive(Clone)]
pub struct Component {
    pub plan: Arc<ComponentPlan>,
    pub is_exposed: bool,
    reloads: bool,
}

#[derive(Clone)]
pub struct Server {
    pub plan: Arc<ServerPlan>,
    pub is_exposed: bool,
    pub grant: Grant,
    started_as: ServerSpec,
}

/// Reads the files, and notes each in `files` before it does.
pub struct Loader<'a> {
    pub config: &'a Config,
    pub sandbox: &'a Sandbox,
    pub files: Watched,
}

impl Deployment {
    pub fn policy_report(&self) -> Value {
        let mut report = self.policy.report();
        report["reload"] = self.reloads.into();
        report["reload_error"] = (!self.refusals.is_empty())
            .then(|| self.refusals.join("; "))
            .into();
        report
    }
}

impl Loader<'_> {
    pub fn read_config(&mut self) -> Result<ConfigFile> {
        self.files.add(self.config.file.path.clone());
        let file = ConfigFile::read(&self.config.file, &self.config.keys)?;
        Ok(self.config.policy_choice.applied_to(file))
    }

    fn read_lock(&mut self, is_needed: bool) -> Result<Arc<Lockfile>> {
        if !is_needed {
            return Ok(Arc::default());
        }
        self.files.add(self.config.lockfile.clone());
        Ok(Arc::new(
            Lockfile::load(&self.config.lockfile)?.unwrap_or_default(),
        ))
    }

    fn watch(&mut self, spec: &GuestSpec) {
        if let Some(path) = &spec.path {
            self.files.add(path.clone());
        }
    }

    /// Anything wrong stops the start.
    pub async fn first(
        &mut self,
        file: &ConfigFile,
        changes: &watch::Sender<()>,
    ) -> Result<Deployment> {
        self.watch(&file.policy);
        let mut deployment = Deployment {
            topic: Topic::chosen(&self.config.topic, &file.topics)?,
            policy: Arc::new(
                Policy::load(self.sandbox, &self.config.settings, &file.policy, None).await?,
            ),
            components: BTreeMap::new(),
            servers: BTreeMap::new(),
            reloads: file.policy.reload,
            is_configured: !file.is_blank,
            refusals: Vec::new(),
        };
        for (name, spec) in file.plans.iter().filter(|(_, spec)| spec.enabled) {
            self.watch(&spec.guest);
            let component = Component {
                plan: Arc::new(
                    ComponentPlan::load(self.sandbox, self.config, name, spec, None).await?,
                ),
                is_exposed: spec.expose,
                reloads: spec.guest.reload,
            };
            deployment.components.insert(name.clone(), component);
        }
        let lock = self.read_lock(file.servers.values().any(|spec| spec.enabled))?;
        for (name, spec) in file.servers.iter().filter(|(_, spec)| spec.enabled) {
            // Only an exposed server bears on the tool list.
            let changes = if spec.expose {
                changes.clone()
            } else {
                Default::default()
            };
            let server = Server {
                plan: ServerPlan::new(name, spec, self.config, changes)?,
                is_exposed: spec.expose,
                grant: Grant::new(name, &lock),
                started_as: spec.clone(),
            };
            deployment.servers.insert(name.clone(), server);
        }
        Ok(deployment)
    }

    /// After an edit. Each part that is wrong stays as it was, and holds up no other.
    pub async fn next(&mut self, mut deployment: Deployment) -> Deployment {
        let mut errors = Vec::new();
        match self.read_lock(!deployment.servers.is_empty()) {
            Ok(lock) => deployment
                .servers
                .iter_mut()
                .for_each(|(name, server)| server.grant.narrow(name, &lock)),
            Err(error) => errors.push(error),
        }
        match self.read_edited_config(&deployment) {
            Ok(file) => {
                take_away(&mut deployment, &file);
                if deployment.reloads {
                    errors.extend(self.swap_guests(&mut deployment, &file).await);
                }
            }
            Err(error) => errors.push(error),
        }
        let shown = |error: &anyhow::Error| {
            self.config
                .keys
                .remove_from(&format!("{error:#}"))
                .into_owned()
        };
        deployment.refusals = errors.iter().map(shown).collect();
        deployment
    }

    fn read_edited_config(&mut self, deployment: &Deployment) -> Result<ConfigFile> {
        let file = self.read_config()?;
        // A deleted or truncated file must not lift every restriction that it held.
        ensure!(
            !file.is_blank || !deployment.is_configured,
            "{} is gone or empty. Restart the server to run without it.",
            self.config.file.path.display()
        );
        Ok(file)
    }

    async fn swap_guests(
        &mut self,
        deployment: &mut Deployment,
        file: &ConfigFile,
    ) -> Vec<anyhow::Error> {
        let mut errors = Vec::new();
        self.watch(&file.policy);
        match Policy::load(
            self.sandbox,
            &self.config.settings,
            &file.policy,
            Some(&deployment.policy),
        )
        .await
        {
            Ok(policy) => {
                (deployment.policy, deployment.reloads) = (Arc::new(policy), file.policy.reload)
            }
            Err(error) => errors.push(error),
        }
        for (name, component) in deployment.components.iter_mut().filter(|(_, c)| c.reloads) {
            let Some(spec) = file.plans.get(name) else {
                continue;
            };
            self.watch(&spec.guest);
            match ComponentPlan::load(self.sandbox, self.config, name, spec, Some(&component.plan))
                .await
            {
                Ok(plan) => {
                    (component.plan, component.reloads) = (Arc::new(plan), spec.guest.reload)
                }
                Err(error) => errors.push(error),
            }
        }
        errors
    }
}

/// This holds even with `reload = false`: whoever makes such an edit gains nothing by it.
fn take_away(deployment: &mut Deployment, file: &ConfigFile) {
    deployment.is_configured |= !file.is_blank;
    deployment.topic.narrow(&file.topics);
    deployment.components.retain(|name, component| {
        let spec = file.plans.get(name).filter(|spec| spec.enabled);
        spec.inspect(|spec| component.is_exposed &= spec.expose)
            .is_some()
    });
    deployment.servers.retain(|name, server| {
        let Some(spec) = file.servers.get(name).filter(|spec| spec.enabled) else {
            return false;
        };
        server.is_exposed &= spec.expose;
        // Such an edit may take access away, as a folder less in `args` does, or grant more.
        let is_same = spec.is_same_server(&server.started_as);
        if !is_same {
            tracing::warn!(server = name, "its entry has changed; off until a restart");
        }
        is_same
    });
}
