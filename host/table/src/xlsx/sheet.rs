//! A worksheet's XML. Every cell is an inline string, which never runs as a formula.

use std::io::{self, Write};

use anyhow::Result;

use crate::format::clip;

pub const NAMESPACE: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";

/// The header row stays in view.
const VIEW: &str = concat!(
    r#"<sheetViews><sheetView workbookViewId="0">"#,
    r#"<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>"#,
    "</sheetView></sheetViews>"
);

/// This attribute picks the second cell format of `styles.xml`.
const BOLD: &str = r#" s="1""#;

/// Widths come before the rows in the file, so they are judged by this many.
const SAMPLE_ROWS: usize = 100;

/// In characters. The margin leaves room for a filter's button, and a wider column fills the screen.
const WIDTH_MARGIN: usize = 4;
const MAX_WIDTH: usize = 60;

pub type AddRow<'a> = &'a mut dyn FnMut(&[String]) -> Result<()>;

/// Gives the range of cells that the sheet fills, and what `rows` returns.
pub(super) fn write<T>(
    out: &mut impl Write,
    columns: &[String],
    rows: impl FnOnce(AddRow) -> Result<T>,
) -> Result<(String, T)> {
    let letters: Vec<_> = (0..columns.len().max(1)).map(column_letters).collect();
    let (mut sample, mut count) = (Some(vec![columns.to_vec()]), 1);
    let returned = rows(&mut |cells| {
        count += 1;
        if let Some(sample) = sample.take_if(|sample| sample.len() > SAMPLE_ROWS) {
            open(out, &letters, &sample)?;
        }
        match &mut sample {
            Some(sample) => sample.push(cells.to_vec()),
            None => write_row(out, count, &letters, cells, "")?,
        }
        Ok(())
    })?;
    if let Some(sample) = sample {
        open(out, &letters, &sample)?;
    }
    let last = &letters[letters.len() - 1];
    // A port is text here, and Excel would mark each one as a likely mistake.
    write!(
        out,
        r#"</sheetData><autoFilter ref="A1:{last}{count}"/><ignoredErrors><ignoredError sqref="A1:{last}{count}" numberStoredAsText="1"/></ignoredErrors></worksheet>"#
    )?;
    Ok((format!("$A$1:${last}${count}"), returned))
}

/// Writes the sheet up to the end of its first rows, the header among them.
fn open(out: &mut impl Write, letters: &[String], first_rows: &[Vec<String>]) -> io::Result<()> {
    write!(
        out,
        r#"<?xml version="1.0" encoding="UTF-8" standalone="yes"?><worksheet xmlns="{NAMESPACE}">{VIEW}<cols>"#
    )?;
    for column in 0..letters.len() {
        // Chinese characters are twice as wide.
        let width = |cell: &String| {
            cell.chars()
                .take(MAX_WIDTH)
                .map(|c| if c.is_ascii() { 1 } else { 2 })
                .sum::<usize>()
        };
        let widest = first_rows
            .iter()
            .filter_map(|row| row.get(column))
            .map(width)
            .max();
        let (number, width) = (
            column + 1,
            MAX_WIDTH.min(widest.unwrap_or(0) + WIDTH_MARGIN),
        );
        write!(
            out,
            r#"<col min="{number}" max="{number}" width="{width}" customWidth="1"/>"#
        )?;
    }
    out.write_all(b"</cols><sheetData>")?;
    for (number, cells) in (1..).zip(first_rows) {
        write_row(
            out,
            number,
            letters,
            cells,
            if number == 1 { BOLD } else { "" },
        )?;
    }
    Ok(())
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
        let space = if cell.trim() == cell {
            ""
        } else {
            r#" xml:space="preserve""#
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
