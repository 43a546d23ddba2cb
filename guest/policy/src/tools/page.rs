//! Reads FOFA's reply to a search. Its rows are nearly always lists of strings, which take one
//! pass and one list for the whole page. Rows in any other form take a second, slower reading.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;

use serde::de::{DeserializeSeed, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::reply;
use crate::wit::Refusal;

/// One page of a search, as FOFA sent it.
pub(crate) struct Page<'a> {
    /// The cells, row after row, with one for each field sent. A borrowed one needs no escapes.
    pub(crate) cells: Vec<Cow<'a, str>>,
    /// The query as FOFA understood it.
    pub(crate) query: Value,
}

#[derive(Deserialize)]
struct Reply<Rows> {
    results: Option<Rows>,
    /// The number of all matches, not of this page's rows.
    #[serde(default)]
    size: Value,
    #[serde(default)]
    query: Value,
}

impl<'a> Page<'a> {
    /// Reads the reply to a search for the fields `sent`.
    pub(crate) fn read(json: &'a str, sent: &[String]) -> Result<Self, Refusal> {
        if let Ok(Reply::<StringRows> {
            results: Some(rows),
            query,
            ..
        }) = serde_json::from_str(json)
            && rows.widths.iter().all(|&width| width == sent.len())
        {
            return Ok(Self {
                cells: rows.cells,
                query,
            });
        }
        Self::read_any_form(json, sent)
    }

    fn read_any_form(json: &'a str, sent: &[String]) -> Result<Self, Refusal> {
        let reply: Reply<Vec<&RawValue>> = reply::read(json, "`results` is not a list of rows")?;
        let rows = match reply.results {
            Some(rows) => rows,
            None if reply::integer(&reply.size) == Some(0) => Vec::new(),
            None => return Err(Refusal::schema("it has no `results`")),
        };
        let mut cells = Vec::new();
        for (index, row) in rows.into_iter().enumerate() {
            let row = cells_of(row, sent).ok_or_else(|| {
                Refusal::schema(format_args!(
                    "row {} does not have the {} fields asked for",
                    index + 1,
                    sent.len()
                ))
            })?;
            cells.extend(row.into_iter().map(reply::text));
        }
        Ok(Self {
            cells,
            query: reply.query,
        })
    }
}

/// Takes exactly one cell for each of `sent`: from an array, from an object, or the bare value
/// that FOFA gives when one field was asked for.
fn cells_of<'a>(row: &'a RawValue, sent: &[String]) -> Option<Vec<&'a RawValue>> {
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

/// Rows that are lists of strings, with the cells of all of them in one list.
#[derive(Default)]
struct StringRows<'a> {
    cells: Vec<Cow<'a, str>>,
    /// The number of cells in each row.
    widths: Vec<usize>,
}

impl<'a> Deserialize<'a> for StringRows<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'a> Visitor<'a> for StringRows<'a> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of rows")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut rows: A) -> Result<Self, A::Error> {
        while let Some(width) = rows.next_element_seed(AppendRow(&mut self.cells))? {
            self.widths.push(width);
        }
        Ok(self)
    }
}

/// Adds one row's cells to a list, and gives their number.
struct AppendRow<'list, 'a>(&'list mut Vec<Cow<'a, str>>);

/// A string that serde borrows from the reply where it has no escapes.
#[derive(Deserialize)]
struct Cell<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> DeserializeSeed<'a> for AppendRow<'_, 'a> {
    type Value = usize;

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<usize, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'a> Visitor<'a> for AppendRow<'_, 'a> {
    type Value = usize;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a list of strings")
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut row: A) -> Result<usize, A::Error> {
        let before = self.0.len();
        while let Some(Cell(cell)) = row.next_element()? {
            self.0.push(cell);
        }
        Ok(self.0.len() - before)
    }
}
