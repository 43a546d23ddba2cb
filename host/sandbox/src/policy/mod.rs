//! The policy as the host holds it: a guest, its settings and its tools. Nothing that the guest
//! says leaves this module unchecked.

mod call;
mod output;

use std::sync::Arc;

use anyhow::{Context, Result};
use serde_json::{Value, json};

pub use call::{PolicyCall, Prepared};
pub use output::Output;

use crate::config::{GuestSpec, Settings};
use crate::guests::{Description, Source};
use crate::registry::ToolDefinition;
use crate::sandbox::{Limits, PolicyGuest, Sandbox};

const BUILT_IN: &[u8] = include_bytes!("../components/policy.wasm");

pub struct Policy {
    pub guest: Arc<PolicyGuest>,
    pub description: Description,
    pub sha256: String,
    pub limits: Limits,
    source: String,
    settings: String,
}

impl Policy {
    /// Where only the settings differ from `previous`, its compiled code is reused.
    pub async fn load(
        sandbox: &Sandbox,
        host_settings: &Settings,
        spec: &GuestSpec,
        previous: Option<&Self>,
    ) -> Result<Self> {
        let limits = Limits {
            default_page_size: host_settings.default_page_size,
            max_page_size: host_settings.max_page_size,
            max_query_length: host_settings.max_query_length,
            max_result_bytes: Some(host_settings.max_result_bytes),
        };
        let loaded = async {
            let Source { bytes, sha256 } = Source::read(spec, BUILT_IN)?;
            let guest = match previous.filter(|previous| previous.sha256 == sha256) {
                Some(previous) => previous.guest.clone(),
                None => Arc::new(PolicyGuest::link(sandbox.compile(bytes).await?)?),
            };
            let settings = spec.settings_json();
            anyhow::Ok(Self {
                description: Description::check(guest.describe(&settings, limits).await, spec)?,
                source: Source::name(spec),
                guest,
                sha256,
                limits,
                settings,
            })
        };
        loaded
            .await
            .with_context(|| format!("cannot load the policy ({})", Source::name(spec)))
    }

    pub fn tool(&self, name: &str) -> Option<&ToolDefinition> {
        self.description.tool(name)
    }

    pub fn report(&self) -> Value {
        json!({
            "name": self.description.name,
            "version": self.description.version,
            "sha256": self.sha256,
            "source": self.source,
        })
    }
}
