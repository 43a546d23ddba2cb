//! `[plans.inventory]`: how the gate loads and reloads the inventory.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use async_trait::async_trait;
use fofa_api::FofaProvider;
use fofa_base::Provider;
use fofa_gate::config::{ConfigFile, PlanSection};
use fofa_gate::extension::{Declaration, Extension, LoadContext, LoadedPlan};
use fofa_sandbox::inventory::InventoryComponent;

use crate::{FeedStore, InventoryProvider, PLAN, Settings};

/// This is room for about ten million saved assets.
const DEFAULT_QUOTA_MIB: f64 = 4096.0;

/// This is a month of daily collects.
const DEFAULT_KEPT_SNAPSHOTS: usize = 31;

/// A call holds each snapshot of an inventory open, and macOS lets a process open 256 files.
const MAX_KEPT_SNAPSHOTS: usize = 100;

pub struct InventoryExtension;

#[async_trait]
impl Extension for InventoryExtension {
    /// The plan is enabled and exposed by default, unless a server has its name.
    fn declare(&self, file: &ConfigFile) -> Vec<Declaration> {
        let section = section(file);
        if !section.enabled || file.servers.contains_key(PLAN) {
            return Vec::new();
        }
        vec![Declaration {
            name: PLAN.to_owned(),
            is_exposed: section.expose.unwrap_or(true),
            reloads: section.guest.reload,
        }]
    }

    fn validate(&self, file: &ConfigFile) -> Result<()> {
        for (name, section) in &file.plans {
            if let Some(count) = section.keep_snapshots {
                ensure!(
                    name == PLAN,
                    "[plans.{name}]: only inventories have keep_snapshots"
                );
                ensure!(
                    (2..=MAX_KEPT_SNAPSHOTS).contains(&count),
                    "[plans.{name}]: keep_snapshots must be from 2 to {MAX_KEPT_SNAPSHOTS}"
                );
            }
        }
        Ok(())
    }

    async fn load(
        &self,
        _: &str,
        file: &ConfigFile,
        context: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>> {
        load(file, context, None).await
    }
}

struct LoadedInventory {
    component: Arc<InventoryComponent>,
    settings: Settings,
}

#[async_trait]
impl LoadedPlan for LoadedInventory {
    fn provider(&self, fofa: FofaProvider) -> Option<Arc<dyn Provider>> {
        let provider = InventoryProvider::new(self.component.clone(), fofa, self.settings.clone())?;
        Some(Arc::new(provider))
    }

    async fn reload(
        &self,
        file: &ConfigFile,
        context: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>> {
        let loaded = load(file, context, Some(&self.component)).await?;
        loaded
            .context("[plans.inventory] names a component of another world")
            .map(Some)
    }
}

fn section(file: &ConfigFile) -> PlanSection {
    file.plans.get(PLAN).cloned().unwrap_or_default()
}

/// Returns `None` if the section names the component of an ordinary plan.
async fn load(
    file: &ConfigFile,
    context: &mut LoadContext<'_>,
    previous: Option<&InventoryComponent>,
) -> Result<Option<Arc<dyn LoadedPlan>>> {
    let section = section(file);
    let spec = context.watch_guest(&section.guest);
    let config_path = context.config.file.path.display().to_string();
    let locate = |path: &[String]| {
        let steps = path.iter().map(String::as_str);
        match file.line_of(["plans", PLAN, "settings"].into_iter().chain(steps)) {
            Some(line) => format!("{config_path}, line {line}"),
            None => config_path.clone(),
        }
    };
    let loaded = InventoryComponent::load(context.sandbox, &spec, previous, &locate);
    let Some(component) = loaded.await? else {
        return Ok(None);
    };
    let settings = Settings {
        quota_bytes: section.quota_bytes(DEFAULT_QUOTA_MIB),
        kept_snapshots: section.keep_snapshots.unwrap_or(DEFAULT_KEPT_SNAPSHOTS),
        call_timeout: context.config.settings.fofa.call_timeout,
        feeds: FeedStore::in_data_folder(&context.config.data_folder),
        alerts: Arc::new(file.alerts.clone()),
        env_file: context.config.env_file.clone(),
        demo_time: context.config.demo_time,
    };
    Ok(Some(Arc::new(LoadedInventory {
        component: Arc::new(component),
        settings,
    })))
}
