//! A component of the world `guard`.

use anyhow::{Result, anyhow};
use wasmtime::Store;

use super::rows::View;
use crate::component::{Compiled, cause};
use crate::instance::{Run, Runner, State};
use crate::limits::{FILE_OUTPUT_BYTES, OUTPUT_BYTES};

pub use bindings::fofa::guard::types::{Cell, Edits, Kind, Request};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit/guard",
        world: "guard",
        exports: { default: async },
        ownership: Borrowing { duplicate_if_necessary: false },
    });
}

/// The error is the guard's refusal.
pub type Verdict<T> = Result<T, String>;

pub struct GuardGuest {
    /// The imports that can be called.
    pub imports: Vec<String>,
    runner: Runner,
    linked: bindings::GuardPre<State>,
}

impl GuardGuest {
    pub fn link(compiled: Compiled) -> Result<Self> {
        let linked = bindings::GuardPre::new(compiled.link(|_| Ok(()))?).map_err(|error| {
            anyhow!("it does not implement the world `guard`: {}", cause(&error))
        })?;
        Ok(Self {
            runner: Runner::new(&compiled.sandbox),
            imports: compiled.imports,
            linked,
        })
    }

    pub fn check_settings<'a>(&'a self, settings: &'a str) -> Run<'a, Verdict<()>> {
        let check = async move |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_check_settings(store, settings).await
        };
        // Every call waits for a swap, so a swap must not queue behind calls that are stuck.
        Box::pin(self.runner.run_now(OUTPUT_BYTES, check))
    }

    pub fn check_request<'a>(
        &'a self,
        settings: &'a str,
        request: Request<'a>,
    ) -> Run<'a, Verdict<()>> {
        let check = async move |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_check_request(store, settings, request).await
        };
        Box::pin(self.runner.run(OUTPUT_BYTES, check))
    }

    pub fn check_result<'a>(
        &'a self,
        settings: &'a str,
        request: Request<'a>,
        view: &'a View<'a>,
    ) -> Run<'a, Verdict<Edits>> {
        let check = async move |store: &mut Store<State>| {
            let width = view.columns.len();
            let rows: Vec<_> = (0..view.row_count)
                .map(|row| &view.cells[row * width..][..width])
                .collect();
            let table = bindings::Table {
                columns: &view.columns,
                rows: &rows,
            };
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest
                .call_check_result(store, settings, request, table)
                .await
        };
        // An export's page has up to a million cells to mask, at eight bytes each.
        Box::pin(self.runner.run(FILE_OUTPUT_BYTES, check))
    }
}
