//! One call's use of a plan's store: one transaction, begun on first use. SQLite blocks, so it
//! runs off the main thread.

use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::spawn_blocking;

use super::{Documents, StoreError, database};
use crate::failure::Failure;

pub struct PlanStore {
    path: PathBuf,
    quota_bytes: u64,
    /// None before the first use, and after a call that did not end well.
    idle: Arc<Mutex<Option<Documents>>>,
}

impl PlanStore {
    /// Touches no file.
    pub fn new(path: PathBuf, quota_bytes: u64) -> Self {
        Self {
            path,
            quota_bytes,
            idle: Arc::default(),
        }
    }

    /// A plan's calls take turns.
    pub async fn session(&self, may_write: bool) -> Session {
        Session {
            path: self.path.clone(),
            quota_bytes: self.quota_bytes,
            idle: self.idle.clone().lock_owned().await,
            may_write,
            active: None,
            failure: None,
        }
    }
}

/// Dropping it closes an active connection, which undoes the call's writes.
pub struct Session {
    path: PathBuf,
    quota_bytes: u64,
    idle: OwnedMutexGuard<Option<Documents>>,
    may_write: bool,
    active: Option<Documents>,
    failure: Option<Failure>,
}

impl Session {
    /// The error is for the guest, so it names no path.
    pub async fn read<T: Send + 'static>(
        &mut self,
        operation: impl FnOnce(&Documents) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, String> {
        if self.failure.is_none() {
            match self.in_transaction(operation).await {
                Ok(result) => return result,
                Err(error) => self.failure = Some(database::failure(&self.path, &error)),
            }
        }
        Err("the store cannot be used".to_owned())
    }

    pub async fn write<T: Send + 'static>(
        &mut self,
        operation: impl FnOnce(&Documents) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, String> {
        match self.may_write {
            true => self.read(operation).await,
            false => Err("a read-only method cannot write".to_owned()),
        }
    }

    async fn in_transaction<T: Send + 'static>(
        &mut self,
        operation: impl FnOnce(&Documents) -> Result<T, StoreError> + Send + 'static,
    ) -> anyhow::Result<Result<T, String>> {
        // Writes to a file that has been deleted would be acknowledged, and lost.
        let idle = self.idle.take().filter(|_| self.path.exists());
        let kept = self.active.take().or(idle);
        let (path, quota_bytes) = (self.path.clone(), self.quota_bytes);
        // A writer locks at once: after a read, another process's write would make it fail.
        let begin = if self.may_write {
            "BEGIN IMMEDIATE"
        } else {
            "BEGIN"
        };
        let (documents, result) = spawn_blocking(move || {
            let documents = kept.map_or_else(|| Documents::open(&path, quota_bytes), Ok)?;
            if documents.connection.is_autocommit() {
                documents.connection.execute_batch(begin)?;
            }
            let result = match operation(&documents) {
                Ok(value) => Ok(value),
                Err(StoreError::Refused(why)) => Err(why),
                Err(StoreError::Broken(error)) => return Err(error.into()),
            };
            anyhow::Ok((documents, result))
        })
        .await??;
        self.active = Some(documents);
        Ok(result)
    }

    /// Once this has committed, the writes are on the disk.
    pub async fn finish(mut self, commits: bool) -> Result<(), Failure> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let Some(documents) = self.active.take() else {
            return Ok(());
        };
        let end = if commits { "COMMIT" } else { "ROLLBACK" };
        let ended =
            spawn_blocking(move || documents.connection.execute_batch(end).map(|()| documents));
        let ended = async { anyhow::Ok(ended.await??) }.await;
        *self.idle = Some(ended.map_err(|error| database::failure(&self.path, &error))?);
        Ok(())
    }
}
