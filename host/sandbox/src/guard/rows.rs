//! Guards' edits, carried out on a table and then on the `data` that it came from.

use std::borrow::Cow;

use fofa_base::json::CheckedJson;
use fofa_base::text::MASK;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Column;
use super::guest::{Cell, Edits};
use super::table::{Row, Table};
use crate::{DroppedRows, FilteredRows, Output};

/// The keys under which the built-in policy's summaries count rows.
const ROW_COUNTS: [&str; 2] = ["count", "groups"];

pub struct Rows<'a> {
    data: &'a str,
    /// No cell is masked here, so that one guard's mask cannot blind the next.
    table: Table<'a>,
    /// The caller gets this many of the columns. Those after them are for guards alone.
    shown: usize,
    /// For each row that is left, its place in `data` and the columns that are masked in it.
    pub origins: Vec<(usize, Vec<usize>)>,
    /// The number of rows before any was dropped.
    given: usize,
    dropped: DroppedRows,
}

/// The table as one guard sees it.
pub struct View<'a> {
    pub columns: Vec<&'a str>,
    pub row_count: usize,
    /// The cells, row after row.
    pub cells: Vec<&'a str>,
}

/// What is left of a result's `data`.
pub struct Edited {
    data: CheckedJson,
    given: usize,
    dropped: DroppedRows,
    masked: usize,
}

impl<'a> Rows<'a> {
    /// The rows of `data`, with the columns `whole` in place of its own, or after them.
    pub fn of(
        data: &'a CheckedJson,
        columns: &[String],
        whole: Vec<Column>,
    ) -> Result<Self, String> {
        let mut table = Table::read(data.as_str(), columns)?;
        let shown = table.columns.len();
        for Column { name, cells } in whole {
            if cells.len() != table.rows.len() {
                return Err("the policy's columns for it do not fit the rows".to_owned());
            }
            let place = table.columns.iter().position(|column| *column == name);
            for (row, cell) in table.rows.iter_mut().zip(cells) {
                match place {
                    Some(at) => row[at] = cell.into(),
                    None => row.push(cell.into()),
                }
            }
            if place.is_none() {
                table.columns.push(name);
            }
        }
        Ok(Self::new(data.as_str(), table, shown))
    }

    /// Rows that came as a table, and stay one.
    pub fn saved(columns: &[String], shown: usize, rows: Vec<Vec<String>>) -> Self {
        let rows = rows
            .into_iter()
            .map(|row| row.into_iter().map(Cow::from).collect());
        let table = Table {
            columns: columns.to_vec(),
            rows: rows.collect(),
        };
        Self::new("[]", table, shown)
    }

    fn new(data: &'a str, table: Table<'a>, shown: usize) -> Self {
        Self {
            data,
            shown,
            origins: (0..table.rows.len()).map(|at| (at, Vec::new())).collect(),
            given: table.rows.len(),
            dropped: DroppedRows::default(),
            table,
        }
    }

    /// Whether `data` is one value, which cannot be dropped as a row of a list can.
    pub fn is_single(&self) -> bool {
        !self.data.starts_with('[')
    }

    /// The places of the columns that a guard sees: the caller's, and those that it `needed`.
    fn places(&self, needed: &[&str]) -> Vec<usize> {
        let is_seen = |&at: &usize| at < self.shown || needed.contains(&&*self.table.columns[at]);
        (0..self.table.columns.len()).filter(is_seen).collect()
    }

