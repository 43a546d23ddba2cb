//! All that is in force: the policy, the plans and the topics. A call holds one deployment from
//! start to end, so an edit never changes its rules midway.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fofa_api::{Fofa, FofaProvider};
use fofa_base::tool::FOFA_PLAN;
use fofa_base::{ErrorKind, Failure, Principal};
use fofa_export::WithExport;
use fofa_inventory::{InventoryProvider, PLAN as INVENTORY};
use fofa_sandbox::inventory::InventoryComponent;
use fofa_sandbox::{Component, Policy, Sandbox};
use fofa_store::PlanStore;
use fofa_upstream::PinnedServer;
use fofa_upstream::pins::Lockfile;
use serde_json::Value;
use tokio::sync::watch;

use crate::catalog::{Catalog, Plan};
use crate::config::{
    Budgets, Config, ConfigFile, DEFAULT_TOPIC, GuestSection, PlanSection, ServerSection,
};
use crate::policies::{ByTopic, Policies};
use crate::topic::{Topic, Topics};
use crate::watch::Watched;

#[derive(Clone)]
pub struct Deployment {
    pub policies: Policies,
    components: BTreeMap<String, LoadedComponent>,
    servers: BTreeMap<String, LoadedServer>,
    inventory: Option<LoadedInventory>,
    /// A catalog is made from the four fields above, and is all that a call sees of them.
    pub catalogs: ByTopic<Catalog>,
    pub budgets: Budgets,
    pub topics: Topics,
    pub lacks_default_topic: bool,
    /// Once reloading is off, it stays off.
    reloads: bool,
    is_configured: bool,
    /// Why what is on disk now is not in force.
    pub refusals: Vec<String>,
}

#[derive(Clone)]
struct LoadedComponent {
    provider: Arc<Component>,
    is_exposed: bool,
    reloads: bool,
}

#[derive(Clone)]
struct LoadedInventory {
    component: Arc<InventoryComponent>,
    settings: fofa_inventory::Settings,
    is_exposed: bool,
    reloads: bool,
}

#[derive(Clone)]
struct LoadedServer {
    provider: PinnedServer,
    is_exposed: bool,
    started_as: ServerSection,
}

