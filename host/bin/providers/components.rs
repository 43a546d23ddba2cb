//! `[plans.NAME]`: a WebAssembly component with a store of its own.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use fofa_api::FofaProvider;
use fofa_base::Provider;
use fofa_gate::config::ConfigFile;
use fofa_gate::extension::{Declaration, Extension, LoadContext, LoadedPlan};
use fofa_sandbox::Component;
use fofa_store::PlanStore;

/// This is room for some hundred thousand notes.
const DEFAULT_QUOTA_MIB: f64 = 256.0;

pub struct ComponentExtension;

#[async_trait]
impl Extension for ComponentExtension {
    fn declare(&self, file: &ConfigFile) -> Vec<Declaration> {
        let enabled = file.plans.iter().filter(|(_, section)| section.enabled);
        enabled
            .map(|(name, section)| Declaration {
                name: name.clone(),
                is_exposed: section.expose.unwrap_or(false),
                reloads: section.guest.reload,
            })
            .collect()
    }

    async fn load(
        &self,
        name: &str,
        file: &ConfigFile,
        context: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>> {
        load(name, file, context, None).await
    }
}

struct LoadedComponent {
    name: String,
    component: Arc<Component>,
}

#[async_trait]
impl LoadedPlan for LoadedComponent {
    fn provider(&self, _: FofaProvider) -> Option<Arc<dyn Provider>> {
        Some(self.component.clone())
    }

    async fn reload(
        &self,
        file: &ConfigFile,
        context: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>> {
        load(&self.name, file, context, Some(&self.component)).await
    }
}

async fn load(
    name: &str,
    file: &ConfigFile,
    context: &mut LoadContext<'_>,
    previous: Option<&Component>,
) -> Result<Option<Arc<dyn LoadedPlan>>> {
    let Some(section) = file.plans.get(name) else {
        return Ok(None);
    };
    let spec = context.watch_guest(&section.guest);
    let store = PlanStore::new(name, section.quota_bytes(DEFAULT_QUOTA_MIB));
    let component =
        Component::load(context.sandbox, name, &spec, Box::new(store), previous).await?;
    Ok(Some(Arc::new(LoadedComponent {
        name: name.to_owned(),
        component: Arc::new(component),
    })))
}
