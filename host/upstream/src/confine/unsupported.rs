//! Only Linux can confine a server. Elsewhere one that asks for it does not start.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail};
use tempfile::TempDir;
use tokio::process::Command;

use super::Confinement;
use crate::Launch;

pub fn command(_: &Path, _: &Launch, _: &Confinement) -> Result<(Command, TempDir)> {
    bail!(
        "it has a sandbox, which needs Linux, and this is {}. To run it unconfined, set \
         sandbox = false",
        std::env::consts::OS
    )
}

pub fn become_server_if_asked() -> Option<ExitCode> {
    None
}
