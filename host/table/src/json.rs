//! JSON objects as rows: one after another, as in JSON Lines, or in an array.

use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;

use anyhow::{Result, bail, ensure};
use fofa_base::text;
use serde::Deserialize;
use serde_json::{Deserializer, Map, Value};

use crate::source::Source;
use crate::{LineCounter, MAX_COLUMNS, MAX_ROW_BYTES, Row, Visit, trimmed};

type Object = Map<String, Value>;

/// What may stand between two objects, with the bytes of a byte order mark and of Ctrl-Z.
const BETWEEN_OBJECTS: &[u8] = b" \t\r\n,\xef\xbb\xbf\x1a";

/// Whether a file that begins with `text` is JSON. A title such as `[Assets]` is not.
pub fn begins(text: &str) -> bool {
    let items = text.strip_prefix('[').map(str::trim_start);
    text.starts_with('{') || items.is_some_and(|items| items.starts_with(['{', '[', ']', '"']))
}

/// The keys of all objects, in lower case. An object may leave out a key that a later one has.
pub fn keys(source: &Source) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    each_object(source, &mut |line, object| {
        for key in object.keys().map(|key| column_name(key)) {
            if !keys.contains(&key) {
                keys.push(key);
            }
            ensure!(
                keys.len() <= MAX_COLUMNS,
                "by line {line} it has more than {MAX_COLUMNS} keys"
            );
        }
        Ok(ControlFlow::Continue(()))
    })?;
    Ok(keys)
}

pub fn each_row(source: &Source, keys: &[String], visit: Visit) -> Result<()> {
    each_object(source, &mut |line, object| {
        let mut cells = vec![String::new(); keys.len()];
        for (key, value) in object {
            let key = column_name(&key);
            if let Some(place) = keys.iter().position(|known| *known == key) {
                cells[place] = cell(&value);
            }
        }
        visit(Row { line, cells })
    })
}

fn column_name(key: &str) -> String {
    trimmed(key).to_lowercase()
}

fn cell(value: &Value) -> String {
    match value {
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        Value::String(text) => trimmed(text),
        other => text::cell(other),
    }
}

fn each_object(
    source: &Source,
    visit: &mut dyn FnMut(u64, Object) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut text = source.text()?;
    let mut lines = LineCounter::default();
    let mut open_array = None;
    while let Some(&next) = text.fill_buf()?.first() {
        let line = lines.line();
        match next {
            b'{' => {
                let object = read_object(source, &mut text, &mut lines)?;
                if visit(line, object)?.is_break() {
                    return Ok(());
                }
                continue;
            }
            b'[' if open_array.is_none() => open_array = Some(line),
            b']' if open_array.is_some() => open_array = None,
            _ if BETWEEN_OBJECTS.contains(&next) => {}
            _ => {
                bail!("line {line} has something other than a JSON object, which each row must be")
            }
        }
        lines.pass(&[next]);
        text.consume(1);
    }
    match open_array {
        Some(line) => bail!("the array of line {line} is never closed, so the file is cut short"),
        None => Ok(()),
    }
}

fn read_object(source: &Source, text: &mut impl Read, lines: &mut LineCounter) -> Result<Object> {
    let line = lines.line();
    let mut recorder = Recorder {
        reader: text.take(MAX_ROW_BYTES as u64),
        bytes: Vec::new(),
    };
    let object = Object::deserialize(&mut Deserializer::from_reader(&mut recorder));
    ensure!(
        recorder.bytes.len() < MAX_ROW_BYTES,
        "the object on line {line} is longer than {} MiB",
        MAX_ROW_BYTES >> 20
    );
    source.encoding.check(&recorder.bytes, line)?;
    lines.pass(&recorder.bytes);
    match object {
        Ok(object) => Ok(object),
        Err(error) if error.is_eof() => bail!("the object on line {line} is cut short"),
        Err(error) => {
            // The parser counts its lines from the start of the object.
            let message = error.to_string();
            let cause = message.split(" at line ").next().unwrap_or_default();
            bail!("the object on line {line} is not valid JSON: {cause}")
        }
    }
}

/// A reader that keeps what was read through it.
struct Recorder<R> {
    reader: R,
    bytes: Vec<u8>,
}

impl<R: Read> Read for Recorder<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.bytes.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}
