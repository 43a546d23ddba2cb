//! A result's `data` as a table for guards, and their edits carried back into it.

use fofa_base::json::CheckedJson;
use fofa_base::text;
use serde_json::Value;

use super::guest::{Cell, Edits, Table};
use crate::Output;
use crate::policy::MAX_COLUMNS;

/// This has the form of the policy's own marks.
const MASK: &str = "[redacted:guard]";

/// The keys under which the built-in policy's summaries count rows.
const ROW_COUNTS: [&str; 2] = ["count", "groups"];

pub struct Rows {
    table: Table,
    /// For each row that is left, its place in `data` and the columns that are masked in it.
    origins: Vec<(usize, Vec<usize>)>,
    /// The number of rows before any was dropped.
    given: usize,
    is_single: bool,
}

impl Rows {
    /// The table has every value of `data`, also where a policy's `columns` leave one out.
    pub fn of(output: &Output) -> Result<Self, String> {
        let (rows, is_single) = split(output.data.parse());
        let mut columns = output.columns.clone();
        for row in &rows {
            add_columns(&mut columns, row)?;
        }
        let rows: Vec<_> = rows.into_iter().map(|row| cells(row, &columns)).collect();
        Ok(Self {
            origins: (0..rows.len()).map(|at| (at, Vec::new())).collect(),
            given: rows.len(),
            table: Table { columns, rows },
            is_single,
        })
    }

    pub fn table(&self) -> &Table {
        &self.table
    }

    /// Whether `data` is one value, which cannot be dropped as a row of a list can.
    pub fn is_single(&self) -> bool {
        self.is_single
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
                MASK.clone_into(cell);
                self.origins[row].1.push(column);
            }
        }
        let mut is_kept = vec![true; self.origins.len()];
        for &row in &edits.drop_rows {
            *is_kept
                .get_mut(row as usize)
                .ok_or("it dropped a row that is not there")? = false;
        }
        keep(&mut self.table.rows, &is_kept);
        keep(&mut self.origins, &is_kept);
        Ok(())
    }

    pub fn write(self, output: &mut Output, is_for_file: bool) -> Result<(), String> {
        let Table { columns, rows } = self.table;
        drop(rows);
        let dropped = self.given - self.origins.len();
        let masked: usize = self.origins.iter().map(|(_, masked)| masked.len()).sum();
        if dropped + masked == 0 {
            return Ok(());
        }
        let (mut rows, _) = split(output.data.parse());
        let edited = self.origins.iter().map(|(at, masked)| {
            let mut row = rows[*at].take();
            for &column in masked {
                mask(&mut row, column, &columns[column]);
            }
            row
        });
        let mut edited: Value = edited.collect();
        let data = if self.is_single {
            edited[0].take()
        } else {
            edited
        };
        output.data = CheckedJson::new(data.to_string())?;

        if masked > 0 {
            output
                .summary
                .insert("masked_by_guards".into(), masked.into());
        }
        if dropped > 0 {
            report_dropped(output, self.given, dropped, is_for_file);
        }
        Ok(())
    }
}

fn report_dropped(output: &mut Output, given: usize, dropped: usize, is_for_file: bool) {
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

/// Gives the rows of `data`, and whether it is a single value and no list.
fn split(data: Value) -> (Vec<Value>, bool) {
    match data {
        Value::Array(rows) => (rows, false),
        single => (vec![single], true),
    }
}

/// Adds a column for each value of `row` that has none. A value with no key gets an empty name.
fn add_columns(columns: &mut Vec<String>, row: &Value) -> Result<(), String> {
    match row {
        Value::Object(members) if members.keys().eq(columns.iter()) => {}
        Value::Object(members) => {
            for key in members.keys().take(MAX_COLUMNS + 1) {
                if !columns.contains(key) {
                    columns.push(key.clone());
                }
            }
        }
        other => {
            let width = other.as_array().map_or(1, Vec::len);
            columns.resize(width.max(columns.len()), String::new());
        }
    }
    match columns.len() <= MAX_COLUMNS {
        true => Ok(()),
        false => Err(format!(
            "the result has more than {MAX_COLUMNS} columns to show it"
        )),
    }
}

fn cells(row: Value, columns: &[String]) -> Vec<String> {
    let cell = |value: Value| match value {
        Value::String(text) => text,
        other => text::cell(&other),
    };
    let mut cells: Vec<_> = match row {
        Value::Object(members) if members.keys().eq(columns.iter()) => {
            members.into_values().map(cell).collect()
        }
        Value::Object(members) => {
            let value = |name: &String| members.get(name).map(text::cell).unwrap_or_default();
            columns.iter().map(value).collect()
        }
        Value::Array(items) => items.into_iter().map(cell).collect(),
        scalar => vec![cell(scalar)],
    };
    cells.resize(columns.len(), String::new());
    cells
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
