//! The home folder, where relative paths start. Never the working directory: a client starts
//! the server in whatever project is open, and that project's `.env` is not ours.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fofa_keys::{Variables, environment};

use super::ConfigPath;

pub fn find() -> Result<PathBuf> {
    if let Some(chosen) = environment::path("FOFA_HOME") {
        return std::path::absolute(chosen).context("FOFA_HOME is not a usable path");
    }
    checkout()
        .or_else(|| Some(dirs::config_dir()?.join("fofa-mcp")))
        .context("found no folder for settings; set FOFA_HOME")
}

pub fn is_chosen() -> bool {
    environment::path("FOFA_HOME").is_some()
}

pub fn env_file(home: &Path) -> PathBuf {
    home.join(environment::path("FOFA_ENV_FILE").unwrap_or_else(|| ".env".into()))
}

pub(super) fn config_file(variables: &Variables, home: &Path) -> ConfigPath {
    let named = variables.text("FOFA_CONFIG");
    ConfigPath {
        path: home.join(named.unwrap_or("fofa-mcp.toml")),
        is_required: named.is_some(),
    }
}

fn checkout() -> Option<PathBuf> {
    let executable = env::current_exe().ok()?;
    let is_checkout = |dir: &&Path| {
        ["Cargo.toml", "wit/plugin.wit"]
            .iter()
            .all(|file| dir.join(file).is_file())
    };
    executable.ancestors().find(is_checkout).map(PathBuf::from)
}
