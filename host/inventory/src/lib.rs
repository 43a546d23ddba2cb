//! The host's part of inventories. The guest decides what to ask and what the answers mean; this
//! crate pages through FOFA by way of the gate, saves snapshots, shows them only as the policy in
//! force allows, and writes reports.
//!
//! - [`InventoryProvider`] answers the plan's calls, with a `Session` for each. The session serves the
//!   guest's imports (`capabilities.rs`), and every row that it gives comes from a `View`: a snapshot
//!   as the policy in force lets it be seen.
//! - A `Folder` is one inventory on disk, and its `History` the snapshots in it.
//! - A `Collect` is a job for `fofa_jobs`. Its `Workspace` holds the inventory's lock and the draft,
//!   which is sealed into a snapshot however the job stops. An `Attempt` records one that failed.
//! - A [`Command`] is what only the command line may ask for, such as an [`Import`].

mod attempt;
mod capabilities;
mod collect;
mod convert;
mod derived;
mod extension;
mod feeds;
mod folder;
mod history;
mod import;
mod prompts;
mod provider;
mod quota;
mod report;
mod retention;
mod screen;
mod session;
mod temporary;
mod time;
mod view;

use std::path::Path;
use std::time::{Duration, SystemTime};

use fofa_base::{CommandLine, ErrorKind, Failure};
use fofa_sandbox::inventory::fault;
use fofa_store::inventory::InvalidSelection;
use serde::{Deserialize, Serialize};

pub use extension::InventoryExtension;
pub use feeds::{FeedKind, FeedState, FeedStore};
pub use import::Import;
pub use provider::InventoryProvider;
pub use report::{Destination, ReportFormat};

/// The built-in plan's name.
pub const PLAN: &str = "inventory";

#[derive(Clone)]
pub struct Settings {
    /// The room for all of one principal's inventories.
    pub quota_bytes: u64,
    /// The complete snapshots that each inventory keeps.
    pub kept_snapshots: usize,
    /// The time for each call into the guest, with all that the host does for it.
    pub call_timeout: Duration,
    pub feeds: FeedStore,
    /// The demo has a clock of its own, which stands at this Unix time.
    pub demo_time: Option<u64>,
}

impl Settings {
    fn now(&self) -> u64 {
        let real = || {
            SystemTime::UNIX_EPOCH
                .elapsed()
                .unwrap_or_default()
                .as_secs()
        };
        self.demo_time.unwrap_or_else(real)
    }
}

/// What only the command line can ask for. It travels in a [`CommandLine`], which no client can send.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    /// One of the guest's methods, listed or not, with an answer that is not clipped.
    Ask,
    Collect,
    Report(Destination),
    Import(Import),
    Remove,
}

impl Command {
    /// The file to read or write, which the command's JSON leaves out.
    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::Report(destination) => destination.path.as_deref(),
            Self::Import(import) => Some(&import.path),
            Self::Ask | Self::Collect | Self::Remove => None,
        }
    }

    fn of(command_line: &CommandLine) -> Result<Self, Failure> {
        let mut command = command_line.parse()?;
        let file = command_line.file.clone();
        match &mut command {
            Self::Report(destination) => destination.path = file,
            Self::Import(import) => import.path = file.unwrap_or_default(),
            Self::Ask | Self::Collect | Self::Remove => {}
        }
        Ok(command)
    }
}

/// Runs work on files in `folder` off the thread that serves calls.
async fn blocking<T: Send + 'static>(
    folder: &Path,
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Failure> {
    let result = tokio::task::spawn_blocking(work).await;
    result
        .unwrap_or_else(|error| Err(error.into()))
        .map_err(|error| failure(folder, error))
}

fn failure(path: &Path, error: anyhow::Error) -> Failure {
    match error.downcast::<Failure>() {
        Ok(failure) => failure,
        Err(error) => match error.downcast_ref::<InvalidSelection>() {
            Some(InvalidSelection::TooLarge) => {
                ErrorKind::InvalidArgument.because(error.to_string())
            }
            Some(_) => fault(error),
            None => fofa_store::inventory::failure(path, &error),
        },
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_commands_file_travels_beside_its_json() {
        let options = json!({"encoding": "GBK", "sheet": "Hosts"});
        let described = json!({"import": {"options": options, "taken": "2024-01-31"}});
        let mut command_line = CommandLine {
            command: described.clone(),
            file: Some("assets.csv".into()),
            ..CommandLine::default()
        };
        command_line.command["import"]["path"] = "other.csv".into();
        let command = Command::of(&command_line).unwrap();
        assert_eq!(command.file(), Some(Path::new("assets.csv")));
        assert_eq!(json!(command), described);
    }
}
