//! The policy as the host holds it: a guest, its settings and its tools. Nothing that the guest
//! says leaves this module unchecked.

mod call;
mod output;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde_json::{Value, json};

pub use call::{PolicyCall, Prepared};
pub use output::Output;

use crate::config::Config;
use crate::registry::ToolDefinition;
use crate::sandbox::{Limits, Manifest, PolicyGuest, Sandbox};
use crate::text;

const BUILT_IN: &[u8] = include_bytes!("../components/policy.wasm");

pub struct Policy {
    guest: PolicyGuest,
    settings: String,
    limits: Limits,
    sha256: String,
    source: String,
    pub manifest: Manifest,
    pub tools: Vec<ToolDefinition>,
}

impl Policy {
    pub async fn load(sandbox: &Sandbox, config: &Config, path: Option<&Path>) -> Result<Self> {
        let (bytes, source) = match path {
            Some(path) => {
                let source = path.display().to_string();
                let bytes = std::fs::read(path).with_context(|| format!("cannot read {source}"))?;
                (bytes.into(), source)
            }
            None => (std::borrow::Cow::Borrowed(BUILT_IN), "built-in".to_owned()),
        };
        let guest = PolicyGuest::compile(sandbox, &bytes)?;
        let settings = "{}".to_owned();
        let limits = Limits {
            default_page_size: config.settings.default_page_size,
            max_page_size: config.settings.max_page_size,
            max_query_length: config.settings.max_query_length,
            max_result_bytes: Some(config.settings.max_result_bytes),
        };
        let described = guest.describe(&settings, limits).await?;
        let manifest = described.map_err(|refusal| anyhow!(refusal.message))?;
        let tools = manifest.tools.iter().map(ToolDefinition::of_guest);
        Ok(Self {
            tools: tools.collect::<Result<_>>()?,
            sha256: text::sha256(&bytes),
            guest,
            settings,
            limits,
            source,
            manifest,
        })
    }

    pub fn report(&self) -> Value {
        json!({
            "name": self.manifest.name,
            "version": self.manifest.version,
            "sha256": self.sha256,
            "source": self.source,
        })
    }
}
