//! Turns a spool of rows into a workbook. A workbook cannot be appended to, so it is made last.
//!
//! One sheet of text needs little of the format, and is written here in one pass. `rust_xlsxwriter`
//! would need the whole XML on the disk first, and panics when a write fails.

mod sheet;

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::mem::ManuallyDrop;
use std::path::Path;

use anyhow::Result;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

/// A sheet's rows, less the header.
pub const MAX_ROWS: u64 = 1_048_575;

/// An entry past this size needs ZIP64, which older spreadsheets cannot read.
const MAX_ZIP32_BYTES: u64 = u32::MAX as u64;

/// No byte of the spool becomes this many of XML. A row of one short cell comes nearest.
const MAX_GROWTH: u64 = 32;

const SHEET: &str = "xl/worksheets/sheet1.xml";

/// The parts that are the same in every workbook.
const PARTS: [(&str, &str); 5] = [
    ("[Content_Types].xml", include_str!("content_types.xml")),
    ("_rels/.rels", include_str!("package.rels")),
    ("xl/workbook.xml", include_str!("workbook.xml")),
    ("xl/_rels/workbook.xml.rels", include_str!("workbook.rels")),
    ("xl/styles.xml", include_str!("styles.xml")),
];

/// The destination is replaced whole, or not at all.
pub fn convert(spool: &Path, columns: &[String], destination: &Path) -> Result<()> {
    let rows = || File::open(spool).map(BufReader::new);
    let mut sheet_bytes = ByteCount(0);
    if fs::metadata(spool)?.len() > MAX_ZIP32_BYTES / MAX_GROWTH {
        sheet::write(&mut sheet_bytes, columns, rows()?)?;
    }
    let draft = spool.with_file_name("draft.xlsx");
    let write = || {
        let file = File::create(&draft)?;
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
    // If it were dropped after an error, the writer would write again and complain on stderr.
    let mut zip = ManuallyDrop::new(ZipWriter::new(file));
    let options = SimpleFileOptions::default();
    for (name, xml) in PARTS {
        zip.start_file(name, options)?;
        zip.write_all(xml.as_bytes())?;
    }
    zip.start_file(SHEET, options.large_file(needs_zip64))?;
    let mut buffered = BufWriter::new(&mut *zip);
    sheet::write(&mut buffered, columns, spool)?;
    buffered.flush()?;
    drop(buffered);
    ManuallyDrop::into_inner(zip).finish()?;
    Ok(())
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
        let sheet = io::read_to_string(archive.by_name(SHEET).unwrap()).unwrap();
        assert!(sheet.contains("<t>row 1999</t>"));
    }
}
