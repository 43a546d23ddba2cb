//! Writing to a terminal or a pipe. `println!` would panic when the pipe closes.

use std::fmt::Display;
use std::io;

use fofa_base::{output, text};
use fofa_screen::hidden;
use serde_json::Value;

/// A remark may fill a screen or two.
pub const MAX_REMARK_CHARS: usize = 4000;

pub fn line(text: impl Display) -> io::Result<()> {
    output::stdout(format!("{text}\n").as_bytes())
}

/// A line on stderr, for a person.
pub fn note(message: &str) {
    let line = text::sanitize(message, MAX_REMARK_CHARS) + "\n";
    output::stderr(line.as_bytes());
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