    /// Earlier guards' masks show in all columns but those that this guard `needed`.
    pub fn view(&self, needed: &[&str]) -> View<'_> {
        let places = self.places(needed);
        let name = |at: usize| self.table.columns[at].as_str();
        let mut cells = Vec::with_capacity(self.table.rows.len() * places.len());
        for (row, (_, masked)) in self.table.rows.iter().zip(&self.origins) {
            cells.extend(places.iter().map(|&at| {
                if masked.contains(&at) && !needed.contains(&name(at)) {
                    MASK
                } else {
                    &*row[at]
                }
            }));
        }
        View {
            columns: places.iter().map(|&at| name(at)).collect(),
            row_count: self.table.rows.len(),
            cells,
        }
    }

    /// The caller's columns that give away the one at `place`: itself, and its `copies`.
    fn revealing(&self, place: usize, copies: &[(String, String)]) -> Vec<usize> {
        let columns = &self.table.columns;
        let is_copy = |at: usize| {
            let mut pairs = copies.iter();
            pairs.any(|(column, copy)| *column == columns[place] && *copy == columns[at])
        };
        (0..self.shown)
            .filter(|&at| at == place || is_copy(at))
            .collect()
    }

    fn mask_cells(
        &mut self,
        cells: &[Cell],
        needed: &[&str],
        copies: &[(String, String)],
    ) -> Option<()> {
        if cells.is_empty() {
            return Some(());
        }
        let places = self.places(needed).into_iter();
        let revealing: Vec<_> = places.map(|at| self.revealing(at, copies)).collect();
        for &Cell { row, column } in cells {
            let (_, masked) = self.origins.get_mut(row as usize)?;
            for &at in revealing.get(column as usize)? {
                if self.table.rows[row as usize][at] != MASK && !masked.contains(&at) {
                    masked.push(at);
                }
            }
        }
        Some(())
    }

    /// The caller's cells of a row.
    fn shown_cells(&self, row: usize) -> Vec<&str> {
        let cells = self.table.rows[row][..self.shown].iter();
        let mut cells: Vec<&str> = cells.map(|cell| &**cell).collect();
        for &at in &self.origins[row].1 {
            cells[at] = MASK;
        }
        cells
    }

    /// Carries out the edits of a guard that saw [`Self::view`].
    pub fn apply(
        &mut self,
        edits: &Edits,
        needed: &[&str],
        copies: &[(String, String)],
    ) -> Result<(), &'static str> {
        self.mask_cells(&edits.mask_cells, needed, copies)
            .ok_or("it masked a cell that is not there")?;
        let mut is_kept = vec![true; self.origins.len()];
        for &row in &edits.drop_rows {
            *is_kept
                .get_mut(row as usize)
                .ok_or("it dropped a row that is not there")? = false;
        }
        self.retain(&is_kept);
        Ok(())
    }

    /// Drops the rows that came with a mask in one of the columns `needed`.
    pub fn drop_masked(&mut self, needed: &[&str]) {
        let is_whole = |row: &Row| {
            let mut cells = row.iter().zip(&self.table.columns);
            !cells.any(|(cell, column)| cell == MASK && needed.contains(&column.as_str()))
        };
        let is_kept: Vec<_> = self.table.rows.iter().map(is_whole).collect();
        self.retain(&is_kept);
    }

    fn retain(&mut self, is_kept: &[bool]) {
        for row in (0..is_kept.len()).filter(|&row| !is_kept[row]) {
            let dropped = DroppedRows::one(&self.shown_cells(row).join("\0"));
            self.dropped.include(dropped);
        }
        keep(&mut self.table.rows, is_kept);
        keep(&mut self.origins, is_kept);
    }

    pub fn into_saved(self) -> FilteredRows {
        let owned = |row: Row| row.into_iter().map(String::from).collect::<Vec<_>>();
        let sample = self.table.rows.first().cloned().map(owned);
        let rows = self.table.rows.into_iter().zip(self.origins);
        let rows = rows.map(|(mut row, (_, masked))| {
            row.truncate(self.shown);
            for at in masked {
                row[at] = MASK.into();
            }
            owned(row)
        });
        FilteredRows {
            rows: rows.collect(),
            dropped: self.dropped,
            sample,
        }
    }

    /// Gives nothing where no guard has made an edit.
    pub fn finish(self) -> Result<Option<Edited>, String> {
        let dropped = self.given - self.origins.len();
        let masked = self.origins.iter().map(|(_, masked)| masked.len()).sum();
        if dropped + masked == 0 {
            return Ok(None);
        }
        let data = self
            .edited_data()
            .map_err(|_| "the result cannot be edited")?;
        Ok(Some(Edited {
            data: CheckedJson::new(data)?,
            given: self.given,
            dropped: self.dropped,
            masked,
        }))
    }

    /// Only a row with a masked cell is parsed.
    fn edited_data(&self) -> serde_json::Result<String> {
        let rows: Vec<&RawValue> = match self.is_single() {
            true => vec![serde_json::from_str(self.data)?],
            false => serde_json::from_str(self.data)?,
        };
        let edit = |(at, masked): &(usize, Vec<usize>)| {
            if masked.is_empty() {
                return Ok(Cow::Borrowed(rows[*at].get()));
            }
            let mut row = serde_json::from_str(rows[*at].get())?;
            for &column in masked {
                mask(&mut row, column, &self.table.columns[column]);
            }
            Ok(row.to_string().into())
        };
        let rows = self
            .origins
            .iter()
            .map(edit)
            .collect::<serde_json::Result<Vec<_>>>()?
            .join(",");
        Ok(if self.is_single() {
            rows
        } else {
            format!("[{rows}]")
        })
    }
}

impl Edited {
    /// Puts the data into `output`, and says there what was taken out.
    pub fn write(self, output: &mut Output, is_for_file: bool) {
        let Self {
            data,
            given,
            dropped,
            masked,
        } = self;
        output.data = data;
        output.dropped = dropped;
        let dropped = dropped.count as usize;
        if masked > 0 {
            output
                .summary
                .insert("masked_by_guards".into(), masked.into());
        }
        if dropped == 0 {
            return;
        }
        for (key, count) in &mut output.summary {
            if ROW_COUNTS.contains(&key.as_str()) && *count == given {
                *count = (given - dropped).into();
            }
        }
        output
            .summary
            .insert("dropped_by_guards".into(), dropped.into());
        // An export says each warning once, and its caller sees no pages.
        let mut warning = match is_for_file {
            true => "The operator's guards left out some of the rows.".to_owned(),
            false => format!("The operator's guards left out {dropped} of these {given} rows."),
        };
        if !is_for_file && output.summary.contains_key("suspect_rows") {
            warning += " Row numbers in other warnings count those too.";
        }
        output.warnings.push(warning);
    }
}

/// A row that has no value in that column stays as it is.
fn mask(row: &mut Value, column: usize, name: &str) {
    let value = match row {
        Value::Object(members) => members.get_mut(name),
        Value::Array(items) => items.get_mut(column),
        scalar => (column == 0).then_some(scalar),
    };
    if let Some(value) = value {
        *value = MASK.into();
    }
}

fn keep<T>(items: &mut Vec<T>, is_kept: &[bool]) {
    let mut is_kept = is_kept.iter();
    items.retain(|_| is_kept.next() == Some(&true));
}
