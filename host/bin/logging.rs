//! Logs, on stderr only.

use std::io;

use fofa_base::output;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;

/// Every crate of ours has a name that starts with this.
const OUR_CRATES: &str = "fofa_";

/// Only our own crates may log, at any level: rmcp logs whole payloads, and HTTP libraries log
/// URLs.
pub fn start(level: LevelFilter) {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| LogWriter)
        .with_target(false)
        .log_internal_errors(false);
    let ours = Targets::new().with_target(OUR_CRATES, level);
    tracing_subscriber::registry().with(lines).with(ours).init();
}

/// A panic's message may quote any text, so it takes the same way out as a log line.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        output::stderr(format!("{panic}\n").as_bytes());
        // The process may end with this panic.
        output::flush_stderr();
    }));
}

/// The subscriber hands over each line whole.
struct LogWriter;

impl io::Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        output::stderr(line);
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
