//! CSV, with one separator. `csv_core` is fed a cell at a time, so that a row has a known line and a
//! bounded size, and a stray quote cannot swallow the rows below it.

use std::io::{BufRead, Read};

use anyhow::{Result, ensure};
use csv_core::{ReadFieldResult, ReaderBuilder};

use crate::source::Source;
use crate::{LineCounter, MAX_ROW_BYTES, Row, Visit, trimmed};

/// The separators that spreadsheets and databases write. The first wins a tie.
pub const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];

pub fn each_row(source: &Source, separator: u8, visit: Visit) -> Result<()> {
    let mut reader = Reader {
        // With this line end, only an open quote can run to the end of the file.
        text: source.text()?.chain(&b"\n"[..]),
        parser: ReaderBuilder::new().delimiter(separator).build(),
        lines: LineCounter::default(),
        written: Vec::new(),
        cell: Vec::new(),
    };
    while let Some(row) = reader.row(source)? {
        if visit(row)?.is_break() {
            break;
        }
    }
    Ok(())
}

struct Reader<R> {
    text: R,
    parser: csv_core::Reader,
    lines: LineCounter,
    /// The last cell as the file has it, with its quotes and the separator after it.
    written: Vec<u8>,
    /// The value of the last cell.
    cell: Vec<u8>,
}

impl<R: BufRead> Reader<R> {
    fn row(&mut self, source: &Source) -> Result<Option<Row>> {
        if !self.skip(b" \r\n")? {
            return Ok(None);
        }
        let line = self.lines.line();
        let mut cells = Vec::new();
        let mut room = MAX_ROW_BYTES;
        loop {
            // A space after the separator would hide the quote that follows it.
            self.skip(b" ")?;
            let cell_line = self.lines.line();
            let is_last = self.read_cell(room, line)?;
            ensure!(
                !self.has_stray_quote(),
                "line {cell_line} opens a quote that is never closed"
            );
            room = room.saturating_sub(self.written.len() + size_of::<String>());
            cells.push(trimmed(source.encoding.check(&self.cell, cell_line)?));
            if is_last {
                return Ok(Some(Row { line, cells }));
            }
        }
    }

    /// Passes over any of `bytes`, and tells whether the text goes on.
    fn skip(&mut self, bytes: &[u8]) -> Result<bool> {
        while let Some(&next) = self.text.fill_buf()?.first() {
            if !bytes.contains(&next) {
                return Ok(true);
            }
            self.lines.pass(&[next]);
            self.text.consume(1);
        }
        Ok(false)
    }

    /// Reads one cell, and tells whether it ends its row.
    fn read_cell(&mut self, room: usize, line: u64) -> Result<bool> {
        self.written.clear();
        self.cell.clear();
        let mut piece = [0; 256];
        loop {
            let input = self.text.fill_buf()?;
            let (result, read, made) = self.parser.read_field(input, &mut piece);
            self.written.extend(&input[..read]);
            self.cell.extend(&piece[..made]);
            self.lines.pass(&input[..read]);
            self.text.consume(read);
            ensure!(
                self.written.len() <= room,
                "line {line} is longer than {} MiB, or opens a quote that is never closed",
                MAX_ROW_BYTES >> 20
            );
            match result {
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => return Ok(record_end),
                ReadFieldResult::End => return Ok(true),
            }
        }
    }

    /// Whether the last cell spans lines without being properly quoted.
    fn has_stray_quote(&self) -> bool {
        if !self.cell.iter().any(|byte| b"\r\n".contains(byte)) {
            return false;
        }
        let quotes = self.written.iter().filter(|&&byte| byte == b'"').count();
        let without_separator = &self.written[..self.written.len().saturating_sub(1)];
        quotes % 2 == 1 || !without_separator.trim_ascii_end().ends_with(b"\"")
    }
}
