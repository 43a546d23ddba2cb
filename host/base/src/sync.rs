//! Locking that outlives a panic, and blocking that holds up no other call.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic fails one call. The tables that it held stay usable, since each update to them is a
/// single step.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs work that waits for the disk. Where the runtime serves several clients, their calls move to
/// another thread meanwhile.
pub fn blocking_in_place<T>(work: impl FnOnce() -> T) -> T {
    match tokio::runtime::Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
        Ok(tokio::runtime::RuntimeFlavor::MultiThread) => tokio::task::block_in_place(work),
        _ => work(),
    }
}
