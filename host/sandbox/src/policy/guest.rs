//! A component of the world `policy`.

use anyhow::{Result, anyhow, ensure};
use wasmtime::Store;

use crate::component::{Compiled, World, cause};
use crate::instance::{Fault, Run, Runner, State};
use crate::limits::{FILE_OUTPUT_BYTES, OUTPUT_BYTES};
use crate::{Call, Limits, Manifest, Refusal, Rejection, Request, Search, Shaped, Step};

pub mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "policy",
        exports: { default: async },
        additional_derives: [PartialEq, Eq, Hash],
    });
}

mod optional {
    wasmtime::component::bindgen!({
        path: "../../wit",
        inline: "package fofa:host; world optional { export fofa:plugin/offline@0.1.0; }",
        exports: { default: async },
        with: {
            "fofa:plugin/types": crate::bindings::fofa::plugin::types,
            "fofa:plugin/fofa": crate::bindings::fofa::plugin::fofa,
        },
    });
}

mod for_guards {
    wasmtime::component::bindgen!({
        path: "../../wit",
        inline: "package fofa:host; world for-guards { export fofa:plugin/guarded@0.1.0; }",
        exports: { default: async },
        with: {
            "fofa:plugin/types": crate::bindings::fofa::plugin::types,
            "fofa:plugin/fofa": crate::bindings::fofa::plugin::fofa,
        },
    });
}

pub use for_guards::exports::fofa::plugin::guarded;
pub use optional::exports::fofa::plugin::offline;

/// The names under which a policy exports those interfaces.
const OFFLINE: &str = "fofa:plugin/offline@0.1.0";
const GUARDED: &str = "fofa:plugin/guarded@0.1.0";

pub struct PolicyGuest {
    /// The imports that can be called.
    pub imports: Vec<String>,
    runner: Runner,
    linked: bindings::PolicyPre<State>,
    offline: Option<optional::OptionalPre<State>>,
    guarded: Option<for_guards::ForGuardsPre<State>>,
}

impl PolicyGuest {
    pub fn link(compiled: Compiled) -> Result<Self> {
        ensure!(
            compiled.world() != Some(World::Guard),
            "it is a guard, not a policy. Name it under [[policy.guards]]."
        );
        let linked = compiled.link(|_| Ok(()))?;
        let lacks = |what: &'static str| {
            move |error| anyhow!("it does not implement {what}: {}", cause(&error))
        };
        let offline = compiled
            .exports(OFFLINE)
            .then(|| optional::OptionalPre::new(linked.clone()));
        let guarded = compiled
            .exports(GUARDED)
            .then(|| for_guards::ForGuardsPre::new(linked.clone()));
        Ok(Self {
            linked: bindings::PolicyPre::new(linked).map_err(lacks("the world `policy`"))?,
            offline: offline
                .transpose()
                .map_err(lacks("the interface `offline`"))?,
            guarded: guarded
                .transpose()
                .map_err(lacks("the interface `guarded`"))?,
            runner: Runner::new(&compiled.sandbox),
            imports: compiled.imports,
        })
    }

    pub fn has_offline(&self) -> bool {
        self.offline.is_some()
    }

    /// Runs `work` on the interface `offline` of a fresh instance. `is_loading` lets it out of turn.
    pub async fn offline<T>(
        &self,
        is_loading: bool,
        work: impl AsyncFnOnce(&offline::Guest, &mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        let run = async |store: &mut Store<State>| {
            let Some(linked) = &self.offline else {
                wasmtime::bail!("it does not export the interface `offline`");
            };
            let guest = linked.instantiate_async(&mut *store).await?;
            work(guest.fofa_plugin_offline(), store).await
        };
        if is_loading {
            self.runner.run_now(OUTPUT_BYTES, run).await
        } else {
            self.runner.run(FILE_OUTPUT_BYTES, run).await
        }
    }

    pub fn has_guarded(&self) -> bool {
        self.guarded.is_some()
    }

    async fn guarded(&self, store: &mut Store<State>) -> wasmtime::Result<for_guards::ForGuards> {
        let Some(linked) = &self.guarded else {
            wasmtime::bail!("it does not export the interface `guarded`");
        };
        linked.instantiate_async(store).await
    }

    pub fn describe_columns<'a>(
        &'a self,
        settings: &'a String,
        columns: &'a [String],
    ) -> Run<'a, Result<guarded::Needs, Refusal>> {
        let describe = async move |store: &mut Store<State>| {
            let guest = self.guarded(store).await?;
            let guarded = guest.fofa_plugin_guarded();
            guarded
                .call_describe_columns(store, settings, columns)
                .await
        };
        Box::pin(self.runner.run_now(OUTPUT_BYTES, describe))
    }

    pub fn shape_search<'a>(
        &'a self,
        call: &'a Call,
        limits: Limits,
        sent: &'a Search,
        reply: &'a String,
        columns: &'a [String],
    ) -> Run<'a, Result<guarded::ShapedSearch, Refusal>> {
        let limits = guarded::Limits {
            default_page_size: limits.default_page_size,
            max_page_size: limits.max_page_size,
            max_query_length: limits.max_query_length,
            max_result_bytes: limits.max_result_bytes,
        };
        let shape = async move |store: &mut Store<State>| {
            let guest = self.guarded(store).await?;
            let guarded = guest.fofa_plugin_guarded();
            guarded
                .call_shape_search(store, call, limits, sent, reply, columns)
                .await
        };
        Box::pin(self.runner.run(FILE_OUTPUT_BYTES, shape))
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
