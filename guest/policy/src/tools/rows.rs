//! Writes FOFA's rows in the caller's format. This is the hot path, so a cell is copied as the
//! JSON text that it came as, and never decoded.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::arguments::{self, Arguments};
use crate::fields::Field;
use crate::wit::Refusal;

const COMPACT_FIELDS: &[&str] = &["ip", "port", "protocol", "host", "domain", "title"];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Standard,
    Compact,
    Raw,
}

impl Format {
    const ALL: [Self; 3] = [Self::Standard, Self::Compact, Self::Raw];
    pub(crate) const NAMES: &[&str] = &[
        Self::Standard.name(),
        Self::Compact.name(),
        Self::Raw.name(),
    ];

    pub(crate) const fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Compact => "compact",
            Self::Raw => "raw",
        }
    }

    pub(crate) fn read(arguments: &Arguments, fields: &[Field]) -> Result<Self, Refusal> {
        let Some(name) = arguments.text("format")? else {
            return Ok(Self::Standard);
        };
        let format = Self::ALL
            .into_iter()
            .find(|format| format.name().eq_ignore_ascii_case(name.trim()));
        let format =
            format.ok_or_else(|| arguments::wrong("format", "standard, compact or raw"))?;
        if format.columns(fields).is_empty() {
            return Err(Refusal::argument(format!(
                "format=compact shows only {}, and `fields` has none of them. Use format=standard.",
                COMPACT_FIELDS.join(", ")
            )));
        }
        Ok(format)
    }

    /// Those of `fields` that this format shows.
    pub(crate) fn columns(self, fields: &[Field]) -> Vec<Field> {
        let shown = |field: &Field| self != Self::Compact || COMPACT_FIELDS.contains(&field.name);
        fields.iter().copied().filter(shown).collect()
    }
}

/// The JSON list of `rows`, whose cells are those of the fields `sent`, showing `columns`.
pub(crate) fn write(
    rows: &[&RawValue],
    sent: &[String],
    columns: &[Field],
    format: Format,
) -> Result<String, Refusal> {
    let (open, close) = if format == Format::Raw {
        ('[', ']')
    } else {
        ('{', '}')
    };
    // For each column, the text that comes before its cell, and the cell's place in FOFA's row.
    let mut layout = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let lead = if index == 0 { open } else { ',' };
        // Names come from our own tables, so they need no escaping.
        let lead = if format == Format::Raw {
            lead.to_string()
        } else {
            format!("{lead}\"{}\":", column.asked)
        };
        let place = sent.iter().position(|name| name == column.name);
        layout.push((
            lead,
            place.ok_or_else(|| Refusal::schema("it answers a search for other fields"))?,
        ));
    }

    let leads: usize = layout.iter().map(|(lead, _)| lead.len()).sum();
    let mut out = String::with_capacity(rows.iter().map(|row| row.get().len() + leads).sum());
    out.push('[');
    for (index, row) in rows.iter().enumerate() {
        let cells = cells(row, sent).ok_or_else(|| {
            Refusal::schema(format_args!(
                "row {} does not have the {} fields asked for",
                index + 1,
                sent.len()
            ))
        })?;
        if index > 0 {
            out.push(',');
        }
        for (lead, place) in &layout {
            out.push_str(lead);
            write_cell(&mut out, cells[*place].get());
        }
        out.push(close);
    }
    out.push(']');
    Ok(out)
}

/// Exactly one cell for each of `sent`, from an array, an object, or the bare value that FOFA gives
/// when one field was asked for.
fn cells<'a>(row: &'a RawValue, sent: &[String]) -> Option<Vec<&'a RawValue>> {
    let cells = match row.get().as_bytes().first()? {
        b'[' => serde_json::from_str(row.get()).ok()?,
        b'{' => {
            let named: BTreeMap<String, &RawValue> = serde_json::from_str(row.get()).ok()?;
            sent.iter()
                .map(|name| named.get(name).copied())
                .collect::<Option<_>>()?
        }
        _ => vec![row],
    };
    (cells.len() == sent.len()).then_some(cells)
}

/// Every cell leaves as a string, as FOFA's nearly always are.
fn write_cell(out: &mut String, json: &str) {
    match json {
        "null" => out.push_str("\"\""),
        _ if json.starts_with('"') => out.push_str(json),
        _ => out.push_str(&Value::from(json).to_string()),
    }
}
