//! A component of the world `plan`, and the store that is its one capability.

use anyhow::{Result, anyhow};
use fofa_base::Transaction;
use wasmtime::Store;
use wasmtime::component::HasSelf;

use crate::component::{Compiled, cause};
use crate::instance::{Fault, Runner, State};
use crate::limits::OUTPUT_BYTES;
use crate::{Call, Manifest, Refusal};
use bindings::fofa::plugin::store::{self as wit, Document};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "plan",
        imports: { default: async },
        exports: { default: async },
        with: { "fofa:plugin/types": crate::bindings::fofa::plugin::types },
    });
}

pub struct PlanGuest {
    runner: Runner,
    linked: bindings::PlanPre<State>,
}

impl PlanGuest {
    pub fn link(compiled: Compiled) -> Result<Self> {
        let linked =
            compiled.link(|linker| wit::add_to_linker::<_, HasSelf<_>>(linker, |state| state))?;
        Ok(Self {
            linked: bindings::PlanPre::new(linked).map_err(|error| {
                anyhow!("it does not implement the world `plan`: {}", cause(&error))
            })?,
            runner: Runner::new(&compiled.sandbox),
        })
    }

    pub async fn describe(&self, settings: &String) -> Result<Result<Manifest, Refusal>, Fault> {
        let describe = async |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_describe(store, settings).await
        };
        self.runner.run_now(OUTPUT_BYTES, describe).await
    }

    /// Returns `transaction`, unless the guest faults: then its writes are undone.
    pub async fn invoke(
        &self,
        call: &Call,
        transaction: Box<dyn Transaction>,
    ) -> Result<(Result<String, Refusal>, Option<Box<dyn Transaction>>), Fault> {
        let invoke = async |store: &mut Store<State>| {
            store.data_mut().transaction = Some(transaction);
            let guest = self.linked.instantiate_async(&mut *store).await?;
            let result = guest.call_invoke(&mut *store, call).await?;
            Ok((result, store.data_mut().transaction.take()))
        };
        self.runner.run(OUTPUT_BYTES, invoke).await
    }
}

impl State {
    fn transaction(&mut self) -> Result<&mut Box<dyn Transaction>, String> {
        self.transaction
            .as_mut()
            .ok_or_else(|| "the store is open only during `invoke`".to_owned())
    }
}

impl wit::Host for State {
    async fn add(
        &mut self,
        collection: String,
        body: String,
        text: String,
    ) -> Result<Document, String> {
        let id = format!("{:016x}", uuid::Uuid::new_v4().as_u64_pair().1);
        self.put(collection, id, body, text).await
    }

    async fn put(
        &mut self,
        collection: String,
        id: String,
        body: String,
        text: String,
    ) -> Result<Document, String> {
        let stored = self.transaction()?.put(collection, id, body, text).await?;
        Ok(stored.into())
    }

    async fn get(&mut self, collection: String, id: String) -> Result<Option<Document>, String> {
        let found = self.transaction()?.get(collection, id).await?;
        Ok(found.map(Document::from))
    }

    async fn remove(&mut self, collection: String, id: String) -> Result<bool, String> {
        self.transaction()?.remove(collection, id).await
    }

    async fn count(&mut self, collection: String) -> Result<u64, String> {
        self.transaction()?.count(collection).await
    }

    async fn find(
        &mut self,
        collection: String,
        words: String,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<Document>, String> {
        let found = self.transaction()?.find(collection, words, offset, limit);
        Ok(found.await?.into_iter().map(Document::from).collect())
    }
}

impl From<fofa_base::Document> for Document {
    fn from(document: fofa_base::Document) -> Self {
        Self {
            id: document.id,
            body: document.body,
            created_at: document.created_at,
        }
    }
}
