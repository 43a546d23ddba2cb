//! A snapshot's checksum. SQLite checks the shape of a page, but not the rows in it.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};

/// Large pages make for few reads.
pub(super) const PAGE_BYTES: usize = 32 << 10;

/// The first two pages hold the checksum itself, the schema and the header, which opening parses.
const FIRST_CHECKED_BYTE: u64 = 2 * PAGE_BYTES as u64;

/// The checksum is kept in this pragma. It is 0 in a snapshot that was saved without one.
pub(super) const PRAGMA: &str = "application_id";

pub(super) fn of(mut file: File) -> io::Result<i32> {
    file.seek(SeekFrom::Start(FIRST_CHECKED_BYTE))?;
    let mut reader = BufReader::with_capacity(PAGE_BYTES, file);
    let mut hasher = crc32fast::Hasher::new();
    loop {
        let bytes = reader.fill_buf()?;
        if bytes.is_empty() {
            return Ok(hasher.finalize().cast_signed());
        }
        hasher.update(bytes);
        let count = bytes.len();
        reader.consume(count);
    }
}
