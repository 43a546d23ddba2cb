//! A call's clock, which stands still while its user is being asked something.

use std::pin::pin;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{Instant, sleep};

#[derive(Clone, Default)]
pub struct Clock {
    pauses: watch::Sender<usize>,
}

/// The clock runs again when its last pause is dropped.
pub struct Pause(Clock);

impl Clock {
    pub fn pause(&self) -> Pause {
        self.pauses.send_modify(|pauses| *pauses += 1);
        Pause(self.clone())
    }

    /// Returns `None` if `limit` passes on this clock before `work` ends.
    pub async fn timeout<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let mut pauses = self.pauses.subscribe();
        let mut left = limit;
        let mut work = pin!(work);
        loop {
            let is_running = *pauses.borrow_and_update() == 0;
            let since = Instant::now();
            tokio::select! {
                biased;
                done = &mut work => return Some(done),
                _ = pauses.changed() => {}
                () = sleep(left), if is_running => return None,
            }
            if is_running {
                left = left.saturating_sub(since.elapsed());
            }
        }
    }
}

impl Drop for Pause {
    fn drop(&mut self) {
        self.0.pauses.send_modify(|pauses| *pauses -= 1);
    }
}
