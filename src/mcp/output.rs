//! Stdout, a line at a time.

use std::io;
use std::sync::Arc;

use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Default)]
pub struct Output {
    /// While a client is not reading, lines wait their turn here, and not each on a thread.
    turn: Arc<Mutex<()>>,
    broken: CancellationToken,
}

impl Output {
    pub async fn write_line(&self, mut line: Vec<u8>) -> io::Result<()> {
        line.push(b'\n');
        let turn = self.turn.clone().lock_owned().await;
        let write = move || {
            let _turn = turn;
            fofa_base::output::stdout(&line)
        };
        let written = tokio::task::spawn_blocking(write).await?;
        written.inspect_err(|_| self.broken.cancel())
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
