//! MCP over a child's stdin and stdout, a message a line.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use fofa_base::sync::lock;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::child::Child;
use super::inbox::Inbox;
use super::message::{self, Incoming, MAX_MESSAGE_BYTES};
use super::oversized::Outline;
use super::{Error, Launch};

/// A line that is too large is skipped. One that passes even this is taken to have no end.
const MAX_SKIPPED_BYTES: usize = 256 << 20;

/// Other tasks get their turn between pieces of this size.
const SKIPPED_PIECE_BYTES: usize = 64 << 10;

/// The end of stderr usually says why a server ended. A longer line is dropped whole, since half
/// of one might hold half a key.
const STDERR_LINES: usize = 3;
const MAX_STDERR_LINE_BYTES: usize = 4096;

/// A dying server's last lines on stderr may trail the closing of its stdout.
const STDERR_DELAY: Duration = Duration::from_millis(200);

pub struct Stdio {
    shared: Arc<Shared>,
    outbox: mpsc::Sender<Value>,
    child: Mutex<Option<Child>>,
    writer: AbortOnDropHandle<()>,
    _readers: [AbortOnDropHandle<()>; 2],
}

#[derive(Default)]
struct Shared {
    ended: CancellationToken,
    cause: Mutex<String>,
    stderr: Mutex<Vec<String>>,
    stderr_ended: CancellationToken,
}

impl Stdio {
    pub fn start(
        launch: &Launch,
        inbox: Arc<Inbox>,
        queued: mpsc::Receiver<Value>,
    ) -> Result<Self, Error> {
        let mut child = Child::spawn(launch)?;
        let pipes = (
            child.process.stdin().take(),
            child.process.stdout().take(),
            child.process.stderr().take(),
        );
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(Error::Broken("its pipes cannot be opened".to_owned()));
        };
        let shared = Arc::new(Shared::default());
        let outbox = inbox.outbox.clone();
        let readers = [
            tokio::spawn(read_messages(stdout, shared.clone(), inbox)),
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
    pub async fn notify(&self, message: Value) {
        let _ = self.outbox.send(message).await;
    }

    /// Sends a request, whose response goes to the inbox. Returns when the server has ended.
    pub async fn request(&self, message: Value) -> Error {
        self.notify(message).await;
        self.shared.ended.cancelled().await;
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

async fn write_messages(mut stdin: ChildStdin, mut queued: mpsc::Receiver<Value>) {
    while let Some(message) = queued.recv().await {
        let line = format!("{message}\n");
        if stdin.write_all(line.as_bytes()).await.is_err() {
            return;
        }
    }
}

async fn read_messages(stdout: ChildStdout, shared: Arc<Shared>, inbox: Arc<Inbox>) {
    let mut stdout = BufReader::new(stdout);
    let cause = loop {
        let Some(line) = read_line(&mut stdout, MAX_MESSAGE_BYTES).await else {
            break "the server ended".to_owned();
        };
        if line.len() <= MAX_MESSAGE_BYTES {
            inbox.deliver(Incoming::parse(&line), None);
            continue;
        }
        let Some(skipped) = skip_line(&mut stdout, line).await else {
            break message::too_large().to_string();
        };
        if let Some(id) = skipped.answered_id() {
            let response = Err(message::too_large());
            inbox.deliver(Incoming::Response { id, response }, None);
        }
    };
    *lock(&shared.cause) = cause;
    shared.ended.cancel();
}

/// Reads on to the end of the line that starts with `piece`. Returns `None` if it has no end.
async fn skip_line(stdout: &mut BufReader<ChildStdout>, mut piece: Vec<u8>) -> Option<Outline> {
    let mut outline = Outline::default();
    let mut bytes = 0;
    while bytes <= MAX_SKIPPED_BYTES {
        outline.read(&piece);
        if piece.ends_with(b"\n") {
            return Some(outline);
        }
        bytes += piece.len();
        piece = read_line(stdout, SKIPPED_PIECE_BYTES).await?;
    }
    None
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

/// Reads at most one byte past `max_bytes`. Returns `None` at the end of the stream.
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
