//! The wasmtime engine, narrowed to what guests need.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use wasmtime::{Config, Enabled, Engine, InstanceAllocationStrategy, PoolingAllocationConfig};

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
        } else if cfg!(target_os = "linux") {
            config.allocation_strategy(pool());
        }
        // Not every machine has the addresses for a pool.
        let engine = Engine::new(&config).or_else(|_| {
            Engine::new(config.allocation_strategy(InstanceAllocationStrategy::OnDemand))
        })?;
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

/// A pooled instance is as fresh as any, but its pages are wiped and kept, not mapped again each time.
fn pool() -> PoolingAllocationConfig {
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(limits::POOLED_INSTANCES)
        .total_stacks(limits::POOLED_INSTANCES)
        .total_memories(limits::POOLED_INSTANCES)
        .total_tables(limits::POOLED_INSTANCES * limits::TABLES as u32)
        .total_core_instances(limits::POOLED_INSTANCES * limits::CORE_INSTANCES as u32)
        .max_memories_per_module(limits::MEMORIES as u32)
        .max_tables_per_module(limits::TABLES as u32)
        .table_elements(limits::TABLE_ELEMENTS)
        .max_core_instance_size(limits::MEMORY_BYTES)
        .max_component_instance_size(limits::MEMORY_BYTES)
        .max_unused_warm_slots(limits::WARM_SLOTS)
        .linear_memory_keep_resident(limits::RESIDENT_BYTES)
        .table_keep_resident(limits::RESIDENT_TABLE_BYTES)
        .pagemap_scan(Enabled::Auto);
    pool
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
