//! The wasmtime engine, narrowed to what guests need.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use wasmtime::{Cache, CacheConfig, Config, Engine};

use super::limits;
use super::ticker::Ticker;

#[derive(Clone)]
pub struct Sandbox {
    pub(super) engine: Engine,
    pub(super) ticker: Arc<Ticker>,
    pub(super) time_limit: Duration,
}

impl Sandbox {
    pub fn new(time_limit: Duration, code_cache: Option<&Path>) -> Result<Self> {
        let mut config = Config::new();
        config
            .epoch_interruption(true)
            .max_wasm_stack(limits::STACK_BYTES)
            .memory_may_move(false)
            // A fault is reported by its cause alone, so nothing is spent on backtraces.
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .cache(code_cache.and_then(|folder| {
                open_cache(folder)
                    .inspect_err(|error| tracing::warn!("going on without a code cache: {error}"))
                    .ok()
            }));
        // By default each memory reserves 4 GiB of addresses, which spares the guest's code every
        // bounds check, but fails under `ulimit -v`.
        if is_address_space_limited() {
            config
                .memory_reservation(limits::MEMORY_BYTES as u64)
                .memory_guard_size(limits::SMALL_GUARD_BYTES);
        }
        let engine = Engine::new(&config)?;
        Ok(Self {
            ticker: Arc::new(Ticker::start(engine.clone())?),
            engine,
            time_limit,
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

/// The cache holds native code that is run unchecked, so only its owner may enter it.
fn open_cache(parent: &Path) -> Result<Cache> {
    // wasmtime deletes files that it does not know, so it gets a folder of its own.
    let folder = parent.join("compiled-guests");
    std::fs::create_dir_all(&folder)?;
    #[cfg(unix)]
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    let mut config = CacheConfig::new();
    config.with_directory(folder);
    Ok(Cache::new(config)?)
}
