//! The interface `guarded` of `wit/plugin.wit`: the columns that guards need, whatever the caller
//! asked for.

use crate::fields::{self, ALIASES, Field, SEARCH, URL, URL_SOURCES};
use crate::manifest::Job;
use crate::output::Output;
use crate::settings::Settings;
use crate::tools::search::SearchCall;
use crate::wit::{Call, Column, Limits, Needs, Refusal, Search, Shaped};

pub fn describe_columns(settings: &str, columns: &[String]) -> Result<Needs, Refusal> {
    let settings = Settings::read(settings)?;
    let sent = fields::to_send(&select(columns, &settings)?, None);
    let in_url = URL_SOURCES.map(|source| (source, URL));
    let renamed = ALIASES
        .iter()
        .flat_map(|&(old, today)| [(old, today), (today, old)]);
    let copies = renamed.chain(in_url).chain([("host", "link")]);
    Ok(Needs {
        max_size: fields::size_cap(&sent),
        fields: sent,
        copies: copies
            .map(|(column, copy)| (column.to_owned(), copy.to_owned()))
            .collect(),
    })
}

/// The search's result, and those of `columns` that it lacks or has clipped.
pub fn shape_search(
    call: &Call,
    limits: &Limits,
    sent: &Search,
    reply: &str,
    columns: &[String],
) -> Result<(Shaped, Vec<Column>), Refusal> {
    let (Job::Search(style), arguments, settings) = crate::read(call)? else {
        return Err(Refusal::schema("it answers another kind of request"));
    };
    let output = Output::new(&settings, limits.max_result_bytes)?;
    let needed = select(columns, &settings)?;
    SearchCall::read(style, &arguments, &settings, limits)?.shape(sent, reply, output, &needed)
}

/// One field for each of `columns`, under that very name.
fn select<'a>(columns: &[String], settings: &'a Settings) -> Result<Vec<Field<'a>>, Refusal> {
    if let Some(denied) = columns.iter().find(|name| settings.denied.covers(name)) {
        return Err(Refusal::denied(format!(
            "The operator's denied_fields rule out `{denied}`."
        )));
    }
    let found = SEARCH.select(columns, settings)?;
    if fields::as_asked(&found) != columns {
        return Err(Refusal::argument(
            "Name each field by itself, as a result's column is named.",
        ));
    }
    Ok(found)
}
