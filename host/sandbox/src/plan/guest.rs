//! A component of the world `plan`, and the store that is its one capability.

use anyhow::{Result, anyhow};
use wasmtime::Store;
use wasmtime::component::HasSelf;

use super::component::{Compiled, cause};
use super::instance::{Fault, Runner, State};
use super::limits::OUTPUT_BYTES;
use super::{Call, Manifest, Refusal};
use crate::store::{self, Session};
use bindings::fofa::plugin::store::{self as wit, Document};

mod bindings {
    wasmtime::component::bindgen!({
        path: "wit",
        world: "plan",
        imports: { default: async },
        exports: { default: async },
        with: { "fofa:plugin/types": crate::sandbox::policy::bindings::fofa::plugin::types },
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

    /// Gives `session` back, unless the guest faults: then its writes are undone.
    pub async fn invoke(
        &self,
        call: &Call,
        session: Session,
    ) -> Result<(Result<String, Refusal>, Option<Session>), Fault> {
        let invoke = async |store: &mut Store<State>| {
            store.data_mut().session = Some(session);
            let guest = self.linked.instantiate_async(&mut *store).await?;
            let result = guest.call_invoke(&mut *store, call).await?;
            Ok((result, store.data_mut().session.take()))
        };
        self.runner.run(OUTPUT_BYTES, invoke).await
    }
}

impl State {
    fn session(&mut self) -> Result<&mut Session, String> {
        self.session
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
        let stored = self
            .session()?
            .write(move |store| store.put(&collection, id, body, &text));
        stored.await.map(Document::from)
    }

    async fn get(&mut self, collection: String, id: String) -> Result<Option<Document>, String> {
        let found = self
            .session()?
            .read(move |store| store.get(&collection, &id));
        Ok(found.await?.map(Document::from))
    }

    async fn remove(&mut self, collection: String, id: String) -> Result<bool, String> {
        self.session()?
            .write(move |store| store.remove(&collection, &id))
            .await
    }

    async fn count(&mut self, collection: String) -> Result<u64, String> {
        self.session()?
            .read(move |store| store.count(&collection))
            .await
    }

    async fn find(
        &mut self,
        collection: String,
        words: String,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<Document>, String> {
        let found = self
            .session()?
            .read(move |store| store.find(&collection, &words, offset, limit));
        Ok(found.await?.into_iter().map(Document::from).collect())
    }
}

impl From<store::Document> for Document {
    fn from(
        store::Document {
            id,
            body,
            created_at,
        }: store::Document,
    ) -> Self {
        Self {
            id,
            body,
            created_at,
        }
    }
}
