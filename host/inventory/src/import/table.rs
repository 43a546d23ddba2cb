//! A CSV or JSON Lines file, as people save them.

use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use fofa_base::text;
use fofa_export::Format;
use serde_json::{Map, Value};

/// As many as a policy may name.
const MAX_COLUMNS: usize = 256;

/// A spreadsheet saves with one of these, by its user's region.
const SEPARATORS: [u8; 3] = [b';', b'\t', b','];

pub struct Table {
    /// In lower case.
    pub columns: Vec<String>,
    content: String,
    /// JSON Lines have no separator.
    separator: Option<u8>,
}

impl Table {
    pub fn read(path: &Path) -> Result<Self> {
        ensure!(
            Format::of_path(path) != Some(Format::Xlsx),
            "it is a workbook; save its sheet of assets as CSV"
        );
        let mut content = text::read_file(path)?;
        // Excel's hint at the separator becomes a blank line, so that the others keep their numbers.
        if content.starts_with("sep=") {
            content.drain(..content.find(['\r', '\n']).unwrap_or(0));
        }
        let first = content
            .split(['\r', '\n'])
            .map(str::trim)
            .find(|line| !line.is_empty())
            .context("it is empty")?;
        let count = |separator: &u8| first.bytes().filter(|byte| byte == separator).count();
        let separator = SEPARATORS
            .into_iter()
            .max_by_key(count)
            .filter(|_| !first.starts_with('{'));
        let names: Vec<String> = match separator {
            Some(separator) => reader(first, separator)
                .records()
                .next()
                .context("it is empty")??
                .iter()
                .map(String::from)
                .collect(),
            None => keys_in(&content),
        };
        ensure!(
            names.len() <= MAX_COLUMNS,
            "it has more than {MAX_COLUMNS} columns"
        );
        let columns: Vec<_> = names
            .iter()
            .map(|name| name.trim().to_lowercase())
            .collect();
        for (index, column) in columns
            .iter()
            .enumerate()
            .filter(|(_, column)| !column.is_empty())
        {
            ensure!(
                !columns[..index].contains(column),
                "it has the column `{column}` twice"
            );
        }
        Ok(Self {
            columns,
            content,
            separator,
        })
    }

    /// Visits each row with its line. A row has a cell for each column.
    pub fn each_row(&self, mut visit: impl FnMut(u64, Vec<String>) -> Result<()>) -> Result<()> {
        let (content, mut rows) = (self.content.trim_end_matches('\u{1a}'), 0);
        let mut take = |line, row: Vec<String>| {
            let is_header = || {
                row.iter().zip(&self.columns).all(|(cell, name)| {
                    cell.trim_start_matches('\u{feff}')
                        .eq_ignore_ascii_case(name)
                })
            };
            // Joined files repeat their header.
            if row.iter().all(String::is_empty) || is_header() {
                return Ok(());
            }
            rows += 1;
            visit(line, row)
        };
        match self.separator {
            Some(separator) => {
                for record in reader(content, separator).records() {
                    let record = record?;
                    // The position is the end of the record before, so blank lines lie after it.
                    let start = record
                        .position()
                        .map_or(0, |position| position.byte() as usize);
                    let skipped = content[start..]
                        .bytes()
                        .take_while(|b| b"\r\n".contains(b))
                        .filter(|&b| b == b'\n');
                    let line =
                        record.position().map_or(0, csv::Position::line) + skipped.count() as u64;
                    // The reader takes a quote that is never closed for one cell of all the rest.
                    let runs_to_the_end = record.iter().next_back().is_some_and(|cell| {
                        cell.trim_end().contains('\n')
                            && content.ends_with(cell)
                            && !cell.ends_with('"')
                    });
                    ensure!(
                        !runs_to_the_end,
                        "line {line} opens a quote that is never closed"
                    );
                    take(line, self.cells(&record, line)?)?;
                }
            }
            None => {
                for (line, json) in (1..)
                    .zip(content.lines())
                    .filter(|(_, json)| !json.trim().is_empty())
                {
                    let members = object(json, line)?.into_iter();
                    let members: Value = members
                        .map(|(name, value)| (name.to_lowercase(), value))
                        .collect();
                    take(line, text::cells(&members, &self.columns))?;
                }
            }
        }
        ensure!(rows > 0, "it has no rows");
        Ok(())
    }

    fn cells(&self, record: &csv::StringRecord, line: u64) -> Result<Vec<String>> {
        let mut cells: Vec<_> = record
            .iter()
            .map(|cell| fofa_export::undefuse(cell.trim()))
            .collect();
        let (found, expected) = (cells.len(), self.columns.len());
        let is_blank = |cells: &[String]| cells.iter().all(String::is_empty);
        let named = self
            .columns
            .iter()
            .rposition(|column| !column.is_empty())
            .map_or(0, |last| last + 1);
        if !is_blank(&cells) && (found < named || !is_blank(&cells[named..])) {
            bail!("line {line} has {found} cells, and the header has {expected}");
        }
        cells.resize(expected, String::new());
        Ok(cells)
    }
}

fn reader(content: &str, separator: u8) -> csv::Reader<&[u8]> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(separator)
        .from_reader(content.as_bytes())
}

fn object(json: &str, line: u64) -> Result<Map<String, Value>> {
    serde_json::from_str(json).map_err(|_| anyhow!("line {line} is not one JSON object"))
}

/// A line may leave out a key that a later one has. A bad line is named once the rows are read.
fn keys_in(content: &str) -> Vec<String> {
    let mut names = Vec::new();
    let objects = content.lines().filter_map(|json| object(json, 0).ok());
    for name in objects.flatten().map(|(name, _)| name.to_lowercase()) {
        if names.len() <= MAX_COLUMNS && !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
