//! A plan's own documents, as the sandbox sees them. `wit/plugin.wit` describes each operation.

use async_trait::async_trait;

use crate::{Failure, Principal};

/// The error goes to the guest, so it names no path.
pub type StoreResult<T> = Result<T, String>;

pub struct Document {
    pub id: String,
    pub body: String,
    pub created_at: String,
}

#[async_trait]
pub trait Store: Send + Sync {
    /// Waits until the plan's earlier calls on the store below this principal's folder have ended.
    async fn begin(&self, principal: &Principal, may_write: bool) -> Box<dyn Transaction>;
}

/// One call's use of a store. Dropping it undoes the call's writes.
#[async_trait]
pub trait Transaction: Send {
    async fn put(
        &mut self,
        collection: String,
        id: String,
        body: String,
        text: String,
    ) -> StoreResult<Document>;

    async fn get(&mut self, collection: String, id: String) -> StoreResult<Option<Document>>;

    async fn remove(&mut self, collection: String, id: String) -> StoreResult<bool>;

    async fn count(&mut self, collection: String) -> StoreResult<u64>;

    async fn find(
        &mut self,
        collection: String,
        words: String,
        offset: u32,
        limit: u32,
    ) -> StoreResult<Vec<Document>>;

    /// Once this has committed, the writes are on the disk. It fails if the store broke at any
    /// point, whatever the guest made of that.
    async fn finish(self: Box<Self>, commits: bool) -> Result<(), Failure>;
}
