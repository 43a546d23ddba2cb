//! The three search tools. They differ only in where the query and the page come from.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::rows::{self, Format};
use crate::arguments::Arguments;
use crate::fields::{self, Field};
use crate::query::risk::{self, Risk};
use crate::query::{Query, builder};
use crate::reply;
use crate::wit::{Limits, Paging, Refusal, Search, Shaped};

#[derive(Clone, Copy)]
pub(crate) enum Style {
    Typed,
    Structured,
    Next,
}

pub(crate) struct SearchCall {
    query: Query,
    fields: Vec<Field>,
    format: Format,
    /// As asked for, before FOFA's cap.
    size: u32,
    full: bool,
    paging: Paging,
    risk: Risk,
}

#[derive(Deserialize)]
struct Reply<'a> {
    #[serde(borrow)]
    results: Option<Vec<&'a RawValue>>,
    /// All matches, not the rows of this page.
    #[serde(default)]
    size: Value,
    #[serde(default)]
    query: Value,
}

impl SearchCall {
    pub(crate) fn read(
        style: Style,
        arguments: &Arguments,
        limits: &Limits,
    ) -> Result<Self, Refusal> {
        let text = match style {
            Style::Structured => builder::build(arguments)?,
            Style::Typed | Style::Next => arguments.required("query")?,
        };
        let query = Query::read(text, limits)?;
        let fields = fields::SEARCH.select(&arguments.list("fields")?)?;
        let format = Format::read(arguments, &fields)?;
        let paging = match style {
            Style::Next => Paging::Cursor,
            Style::Typed | Style::Structured => Paging::Page(arguments.count("page")?.unwrap_or(1)),
        };
        let (size, max) = (
            arguments.count("size")?.unwrap_or(limits.default_size()),
            limits.max_page_size,
        );
        if size > max {
            return Err(Refusal::denied(format!(
                "`size` is above FOFA_MAX_PAGE_SIZE. Use size={max} or less, and fofa_search_next for more rows."
            )));
        }
        let full = arguments.flag("full")?;
        let risk = Risk::judge(&query.tree, full);
        risk.allow(arguments.flag("confirm")?)?;
        Ok(Self {
            query,
            fields,
            format,
            size,
            full,
            paging,
            risk,
        })
    }

    /// The format plays no part in this, so a caller may change it from page to page.
    pub(crate) fn request(self) -> Search {
        Search {
            query: self.query.text,
            fields: fields::to_send(&self.fields),
            size: self.size.min(fields::size_cap(&self.fields)),
            full: self.full,
            paging: self.paging,
        }
    }

    pub(crate) fn shape(self, sent: &Search, reply: &str) -> Result<Shaped, Refusal> {
        let reply: Reply = reply::read(reply, "`results` is not a list of rows")?;
        let rows = match reply.results {
            Some(rows) => rows,
            None if reply::integer(&reply.size) == Some(0) => Vec::new(),
            None => return Err(Refusal::schema("it has no `results`")),
        };
        let columns = self.format.columns(&self.fields);
        let mut details = json!({
            "format": self.format.name(),
            "query": self.query.text,
            "fields": fields::as_asked(&self.fields),
            "risk": self.risk.to_json(),
        });
        reply::add_executed_query(&mut details, &reply.query);

        let mut warnings = self.query.warnings;
        let cap = fields::size_cap(&self.fields);
        if self.size > cap && sent.size == cap {
            warnings.push(format!(
                "size was lowered to {cap}, the most that FOFA gives at once with these fields."
            ));
        }
        if sent.full {
            warnings.push(risk::FULL.to_owned());
        }
        Ok(Shaped {
            data: rows::write(&rows, &sent.fields, &columns, self.format)?,
            columns: columns
                .iter()
                .map(|column| column.asked.to_owned())
                .collect(),
            summary: json!({"count": rows.len()}).to_string(),
            details: details.to_string(),
            warnings,
        })
    }
}
