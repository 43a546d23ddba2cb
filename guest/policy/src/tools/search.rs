//! The three search tools. They differ only in where the query and the page come from.

use fofa_arguments::Arguments;
use serde_json::json;

use super::page::Page;
use super::rows::{Format, Table};
use crate::arguments;
use crate::fields::{self, Field};
use crate::output::Output;
use crate::query::risk::{self, Risk};
use crate::query::{Query, builder};
use crate::scope::Scope;
use crate::settings::Settings;
use crate::wit::{Column, Limits, Paging, Refusal, Search, Shaped};

#[derive(Clone, Copy)]
pub(crate) enum Style {
    Typed,
    Structured,
    Next,
}

pub(crate) struct SearchCall<'a> {
    scope: Option<&'a Scope>,
    query: Query,
    fields: Vec<Field<'a>>,
    format: Format,
    /// The page size as it was asked for, before FOFA's cap.
    size: u32,
    full: bool,
    paging: Paging,
    risk: Risk,
}

impl<'a> SearchCall<'a> {
    pub(crate) fn read(
        style: Style,
        arguments: &Arguments,
        settings: &'a Settings,
        limits: &Limits,
    ) -> Result<Self, Refusal> {
        let text = match style {
            Style::Structured => builder::build(arguments)?,
            Style::Typed | Style::Next => arguments.required_text("query")?,
        };
        let mut query = Query::read(text, settings, limits)?;
        let named = arguments.list("fields")?;
        let fields = fields::SEARCH.select(&named, settings)?;
        let format = Format::read(arguments, &fields)?;
        query
            .warnings
            .extend(format.dropped_warning(&named, &fields));
        let paging = match style {
            Style::Next => Paging::Cursor,
            Style::Typed | Style::Structured => match arguments::count(arguments, "page")? {
                Some(u32::MAX) => {
                    return Err(arguments::wrong("page", &format!("below {}", u32::MAX)));
                }
                page => Paging::Page(page.unwrap_or(1)),
            },
        };
        let (size, max) = (
            arguments::count(arguments, "size")?.unwrap_or(limits.default_size()),
            limits.max_page_size,
        );
        if size > max {
            return Err(Refusal::denied(format!(
                "`size` is above FOFA_MAX_PAGE_SIZE. Use size={max} or less, and \
                 fofa_search_next for more rows."
            )));
        }
        let full = arguments.flag("full")?;
        let risk = Risk::judge(&query.tree, full);
        risk.allow(&query, arguments.flag("confirm")?)?;
        Ok(Self {
            scope: settings.scope.as_ref(),
            query,
            fields,
            format,
            size,
            full,
            paging,
            risk,
        })
    }

    /// The request for FOFA. The format plays no part in it, so a caller may change it from page to
    /// page.
    pub(crate) fn request(self) -> Search {
        let fields = fields::to_send(&self.fields, self.scope);
        Search {
            query: self.query.to_send,
            size: self.size.min(fields::size_cap(&fields)),
            fields,
            full: self.full,
            paging: self.paging,
        }
    }

    /// The result, and those of the columns `for_guards` that it lacks or has clipped.
    pub(crate) fn shape(
        self,
        sent: &Search,
        reply: &str,
        mut output: Output,
        for_guards: &[Field],
    ) -> Result<(Shaped, Vec<Column>), Refusal> {
        let page = Page::read(reply, &sent.fields)?;
        let columns = self.format.columns(&self.fields);
        let mut details = json!({
            "format": self.format.name(),
            "query": self.query.text,
            "fields": fields::as_asked(&self.fields),
            "risk": self.risk.to_json(),
        });
        output.add_executed_query(&mut details, &page.query);

        let mut warnings = self.query.warnings;
        let cap = fields::size_cap(&sent.fields);
        if self.size > cap && sent.size == cap && !output.is_for_file() {
            let fields = if cap < fields::size_cap(&fields::to_send(&self.fields, None)) {
                "the fields that the operator's guards need"
            } else {
                "these fields"
            };
            warnings.push(format!(
                "size was lowered to {cap}, the most that FOFA gives at once with {fields}."
            ));
        }
        if sent.full {
            warnings.push(risk::FULL.to_owned());
        }
        let (shown, unasked): (Vec<_>, Vec<_>) = for_guards
            .iter()
            .copied()
            .partition(|field| columns.contains(field));
        let mut whole = Vec::new();
        if !unasked.is_empty() {
            // What is redacted in these columns is not counted in the caller's summary.
            let (cells, mut untallied) = (page.cells.clone(), output.clone());
            let table = Table::read(cells, &sent.fields, &unasked, self.scope, &mut untallied)?;
            whole = table.copy_columns(&unasked);
        }
        let table = Table::read(page.cells, &sent.fields, &columns, self.scope, &mut output)?;
        warnings.extend(table.empty_column_warnings());
        let summary = json!({"count": table.row_count()});
        let data = table.write(self.format, &mut output, |unclipped| {
            whole.extend(unclipped.copy_columns(&shown));
        });
        let shaped = Shaped {
            columns: columns
                .iter()
                .map(|column| column.asked.to_owned())
                .collect(),
            details: details.to_string(),
            ..output.finish(data, summary, warnings)
        };
        Ok((shaped, whole))
    }
}
