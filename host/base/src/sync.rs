//! Locking that outlives a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic fails one call. The tables that it held stay usable, since each update to them is a
/// single step.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
