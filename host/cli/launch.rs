//! From flags and settings to a running hub.

use anyhow::{Context, Result};

use super::args::Global;
use crate::config::Config;
use crate::registry::Hub;
use crate::{demo, logging};

pub async fn hub(global: &Global) -> Result<Hub> {
    let config = if global.demo {
        let api_base = demo::start().await.context("cannot start the demo")?;
        Config::for_demo(api_base, demo::KEY)?
    } else {
        Config::load()?
    };
    config.require_key()?;
    logging::start(config.settings.log_level);
    Hub::start(config, global.policy.as_deref()).await
}
