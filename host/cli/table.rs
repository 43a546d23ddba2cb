//! Rows as a table for a terminal.

use comfy_table::{ContentArrangement, Table, presets};
use serde_json::Value;

use crate::text;

/// A banner would drown the table; `--json` has the whole cell.
const MAX_CELL_CHARS: usize = 120;

pub fn render<Row: IntoIterator<Item = String>>(
    header: &[impl AsRef<str>],
    rows: impl IntoIterator<Item = Row>,
) -> String {
    let safe = |cell: &str| text::one_line(cell, MAX_CELL_CHARS);
    let mut table = Table::new();
    table
        .load_preset(presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic)
        .set_header(header.iter().map(|name| safe(name.as_ref())));
    for row in rows {
        table.add_row(row.into_iter().map(|cell| safe(&cell)));
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// Rows that are objects or arrays, under `columns`.
pub fn of_json_rows(columns: &[String], rows: &[Value]) -> String {
    let cells = |row: &Value| -> Vec<String> {
        let cell = |(at, name): (usize, &String)| row.get(name).or(row.get(at)).map(cell_text);
        columns
            .iter()
            .enumerate()
            .map(cell)
            .map(Option::unwrap_or_default)
            .collect()
    };
    render(columns, rows.iter().map(cells))
}

pub fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
