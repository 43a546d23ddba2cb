//! A result's `data` as a table, whatever form the policy gave it.

use std::borrow::Cow;
use std::{fmt, iter};

use fofa_base::text;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Column;
use crate::Output;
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

/// Those of the columns `wanted` that `output` has.
pub fn read_columns(output: &Output, wanted: &[String]) -> Result<Vec<Column>, String> {
    let table = Table::read(output.data.as_str(), &output.columns)?;
    let column = |name: &String| {
        let at = table.columns.iter().position(|column| column == name)?;
        Some(Column {
            name: name.clone(),
            cells: table.rows.iter().map(|row| row[at].to_string()).collect(),
        })
    };
    Ok(wanted.iter().filter_map(column).collect())
}

/// Reads objects that hold a string for each column, in order, as a search's rows do. Building a tree
/// of them would add a quarter to the search's time.
fn search_rows<'a>(data: &'a str, columns: &[String]) -> Option<Vec<Row<'a>>> {
    if (1..columns.len()).any(|at| columns[..at].contains(&columns[at])) {
        return None;
    }
    let mut reader = serde_json::Deserializer::from_str(data);
    reader.deserialize_seq(SearchRows(columns)).ok()
}

struct SearchRows<'c>(&'c [String]);

impl<'a> Visitor<'a> for SearchRows<'_> {
    type Value = Vec<Row<'a>>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        iter::from_fn(|| items.next_element_seed(SearchRow(self.0)).transpose()).collect()
    }
}

struct SearchRow<'c>(&'c [String]);

impl<'a> DeserializeSeed<'a> for SearchRow<'_> {
    type Value = Row<'a>;

    fn deserialize<D: Deserializer<'a>>(self, reader: D) -> Result<Row<'a>, D::Error> {
        reader.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for SearchRow<'_> {
    type Value = Row<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string for each column")
    }

    /// serde_json itself refuses an object with more members than are read here.
    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Row<'a>, A::Error> {
        let mut cells = Vec::with_capacity(self.0.len());
        for column in self.0 {
            match members.next_entry::<&str, Text>()? {
                Some((key, Text(cell))) if key == column => cells.push(cell),
                _ => return Err(de::Error::invalid_length(cells.len(), &self)),
            }
        }
        Ok(cells)
    }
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
