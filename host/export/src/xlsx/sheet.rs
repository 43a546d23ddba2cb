//! A worksheet's XML. Every cell is an inline string, which never runs as a formula.

use std::io::{self, BufRead, Write};

use anyhow::Result;

use crate::format::{Row, clip};

/// The header row stays in view.
const OPENING: &str = concat!(
    r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?>"#,
    r#"<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">"#,
    r#"<sheetViews><sheetView workbookViewId="0">"#,
    r#"<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>"#,
    "</sheetView></sheetViews><sheetData>"
);
const CLOSING: &str = "</sheetData></worksheet>";

/// This attribute picks the second cell format of `styles.xml`.
const BOLD: &str = r#" s="1""#;

/// The spool has a JSON array on each line.
pub(super) fn write(out: &mut impl Write, columns: &[String], spool: impl BufRead) -> Result<()> {
    let letters: Vec<_> = (0..columns.len()).map(column_letters).collect();
    out.write_all(OPENING.as_bytes())?;
    write_row(out, 1, &letters, columns, BOLD)?;
    for (number, line) in (2..).zip(spool.lines()) {
        let cells: Row = serde_json::from_str(&line?)?;
        write_row(out, number, &letters, &cells, "")?;
    }
    Ok(out.write_all(CLOSING.as_bytes())?)
}

fn write_row(
    out: &mut impl Write,
    number: u64,
    letters: &[String],
    cells: &[String],
    style: &str,
) -> io::Result<()> {
    write!(out, r#"<row r="{number}">"#)?;
    for (column, cell) in letters.iter().zip(cells).filter(|(_, c)| !c.is_empty()) {
        let space = match cell.trim() == cell {
            true => "",
            false => r#" xml:space="preserve""#,
        };
        let text = escape(&clip(cell));
        write!(
            out,
            r#"<c r="{column}{number}"{style} t="inlineStr"><is><t{space}>{text}</t></is></c>"#
        )?;
    }
    out.write_all(b"</row>")
}

/// Columns count from 0, and are named A to Z, then AA.
fn column_letters(index: usize) -> String {
    let last = char::from(b'A' + (index % 26) as u8);
    match index / 26 {
        0 => last.to_string(),
        rest => format!("{}{last}", column_letters(rest - 1)),
    }
}

/// The format spells a character that XML cannot hold as `_xHHHH_`.
fn escape(text: &str) -> String {
    let mut xml = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '&' => xml.push_str("&amp;"),
            '<' => xml.push_str("&lt;"),
            '>' => xml.push_str("&gt;"),
            '\t' | '\n' => xml.push(c),
            '\0'..' ' | '\u{fffe}' | '\u{ffff}' => xml += &format!("_x{:04X}_", u32::from(c)),
            '_' if may_read_as_escape(&text.as_bytes()[at..]) => xml.push_str("_x005F_"),
            _ => xml.push(c),
        }
    }
    xml
}

/// The closing `_` may come from the escape of the next character.
fn may_read_as_escape(text: &[u8]) -> bool {
    matches!(text.first_chunk::<7>(), Some([b'_', b'x', digits @ .., b'_' | 0..0x20 | 0xef])
        if digits.iter().all(u8::is_ascii_hexdigit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        for (text, xml) in [
            ("<f>1&2</f>", "&lt;f&gt;1&amp;2&lt;/f&gt;"),
            ("a\r\n\0\u{ffff}", "a_x000D_\n_x0000__xFFFF_"),
            ("_x0041_ _x41_", "_x005F_x0041_ _x41_"),
            ("_x0041\0", "_x005F_x0041_x0000_"),
        ] {
            assert_eq!(escape(text), xml);
        }
    }

    #[test]
    fn columns_go_on_past_z() {
        let names = [0, 25, 26, 255].map(column_letters);
        assert_eq!(names, ["A", "Z", "AA", "IV"]);
    }
}
