//! A small file as text, whether it was saved as text or as a workbook.

use std::io::Read;
use std::ops::ControlFlow;

use anyhow::{Result, ensure};
use fofa_base::text::read_bounded;

use crate::source::Source;
use crate::workbook::{self, Workbook};
use crate::{LineCounter, Options};

/// The most text that is read whole. Lists are far smaller, so a larger file is the wrong file.
const MAX_TEXT_BYTES: u64 = 64 << 20;

/// The rows that a spreadsheet's sheet can have.
const MAX_SHEET_LINES: u64 = 1 << 20;

/// Decodes text, or writes a workbook's sheet as CSV in which row `n` is line `n`.
pub fn read_as_text(bytes: impl Read, options: &Options) -> Result<String> {
    let bytes = read_bounded(bytes, MAX_TEXT_BYTES)?;
    let source = Source::copy_of(bytes.as_slice(), options.encoding)?;
    if source.is_workbook {
        return only_sheet_as_csv(&source, options);
    }
    ensure!(
        options.sheet.is_none(),
        "it is no workbook, so it has no sheets"
    );
    let mut decoded = Vec::new();
    source.text()?.read_to_end(&mut decoded)?;
    let mut text = String::new();
    let mut lines = LineCounter::default();
    for line in decoded.split_inclusive(|byte| b"\r\n".contains(byte)) {
        if line.contains(&0) {
            return Err(source.encoding.mismatch(lines.line()));
        }
        text += source.encoding.check(line, lines.line())?;
        lines.pass(line);
    }
    Ok(text)
}

fn only_sheet_as_csv(source: &Source, options: &Options) -> Result<String> {
    let mut workbook = Workbook::open(source)?;
    let mut filled = Vec::new();
    let mut text = String::new();
    for sheet in workbook.sheets(options.sheet.as_deref())? {
        let csv = sheet_as_csv(&mut workbook, &sheet)?;
        if !csv.is_empty() {
            filled.push(sheet);
            text = csv;
        }
    }
    ensure!(
        filled.len() <= 1,
        "it has the sheets {}. Choose one with --sheet",
        workbook::listed(&filled)
    );
    Ok(text)
}

fn sheet_as_csv(workbook: &mut Workbook, sheet: &str) -> Result<String> {
    let mut text = Vec::new();
    let mut lines = 0;
    workbook.each_row(sheet, 0, &mut |row| {
        ensure!(
            row.line <= MAX_SHEET_LINES && text.len() as u64 <= MAX_TEXT_BYTES,
            "it holds more than {} MiB of text or {MAX_SHEET_LINES} rows",
            MAX_TEXT_BYTES >> 20
        );
        text.extend((lines + 1..row.line).map(|_| b'\n'));
        lines = row.line;
        let mut writer = csv::Writer::from_writer(&mut text);
        writer.write_record(row.cells.iter().map(|cell| cell.replace(['\r', '\n'], " ")))?;
        writer.flush()?;
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(String::from_utf8(text)?)
}
