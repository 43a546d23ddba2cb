//! MCP over a child's stdin and stdout, a message a line.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fofa_base::sync::lock;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{Notify, mpsc, oneshot};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::child::Child;
use super::message::{self, Incoming, MAX_MESSAGE_BYTES, Response};
use super::{Error, Launch};

/// Messages that wait for a server which is not reading. Further callers wait in turn.
const OUTBOX_MESSAGES: usize = 64;

/// The end of stderr usually says why a server ended. A longer line is dropped whole, since half
/// of one might hold half a key.
const STDERR_LINES: usize = 3;
const MAX_STDERR_LINE_BYTES: usize = 4096;

/// A dying server's last lines on stderr may trail the closing of its stdout.
const STDERR_DELAY: Duration = Duration::from_millis(200);

pub struct Stdio {
    shared: Arc<Shared>,
    outbox: mpsc::Sender<String>,
    child: Mutex<Option<Child>>,
    writer: AbortOnDropHandle<()>,
    _readers: [AbortOnDropHandle<()>; 2],
}

#[derive(Default)]
struct Shared {
    waiting: Mutex<HashMap<u64, oneshot::Sender<Response>>>,
    ended: CancellationToken,
    cause: Mutex<String>,
    stderr: Mutex<Vec<String>>,
    stderr_ended: CancellationToken,
}

impl Stdio {
    pub fn start(launch: &Launch, tools_changed: Arc<Notify>) -> Result<Self, Error> {
        let mut child = Child::spawn(launch)?;
        let pipes = (
            child.0.stdin().take(),
            child.0.stdout().take(),
            child.0.stderr().take(),
        );
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(Error::Broken("its pipes cannot be opened".to_owned()));
        };
        let shared = Arc::new(Shared::default());
        let (outbox, queued) = mpsc::channel(OUTBOX_MESSAGES);
        let readers = [
            tokio::spawn(read_messages(
                stdout,
                shared.clone(),
                outbox.clone(),
                tools_changed,
            )),
            tokio::spawn(read_stderr(stderr, shared.clone())),
        ];
        Ok(Self {
            shared,
            outbox,
            child: Mutex::new(Some(child)),
            writer: AbortOnDropHandle::new(tokio::spawn(write_messages(stdin, queued))),
            _readers: readers.map(AbortOnDropHandle::new),
        })
    }

    /// A server that is gone shows itself to whoever waits for an answer.
    pub async fn notify(&self, message: &Value) {
        let _ = self.outbox.send(format!("{message}\n")).await;
    }

    pub async fn request(&self, id: u64, message: &Value) -> Response {
        let (sender, response) = oneshot::channel();
        {
            let mut waiting = lock(&self.shared.waiting);
            waiting.retain(|_, caller| !caller.is_closed());
            waiting.insert(id, sender);
        }
        self.notify(message).await;
        tokio::select! {
            biased;
            Ok(response) = response => response,
            () = self.shared.ended.cancelled() => Err(self.stderr_tail().await),
        }
    }

    async fn stderr_tail(&self) -> Error {
        let _ = tokio::time::timeout(STDERR_DELAY, self.shared.stderr_ended.cancelled()).await;
        let cause = lock(&self.shared.cause).clone();
        Error::Broken(match lock(&self.shared.stderr).join(" | ") {
            words if words.is_empty() => cause,
            words => format!("{cause}; its stderr ended with: {words}"),
        })
    }

    pub async fn close(&self) {
        self.writer.abort();
        let child = lock(&self.child).take();
        if let Some(child) = child {
            child.end().await;
        }
    }
}

async fn write_messages(mut stdin: ChildStdin, mut queued: mpsc::Receiver<String>) {
    while let Some(line) = queued.recv().await {
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

async fn read_messages(
    stdout: ChildStdout,
    shared: Arc<Shared>,
    outbox: mpsc::Sender<String>,
    tools_changed: Arc<Notify>,
) {
    let mut stdout = BufReader::new(stdout);
    let cause = loop {
        let Some(line) = read_line(&mut stdout, MAX_MESSAGE_BYTES).await else {
            break "the server ended".to_owned();
        };
        if line.len() > MAX_MESSAGE_BYTES {
            break message::too_large().to_string();
        }
        match Incoming::parse(&line) {
            Incoming::Response { id, response } => {
                let caller = lock(&shared.waiting).remove(&id);
                caller.map(|caller| caller.send(response));
            }
            // A server that asks faster than it reads goes without.
            Incoming::Request { answer } => drop(outbox.try_send(format!("{answer}\n"))),
            Incoming::ToolsChanged => tools_changed.notify_one(),
            Incoming::Noise => {}
        }
    };
    *lock(&shared.cause) = cause;
    shared.ended.cancel();
}

async fn read_stderr(stderr: ChildStderr, shared: Arc<Shared>) {
    let mut stderr = BufReader::new(stderr);
    let mut is_in_long_line = false;
    while let Some(line) = read_line(&mut stderr, MAX_STDERR_LINE_BYTES).await {
        let is_dropped = is_in_long_line || line.len() > MAX_STDERR_LINE_BYTES;
        is_in_long_line = is_dropped && !line.ends_with(b"\n");
        if !is_dropped && !line.trim_ascii().is_empty() {
            let mut kept = lock(&shared.stderr);
            kept.push(String::from_utf8_lossy(line.trim_ascii()).into_owned());
            let surplus = kept.len().saturating_sub(STDERR_LINES);
            kept.drain(..surplus);
        }
    }
    shared.stderr_ended.cancel();
}

/// Reads at most one byte past `max_bytes`. Gives nothing at the end of the stream.
async fn read_line(
    reader: &mut BufReader<impl AsyncRead + Unpin>,
    max_bytes: usize,
) -> Option<Vec<u8>> {
    // A server that never pauses must not starve the other tasks.
    tokio::task::consume_budget().await;
    let mut line = Vec::new();
    let read = reader
        .take(max_bytes as u64 + 1)
        .read_until(b'\n', &mut line)
        .await;
    read.is_ok_and(|bytes| bytes > 0).then_some(line)
}
