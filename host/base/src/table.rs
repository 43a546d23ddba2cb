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
    // Some terminals give no size, as in a container that has just started.
    if table.width() == Some(0) {
        table.set_content_arrangement(ContentArrangement::Disabled);
    }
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

/// A name and a value on each line. What is nested gets a dotted name.
pub fn of_object(object: &Value) -> String {
    let mut rows = Vec::new();
    flatten("", object, &mut rows);
    render(&[""; 0], rows)
}

fn flatten(name: &str, value: &Value, rows: &mut Vec<[String; 2]>) {
    let mut nested =
        |key: &str, value| flatten(format!("{name}.{key}").trim_start_matches('.'), value, rows);
    match value {
        Value::Null => {}
        Value::Object(members) => members.iter().for_each(|(key, value)| nested(key, value)),
        Value::Array(items) if items.iter().any(Value::is_object) => {
            (1..)
                .zip(items)
                .for_each(|(number, item): (u32, _)| nested(&number.to_string(), item));
        }
        // A line an item, since a long list would be cut.
        Value::Array(items) => {
            let names = std::iter::once(name).chain(std::iter::repeat(""));
            rows.extend(
                names
                    .zip(items)
                    .map(|(name, item)| [name.to_owned(), text::cell(item)]),
            );
        }
        scalar => rows.push([name.to_owned(), text::cell(scalar)]),
    }
}
