//! Finds a file's header, and reads the rows below it.

use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Result, ensure};

use crate::source::Source;
use crate::workbook::{self, Workbook};
use crate::{MAX_COLUMNS, Options, Row, Visit, delimited, json};

/// The header is among this many rows. A title and an export's details take far fewer.
const HEADER_SEARCH_ROWS: usize = 50;

/// Rates a row as the header: 0 if it cannot be, and else the higher the likelier.
type Rate<'a> = &'a dyn Fn(&[String]) -> usize;

/// A file with a header and rows.
#[derive(Debug)]
pub struct Table {
    /// The names in the header. A column may have an empty one.
    pub columns: Vec<String>,
    /// The number of rows with text above the header, which are passed over.
    pub title_rows: usize,
    /// The other sheets that have a header, though a less likely one.
    pub other_sheets: Vec<String>,
    header_line: u64,
    format: Format,
    source: Source,
}

#[derive(Debug)]
enum Format {
    Csv { separator: u8 },
    Json,
    Workbook { sheet: String },
}

/// The best header under one way to read the file.
#[derive(Default)]
struct Header {
    rating: usize,
    line: u64,
    names: Vec<String>,
    title_rows: usize,
}

impl Table {
    /// Opens the table below the row that `rate` gives the most, or gives nothing if it gives every
    /// row 0. The keys of JSON objects count as one such row.
    pub fn open(
        path: &Path,
        options: &Options,
        rate: impl Fn(&[String]) -> usize,
    ) -> Result<Option<Self>> {
        let source = Source::open(path, options.encoding)?;
        let mut other_sheets = Vec::new();
        let found = if source.is_workbook {
            header_in_workbook(&source, options, &rate, &mut other_sheets)?
        } else {
            ensure!(
                options.sheet.is_none(),
                "it is no workbook, so it has no sheets"
            );
            header_in_text(&source, path, &rate)?
        };
        let Some((format, header)) = found else {
            return Ok(None);
        };
        ensure!(
            header.names.len() <= MAX_COLUMNS,
            "line {} has more than {MAX_COLUMNS} columns",
            header.line
        );
        Ok(Some(Self {
            columns: header.names,
            title_rows: header.title_rows,
            other_sheets,
            header_line: header.line,
            format,
            source,
        }))
    }

    pub fn is_csv(&self) -> bool {
        matches!(self.format, Format::Csv { .. })
    }

