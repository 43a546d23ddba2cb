//! The host's part of inventories. The guest decides what to ask and what the answers mean; this
//! crate pages through FOFA by way of the gate, saves snapshots, shows them only as the policy in
//! force allows, and writes reports.
//!
//! - [`InventoryProvider`] answers the plan's calls, with a `Session` for each. The session serves the
//!   guest's imports (`capabilities.rs`), and every row that it gives comes from a `View`: a snapshot
//!   as the policy in force lets it be seen.
//! - A `Folder` is one inventory on disk, and its `Holdings` the snapshots in it.
//! - A `Collect` is a job for `fofa_jobs`. Its `Workspace` holds the inventory's lock and the draft,
//!   which is sealed into a snapshot however the job stops. An `Attempt` records one that failed.
//! - Marks and the history outlive snapshots, in each inventory's logbook (`logbook`).
//! - A [`Command`] is what only a person may ask for, such as an [`Import`]. A [`watch`] is two of them.

mod attempt;
mod capabilities;
mod collect;
mod command;
mod convert;
mod derived;
mod extension;
mod feeds;
mod folder;
mod holdings;
mod import;
mod logbook;
mod prompts;
mod provider;
mod quota;
mod report;
mod retention;
mod screen;
mod session;
mod sharing;
mod sidecar;
mod temporary;
mod time;
mod view;
mod watch;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fofa_base::{ErrorKind, Failure};
use fofa_sandbox::inventory::fault;
use fofa_store::inventory::InvalidSelection;

pub use command::Command;
pub use extension::InventoryExtension;
pub use feeds::{FeedKind, FeedState, FeedStore};
pub use holdings::newest_times;
pub use import::Import;
pub use provider::InventoryProvider;
pub use report::{Destination, ReportFormat};
pub use watch::{Collected, watch};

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
    /// The destinations of alerts by their names, and the `.env` that may hold their secrets.
    pub alerts: Arc<BTreeMap<String, fofa_alerts::Destination>>,
    pub env_file: PathBuf,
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
