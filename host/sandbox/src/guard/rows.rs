//! Guards' edits, carried out on a table and then on the `data` that it came from.

use std::borrow::Cow;

use fofa_base::json::CheckedJson;
use fofa_base::text::MASK;
use serde_json::Value;
use serde_json::value::RawValue;

use super::guest::{Cell, Edits};
use super::table::Table;
use crate::{DroppedRows, Output};

/// The keys under which the built-in policy's summaries count rows.
const ROW_COUNTS: [&str; 2] = ["count", "groups"];

pub struct Rows<'a> {
    data: &'a str,
    pub table: Table<'a>,
    /// For each row that is left, its place in `data` and the columns that are masked in it.
    origins: Vec<(usize, Vec<usize>)>,
    /// The number of rows before any was dropped.
    given: usize,
    pub dropped: DroppedRows,
}

/// What is left of a result's `data`.
pub struct Edited {
    data: CheckedJson,
    given: usize,
    dropped: DroppedRows,
    masked: usize,
}

impl<'a> Rows<'a> {
    pub fn of(data: &'a CheckedJson, columns: &[String]) -> Result<Self, String> {
        Ok(Self::new(
            data.as_str(),
            Table::read(data.as_str(), columns)?,
        ))
    }

    /// Rows that came as a table, and stay one.
    pub fn saved(columns: &[String], rows: Vec<Vec<String>>) -> Self {
        let rows = rows
            .into_iter()
            .map(|row| row.into_iter().map(Cow::from).collect());
        let table = Table {
            columns: columns.to_vec(),
            rows: rows.collect(),
        };
        Self::new("[]", table)
    }

    fn new(data: &'a str, table: Table<'a>) -> Self {
        Self {
            data,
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

    pub fn apply(&mut self, edits: &Edits) -> Result<(), &'static str> {
        for &Cell { row, column } in &edits.mask_cells {
            let (row, column) = (row as usize, column as usize);
            let cell = self
                .table
                .rows
                .get_mut(row)
                .and_then(|cells| cells.get_mut(column));
            let cell = cell.ok_or("it masked a cell that is not there")?;
            if cell != MASK {
                *cell = MASK.into();
                self.origins[row].1.push(column);
            }
        }
        let mut is_kept = vec![true; self.origins.len()];
        for &row in &edits.drop_rows {
            *is_kept
                .get_mut(row as usize)
                .ok_or("it dropped a row that is not there")? = false;
        }
        for (cells, _) in self
            .table
            .rows
            .iter()
            .zip(&is_kept)
            .filter(|(_, kept)| !**kept)
        {
            self.dropped.include(DroppedRows::one(&cells.join("\0")));
        }
        keep(&mut self.table.rows, &is_kept);
        keep(&mut self.origins, &is_kept);
        Ok(())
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