    /// Visits the rows in order, without blank ones and the header that joined files repeat.
    pub fn each_row(
        &mut self,
        mut visit: impl FnMut(Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let width = self.columns.len();
        let mut take = |mut row: Row| {
            if row.line <= self.header_line || is_filler(&row) || self.is_header(&row) {
                return Ok(ControlFlow::Continue(()));
            }
            // In a sheet, a note beside the table moves no cell. In CSV, a stray separator does.
            ensure!(
                !self.is_csv() || is_blank(row.cells.get(width..).unwrap_or_default()),
                "line {} has {} cells, and the header has {width}. Put a cell that holds the \
                 separator in quotes",
                row.line,
                row.cells.len()
            );
            row.cells.truncate(width);
            visit(row)
        };
        match &self.format {
            Format::Csv { separator } => delimited::each_row(&self.source, *separator, &mut take),
            Format::Json => json::each_row(&self.source, &self.columns, &mut take),
            Format::Workbook { sheet } => {
                Workbook::open(&self.source)?.each_row(sheet, width, &mut take)
            }
        }
    }

    fn is_header(&self, row: &Row) -> bool {
        let mut pairs = row.cells.iter().zip(&self.columns);
        row.cells.len() >= self.columns.len()
            && pairs.all(|(cell, name)| cell.eq_ignore_ascii_case(name))
    }
}

/// Whether `row` is blank, tells Excel the separator, or is the code fence of a pasted table.
fn is_filler(row: &Row) -> bool {
    let is_mark = |cell: &str| cell.starts_with("sep=") || cell.starts_with("```");
    match &row.cells[..] {
        [first, rest @ ..] => (first.is_empty() || is_mark(first)) && is_blank(rest),
        [] => true,
    }
}

fn is_blank(cells: &[String]) -> bool {
    cells.iter().all(String::is_empty)
}

fn header_in_text(source: &Source, path: &Path, rate: Rate) -> Result<Option<(Format, Header)>> {
    let start = source.first_text()?;
    ensure!(!start.is_empty(), "it is empty");
    // UTF-16 without a byte order mark can be valid UTF-8, with a NUL beside each letter.
    if start.chars().take(4).any(|c| c == '\0') {
        return Err(source.encoding.mismatch(1));
    }
    if json::begins(&start) {
        return header_in_json(source, rate);
    }
    let mut best: Option<(Format, Header)> = None;
    let mut first_error = None;
    for separator in delimited::SEPARATORS {
        match best_header(rate, |visit| delimited::each_row(source, separator, visit)) {
            Ok(header) if header.rating > best.as_ref().map_or(0, |(_, best)| best.rating) => {
                best = Some((Format::Csv { separator }, header));
            }
            Ok(_) => {}
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    let is_named_json = path.extension().is_some_and(|extension| {
        let mut names = ["json", "jsonl", "ndjson"].iter();
        names.any(|name| extension.eq_ignore_ascii_case(name))
    });
    match (best, first_error) {
        (None, _) if is_named_json => header_in_json(source, rate),
        (None, Some(error)) => Err(error),
        (best, _) => Ok(best),
    }
}

fn header_in_json(source: &Source, rate: Rate) -> Result<Option<(Format, Header)>> {
    let names = json::keys(source)?;
    ensure!(!names.is_empty(), "it has no rows");
    let header = Header {
        rating: rate(&names),
        names,
        ..Header::default()
    };
    Ok((header.rating > 0).then_some((Format::Json, header)))
}

fn header_in_workbook(
    source: &Source,
    options: &Options,
    rate: Rate,
    other_sheets: &mut Vec<String>,
) -> Result<Option<(Format, Header)>> {
    let mut workbook = Workbook::open(source)?;
    let mut found = Vec::new();
    for sheet in workbook.sheets(options.sheet.as_deref())? {
        let header = best_header(rate, |visit| workbook.each_row(&sheet, 0, visit))?;
        if header.rating > 0 {
            found.push((sheet, header));
        }
    }
    let top = found.iter().map(|(_, header)| header.rating).max();
    let (mut best, others): (Vec<_>, Vec<_>) = found
        .into_iter()
        .partition(|(_, header)| Some(header.rating) == top);
    let tied: Vec<_> = best.iter().map(|(sheet, _)| sheet.clone()).collect();
    ensure!(
        tied.len() <= 1,
        "the sheets {} each have such a table. Choose one with --sheet",
        workbook::listed(&tied)
    );
    other_sheets.extend(others.into_iter().map(|(sheet, _)| sheet));
    Ok(best
        .pop()
        .map(|(sheet, header)| (Format::Workbook { sheet }, header)))
}

fn best_header(rate: Rate, each_row: impl FnOnce(Visit) -> Result<()>) -> Result<Header> {
    let mut best = Header::default();
    let mut rows_seen = 0;
    let read = each_row(&mut |row| {
        if is_filler(&row) {
            return Ok(ControlFlow::Continue(()));
        }
        let rating = rate(&row.cells);
        if rating > best.rating {
            best = Header {
                rating,
                line: row.line,
                names: row.cells,
                title_rows: rows_seen,
            };
        }
        rows_seen += 1;
        Ok(if rows_seen < HEADER_SEARCH_ROWS {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        })
    });
    match read {
        // An error below the header is met again when the rows are read.
        Err(error) if best.rating == 0 => Err(error),
        _ => Ok(best),
    }
}
