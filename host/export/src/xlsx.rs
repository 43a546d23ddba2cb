//! Turns a spool of rows into a workbook. A workbook cannot be appended to, so it is made last.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use rust_xlsxwriter::{Format, Workbook};

use super::format::{Row, clip};

/// A sheet's rows, less the header.
pub const MAX_ROWS: u64 = 1_048_575;

pub fn convert(spool: &Path, columns: &[String], destination: &Path) -> Result<()> {
    let folder = spool.parent().unwrap_or(Path::new("."));
    let mut workbook = Workbook::new();
    workbook.set_tempdir(folder)?;
    let sheet = workbook.add_worksheet_with_constant_memory();
    sheet.set_freeze_panes(1, 0)?;
    for (column, name) in (0..).zip(columns) {
        sheet.write_string_with_format(0, column, clip(name), &Format::new().set_bold())?;
    }
    for (row, line) in (1..).zip(BufReader::new(File::open(spool)?).lines()) {
        // Cells typed as strings never run as formulas.
        for (column, cell) in (0..).zip(serde_json::from_str::<Row>(&line?)?) {
            sheet.write_string(row, column, clip(&cell))?;
        }
    }
    let draft = folder.join("draft.xlsx");
    workbook.save(&draft)?;
    File::options().write(true).open(&draft)?.sync_all()?;
    Ok(std::fs::rename(draft, destination)?)
}
