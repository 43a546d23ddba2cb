//! The wasmtime engine, narrowed to what guests need.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use wasmtime::{Config, Engine};

use super::code_cache::CodeCache;
use super::limits;
use super::ticker::Ticker;

#[derive(Clone)]
pub struct Settings {
    /// The time that a guest has for each step.
    pub time_limit: Duration,
    /// The folder for compiled guests. Without one, every start compiles them.
    pub code_cache: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Sandbox {
    pub(super) code_cache: Option<CodeCache>,
    pub(super) engine: Engine,
    pub(super) ticker: Arc<Ticker>,
    pub(super) time_limit: Duration,
}

impl Sandbox {
    pub fn new(settings: &Settings) -> Result<Self> {
        let mut config = Config::new();
        config
            .epoch_interruption(true)
            .max_wasm_stack(limits::STACK_BYTES)
            .memory_may_move(false)
            // A fault is reported by its cause alone, so nothing is spent on backtraces.
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false);
        // By default each memory reserves 4 GiB of addresses, which spares the guest's code every
        // bounds check, but fails under `ulimit -v`.
        if is_address_space_limited() {
            config
                .memory_reservation(limits::MEMORY_BYTES as u64)
                .memory_guard_size(limits::SMALL_GUARD_BYTES);
        }
        let engine = Engine::new(&config)?;
        let code_cache = settings.code_cache.as_deref().and_then(|folder| {
            CodeCache::open(folder)
                .inspect_err(|error| tracing::warn!("going on without a code cache: {error}"))
                .ok()
        });
        Ok(Self {
            code_cache,
            ticker: Arc::new(Ticker::start(engine.clone())?),
            engine,
            time_limit: settings.time_limit,
        })
    }
}

#[cfg(unix)]
fn is_address_space_limited() -> bool {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
    !getrlimit(Resource::RLIMIT_AS).is_ok_and(|(soft, _)| soft == RLIM_INFINITY)
}

#[cfg(not(unix))]
fn is_address_space_limited() -> bool {
    false
}
