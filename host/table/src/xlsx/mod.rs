//! Turns a spool of rows into a workbook. A workbook cannot be appended to, so it is made last.
//!
//! Sheets of text need little of the format, and are written here in one pass. `rust_xlsxwriter`
//! would need the whole XML on the disk first, and panics when a write fails.

mod sheet;
mod workbook;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;

use anyhow::Result;

pub use workbook::Workbook;

use sheet::AddRow;

/// A sheet's rows, less the header.
pub const MAX_SHEET_ROWS: u64 = 1_048_575;

/// An entry past this size needs ZIP64, which older spreadsheets cannot read.
const MAX_ZIP32_BYTES: u64 = u32::MAX as u64;

/// No byte of the spool becomes this many of XML. A row of one short cell comes nearest.
const MAX_GROWTH: u64 = 32;

/// Makes a workbook of a file that [`crate::Format::encode`] has filled. The destination is replaced
/// whole, or not at all.
pub fn spool_to_workbook(spool: &Path, columns: &[String], destination: &Path) -> Result<()> {
    let rows = || File::open(spool).map(BufReader::new);
    let mut sheet_bytes = ByteCount(0);
    if fs::metadata(spool)?.len() > MAX_ZIP32_BYTES / MAX_GROWTH {
        sheet::write(&mut sheet_bytes, columns, |add| unspool(rows()?, add))?;
    }
    let draft = spool.with_file_name("draft.xlsx");
    let write = || {
        let file = File::create(&draft)?;
        if let Ok(old) = fs::metadata(destination) {
            fofa_base::files::copy_access(&old, &file);
        }
        pack(&file, columns, rows()?, sheet_bytes.0 >= MAX_ZIP32_BYTES)?;
        file.sync_all()?;
        Ok(fs::rename(&draft, destination)?)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft)))
}

fn pack(
    file: impl Write + Seek,
    columns: &[String],
    spool: impl BufRead,
    needs_zip64: bool,
) -> Result<()> {
    let mut workbook = Workbook::new(file);
    workbook.needs_zip64 = needs_zip64;
    workbook.sheet("Sheet1", columns, |add| unspool(spool, add))?;
    workbook.finish()
}

/// The spool has a JSON array on each line.
fn unspool(spool: impl BufRead, add: AddRow) -> Result<()> {
    spool
        .lines()
        .try_for_each(|line| add(&serde_json::from_str::<Vec<String>>(&line?)?))
}

struct ByteCount(u64);

impl Write for ByteCount {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0 += bytes.len() as u64;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use zip::ZipArchive;

    use super::*;

    fn packed(file: impl Write + Seek, needs_zip64: bool) -> Result<()> {
        let spool = String::from_iter((0..2000).map(|n| format!("[\"row {n}\"]\n")));
        pack(file, &["title".into()], spool.as_bytes(), needs_zip64)
    }

    #[test]
    fn a_disk_that_fills_at_any_point_gives_an_error() {
        let mut whole = Cursor::new(Vec::new());
        packed(&mut whole, false).unwrap();
        for room in (0..whole.get_ref().len()).step_by(997) {
            assert!(packed(Cursor::new(&mut vec![0; room][..]), false).is_err());
        }
    }

    #[test]
    fn a_sheet_in_zip64_reads_back() {
        let mut file = Cursor::new(Vec::new());
        packed(&mut file, true).unwrap();
        let mut archive = ZipArchive::new(file).unwrap();
        let sheet =
            io::read_to_string(archive.by_name("xl/worksheets/sheet1.xml").unwrap()).unwrap();
        assert!(sheet.contains("<t>row 1999</t>"));
    }
}
