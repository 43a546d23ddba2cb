//! From flags and settings to a running gate.

use std::sync::Arc;

use anyhow::{Context, Result};
use fofa_base::{Caller, Principal};
use fofa_gate::config::{Config, ConfigFile, PolicyChoice, home};
use fofa_gate::{Envelope, Gate};
use fofa_quota::Wallet;
use fofa_sandbox::Policy;
use serde_json::{Map, Value};
use tracing::level_filters::LevelFilter;

use super::args::Global;
use super::output;
use crate::logging;
use crate::providers::PROVIDERS;

/// The gate, and its one principal: whoever started this process.
pub struct Local {
    pub gate: Arc<Gate>,
    pub principal: Arc<Principal>,
}

impl Local {
    pub async fn start(config: Config) -> Result<Self> {
        let topic = config.topic.clone();
        let gate = Arc::new(Gate::start(config, PROVIDERS).await?);
        Ok(Self {
            principal: gate.principal(&topic, None)?,
            gate,
        })
    }

    /// Starts for a job that states its own limit of F-points, or else has the session's.
    pub async fn start_job(config: Config, max_fpoints: Option<u64>) -> Result<Self> {
        let max_fpoints = max_fpoints.unwrap_or(config.settings.budget.fpoints);
        let local = Self::start(config).await?;
        Wallet::of(&local.principal).set_job_limit(max_fpoints);
        Ok(local)
    }

    pub async fn policy(&self) -> Arc<Policy> {
        self.gate.policy(&self.principal).await
    }

    pub fn caller(&self) -> Caller {
        Caller::new(self.principal.clone())
    }

    pub async fn call(&self, tool: &str, arguments: Map<String, Value>) -> Envelope {
        let envelope = self.gate.call(tool, arguments, self.caller()).await;
        envelope.parsed()
    }
}

/// Starts a gate that can reach FOFA.
pub async fn with_key(global: &Global) -> Result<Local> {
    let config = config(global).await?;
    config.require_key()?;
    Local::start(config).await
}

/// Starts a gate for a command that need not reach FOFA.
pub async fn keyless(global: &Global) -> Result<Local> {
    Local::start(config(global).await?).await
}

pub async fn config(global: &Global) -> Result<Config> {
    let home = home::find()?;
    let mut config = match global.demo {
        true => Config::load_without_keys(&home)?,
        false => Config::load(&home)?,
    };
    if global.demo {
        start_demo(&mut config).await?;
    }
    if let Some(path) = &global.policy {
        config.policy_choice = PolicyChoice::Flag(path.clone());
    }
    if let Some(topic) = &global.topic {
        config.topic = topic.clone();
    }
    config.is_for_team = global.team;
    let default_level = if global.is_serving {
        LevelFilter::INFO
    } else {
        LevelFilter::WARN
    };
    logging::start(config.settings.log_level.unwrap_or(default_level));
    for warning in &config.warnings {
        tracing::warn!("{warning}");
    }
    Ok(config)
}

/// A running server keeps its old rules past a typo, so some commands must still work then.
/// `consequence` says what the defaults mean for this one.
pub fn file_or_default(config: &Config, consequence: &str) -> ConfigFile {
    ConfigFile::read(&config.file).unwrap_or_else(|error| {
        output::remark("warning", &format!("{error:#} {consequence}"));
        ConfigFile::default()
    })
}

pub async fn start_demo(config: &mut Config) -> Result<()> {
    let day = config.settings.demo_day;
    let api_base = fofa_demo::start(day)
        .await
        .context("cannot start the demo")?;
    config.use_demo(api_base, fofa_demo::KEY, fofa_demo::present(day))
}
