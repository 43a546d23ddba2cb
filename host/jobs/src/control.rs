//! When a job must stop before it has finished.

use std::future::pending;
use std::time::Duration;

use fofa_base::Caller;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use crate::Stop;

/// The share of a job's time that goes to fetching. The rest is for closing files and summarising.
const FETCHING_SHARE: f64 = 0.8;

/// The answer is put together by this share of the time, so that it is also recorded and sent in time.
const ANSWERING_SHARE: f64 = 0.97;

/// After Ctrl-C, the page in flight gets this long to arrive: it may be paid for already.
const GRACE: Duration = Duration::from_secs(3);

/// A job's interruption and deadlines. A caller that never gives up has no deadlines.
#[derive(Clone, Debug)]
pub struct Control {
    interrupted: CancellationToken,
    fetch_until: Option<Instant>,
    answer_by: Option<Instant>,
}

impl Control {
    pub fn new(caller: &Caller, timeout: Duration) -> Self {
        let after = |share| Some(caller.waiting_since? + timeout.mul_f64(share));
        let command_line = caller.command_line.as_ref();
        Self {
            interrupted: command_line
                .map(|c| c.interrupted.clone())
                .unwrap_or_default(),
            fetch_until: after(FETCHING_SHARE),
            answer_by: after(ANSWERING_SHARE),
        }
    }

    /// Runs work that costs nothing to give up, unless the job must stop first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Stop> {
        self.race(work, Duration::ZERO).await
    }

    /// Runs work that closes the job. It gives nothing if the answer is due first.
    pub async fn until_due<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            done = work => Some(done),
            () = reached(self.answer_by) => None,
        }
    }

    pub(crate) async fn wait_for_page<T>(&self, page: impl Future<Output = T>) -> Result<T, Stop> {
        self.race(page, GRACE).await
    }

    pub(crate) fn check(&self) -> Result<(), Stop> {
        if self.interrupted.is_cancelled() {
            return Err(Stop::Interrupted);
        }
        if self.fetch_until.is_some_and(|end| Instant::now() >= end) {
            return Err(Stop::TimeLimit);
        }
        Ok(())
    }

    async fn race<T>(&self, work: impl Future<Output = T>, grace: Duration) -> Result<T, Stop> {
        let interrupted = async {
            self.interrupted.cancelled().await;
            tokio::time::sleep(grace).await;
        };
        tokio::select! {
            biased;
            done = work => Ok(done),
            () = interrupted => Err(Stop::Interrupted),
            () = reached(self.fetch_until) => Err(Stop::TimeLimit),
        }
    }
}

async fn reached(deadline: Option<Instant>) {
    match deadline {
        Some(deadline) => sleep_until(deadline).await,
        None => pending().await,
    }
}
