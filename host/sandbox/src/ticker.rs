//! Interrupts running guests now and then, so that a busy one can be timed out.

use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::Duration;

use wasmtime::Engine;

/// The longest that a busy guest holds up other calls.
const TICK: Duration = Duration::from_millis(10);

pub struct Ticker {
    thread: Thread,
    running: Arc<()>,
}

/// The ticker runs while one of these exists, so an idle server never wakes.
pub struct Ticking {
    _running: Arc<()>,
}

impl Ticker {
    pub fn start(engine: Engine) -> std::io::Result<Self> {
        let running = Arc::new(());
        let watched = Arc::downgrade(&running);
        let ticks = move || {
            loop {
                match watched.strong_count() {
                    0 => return,
                    1 => thread::park(),
                    _ => {
                        thread::sleep(TICK);
                        engine.increment_epoch();
                    }
                }
            }
        };
        let handle = thread::Builder::new().name("ticker".into()).spawn(ticks)?;
        Ok(Self {
            thread: handle.thread().clone(),
            running,
        })
    }

    pub fn keep_ticking(&self) -> Ticking {
        let ticking = Ticking {
            _running: self.running.clone(),
        };
        self.thread.unpark();
        ticking
    }
}
