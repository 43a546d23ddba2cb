//! From flags and settings to a running hub.

use anyhow::{Context, Result};

use tracing::level_filters::LevelFilter;

use super::args::Global;
use crate::config::{Config, PolicyChoice};
use crate::registry::Hub;
use crate::{demo, logging};

/// A hub that can reach FOFA.
pub async fn hub(global: &Global) -> Result<Hub> {
    let config = config(global).await?;
    config.require_key()?;
    Hub::start(config).await
}

/// A hub for commands that never reach FOFA.
pub async fn keyless_hub(global: &Global) -> Result<Hub> {
    Hub::start(config(global).await?).await
}

pub async fn config(global: &Global) -> Result<Config> {
    let mut config = match global.demo {
        true => Config::load_without_keys()?,
        false => Config::load()?,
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
    let default_level = if global.is_serving {
        LevelFilter::INFO
    } else {
        LevelFilter::WARN
    };
    logging::start(config.settings.log_level.unwrap_or(default_level));
    for warning in &config.warnings {
        tracing::warn!("{}", config.keys.remove_from(warning));
    }
    Ok(config)
}

pub async fn start_demo(config: &mut Config) -> Result<()> {
    let api_base = demo::start().await.context("cannot start the demo")?;
    config.use_demo(api_base, demo::KEY)
}
