//! Waiting for an event, so that no test depends on how fast the machine is.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

/// Only ends a test that would otherwise hang; long enough to compile a guest under load.
pub const HANG_GUARD: Duration = Duration::from_secs(120);

/// A value that threads share, and can wait on.
#[derive(Clone, Default)]
pub struct Watched<T>(Arc<(Mutex<T>, Condvar)>);

impl<T: Clone> Watched<T> {
    pub fn get(&self) -> T {
        self.0.0.lock().unwrap().clone()
    }

    pub fn update<R>(&self, change: impl FnOnce(&mut T) -> R) -> R {
        let (value, changed) = &*self.0;
        let result = change(&mut value.lock().unwrap());
        changed.notify_all();
        result
    }

    #[track_caller]
    pub fn wait_until(&self, what: &str, holds: impl Fn(&T) -> bool) {
        let (value, changed) = &*self.0;
        let waited = changed.wait_timeout_while(value.lock().unwrap(), HANG_GUARD, |v| !holds(v));
        let timed_out = waited.unwrap().1.timed_out();
        assert!(!timed_out, "gave up waiting for {what}");
    }
}

/// Holds replies back until the test opens it.
#[derive(Clone, Default)]
pub struct Gate(Watched<bool>);

impl Gate {
    pub fn open(&self) {
        self.0.update(|open| *open = true);
    }

    pub(super) fn pass(&self) {
        self.0.wait_until("the gate to open", |open| *open);
    }
}
