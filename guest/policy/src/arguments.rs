//! A tool's parameters: their schema, and the reading of what a client really sends for them.
//!
//! Clients send numbers, booleans and lists as strings, and `null` or `""` for what is absent.

use fofa_dsl::excerpt;
use serde_json::{Map, Value, json};

use crate::fields::{self, Catalogue};
use crate::settings::Settings;
use crate::spelling;
use crate::wit::{Limits, Refusal};

pub(crate) struct Parameter {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) description: &'static str,
}

pub(crate) enum Kind {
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
    /// One of these; the first by default.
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
            Kind::Required => {
                required.push(parameter.name);
                json!({"type": "string"})
            }
            Kind::Filter if settings.denied.covers(parameter.name) => continue,
            Kind::Filter => json!({"type": "string", "default": ""}),
            Kind::Flag => json!({"type": "boolean", "default": false}),
            Kind::Count { default, max } => count(default, max),
            Kind::PageSize => count(limits.default_size(), Some(limits.max_page_size)),
            Kind::Fields(catalogue) => {
                let default =
                    fields::as_asked(&catalogue.select(&[], settings).unwrap_or_default());
                json!({"type": "array", "items": {"type": "string"}, "default": default})
            }
            Kind::Choice(choices) => {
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

/// The arguments that were given, all of them known to the tool.
pub(crate) struct Arguments(Map<String, Value>);

impl Arguments {
    pub(crate) fn parse(json: &str, parameters: Parameters) -> Result<Self, Refusal> {
        let mut given = match serde_json::from_str(json) {
            Ok(Value::Object(given)) => given,
            Ok(Value::Null) => Map::new(),
            _ => return Err(Refusal::argument("Send the arguments as one JSON object.")),
        };
        given.retain(|_, value| {
            !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
        });
        let names = || {
            parameters
                .iter()
                .copied()
                .flatten()
                .map(|parameter| parameter.name)
        };
        match given
            .keys()
            .find(|given| names().all(|name| name != *given))
        {
            Some(unknown) => Err(unknown_argument(unknown, &names().collect::<Vec<_>>())),
            None => Ok(Self(given)),
        }
    }

    pub(crate) fn required(&self, name: &str) -> Result<String, Refusal> {
        self.text(name)?.ok_or_else(|| {
            Refusal::argument(format!("`{name}` is required, and must not be empty."))
        })
    }

    pub(crate) fn text(&self, name: &str) -> Result<Option<String>, Refusal> {
        self.0
            .get(name)
            .map(|value| scalar(value).ok_or_else(|| wrong(name, "one string")))
            .transpose()
    }

    pub(crate) fn flag(&self, name: &str) -> Result<bool, Refusal> {
        let Some(value) = self.0.get(name) else {
            return Ok(false);
        };
        match scalar(value)
            .unwrap_or_default()
            .trim()
            .to_ascii_lowercase()
            .as_str()
        {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(wrong(name, "true or false")),
        }
    }

    /// A whole number from 1. One too large for the type reads as the largest.
    pub(crate) fn count(&self, name: &str) -> Result<Option<u32>, Refusal> {
        let Some(value) = self.0.get(name) else {
            return Ok(None);
        };
        let number = match value {
            Value::String(text) => serde_json::from_str(text)
                .ok()
                .as_ref()
                .and_then(Value::as_f64),
            _ => value.as_f64(),
        };
        match number {
            Some(number) if number >= 1.0 && number.fract() == 0.0 => Ok(Some(number as u32)),
            _ => Err(wrong(name, "a whole number, 1 or more")),
        }
    }

    /// The items of an array, of an array written as a string, or of text between commas.
    pub(crate) fn list(&self, name: &str) -> Result<Vec<String>, Refusal> {
        let Some(value) = self.0.get(name) else {
            return Ok(Vec::new());
        };
        let decoded = value
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok())
            .filter(Value::is_array);
        let parts = match decoded.as_ref().unwrap_or(value) {
            Value::Array(parts) => parts.as_slice(),
            single => std::slice::from_ref(single),
        };
        let mut items = Vec::new();
        for part in parts {
            let part = scalar(part).ok_or_else(|| wrong(name, "a list of strings"))?;
            let split = part.split([',', '，', '\n']).map(str::trim);
            items.extend(split.filter(|item| !item.is_empty()).map(str::to_owned));
        }
        Ok(items)
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

pub(crate) fn wrong(name: &str, expected: &str) -> Refusal {
    Refusal::argument(format!("`{name}` must be {expected}."))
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
