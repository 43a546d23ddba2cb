//! The one way out for text. Stdout, stderr, files and SQLite are written through this module's
//! filter, so no message has to remember to leave keys out. `clippy.toml` bars the other ways.

use std::borrow::Cow;
use std::io::{self, IsTerminal, Write};
use std::sync::OnceLock;

use crate::stderr_queue::StderrQueue;

pub type KeyFilter = fn(&[u8]) -> Cow<'_, [u8]>;

static KEY_FILTER: OnceLock<KeyFilter> = OnceLock::new();
static STDERR_QUEUE: OnceLock<StderrQueue> = OnceLock::new();

/// `fofa-keys` calls this whenever it learns a key, so there is never a key without a filter.
pub fn set_key_filter(filter: KeyFilter) {
    KEY_FILTER.get_or_init(|| filter);
}

pub fn bytes_without_keys(bytes: &[u8]) -> Cow<'_, [u8]> {
    KEY_FILTER
        .get()
        .map_or(Cow::Borrowed(bytes), |filter| filter(bytes))
}

pub fn without_keys(text: &str) -> Cow<'_, str> {
    match bytes_without_keys(text.as_bytes()) {
        Cow::Borrowed(_) => Cow::Borrowed(text),
        Cow::Owned(cleaned) => Cow::Owned(String::from_utf8_lossy(&cleaned).into_owned()),
    }
}

/// Give whole lines: a key that is split between two writes is not seen.
#[expect(clippy::disallowed_methods, reason = "the keys have been removed")]
pub fn stdout(lines: &[u8]) -> io::Result<()> {
    unfiltered_stdout(&bytes_without_keys(lines))
}

/// As [`stdout`], but a terminal gets hidden characters spelt out.
pub fn stdout_escaped(bytes: &[u8]) -> io::Result<()> {
    if is_stdout_a_terminal() {
        stdout(fofa_screen::hidden::escape(&String::from_utf8_lossy(bytes)).as_bytes())
    } else {
        stdout(bytes)
    }
}

/// This is only for a new client's token, which is shown once.
#[expect(clippy::disallowed_methods, reason = "this is the one writer")]
pub fn unfiltered_stdout(lines: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    stdout.write_all(lines)?;
    stdout.flush()
}

#[expect(clippy::disallowed_methods, reason = "nothing is written")]
pub fn is_stdout_a_terminal() -> bool {
    io::stdout().is_terminal()
}

/// Give whole lines, as for [`stdout`].
pub fn stderr(lines: &[u8]) {
    let lines = bytes_without_keys(lines);
    match STDERR_QUEUE.get() {
        Some(queue) => queue.push(&lines),
        None => write_stderr(&lines),
    }
}

/// From now on [`stderr`] never waits: what finds no room is dropped, and counted. A server needs
/// this, since many clients pipe its stderr and never read it.
pub fn queue_stderr() -> io::Result<()> {
    STDERR_QUEUE
        .get_or_init(Default::default)
        .start(write_stderr)
}

/// Gives queued lines a moment to be written, before the process ends.
pub fn flush_stderr() {
    if let Some(queue) = STDERR_QUEUE.get() {
        queue.flush();
    }
}

#[expect(clippy::disallowed_methods, reason = "this is the one writer")]
fn write_stderr(lines: &[u8]) {
    // With stderr closed there is nobody to tell.
    let _ = io::stderr().write_all(lines);
}
