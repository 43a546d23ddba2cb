//! What a guest may use, apart from time.

use wasmtime::{ResourceLimiter, Result, bail};

/// All of an instance's memories together: room for the largest reply by default (64 MiB), its
/// shaped copy, and the slack of a growing buffer.
pub const MEMORY_BYTES: usize = 256 << 20;

/// One WebAssembly page around each memory, where addresses are scarce.
pub const SMALL_GUARD_BYTES: u64 = 64 << 10;

/// Toolchains use one; a composed component has one more. Where address space is limited, each
/// reserves [`MEMORY_BYTES`] of it.
pub const MEMORIES: usize = 2;

/// Instances of one guest at a time. With [`MEMORIES`], a guest reserves 2 GiB at worst, so the
/// host still works under `ulimit -v` of 4 GiB.
pub const CONCURRENT_INSTANCES: usize = 4;

/// Instances of all guests at a time, on Linux: enough for 32 guests that are all fully busy.
pub const POOLED_INSTANCES: u32 = 128;

/// This many idle instances keep their pages, which covers a policy and its guards.
pub const WARM_SLOTS: u32 = 16;

/// What an idle instance keeps: a Rust guest's stack, its constants and a page of rows.
pub const RESIDENT_BYTES: usize = 2 << 20;
pub const RESIDENT_TABLE_BYTES: usize = 16 << 10;

/// A Python guest links a few dozen core modules.
pub const CORE_INSTANCES: usize = 256;
pub const TABLES: usize = 16;

/// An element costs the host a pointer. CPython needs some thousands.
pub const TABLE_ELEMENTS: usize = 100_000;

/// wasmtime's default, stated because recursion past it is a tested fault.
pub const STACK_BYTES: usize = 512 << 10;

/// WASI streams and pollables held at once, each of which costs the host memory.
pub const WASI_RESOURCES: usize = 1024;

/// Seeds need a few bytes; the host would allocate whatever is asked for.
pub const RANDOM_BYTES: u64 = 64 << 10;

/// One return value that is bound for a model or a log. Far more than either can use.
pub const OUTPUT_BYTES: usize = 8 << 20;

/// What an inventory guest derives from a batch of up to 20,000 rows, with their findings.
pub const DERIVED_BYTES: usize = 32 << 20;

/// One page of rows that is bound for a file: the largest reply, with room for column names.
pub const FILE_OUTPUT_BYTES: usize = 96 << 20;

/// Traps instead of refusing, so that the fault names its cause.
#[derive(Default)]
pub struct Limiter {
    memory_bytes: usize,
}

impl ResourceLimiter for Limiter {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.memory_bytes = self
            .memory_bytes
            .saturating_add(desired.saturating_sub(current));
        if self.memory_bytes > MEMORY_BYTES {
            bail!("it needed more than {} MiB of memory", MEMORY_BYTES >> 20);
        }
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        Ok(desired <= TABLE_ELEMENTS)
    }

    fn instances(&self) -> usize {
        CORE_INSTANCES
    }

    fn tables(&self) -> usize {
        TABLES
    }

    fn memories(&self) -> usize {
        MEMORIES
    }
}
