//! The host's part of inventories. The guest decides what to ask and what the answers mean; this
//! crate pages through FOFA by way of the gate, saves snapshots, shows them only as the policy in
//! force allows, and writes reports.

mod attempt;
mod capabilities;
mod collect;
mod derived;
mod extension;
mod folder;
mod history;
mod import;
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

use fofa_base::{ErrorKind, Failure};
use fofa_sandbox::inventory::fault;
use fofa_store::inventory::InvalidSelection;
use tokio_util::sync::CancellationToken;

pub use extension::InventoryExtension;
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

/// What only the command line can ask for. It is attached to a call, so no client can send one.
pub enum Command {
    /// One of the guest's methods, listed or not, with an answer that is not clipped.
    Ask,
    /// Cancelling `stop` ends the collect in good order.
    Collect {
        stop: CancellationToken,
    },
    Report(Destination),
    Import(Import),
    Remove,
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
