//! One run of a guest: its store, its deadline, and how it can fail.

use std::sync::Arc;

use fofa_base::{Clock, Transaction};
use futures_util::future::BoxFuture;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use wasmtime::component::ResourceTable;
use wasmtime::{Store, Trap, UpdateDeadline};
use wasmtime_wasi::{WasiCtx, WasiCtxView, WasiView};

use super::engine::Sandbox;
use super::inventory::HostContext;
use super::limits::{self, Limiter};

/// The guest did not finish. It completes a sentence such as "The policy failed: …".
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(String);

impl Fault {
    fn of(error: &wasmtime::Error, max_output_bytes: usize) -> Self {
        let cause = error.root_cause().to_string();
        Self(match error.downcast_ref::<Trap>() {
            Some(Trap::StackOverflow) => "it ran out of stack".to_owned(),
            Some(Trap::UnreachableCodeReached) => "it trapped, as a panic does".to_owned(),
            // wasmtime keeps this error's type private.
            _ if cause.contains("fuel allocated for hostcalls") => {
                format!("it handed over more than {} MiB", max_output_bytes >> 20)
            }
            _ => cause,
        })
    }
}

/// A guest's run. It is boxed because an `async fn` is compiled anew, with all of wasmtime that it
/// uses, in each crate that awaits it.
pub type Run<'a, T> = BoxFuture<'a, Result<T, Fault>>;

#[derive(Default)]
pub struct State {
    limiter: Limiter,
    /// A plan's store, during `invoke`.
    pub transaction: Option<Box<dyn Transaction>>,
    /// What an inventory guest may ask of the host, during a call.
    pub host_context: Option<HostContext>,
    /// The guest's time limit runs on this clock.
    pub clock: Clock,
    /// WASI is set up on first use: the built-in guests never need it.
    wasi: Option<(WasiCtx, ResourceTable)>,
}

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        let (ctx, table) = self.wasi.get_or_insert_with(empty_wasi);
        WasiCtxView { ctx, table }
    }
}

/// Clocks and random numbers only: no environment, arguments, files or sockets, a closed stdin,
/// and output that goes nowhere.
fn empty_wasi() -> (WasiCtx, ResourceTable) {
    let ctx = WasiCtx::builder()
        .allow_tcp(false)
        .allow_udp(false)
        .allow_ip_name_lookup(false)
        .max_random_size(limits::RANDOM_BYTES)
        .build();
    let mut table = ResourceTable::new();
    table.set_max_capacity(limits::WASI_RESOURCES);
    (ctx, table)
}

/// Runs one guest's calls, a few at a time.
pub struct Runner {
    sandbox: Sandbox,
    slots: Arc<Semaphore>,
}

impl Runner {
    pub fn new(sandbox: &Sandbox) -> Self {
        Self {
            sandbox: sandbox.clone(),
            slots: Arc::new(Semaphore::new(limits::CONCURRENT_INSTANCES)),
        }
    }

    /// Runs `work` once it is this call's turn.
    pub async fn run<T>(
        &self,
        max_output_bytes: usize,
        work: impl AsyncFnOnce(&mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        let slot = self.slots.clone().acquire_owned().await.ok();
        self.run_in(slot, max_output_bytes, work).await
    }

    /// Runs `work` out of turn.
    pub async fn run_now<T>(
        &self,
        max_output_bytes: usize,
        work: impl AsyncFnOnce(&mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        self.run_in(None, max_output_bytes, work).await
    }

    /// Hands `work` a new store, and drops it at the deadline. The deadline is on the wall clock,
    /// since epochs alone do not end a guest that sleeps.
    async fn run_in<T>(
        &self,
        slot: Option<OwnedSemaphorePermit>,
        max_output_bytes: usize,
        work: impl AsyncFnOnce(&mut Store<State>) -> wasmtime::Result<T>,
    ) -> Result<T, Fault> {
        let _ticking = self.sandbox.ticker.keep_ticking();

        let mut store = Store::new(&self.sandbox.engine, State::default());
        store.limiter(|state| &mut state.limiter);
        store.set_hostcall_fuel(max_output_bytes);
        store.set_epoch_deadline(1);
        store.epoch_deadline_callback(|_| {
            Ok(UpdateDeadline::YieldCustom(
                1,
                Box::pin(tokio::task::yield_now()),
            ))
        });

        let limit = self.sandbox.time_limit;
        let clock = store.data().clock.clone();
        let output = clock
            .timeout(limit, work(&mut store))
            .await
            .ok_or_else(|| {
                Fault(format!(
                    "it ran out of time after {limit:?} (FOFA_GUEST_TIMEOUT_SEC)"
                ))
            })?
            .map_err(|error| Fault::of(&error, max_output_bytes))?;

        // Unmapping a guest's memory is a tenth of a search, so it waits until the request or the
        // result has left. The memory keeps its slot until then.
        tokio::spawn(async move {
            tokio::task::yield_now().await;
            drop((store, slot));
        });
        Ok(output)
    }
}
