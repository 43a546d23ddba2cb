//! Turns FOFA's rows into the caller's. This is the hot path, so an ordinary cell is borrowed from
//! the reply and copied once.

use std::borrow::Cow;

use fofa_arguments::Arguments;

use super::url;
use crate::arguments;
use crate::fields::{Field, IDENTIFYING, SEARCH, URL, URL_SOURCES};
use crate::output::Output;
use crate::scope::Scope;
use crate::wit::{Column, Refusal};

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

    /// Warns of the fields that the caller `named` and this format does not show.
    pub(crate) fn dropped_warning(self, named: &[String], fields: &[Field]) -> Option<String> {
        let columns = self.columns(fields);
        let is_named = |field: &Field| {
            named
                .iter()
                .any(|name| name.eq_ignore_ascii_case(field.asked))
        };
        let dropped = fields
            .iter()
            .filter(|field| is_named(field) && !columns.contains(field));
        let dropped: Vec<_> = dropped.map(|field| field.asked).collect();
        (!dropped.is_empty()).then(|| {
            format!(
                "format=compact leaves out `{}`. Use format=standard or raw to see every field.",
                dropped.join("`, `")
            )
        })
    }

    /// The fields that this format shows.
    pub(crate) fn columns<'a>(self, fields: &[Field<'a>]) -> Vec<Field<'a>> {
        let shown = |field: &Field| self != Self::Compact || COMPACT_FIELDS.contains(&field.name);
        fields.iter().copied().filter(shown).collect()
    }
}

/// Where in FOFA's row a column comes from.
enum Source {
    Cell(usize),
    Url([usize; 4]),
}

/// The rows that the caller may see, cleaned.
pub(crate) struct Table<'a> {
    /// The columns, of which there is at least one.
    columns: &'a [Field<'a>],
    /// The cells, row after row. Each is text, as FOFA's nearly always are; a borrowed one needs no
    /// escapes.
    cells: Vec<Cow<'a, str>>,
}

impl<'a> Table<'a> {
    /// Takes `columns` from the rows that are in scope. `cells` has the fields `sent`, row by
    /// row.
    pub(crate) fn read(
        mut cells: Vec<Cow<'a, str>>,
        sent: &[String],
        columns: &'a [Field<'a>],
        scope: Option<&Scope>,
        output: &mut Output,
    ) -> Result<Self, Refusal> {
        let place = |field: &str| {
            let place = sent.iter().position(|name| name == field);
            place.ok_or_else(|| Refusal::schema("it answers a search for other fields"))
        };
        let shown = columns.iter().map(|column| match column.name {
            URL => {
                let [host, ip, port, protocol] = URL_SOURCES.map(place);
                Ok(Source::Url([host?, ip?, port?, protocol?]))
            }
            name => place(name).map(Source::Cell),
        });
        let shown = shown.collect::<Result<Vec<_>, Refusal>>()?;
        let judged = scope.into_iter().flat_map(Scope::fields);
        let judged = judged
            .map(|field| Ok((field, place(field)?)))
            .collect::<Result<Vec<_>, Refusal>>()?;

        let width = sent.len().max(1);
        let mut table = Self {
            columns,
            cells: Vec::with_capacity(cells.len() / width * shown.len()),
        };
        for row in cells.chunks_exact_mut(width) {
            let admits = |scope: &Scope| {
                judged
                    .iter()
                    .any(|&(field, at)| scope.admits(field, &row[at]))
            };
            if scope.is_none_or(admits) {
                output.row += 1;
                table.cells.extend(shown.iter().map(|source| match *source {
                    Source::Cell(at) => output.clean(row[at].clone()),
                    Source::Url(places) => {
                        let parts = places.map(|at| &*row[at]);
                        output.clean_joined(url::build(parts).into(), &parts)
                    }
                }));
            } else {
                output.out_of_scope += 1;
            }
            // Freed row by row, a page of large cells is not held twice.
            row.fill(Cow::Borrowed(""));
        }
        Ok(table)
    }

    pub(crate) fn row_count(&self) -> usize {
        self.cells.len() / self.columns.len()
    }

    pub(crate) fn into_rows(self) -> Vec<Vec<String>> {
        let rows = self.cells.chunks(self.columns.len());
        rows.map(|row| row.iter().map(ToString::to_string).collect())
            .collect()
    }

    /// Those of this table's columns that are `wanted`.
    pub(crate) fn copy_columns(&self, wanted: &[Field]) -> Vec<Column> {
        let columns = self.columns.iter().enumerate();
        columns
            .filter(|(_, column)| wanted.contains(column))
            .map(|(index, column)| Column {
                name: column.asked.to_owned(),
                cells: (self.cells.iter().skip(index).step_by(self.columns.len()))
                    .map(ToString::to_string)
                    .collect(),
            })
            .collect()
    }

    /// Warns of each undocumented field that no row has a value for, since FOFA may answer a field
    /// that it does not know with an empty column.
    pub(crate) fn empty_column_warnings(&self) -> impl Iterator<Item = String> {
        let is_empty = |&(index, column): &(usize, &Field)| {
            let mut cells = self.cells.iter().skip(index).step_by(self.columns.len());
            SEARCH.undocumented.contains(&column.name)
                && !self.cells.is_empty()
                && cells.all(|cell| cell.is_empty())
        };
        self.columns
            .iter()
            .enumerate()
            .filter(is_empty)
            .map(|(_, column)| {
                format!(
                    "FOFA gave no value for `{}`, which it does not document. It may not have that \
                 field.",
                    column.asked
                )
            })
    }

    /// The JSON list of the rows, clipped to fit. `before_clipping` is called only if they do not fit.
    pub(crate) fn write(
        mut self,
        format: Format,
        output: &mut Output,
        before_clipping: impl FnOnce(&Self),
    ) -> String {
        let (open, close) = if format == Format::Raw {
            ('[', ']')
        } else {
            ('{', '}')
        };
        // The text before each column's cell. No field's name has a character that needs escaping.
        let lead = |(index, column): (usize, &Field)| {
            let lead = if index == 0 { open } else { ',' };
            match format {
                Format::Raw => lead.to_string(),
                Format::Standard | Format::Compact => format!("{lead}\"{}\":", column.asked),
            }
        };
        let leads: Vec<_> = self.columns.iter().enumerate().map(lead).collect();
        let row_frame = leads
            .iter()
            .map(|lead| lead.len() + r#""""#.len())
            .sum::<usize>()
            + "},".len();
        let frame = self.row_count() * row_frame + "[".len();
        let identifies = |column: &Field| IDENTIFYING.contains(&column.name);
        let identifying: Vec<_> = self.columns.iter().map(identifies).collect();
        if !output.has_room(&self.cells, frame) {
            before_clipping(&self);
            output.fit_cells(&mut self.cells, &identifying, frame);
        }

        let text_bytes: usize = self.cells.iter().map(|cell| cell.len()).sum();
        let mut out = String::with_capacity(frame + text_bytes);
        out.push('[');
        for (index, row) in self.cells.chunks_mut(leads.len()).enumerate() {
            if index > 0 {
                out.push(',');
            }
            for (lead, cell) in leads.iter().zip(row) {
                out.push_str(lead);
                match std::mem::take(cell) {
                    Cow::Borrowed(plain) => out.extend(["\"", plain, "\""]),
                    Cow::Owned(text) => {
                        out.push_str(&serde_json::to_string(&text).unwrap_or_default())
                    }
                }
            }
            out.push(close);
        }
        out.push(']');
        out
    }
}
