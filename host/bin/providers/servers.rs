//! `[servers.NAME]`: another MCP server, limited to the tools that the lockfile pins.

use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use fofa_api::FofaProvider;
use fofa_base::Provider;
use fofa_gate::config::{ConfigFile, ServerSection};
use fofa_gate::extension::{Declaration, Extension, LoadContext, LoadedPlan};
use fofa_upstream::pins::Lockfile;
use fofa_upstream::{PinnedServer, missing_sandbox};

pub struct ServerExtension;

#[async_trait]
impl Extension for ServerExtension {
    fn declare(&self, file: &ConfigFile) -> Vec<Declaration> {
        let enabled = file.servers.iter().filter(|(_, section)| section.enabled);
        enabled
            .map(|(name, section)| Declaration {
                name: name.clone(),
                is_exposed: section.expose,
                reloads: false,
            })
            .collect()
    }

    async fn load(
        &self,
        name: &str,
        file: &ConfigFile,
        context: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>> {
        let Some(section) = file.servers.get(name) else {
            return Ok(None);
        };
        let lock = read_lockfile(context)?;
        let settings = section.settings(name, context.config, file)?;
        if settings.lacks_sandbox {
            tracing::warn!("{}", missing_sandbox(name));
        }
        if settings.timeout > context.config.settings.fofa.call_timeout {
            tracing::warn!(
                server = name,
                "its timeout_sec is above FOFA_MAX_CALL_SECONDS, which ends its calls first"
            );
        }
        // Only an exposed server affects the tool list.
        let tools_changed = if section.expose {
            context.tools_changed.clone()
        } else {
            Default::default()
        };
        Ok(Some(Arc::new(LoadedServer {
            name: name.to_owned(),
            server: PinnedServer::new(settings, &lock, tools_changed),
            started_as: section.clone(),
        })))
    }
}

#[derive(Clone)]
struct LoadedServer {
    name: String,
    server: PinnedServer,
    started_as: ServerSection,
}

impl LoadedPlan for LoadedServer {
    fn provider(&self, _: FofaProvider) -> Option<Arc<dyn Provider>> {
        Some(Arc::new(self.server.clone()))
    }

    fn restrict(&self, context: &mut LoadContext<'_>) -> Result<Option<Arc<dyn LoadedPlan>>> {
        let lock = read_lockfile(context)?;
        let mut restricted = self.clone();
        restricted.server.grant.narrow(&self.name, &lock);
        Ok(Some(Arc::new(restricted)))
    }

    /// The gate cannot tell whether a changed entry grants more or less, as with a folder in `args`.
    fn needs_restart(&self, file: &ConfigFile) -> bool {
        let section = file.servers.get(&self.name);
        let has_changed = section.is_none_or(|section| !section.is_same_server(&self.started_as));
        if has_changed {
            tracing::warn!(
                server = self.name,
                "its entry has changed; off until a restart"
            );
        }
        has_changed
    }
}

fn read_lockfile(context: &mut LoadContext<'_>) -> Result<Arc<Lockfile>> {
    let path = &context.config.lockfile;
    context.watch(path);
    Ok(Arc::new(Lockfile::load(path)?.unwrap_or_default()))
}
