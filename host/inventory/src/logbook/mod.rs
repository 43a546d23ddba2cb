//! An inventory's logbook within one call: its marks, and its history.

mod capabilities;
mod marking;
mod recording;
mod screening;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure};
use fofa_store::inventory::logbook::{Lens, Logbook};
use tokio::sync::OnceCell;

pub use marking::{apply_marks, confirm, mark, unmark};
pub use recording::catch_up;

use crate::blocking;
use crate::folder::Folder;
use crate::session::Session;

/// The database is opened on first use, and made only when something is written.
pub struct OpenLogbook {
    path: PathBuf,
    logbook: Mutex<Option<Logbook>>,
    /// This is set once the history has passed the policy in force.
    screened: OnceCell<()>,
}

impl OpenLogbook {
    pub fn new(folder: &Folder) -> Self {
        Self {
            path: folder.logbook(),
            logbook: Mutex::default(),
            screened: OnceCell::new(),
        }
    }

    pub async fn write<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Logbook) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let open = self.clone();
        blocking(&self.path, move || {
            let mut slot = lock(&open.logbook);
            let logbook = match slot.take() {
                Some(logbook) => logbook,
                None => {
                    ensure!(
                        open.path.parent().is_some_and(|folder| folder.exists()),
                        ErrorKind::NotFound
                            .because("There is no such inventory. Collect it first.")
                    );
                    Logbook::open(&open.path)?
                }
            };
            work(slot.insert(logbook))
        })
        .await
    }

    /// Gives the default where there is no logbook.
    pub async fn read<T: Default + Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Logbook) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        if self.path.exists() {
            self.write(work).await
        } else {
            Ok(T::default())
        }
    }
}

impl Session {
    /// Reads the logbook as the policy in force lets it be seen.
    async fn look<T: Default + Send + 'static>(
        &self,
        inventory: &str,
        work: impl FnOnce(&Lens) -> Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let open = self.logbook(inventory).await?;
        let policy = self.fofa.policy();
        let now = self.settings.now();
        let prepare = async {
            screening::screen(policy, &open).await?;
            let scope_hash = policy.scope_hash();
            open.read(move |logbook| logbook.focus(&scope_hash, now))
                .await
        };
        open.screened.get_or_try_init(|| prepare).await?;
        let scope_hash = policy.scope_hash();
        open.read(move |logbook| work(&logbook.lens(&scope_hash, now)))
            .await
    }
}
