//! Landlock bounds files and signals, and seccomp the sockets and calls that Landlock cannot.

mod abi;
mod files;
mod filter;
mod older_landlock;
mod syscalls;

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use fofa_base::output;
use fofa_keys::environment;
use rustix::fs::Mode;
use rustix::process::umask;
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::process::Command;

use super::Confinement;
use crate::{Launch, Pairs};

/// This carries the [`Order`], and is all the environment that our second process has. The server's
/// own variables wait in it, since one such as `LD_PRELOAD` would run code before the restrictions.
const ORDER_VARIABLE: &str = "FOFA_MCP_CONFINE";

/// A confined server inherits only these.
const INHERITED: [&str; 5] = ["PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ"];

/// These name the server's temporary folder, where it can keep caches.
const TEMPORARY: [&str; 2] = ["HOME", "TMPDIR"];

#[derive(Serialize, Deserialize)]
struct Order {
    program: PathBuf,
    args: Vec<String>,
    env: Pairs,
    temporary: PathBuf,
    confinement: Confinement,
    abi_limit: Option<u8>,
}

/// The command that runs `program` confined, and its temporary folder.
pub fn command(
    program: &Path,
    launch: &Launch,
    confinement: &Confinement,
) -> Result<(Command, TempDir)> {
    let temporary = tempfile::Builder::new()
        .prefix("fofa-mcp-server-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .context("its temporary folder cannot be made")?;
    let folder = temporary.path().to_string_lossy();
    let inherited = INHERITED.iter().filter_map(|&name| {
        Some((
            name.to_owned(),
            environment::variable(name)?.into_string().ok()?,
        ))
    });
    let env = inherited
        .chain(TEMPORARY.map(|name| (name.to_owned(), folder.to_string())))
        .chain(launch.env.clone());
    let mut confinement = confinement.clone();
    confinement
        .private
        .push(format!("/proc/{}", std::process::id()).into());
    let order = Order {
        program: program.to_owned(),
        args: launch.args.clone(),
        env: env.collect(),
        temporary: temporary.path().to_owned(),
        confinement,
        abi_limit: abi::limit()?,
    };
    // This is the running executable, even after an upgrade has replaced its file.
    let mut command = Command::new("/proc/self/exe");
    command
        .env_clear()
        .env(ORDER_VARIABLE, serde_json::to_string(&order)?);
    Ok((command, temporary))
}

/// Returns `None` in an ordinary start, and otherwise only if the server could not be started.
/// Restrictions bind one thread, so this must run before there is a second.
pub fn become_server_if_asked() -> Option<ExitCode> {
    let order = environment::variable(ORDER_VARIABLE)?;
    let order = serde_json::from_slice::<Order>(order.as_encoded_bytes());
    let Err(error) = order
        .context("the order cannot be read")
        .and_then(Order::carry_out);
    output::stderr(format!("it cannot be confined: {error:#}\n").as_bytes());
    Some(ExitCode::FAILURE)
}

impl Order {
    fn carry_out(self) -> Result<std::convert::Infallible> {
        let abi = abi::choose(self.abi_limit)?;
        files::restrict(&self.confinement, &self.program, &self.temporary, abi)?;
        // Where the host runs as root, the server must not keep root's powers.
        let none = CapabilitySets {
            effective: CapabilitySet::empty(),
            permitted: CapabilitySet::empty(),
            inheritable: CapabilitySet::empty(),
        };
        set_capabilities(None, none).context("its capabilities cannot be dropped")?;
        // A server cannot `chmod`, so a private file that it replaces must come out private.
        umask(Mode::RWXG | Mode::RWXO);
        syscalls::restrict(self.confinement.access.network, abi)
            .context("seccomp is not available")?;
        let mut server = std::process::Command::new(&self.program);
        let error = server.args(self.args).env_clear().envs(self.env).exec();
        Err(error).with_context(|| {
            format!(
                "{} does not run in its sandbox. If its interpreter is not the system's, add that \
                 folder to `read`",
                self.program.display()
            )
        })
    }
}
