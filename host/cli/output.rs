//! Writing to a terminal or a pipe. `println!` would panic when the pipe closes.

use std::fmt::Display;
use std::io::{self, Write};

use crate::text;

/// A screenful or two.
const MAX_REMARK_CHARS: usize = 4000;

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
