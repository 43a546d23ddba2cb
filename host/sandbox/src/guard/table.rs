//! A result's `data` as a table, whatever form the policy gave it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use fofa_base::text;
use serde::Deserialize;
use serde_json::Value;

use crate::policy::MAX_COLUMNS;

pub type Row<'a> = Vec<Cow<'a, str>>;

/// The table has every value of `data`, also where a policy's `columns` leave one out.
pub struct Table<'a> {
    pub columns: Vec<String>,
    /// Each row has one cell for each column.
    pub rows: Vec<Row<'a>>,
}

/// A string that serde borrows where it has no escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Table<'a> {
    pub fn read(data: &'a str, columns: &[String]) -> Result<Self, String> {
        let mut columns = columns.to_vec();
        if let Some(rows) = search_rows(data, &columns) {
            return Ok(Self { columns, rows });
        }
        let rows = match serde_json::from_str(data).unwrap_or_default() {
            Value::Array(rows) => rows,
            single => vec![single],
        };
        for row in &rows {
            add_columns(&mut columns, row)?;
        }
        let rows = rows.iter().map(|row| cells(row, &columns)).collect();
        Ok(Self { columns, rows })
    }
}

/// Reads objects that hold a string for each column, as a search's rows do. Building a tree of them
/// would add a quarter to the search's time.
fn search_rows<'a>(data: &'a str, columns: &[String]) -> Option<Vec<Row<'a>>> {
    let rows: Vec<BTreeMap<&str, Text>> = serde_json::from_str(data).ok()?;
    let cells = |mut row: BTreeMap<&str, Text<'a>>| {
        let mut cells = Vec::with_capacity(columns.len());
        for name in columns {
            cells.push(std::mem::take(&mut row.get_mut(name.as_str())?.0));
        }
        (row.len() == columns.len()).then_some(cells)
    };
    let is_distinct = (1..columns.len()).all(|at| !columns[..at].contains(&columns[at]));
    is_distinct.then(|| rows.into_iter().map(cells).collect())?
}

/// Adds a column for each value of `row` that has none. A value with no key gets an empty name.
fn add_columns(columns: &mut Vec<String>, row: &Value) -> Result<(), String> {
    match row {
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

fn cells(row: &Value, columns: &[String]) -> Row<'static> {
    let mut cells = match row {
        Value::Object(_) | Value::Array(_) => text::cells(row, columns),
        scalar => vec![text::cell(scalar)],
    };
    cells.resize(columns.len(), String::new());
    cells.into_iter().map(Cow::Owned).collect()
}
