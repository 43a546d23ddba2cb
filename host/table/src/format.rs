//! Rows as bytes, and cells as a spreadsheet can take them.

use std::borrow::Cow;
use std::path::Path;

use anyhow::Result;
use fofa_base::text;
use serde::Serializer;

/// A spreadsheet's cell holds this many UTF-16 units. In a CSV file, the rest would spill into
/// the rows below.
const MAX_CELL_UNITS: usize = 32_767;
const CLIP_MARK: &str = "…[clipped]";

/// A spreadsheet that is set to another separator starts a cell after each of these. It sees no
/// quotes that begin in the middle of what it takes for a cell, so quoting cannot prevent that.
const OTHER_SEPARATORS: [char; 5] = [';', '\t', '|', '\r', '\n'];
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// Without it, Excel reads a CSV file in the system's code page and garbles Chinese.
const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();

/// A file format that rows can be written in.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Jsonl,
    Xlsx,
    /// One value a line, for tools that read a list of targets.
    Txt,
}

impl Format {
    pub fn named(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "csv" => Some(Self::Csv),
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            "xlsx" => Some(Self::Xlsx),
            "txt" => Some(Self::Txt),
            _ => None,
        }
    }

    pub fn of_path(path: &Path) -> Option<Self> {
        Self::named(path.extension()?.to_str()?)
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Csv => "csv",
            Self::Jsonl => "jsonl",
            Self::Xlsx => "xlsx",
            Self::Txt => "txt",
        }
    }

    /// What comes before the rows.
    pub fn opening(self, columns: &[String], is_file: bool) -> Result<Vec<u8>> {
        let bom = if is_file { UTF8_BOM } else { &[] };
        match self {
            Self::Csv => Ok([bom, &self.encode(columns, &[columns.to_vec()])?].concat()),
            Self::Jsonl | Self::Xlsx | Self::Txt => Ok(Vec::new()),
        }
    }

    /// A list has no blank lines.
    pub fn has_line_for(self, row: &[String]) -> bool {
        self != Self::Txt || row.iter().any(|cell| !cell.is_empty())
    }

    /// For XLSX these are the lines of the spool: a JSON array a row.
    pub fn encode(self, columns: &[String], rows: &[Vec<String>]) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if self == Self::Csv {
            let mut writer = csv::Writer::from_writer(&mut bytes);
            for row in rows {
                for cell in row {
                    writer.write_field(clip(&escape_formula(cell)).as_bytes())?;
                }
                writer.write_record(None::<&[u8]>)?;
            }
            writer.flush()?;
        } else if self == Self::Txt {
            for row in rows.iter().filter(|row| self.has_line_for(row)) {
                // A line break in a stranger's title would add a target to the list.
                bytes.extend(
                    text::one_line(&row.concat(), usize::MAX)
                        .bytes()
                        .chain([b'\n']),
                );
            }
        } else {
            for row in rows {
                let mut json = serde_json::Serializer::new(&mut bytes);
                match self {
                    Self::Jsonl => json.collect_map(columns.iter().zip(row))?,
                    _ => json.collect_seq(row)?,
                }
                bytes.push(b'\n');
            }
        }
        Ok(bytes)
    }
}

/// CSV has no types, so text that a spreadsheet would run gets an apostrophe before it. A negative
/// number, such as an icon's hash, is left as it is.
fn escape_formula(cell: &str) -> Cow<'_, str> {
    let is_negative_number = cell
        .strip_prefix('-')
        .is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_digit() || b == b'.'));
    let starts_formula =
        cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(FORMULA_STARTS);
    let mut formulas = Vec::from_iter((starts_formula && !is_negative_number).then_some(0));
    let is_padding = |c: char| c == '"' || (c.is_whitespace() && !OTHER_SEPARATORS.contains(&c));
    for (at, separator) in cell.match_indices(OTHER_SEPARATORS) {
        let start = at + separator.len();
        let text = cell[start..].trim_start_matches(is_padding);
        formulas.extend(text.starts_with(FORMULA_STARTS).then_some(start));
    }
    if formulas.is_empty() {
        return Cow::Borrowed(cell);
    }
    let (mut escaped, mut copied) = (String::new(), 0);
    for start in formulas {
        escaped.extend([&cell[copied..start], "'"]);
        copied = start;
    }
    Cow::Owned(escaped + &cell[copied..])
}

/// The text that [`escape_formula`] was given, if this cell came from it.
pub fn unescape_formula(cell: &str) -> String {
    let pieces = cell.split_inclusive(OTHER_SEPARATORS);
    let plain: String = pieces
        .map(|piece| piece.strip_prefix('\'').unwrap_or(piece))
        .collect();
    if escape_formula(&plain) == cell {
        plain
    } else {
        cell.to_owned()
    }
}

/// Cuts a cell to the length that a spreadsheet can hold.
pub fn clip(cell: &str) -> Cow<'_, str> {
    if cell.len() <= MAX_CELL_UNITS || cell.encode_utf16().count() <= MAX_CELL_UNITS {
        return Cow::Borrowed(cell);
    }
    let mut units = CLIP_MARK.encode_utf16().count();
    let fits = |c: &char| {
        units += c.len_utf16();
        units <= MAX_CELL_UNITS
    };
    Cow::Owned(
        cell.chars()
            .take_while(fits)
            .chain(CLIP_MARK.chars())
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_escaped_formula_reads_back_as_it_was() {
        for (cell, escaped) in [
            ("=1+1", "'=1+1"),
            ("a;@b", "a;'@b"),
            ("-12.5", "-12.5"),
            ("'quoted'", "'quoted'"),
        ] {
            assert_eq!(escape_formula(cell), escaped);
            assert_eq!(unescape_formula(escaped), cell);
        }
    }
}
