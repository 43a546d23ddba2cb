//! How providers get behind the gate. The executable registers a list of [`Extension`]s, and the gate
//! loads, restricts and reloads their plans in one way, without knowing what they are.
//!
//! After an edit of the config, the gate removes or hides a plan that is no longer declared or exposed,
//! and keeps one that fails to reload as it was. A provider's `instructions` reach only the callers to
//! whom at least one of its tools is listed.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use async_trait::async_trait;
use fofa_api::FofaProvider;
use fofa_base::Provider;
use fofa_sandbox::{GuestSpec, Sandbox};
use tokio::sync::watch;

use crate::config::{Config, ConfigFile, GuestSection};
use crate::watch::Watched;

/// The registered extensions, in the order in which their tools are listed. If two declare a plan of
/// the same name, the later one is asked first, so it can take one name from a general one before it.
pub type Extensions = &'static [&'static dyn Extension];

/// One kind of provider, such as "another MCP server".
#[async_trait]
pub trait Extension: Sync {
    /// The plans of this kind that `file` enables. The gate asks again after each edit, and removes
    /// or hides a plan as the answer says. Adding or exposing one takes a restart.
    fn declare(&self, file: &ConfigFile) -> Vec<Declaration>;

    /// Checks this extension's sections of `file`. An error refuses the whole file.
    fn validate(&self, _file: &ConfigFile) -> Result<()> {
        Ok(())
    }

    /// Loads a declared plan at start-up. `None` leaves the name to an earlier extension.
    async fn load(
        &self,
        name: &str,
        file: &ConfigFile,
        context: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>>;
}

/// A plan that the config enables.
#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: String,
    /// Its methods are listed as ordinary tools.
    pub is_exposed: bool,
    /// [`LoadedPlan::reload`] is called after an edit. Once this is off, it stays off.
    pub reloads: bool,
}

/// A plan with its config and state. It is immutable, because running calls share it: the methods
/// that follow an edit return a replacement, or `None` to keep it. After an error it is kept too.
#[async_trait]
pub trait LoadedPlan: Send + Sync {
    /// The provider for the topics that use the policy in `fofa`, if that policy supports one.
    fn provider(&self, fofa: FofaProvider) -> Option<Arc<dyn Provider>>;

    /// Drops the permissions that the plan's own files no longer give. This runs after every edit,
    /// even if reloading is off or the config is invalid, so it must never grant anything.
    fn restrict(&self, _context: &mut LoadContext<'_>) -> Result<Option<Arc<dyn LoadedPlan>>> {
        Ok(None)
    }

    /// Whether the edited `file` turns the plan off until a restart, although it still declares it.
    fn needs_restart(&self, _file: &ConfigFile) -> bool {
        false
    }

    /// Loads the plan again from the edited `file`.
    async fn reload(
        &self,
        _file: &ConfigFile,
        _context: &mut LoadContext<'_>,
    ) -> Result<Option<Arc<dyn LoadedPlan>>> {
        Ok(None)
    }
}

/// What the gate offers to an extension while it loads.
pub struct LoadContext<'a> {
    pub config: &'a Config,
    pub sandbox: &'a Sandbox,
    /// A provider whose tools change by themselves announces that here.
    pub tools_changed: &'a watch::Sender<()>,
    pub(crate) files: Watched,
}

impl LoadContext<'_> {
    /// Makes a change of `path` count as an edit. Call this before reading the file.
    pub fn watch(&mut self, path: &Path) {
        self.files.add(path.to_owned());
    }

    /// Watches the guest's file, if it has one, and returns what the sandbox needs to load it.
    pub fn watch_guest(&mut self, guest: &GuestSection) -> GuestSpec {
        if let Some(path) = &guest.path {
            self.watch(path);
        }
        guest.spec()
    }
}
