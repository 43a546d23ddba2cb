//! A tool's parameters: their schema, and the check that a call names no others.

use fofa_arguments::{ArgumentError, Arguments};
use fofa_dsl::excerpt;
use serde_json::{Map, Value, json};

use crate::fields::{self, Catalogue};
use crate::settings::Settings;
use crate::spelling;
use crate::wit::{Limits, Refusal};

pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) kind: ParameterKind,
    pub(crate) description: &'static str,
}

pub(crate) enum ParameterKind {
    Required,
    /// A filter, named for its query key.
    Filter,
    Flag,
    /// A whole number from 1.
    Count {
        default: u32,
        max: Option<u32>,
    },
    /// A count whose default and maximum are the operator's.
    PageSize,
    /// A list of this catalogue's fields.
    Fields(&'static Catalogue),
    /// One of these choices, of which the first is the default.
    Choice(&'static [&'static str]),
}

/// A tool's parameters, in groups that tools share.
pub(crate) type Parameters = &'static [&'static [Parameter]];

/// A flat schema with one `type` a property, which is all that some clients can read.
pub(crate) fn schema(parameters: Parameters, settings: &Settings, limits: &Limits) -> Value {
    let count = |default: u32, max: Option<u32>| {
        let mut property = json!({"type": "integer", "default": default, "minimum": 1});
        if let Some(max) = max {
            property["maximum"] = max.into();
        }
        property
    };
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for parameter in parameters.iter().copied().flatten() {
        let mut property = match parameter.kind {
            ParameterKind::Required => {
                required.push(parameter.name);
                json!({"type": "string"})
            }
            ParameterKind::Filter if settings.denied.covers(parameter.name) => continue,
            ParameterKind::Filter => json!({"type": "string", "default": ""}),
            ParameterKind::Flag => json!({"type": "boolean", "default": false}),
            ParameterKind::Count { default, max } => count(default, max),
            ParameterKind::PageSize => count(limits.default_size(), Some(limits.max_page_size)),
            ParameterKind::Fields(catalogue) => {
                let default =
                    fields::as_asked(&catalogue.select(&[], settings).unwrap_or_default());
                json!({"type": "array", "items": {"type": "string"}, "default": default})
            }
            ParameterKind::Choice(choices) => {
                json!({"type": "string", "enum": choices, "default": choices.first()})
            }
        };
        property["description"] = parameter.description.into();
        properties.insert(parameter.name.to_owned(), property);
    }
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

impl Limits {
    pub(crate) fn default_size(&self) -> u32 {
        self.default_page_size.min(self.max_page_size)
    }
}

/// Reads a call's arguments, and refuses any that is not among `parameters`.
pub(crate) fn parse(json: &str, parameters: Parameters) -> Result<Arguments, Refusal> {
    let arguments = Arguments::parse(json)?;
    let all = parameters.iter().copied().flatten();
    let names: Vec<_> = all.map(|parameter| parameter.name).collect();
    match arguments.unknown(|name| names.contains(&name)) {
        Some(unknown) => Err(unknown_argument(unknown, &names)),
        None => Ok(arguments),
    }
}

/// Reads a count for a request, which holds 32 bits. A larger one reads as the largest.
pub(crate) fn count(arguments: &Arguments, name: &str) -> Result<Option<u32>, Refusal> {
    let count = arguments.count(name)?;
    Ok(count.map(|count| count.try_into().unwrap_or(u32::MAX)))
}

pub(crate) fn wrong(name: &str, expected: &str) -> Refusal {
    ArgumentError::new(name, expected).into()
}

fn unknown_argument(unknown: &str, names: &[&str]) -> Refusal {
    // What other search tools call ours.
    let meant = match unknown {
        "limit" | "page_size" | "per_page" | "max_results" => "size",
        "q" | "search" | "keyword" => "query",
        "ip" | "target" => "host",
        "size" | "top" => "top_n",
        other => other,
    };
    let hint = spelling::hint(meant, names.iter().copied());
    let known = if names.is_empty() {
        "none of its own".to_owned()
    } else {
        names.join(", ")
    };
    Refusal::argument(format!(
        "Unknown argument `{}`.{hint} This tool takes: {known}.",
        excerpt(unknown)
    ))
}
