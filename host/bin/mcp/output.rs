//! Stdout, a line at a time, with a bound on what may wait for a client that is not reading.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::anyhow;
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// While more than this waits to be read, no request is taken. It is three of the largest results.
const MAX_WAITING_BYTES: usize = 32 << 20;

/// Each waiting line is charged this for its task, so that short ones are not free.
const LINE_OVERHEAD_BYTES: usize = 1024;

/// A client that is past the bound, and then takes no line for this long, has stopped reading.
const STALL_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone, Default)]
pub struct Output {
    /// While a client is not reading, lines wait their turn here, and not each on a thread.
    turn: Arc<Mutex<()>>,
    /// Watchers are woken only past the bound, so an ordinary answer wakes nobody.
    waiting_bytes: watch::Sender<usize>,
    broken: CancellationToken,
}

fn is_past_bound(waiting_bytes: &usize) -> bool {
    *waiting_bytes > MAX_WAITING_BYTES
}

impl Output {
    /// The line is written whether or not the result is awaited: rmcp would give up on it while a
    /// slow client is still reading.
    pub fn write_line(&self, mut line: Vec<u8>) -> impl Future<Output = io::Result<()>> + use<> {
        line.push(b'\n');
        let charge = line.len() + LINE_OVERHEAD_BYTES;
        self.waiting_bytes.send_if_modified(|waiting| {
            *waiting += charge;
            is_past_bound(waiting)
        });
        let output = self.clone();
        let written = tokio::spawn(async move {
            let turn = output.turn.clone().lock_owned().await;
            let write = move || {
                let _turn = turn;
                let written = fofa_base::output::stdout(&line);
                output.waiting_bytes.send_if_modified(|waiting| {
                    let was_past_bound = is_past_bound(waiting);
                    *waiting -= charge;
                    was_past_bound
                });
                written.inspect_err(|_| output.broken.cancel())
            };
            tokio::task::spawn_blocking(write).await?
        });
        async { written.await? }
    }

    /// Returns once the waiting lines are within the bound.
    pub async fn room(&self) {
        let mut waiting = self.waiting_bytes.subscribe();
        let _ = waiting.wait_for(|bytes| !is_past_bound(bytes)).await;
    }

    /// Returns once the client has stopped reading, with the error that the server ends with.
    pub async fn stalled(&self) -> anyhow::Error {
        let mut waiting = self.waiting_bytes.subscribe();
        loop {
            let _ = waiting.wait_for(is_past_bound).await;
            if timeout(STALL_TIMEOUT, waiting.changed()).await.is_err() {
                return anyhow!(
                    "the client has left more than {} MiB of answers unread, and has taken none \
                     for {STALL_TIMEOUT:?}. It must read stdout while it sends requests.",
                    MAX_WAITING_BYTES >> 20
                );
            }
        }
    }

    /// Returns once every line before it is out.
    pub async fn flush(&self) {
        drop(self.turn.lock().await);
    }

    /// Returns once a line could not be written.
    pub async fn broken(&self) {
        self.broken.cancelled().await;
    }
}
