//! A component of the world `policy`.

use anyhow::{Result, anyhow};
use wasmtime::Store;

use crate::component::{Compiled, cause};
use crate::instance::{Run, Runner, State};
use crate::limits::{FILE_OUTPUT_BYTES, OUTPUT_BYTES};
use crate::{Call, Limits, Manifest, Refusal, Rejection, Request, Shaped, Step};

pub mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "policy",
        exports: { default: async },
        additional_derives: [PartialEq, Eq, Hash],
    });
}

pub struct PolicyGuest {
    /// The imports that can be called.
    pub imports: Vec<String>,
    runner: Runner,
    linked: bindings::PolicyPre<State>,
}

impl PolicyGuest {
    pub fn link(compiled: Compiled) -> Result<Self> {
        let linked = bindings::PolicyPre::new(compiled.link(|_| Ok(()))?).map_err(|error| {
            anyhow!(
                "it does not implement the world `policy`: {}",
                cause(&error)
            )
        })?;
        Ok(Self {
            runner: Runner::new(&compiled.sandbox),
            imports: compiled.imports,
            linked,
        })
    }

    pub fn describe<'a>(
        &'a self,
        settings: &'a String,
        limits: Limits,
    ) -> Run<'a, Result<Manifest, Refusal>> {
        let describe = async move |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_describe(store, settings, limits).await
        };
        // Every call waits for a swap, so a swap must not queue behind calls that are stuck.
        Box::pin(self.runner.run_now(OUTPUT_BYTES, describe))
    }

    pub fn prepare<'a>(&'a self, call: &'a Call, limits: Limits) -> Run<'a, Result<Step, Refusal>> {
        let prepare = async move |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_prepare(store, call, limits).await
        };
        Box::pin(self.runner.run(OUTPUT_BYTES, prepare))
    }

    pub fn shape<'a>(
        &'a self,
        call: &'a Call,
        limits: Limits,
        sent: &'a Request,
        reply: &'a String,
    ) -> Run<'a, Result<Shaped, Refusal>> {
        let shape = async move |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_shape(store, call, limits, sent, reply).await
        };
        let max_output = match limits.max_result_bytes {
            Some(_) => OUTPUT_BYTES,
            None => FILE_OUTPUT_BYTES,
        };
        Box::pin(self.runner.run(max_output, shape))
    }

    pub fn advise<'a>(
        &'a self,
        call: &'a Call,
        sent: &'a Request,
        rejection: &'a Rejection,
    ) -> Run<'a, Option<String>> {
        let advise = async move |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_advise(store, call, sent, rejection).await
        };
        Box::pin(self.runner.run(OUTPUT_BYTES, advise))
    }
}
