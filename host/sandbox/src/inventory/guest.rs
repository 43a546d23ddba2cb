//! Linking and running a component of the world `inventory`.

use std::sync::Arc;

use anyhow::{Result, anyhow};
use fofa_base::Failure;
use wasmtime::Store;
use wasmtime::component::HasSelf;

use super::imports::{Capabilities, HostContext};
use super::model::Stage;
use super::{DerivedRow, SavedRow, feeds, history, marks, planning, saved};
use crate::component::{Compiled, cause};
use crate::instance::{Fault, Runner, State};
use crate::limits::{DERIVED_BYTES, OUTPUT_BYTES};
use crate::{Manifest, Refusal};

pub mod bindings {
    wasmtime::component::bindgen!({
        path: ["../../wit", "../../wit/inventory"],
        world: "fofa:inventory/inventory@0.2.0",
        imports: { default: async | trappable },
        exports: { default: async },
        with: { "fofa:plugin/types": crate::bindings::fofa::plugin::types },
    });
}

pub struct InventoryGuest {
    runner: Runner,
    linked: bindings::InventoryPre<State>,
}

impl InventoryGuest {
    pub fn link(compiled: Compiled) -> Result<Self> {
        let linked = compiled.link(|linker| {
            saved::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
            feeds::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
            marks::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
            history::add_to_linker::<_, HasSelf<_>>(linker, |state| state)?;
            planning::add_to_linker::<_, HasSelf<_>>(linker, |state| state)
        })?;
        Ok(Self {
            linked: bindings::InventoryPre::new(linked).map_err(|error| {
                anyhow!(
                    "it does not implement the world `inventory`: {}",
                    cause(&error)
                )
            })?,
            runner: Runner::new(&compiled.sandbox),
        })
    }

    pub async fn describe(
        &self,
        settings: &String,
    ) -> Result<Result<Manifest, bindings::BadSettings>, Fault> {
        let describe = async |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_describe(store, settings).await
        };
        self.runner.run_now(OUTPUT_BYTES, describe).await
    }

    /// Runs out of turn, since the instance that asked for it holds a turn while it waits.
    pub async fn derive(
        &self,
        stage: Stage,
        rules: &String,
        rows: &[SavedRow],
    ) -> Result<Result<Vec<DerivedRow>, Refusal>, Fault> {
        let derive = async |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_derive(store, stage, rules, rows).await
        };
        self.runner.run_now(DERIVED_BYTES, derive).await
    }

    /// Runs `work` on a fresh instance. The inner error is the host's own, from an import.
    pub async fn run<T>(
        &self,
        capabilities: &Arc<dyn Capabilities>,
        work: impl AsyncFnOnce(bindings::Inventory, &mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<Result<T, Failure>, Fault> {
        let run = async |store: &mut Store<State>| {
            store.data_mut().host_context = Some(HostContext::new(capabilities.clone()));
            let guest = self.linked.instantiate_async(&mut *store).await?;
            let result = work(guest, store).await;
            store.data_mut().host_context = None;
            match result {
                Ok(output) => Ok(Ok(output)),
                Err(error) => error.downcast::<Failure>().map(Err),
            }
        };
        self.runner.run(OUTPUT_BYTES, run).await
    }
}
