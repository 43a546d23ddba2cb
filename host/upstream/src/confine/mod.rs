//! Confining a server's process, and all that it starts.
//!
//! Restrictions must be applied between `fork` and `exec`, which takes `unsafe`. So the host starts
//! its own executable, which restricts itself and then becomes the server.

mod advice;
mod grants;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
mod unsupported;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use advice::{SANDBOX_ADVICE, missing_sandbox, runner_advice};
#[cfg(target_os = "linux")]
pub use linux::{become_server_if_asked, command};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{become_server_if_asked, command};

/// What `sandbox = { … }` grants, beyond the system's programs and a temporary folder.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Access {
    pub read: Vec<String>,
    /// These can be read too.
    pub write: Vec<String>,
    pub network: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Confinement {
    pub access: Access,
    /// No grant may reach these: they hold keys, rules and records.
    pub private: Vec<PathBuf>,
    /// No grant may let a server change these: the host runs them.
    pub read_only: Vec<PathBuf>,
}
