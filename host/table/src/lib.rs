//! Reads and writes tables.
//!
//! It reads them as people and programs save them: CSV with any usual separator, JSON Lines, a JSON
//! array of objects, or a workbook.
//!
//! A [`Table`] is a file whose header has been found. The caller rates each row that could be the
//! header, and that settles the separator, the sheet and the title rows to pass over, so none of
//! them is guessed. [`Table::each_row`] then streams the [`Row`]s, as often as it is called.
//! [`Options`] holds what only the user can tell: the [`Encoding`] and the sheet.
//!
//! ```ignore
//! let rate = |names: &[String]| names.iter().filter(|name| *name == "port").count();
//! let table = Table::open(Path::new("assets.xlsx"), &Options::default(), rate)?;
//! table.context("it has no column `port`")?.each_row(|row| {
//!     println!("line {}: {:?}", row.line, row.cells);
//!     Ok(ControlFlow::Continue(()))
//! })?;
//! ```
//!
//! [`read_as_text`] is for a small file that another reader takes apart. An error says what is
//! wrong and on which line, and leaves it to the caller to name the file.
//!
//! For writing, a [`Format`] encodes rows as bytes that can be appended to a file, and a [`Workbook`]
//! streams sheets into an XLSX file. No cell that either writes can run as a formula.

mod delimited;
mod encoding;
mod format;
mod json;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod text;
mod workbook;
mod xlsx;

use std::ops::ControlFlow;

pub use encoding::Encoding;
pub use format::{Format, unescape_formula};
pub use table::Table;
pub use text::read_as_text;
pub use workbook::date_of_serial;
pub use xlsx::{MAX_SHEET_ROWS, Workbook, spool_to_workbook};

/// The most columns in a table: as many as a policy may name.
const MAX_COLUMNS: usize = 256;

/// The most bytes in a row. A page's body fits, and a file with no line end cannot fill the memory.
const MAX_ROW_BYTES: usize = 16 << 20;

/// A message shows this much of a name from the file.
const MAX_SHOWN_CHARS: usize = 60;

/// What a file does not say about itself.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Options {
    /// The encoding of text that has no byte order mark.
    pub encoding: Encoding,
    /// The sheet to read from a workbook.
    pub sheet: Option<String>,
}

/// One row of a table.
#[derive(Debug, PartialEq)]
pub struct Row {
    /// The line on which the row starts, or its number in a sheet. The first is 1.
    pub line: u64,
    /// The cells, without the spaces around them. There may be fewer than the table has columns.
    pub cells: Vec<String>,
}

/// Takes each row of a file, until it breaks or fails.
type Visit<'a> = &'a mut dyn FnMut(Row) -> anyhow::Result<ControlFlow<()>>;

/// Whether `c` is no part of a value when it stands at either end. Joined files have a byte order
/// mark in the middle, fixed-width exports pad with NUL, and old editors end a file with Ctrl-Z.
fn is_padding(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}' | '\0' | '\u{1a}')
}

fn trimmed(cell: &str) -> String {
    cell.trim_matches(is_padding).to_owned()
}

/// Counts lines in text that comes in pieces, whichever system's line ends it has.
#[derive(Default)]
struct LineCounter {
    ended: u64,
    is_after_return: bool,
}

impl LineCounter {
    fn pass(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.ended += u64::from(byte == b'\r' || (byte == b'\n' && !self.is_after_return));
            self.is_after_return = byte == b'\r';
        }
    }

    /// The line of the next byte.
    fn line(&self) -> u64 {
        self.ended + 1
    }
}
