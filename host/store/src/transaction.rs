//! One call's use of a plan's store: one transaction, begun on first use. SQLite blocks, so it
//! runs off the main thread.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use fofa_base::sync::lock;
use fofa_base::{Document, Failure, Store, StoreResult, Transaction};
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::task::spawn_blocking;

use crate::database;
use crate::documents::{Documents, StoreError, Writer};

/// There is no connection before the first use, or after a call that did not end well.
type Idle = Arc<Mutex<Option<Documents>>>;

/// One plan's stores: a file below each principal's folder.
pub struct PlanStore {
    plan: String,
    quota_bytes: u64,
    idle: std::sync::Mutex<HashMap<PathBuf, Idle>>,
}

impl PlanStore {
    /// No file is touched until a guest uses the store.
    pub fn new(plan: &str, quota_bytes: u64) -> Self {
        Self {
            plan: plan.to_owned(),
            quota_bytes,
            idle: Default::default(),
        }
    }
}

#[async_trait]
impl Store for PlanStore {
    async fn begin(
        &self,
        principal: &fofa_base::Principal,
        may_write: bool,
    ) -> Box<dyn Transaction> {
        let path = principal
            .folder
            .join("plans")
            .join(format!("{}.sqlite3", self.plan));
        let idle = lock(&self.idle).entry(path.clone()).or_default().clone();
        Box::new(Session {
            path,
            quota_bytes: self.quota_bytes,
            idle: idle.lock_owned().await,
            may_write,
            writer: principal.remote.as_ref().map(|client| Writer {
                name: client.name.clone(),
                is_admin: client.is_admin,
            }),
            active: None,
            failure: None,
        })
    }
}

/// Dropping it closes an active connection, which undoes the call's writes.
struct Session {
    path: PathBuf,
    quota_bytes: u64,
    idle: OwnedMutexGuard<Option<Documents>>,
    may_write: bool,
    writer: Option<Writer>,
    active: Option<Documents>,
    failure: Option<Failure>,
}

impl Session {
    async fn read<T: Send + 'static>(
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

    async fn write<T: Send + 'static>(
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
        let (active, idle) = (self.active.take(), self.idle.take());
        let (path, quota_bytes) = (self.path.clone(), self.quota_bytes);
        let writer = self.writer.clone();
        // A writer locks at once: after a read, another process's write would make it fail.
        let begin = if self.may_write {
            "BEGIN IMMEDIATE"
        } else {
            "BEGIN"
        };
        let (documents, result) = spawn_blocking(move || {
            let kept = active.or(idle.filter(|idle| idle.database.is_in_place()));
            let mut documents = kept.map_or_else(|| Documents::open(&path, quota_bytes), Ok)?;
            documents.writer = writer;
            if !documents.database.is_in_transaction() {
                documents.database.run(begin)?;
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
}

#[async_trait]
impl Transaction for Session {
    async fn put(
        &mut self,
        collection: String,
        id: String,
        body: String,
        text: String,
    ) -> StoreResult<Document> {
        self.write(move |store| store.put(&collection, id, body, &text))
            .await
    }

    async fn get(&mut self, collection: String, id: String) -> StoreResult<Option<Document>> {
        self.read(move |store| store.get(&collection, &id)).await
    }

    async fn remove(&mut self, collection: String, id: String) -> StoreResult<bool> {
        self.write(move |store| store.remove(&collection, &id))
            .await
    }

    async fn count(&mut self, collection: String) -> StoreResult<u64> {
        self.read(move |store| store.count(&collection)).await
    }

    async fn find(
        &mut self,
        collection: String,
        words: String,
        offset: u32,
        limit: u32,
    ) -> StoreResult<Vec<Document>> {
        self.read(move |store| store.find(&collection, &words, offset, limit))
            .await
    }

    async fn finish(mut self: Box<Self>, commits: bool) -> Result<(), Failure> {
        if let Some(failure) = self.failure.take() {
            return Err(failure);
        }
        let Some(documents) = self.active.take() else {
            return Ok(());
        };
        let end = if commits { "COMMIT" } else { "ROLLBACK" };
        let ended = spawn_blocking(move || documents.database.run(end).map(|()| documents));
        let ended = async { anyhow::Ok(ended.await??) }.await;
        *self.idle = Some(ended.map_err(|error| database::failure(&self.path, &error))?);
        Ok(())
    }
}
