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
        .set_content_arrangement(ContentArrangement::Dynamic);
    if !header.is_empty() {
        table.set_header(header.iter().map(|name| safe(name.as_ref())));
    }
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

/// A name and a value on each line. A list takes a line for each item.
pub fn of_object(object: &Value) -> String {
    let mut rows = Vec::new();
    for (name, value) in object.as_object().into_iter().flatten() {
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(value), Vec::as_slice);
        let names = std::iter::once(name.clone()).chain(std::iter::repeat(String::new()));
        rows.extend(names.zip(items).map(|(name, item)| [name, cell_text(item)]));
    }
    render(&[""; 0], rows)
}

pub fn cell_text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
