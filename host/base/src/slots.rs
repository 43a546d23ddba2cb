//! A bound on one plan's calls in flight. Each plan has its own, so a stuck one starves no other.

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{ErrorKind, Failure};

/// Each call in flight may hold a whole reply. No agent has a use for more at once.
const MAX_CALLS_IN_FLIGHT: usize = 256;

pub struct Slots(Semaphore);

impl Default for Slots {
    fn default() -> Self {
        Self(Semaphore::new(MAX_CALLS_IN_FLIGHT))
    }
}

impl Slots {
    pub fn take(&self) -> Result<SemaphorePermit<'_>, Failure> {
        self.0.try_acquire().map_err(|_| {
            ErrorKind::RateLimit.because(format!(
                "{MAX_CALLS_IN_FLIGHT} calls are in flight already. Wait for some to end."
            ))
        })
    }
}
