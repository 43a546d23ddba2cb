//! The sheets of a workbook. XLSX is streamed; the other formats are read a sheet at a time.

use std::fs::File;
use std::io::Seek;
use std::ops::ControlFlow;

use anyhow::{Context, Result, anyhow, ensure};
use calamine::{Data, ExcelDateTime, ExcelDateTimeType, Reader, SheetType, SheetVisible, Sheets};
use fofa_base::text;

use crate::source::Source;
use crate::{MAX_COLUMNS, MAX_SHOWN_CHARS, Row, Visit, trimmed};

/// The largest workbook. Its distinct texts are held in memory, and a full sheet of assets fits.
const MAX_WORKBOOK_BYTES: u64 = 128 << 20;

pub struct Workbook<'a>(Sheets<&'a File>);

impl<'a> Workbook<'a> {
    pub fn open(source: &'a Source) -> Result<Self> {
        ensure!(
            source.file.metadata()?.len() <= MAX_WORKBOOK_BYTES,
            "it is a workbook of more than {} MiB. Save it as CSV",
            MAX_WORKBOOK_BYTES >> 20
        );
        (&source.file).rewind()?;
        let sheets = calamine::open_workbook_auto_from_rs(&source.file).map_err(|_| {
            anyhow!("it is a damaged workbook, one with a password, or an archive to unpack first")
        })?;
        Ok(Self(sheets))
    }

    /// The sheet that the user `asked` for, or else all that a spreadsheet shows.
    pub fn sheets(&self, asked: Option<&str>) -> Result<Vec<String>> {
        let all = self.0.sheets_metadata().iter();
        let all = all.filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let Some(asked) = asked else {
            let shown = all.filter(|sheet| sheet.visible == SheetVisible::Visible);
            return Ok(shown.map(|sheet| sheet.name.clone()).collect());
        };
        let names: Vec<_> = all.map(|sheet| sheet.name.clone()).collect();
        let found = names.iter().find(|name| name.eq_ignore_ascii_case(asked));
        let found = found.with_context(|| {
            let asked = text::one_line(asked, MAX_SHOWN_CHARS);
            format!("it has no sheet `{asked}`, only {}", listed(&names))
        })?;
        Ok(vec![found.clone()])
    }

    /// Visits the rows that have a value, each filled with empty cells to `width`.
    pub fn each_row(&mut self, sheet: &str, width: usize, visit: Visit) -> Result<()> {
        let damaged = || format!("its sheet {} is damaged", listed(&[sheet.to_owned()]));
        let mut rows = Rows {
            open: None,
            width,
            visit,
        };
        if let Sheets::Xlsx(workbook) = &mut self.0 {
            let mut cells = workbook
                .worksheet_cells_reader(sheet)
                .with_context(damaged)?;
            while let Some(cell) = cells.next_cell().with_context(damaged)? {
                let (row, column) = cell.get_position();
                let value = Data::from(cell.get_value().clone());
                if rows.add(row.into(), column as usize, &value)?.is_break() {
                    return Ok(());
                }
            }
        } else {
            let range = self.0.worksheet_range(sheet).with_context(damaged)?;
            let (top, left) = range.start().unwrap_or_default();
            for (row, column, value) in range.used_cells() {
                let row = u64::from(top) + row as u64;
                if rows.add(row, left as usize + column, value)?.is_break() {
                    return Ok(());
                }
            }
        }
        rows.finish_row().map(drop)
    }
}

/// Gathers cells, which come in order, into rows.
struct Rows<'a> {
    open: Option<Row>,
    width: usize,
    visit: Visit<'a>,
}

impl Rows<'_> {
    /// Adds a cell, whose row and column count from 0.
    fn add(&mut self, row: u64, column: usize, value: &Data) -> Result<ControlFlow<()>> {
        let line = row + 1;
        let has_left_row = self.open.as_ref().is_some_and(|open| open.line != line);
        if has_left_row && self.finish_row()?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
        let value = cell(value);
        if !value.is_empty() {
            ensure!(
                column < MAX_COLUMNS,
                "line {line} has more than {MAX_COLUMNS} columns"
            );
            let cells = vec![];
            let cells = &mut self.open.get_or_insert(Row { line, cells }).cells;
            cells.resize(cells.len().max(self.width).max(column + 1), String::new());
            cells[column] = value;
        }
        Ok(ControlFlow::Continue(()))
    }

    fn finish_row(&mut self) -> Result<ControlFlow<()>> {
        match self.open.take() {
            Some(row) => (self.visit)(row),
            None => Ok(ControlFlow::Continue(())),
        }
    }
}

fn cell(value: &Data) -> String {
    match value {
        Data::DateTime(time) if time.is_datetime() => timestamp(time),
        other => trimmed(&other.to_string()),
    }
}

/// The time that a spreadsheet's count of days stands for, as `2026-12-01 10:00:00`.
pub fn date_of_serial(days: f64) -> String {
    timestamp(&ExcelDateTime::new(
        days,
        ExcelDateTimeType::DateTime,
        false,
    ))
}

fn timestamp(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, _) = time.to_ymd_hms_milli();
    format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
}

/// Sheets' names, for a message.
pub fn listed(names: &[String]) -> String {
    let shown = |name: &String| format!("`{}`", text::one_line(name, MAX_SHOWN_CHARS));
    names.iter().map(shown).collect::<Vec<_>>().join(", ")
}
