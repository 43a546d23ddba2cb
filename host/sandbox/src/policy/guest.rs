//! A component of the world `policy`.

use anyhow::{Result, anyhow};
use wasmtime::Store;

use crate::component::{Compiled, cause};
use crate::instance::{Fault, Runner, State};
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

    pub async fn describe(
        &self,
        settings: &String,
        limits: Limits,
    ) -> Result<Result<Manifest, Refusal>, Fault> {
        let describe = async |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_describe(store, settings, limits).await
        };
        // Every call waits for a swap, so a swap must not queue behind calls that are stuck.
        self.runner.run_now(OUTPUT_BYTES, describe).await
    }

    pub async fn prepare(
        &self,
        call: &Call,
        limits: Limits,
    ) -> Result<Result<Step, Refusal>, Fault> {
        let prepare = async |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_prepare(store, call, limits).await
        };
        self.runner.run(OUTPUT_BYTES, prepare).await
    }

    pub async fn shape(
        &self,
        call: &Call,
        limits: Limits,
        sent: &Request,
        reply: &String,
    ) -> Result<Result<Shaped, Refusal>, Fault> {
        let shape = async |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_shape(store, call, limits, sent, reply).await
        };
        let max_output = match limits.max_result_bytes {
            Some(_) => OUTPUT_BYTES,
            None => FILE_OUTPUT_BYTES,
        };
        self.runner.run(max_output, shape).await
    }

    pub async fn advise(
        &self,
        call: &Call,
        sent: &Request,
        rejection: &Rejection,
    ) -> Result<Option<String>, Fault> {
        let advise = async |store: &mut Store<State>| {
            let guest = self.linked.instantiate_async(&mut *store).await?;
            guest.call_advise(store, call, sent, rejection).await
        };
        self.runner.run(OUTPUT_BYTES, advise).await
    }
}
