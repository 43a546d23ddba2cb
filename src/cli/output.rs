//! Writing to a terminal or a pipe. `println!` would panic when the pipe closes.

use std::fmt::Display;
use std::io::{self, Write};

use fofa_screen::hidden;
use serde_json::Value;

use crate::text;

/// A screenful or two.
pub const MAX_REMARK_CHARS: usize = 4000;

pub fn line(text: impl Display) -> io::Result<()> {
    writeln!(io::stdout().lock(), "{text}")
}

/// A line on stderr, for a person.
pub fn note(message: &str) {
    // With stderr closed there is nobody to tell.
    let _ = writeln!(
        io::stderr(),
        "{}",
        text::harmless(message, MAX_REMARK_CHARS)
    );
}

pub fn remark(label: &str, message: &str) {
    note(&format!("{label}: {message}"));
}

/// One line of JSON. Hidden characters become JSON's own escapes, so a terminal is safe and a
/// parser reads the same value.
pub fn json(value: &Value) -> io::Result<()> {
    line(text::escape_json(&value.to_string(), hidden::is_hidden))
}

pub fn ignore_closed_pipe(error: io::Error) -> io::Result<()> {
    match error.kind() {
        io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    }
}
