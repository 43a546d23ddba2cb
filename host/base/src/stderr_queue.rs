//! Lines on their way to a stderr that may never be read. A thread of its own does the waiting.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;
use std::{io, mem, thread};

use crate::sync::lock;

/// This holds the lines of over a thousand calls, which covers a reader that is merely slow.
const MAX_QUEUED_BYTES: usize = 256 << 10;

/// The process waits this long at its end for the last lines to be taken.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct StderrQueue {
    backlog: Mutex<Backlog>,
    filled: Condvar,
    written: Condvar,
}

#[derive(Default)]
struct Backlog {
    lines: Vec<u8>,
    /// How many lines came after `lines`, and found no room.
    dropped: usize,
    is_writing: bool,
}

impl Backlog {
    fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }
}

impl StderrQueue {
    pub(crate) fn start(&'static self, write: fn(&[u8])) -> io::Result<()> {
        let writer = thread::Builder::new().name("stderr".into());
        let started = writer.spawn(move || {
            loop {
                write(&self.take());
                lock(&self.backlog).is_writing = false;
                self.written.notify_all();
            }
        });
        started.map(drop)
    }

    pub(crate) fn push(&self, lines: &[u8]) {
        let mut backlog = lock(&self.backlog);
        if backlog.lines.len() < MAX_QUEUED_BYTES {
            backlog.lines.extend_from_slice(lines);
        } else {
            backlog.dropped += memchr::memchr_iter(b'\n', lines).count();
        }
        drop(backlog);
        self.filled.notify_one();
    }

    pub(crate) fn flush(&self) {
        let is_busy = |backlog: &mut Backlog| backlog.is_writing || !backlog.is_empty();
        let backlog = lock(&self.backlog);
        drop(
            self.written
                .wait_timeout_while(backlog, FLUSH_TIMEOUT, is_busy),
        );
    }

    /// Waits for lines, and returns them with word of any that were dropped after them.
    fn take(&self) -> Vec<u8> {
        let waited = self
            .filled
            .wait_while(lock(&self.backlog), |backlog| backlog.is_empty());
        let mut backlog = waited.unwrap_or_else(PoisonError::into_inner);
        let Backlog {
            mut lines, dropped, ..
        } = mem::take(&mut *backlog);
        backlog.is_writing = true;
        if dropped > 0 {
            let notice = format!("{dropped} log lines were dropped, since stderr was not read\n");
            lines.extend_from_slice(notice.as_bytes());
        }
        lines
    }
}