/// Reads the files, and notes each in `files` before it does.
pub struct Loader<'a> {
    pub config: &'a Config,
    pub sandbox: &'a Sandbox,
    pub fofa: &'a Arc<Fofa>,
    pub files: Watched,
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

    /// The policy's instructions to a model, and the inventory's where the principal has its tools.
    pub fn instructions(&self, principal: &Principal) -> String {
        let is_listed = self.topic_of(principal).is_ok_and(|topic| {
            let mut visible = self.catalog(principal).visible_in(topic);
            visible.any(|plan| plan.name == INVENTORY && plan.is_exposed)
        });
        let inventory = self.inventory.iter().filter(|_| is_listed);
        let mut parts = vec![
            self.policies
                .of(&principal.topic)
                .description
                .instructions
                .as_str(),
        ];
        parts.extend(
            inventory.map(|inventory| inventory.component.description.instructions.as_str()),
        );
        parts.join("\n\n")
    }

    fn with_catalogs(mut self, fofa: &Arc<Fofa>) -> Self {
        self.catalogs = self.policies.map(|policy| self.catalog_under(policy, fofa));
        self
    }

    /// FOFA's plan comes first and the inventory last, so that the others' tools keep their names.
    fn catalog_under(&self, policy: &Arc<Policy>, fofa: &Arc<Fofa>) -> Catalog {
        let policy = || FofaProvider::new(fofa.clone(), policy.clone());
        let mut plans = vec![Plan {
            name: FOFA_PLAN.to_owned(),
            provider: Arc::new(WithExport(policy())),
            is_exposed: true,
        }];
        plans.extend(self.components.iter().map(|(name, component)| Plan {
            name: name.clone(),
            provider: component.provider.clone(),
            is_exposed: component.is_exposed,
        }));
        plans.extend(self.servers.iter().map(|(name, server)| Plan {
            name: name.clone(),
            provider: Arc::new(server.provider.clone()),
            is_exposed: server.is_exposed,
        }));
        plans.extend(self.inventory.clone().and_then(|inventory| {
            let provider =
                InventoryProvider::new(inventory.component, policy(), inventory.settings)?;
            Some(Plan {
                name: INVENTORY.to_owned(),
                provider: Arc::new(provider),
                is_exposed: inventory.is_exposed,
            })
        }));
        Catalog::new(plans)
    }

    pub fn policy_report(&self, policy: &Policy) -> Value {
        let mut report = policy.report();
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
        self.config.policy_choice.read(&self.config.file)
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

    fn watch(&mut self, guest: &GuestSection) {
        if let Some(path) = &guest.path {
            self.files.add(path.clone());
        }
    }

    async fn load_policies(
        &mut self,
        file: &ConfigFile,
        previous: Option<&Policies>,
    ) -> Result<Policies> {
        self.watch(&file.policy);
        file.guards().for_each(|guard| self.watch(guard));
        Policies::load(self.sandbox, self.config.settings.limits, file, previous).await
    }

    async fn load_component(
        &mut self,
        name: &str,
        section: &PlanSection,
        previous: Option<&Component>,
    ) -> Result<Arc<Component>> {
        self.watch(&section.guest);
        let store = PlanStore::new(name, section.quota_bytes());
        let spec = section.guest.spec();
        let component = Component::load(self.sandbox, name, &spec, Box::new(store), previous);
        Ok(Arc::new(component.await?))
    }

    /// Gives nothing where the section names an ordinary plan.
    async fn load_inventory(
        &mut self,
        section: &PlanSection,
        previous: Option<&InventoryComponent>,
    ) -> Result<Option<LoadedInventory>> {
        self.watch(&section.guest);
        let component =
            InventoryComponent::load(self.sandbox, &section.guest.spec(), previous).await?;
        Ok(component.map(|component| LoadedInventory {
            component: Arc::new(component),
            settings: section.inventory_settings(self.config),
            is_exposed: section.is_exposed_as_inventory(),
            reloads: section.guest.reload,
        }))
    }

    /// Loads the deployment at the start, which anything wrong stops.
    pub async fn first(
        &mut self,
        file: &ConfigFile,
        changes: &watch::Sender<()>,
    ) -> Result<Deployment> {
        let mut deployment = Deployment {
            policies: self.load_policies(file, None).await?,
            budgets: Budgets::new(file, self.config.settings.budget),
            components: BTreeMap::new(),
            servers: BTreeMap::new(),
            inventory: match file.inventory() {
                Some(section) => self.load_inventory(&section, None).await?,
                None => None,
            },
            catalogs: ByTopic::default(),
            topics: Topics::new(&file.topics),
            lacks_default_topic: file.lacks_default_topic(),
            reloads: file.policy.reload,
            is_configured: !file.is_blank,
            refusals: Vec::new(),
        };
        for (name, section) in file.plans.iter().filter(|(_, section)| section.enabled) {
            if name == INVENTORY && deployment.inventory.is_some() {
                continue;
            }
            let component = LoadedComponent {
                provider: self.load_component(name, section, None).await?,
                is_exposed: section.is_exposed(),
                reloads: section.guest.reload,
            };
            deployment.components.insert(name.clone(), component);
        }
        let lock = self.read_lock(file.servers.values().any(|section| section.enabled))?;
        for (name, section) in file.servers.iter().filter(|(_, section)| section.enabled) {
            // Only an exposed server bears on the tool list.
            let changes = if section.expose {
                changes.clone()
            } else {
                Default::default()
            };
            let settings = section.settings(name, self.config, file)?;
            if settings.timeout > self.config.settings.fofa.call_timeout {
                tracing::warn!(
                    server = name,
                    "its timeout_sec is above FOFA_MAX_CALL_SECONDS, which ends its calls first"
                );
            }
            let server = LoadedServer {
                provider: PinnedServer::new(settings, &lock, changes),
                is_exposed: section.expose,
                started_as: section.clone(),
            };
            deployment.servers.insert(name.clone(), server);
        }
        Ok(deployment.with_catalogs(self.fofa))
    }

    /// Takes up an edit. Each part that is wrong stays as it was, and holds up no other.
    pub async fn next(&mut self, mut deployment: Deployment) -> Deployment {
        let mut errors = Vec::new();
        match self.read_lock(!deployment.servers.is_empty()) {
            Ok(lock) => {
                for (name, server) in &mut deployment.servers {
                    server.provider.grant.narrow(name, &lock);
                }
            }
            Err(error) => errors.push(error),
        }
        match self.read_edited_config(&deployment) {
            Ok(file) => {
                apply_restrictions(&mut deployment, &file);
                if deployment.reloads {
                    deployment.budgets = Budgets::new(&file, self.config.settings.budget);
                    errors.extend(self.swap_guests(&mut deployment, &file).await);
                }
            }
            Err(error) => errors.push(error),
        }
        deployment.refusals = errors.iter().map(|error| format!("{error:#}")).collect();
        deployment.with_catalogs(self.fofa)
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
        match self.load_policies(file, Some(&deployment.policies)).await {
            Ok(policies) => {
                (deployment.policies, deployment.reloads) = (policies, file.policy.reload)
            }
            Err(error) => errors.push(error),
        }
        for (name, component) in deployment.components.iter_mut().filter(|(_, c)| c.reloads) {
            let Some(section) = file.plans.get(name) else {
                continue;
            };
            match self
                .load_component(name, section, Some(&component.provider))
                .await
            {
                Ok(provider) => {
                    (component.provider, component.reloads) = (provider, section.guest.reload)
                }
                Err(error) => errors.push(error),
            }
        }
        if let Some(old) = deployment.inventory.as_mut().filter(|old| old.reloads)
            && let Some(section) = file.inventory()
        {
            let loaded = self.load_inventory(&section, Some(&old.component)).await;
            match loaded
                .and_then(|new| new.context("[plans.inventory] names a component of another world"))
            {
                Ok(new) => {
                    (old.component, old.settings, old.reloads) =
                        (new.component, new.settings, new.reloads)
                }
                Err(error) => errors.push(error),
            }
        }
        errors
    }
}

/// Takes up the edits that only take something away. They hold even with `reload = false`: whoever
/// makes such an edit gains nothing by it.
fn apply_restrictions(deployment: &mut Deployment, file: &ConfigFile) {
    deployment.is_configured |= !file.is_blank;
    deployment.lacks_default_topic |= file.lacks_default_topic();
    deployment.topics.narrow(&file.topics);
    deployment.inventory =
        deployment
            .inventory
            .take()
            .zip(file.inventory())
            .map(|(mut inventory, section)| {
                inventory.is_exposed &= section.is_exposed_as_inventory();
                inventory
            });
    deployment.components.retain(|name, component| {
        let section = file.plans.get(name).filter(|section| section.enabled);
        section
            .inspect(|section| component.is_exposed &= section.is_exposed())
            .is_some()
    });
    deployment.servers.retain(|name, server| {
        let Some(section) = file.servers.get(name).filter(|section| section.enabled) else {
            return false;
        };
        server.is_exposed &= section.expose;
        // Such an edit may take access away, as a folder less in `args` does, or grant more.
        let is_same = section.is_same_server(&server.started_as);
        if !is_same {
            tracing::warn!(server = name, "its entry has changed; off until a restart");
        }
        is_same
    });
}
