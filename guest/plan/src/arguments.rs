//! A method's parameters. One declaration gives both the schema and the check.
//!
//! Clients send numbers and lists as strings, and `null` or `""` for what is absent.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};

use crate::{Refusal, Result};

pub struct Parameter {
    name: &'static str,
    description: &'static str,
    kind: Kind,
    is_required: bool,
}

enum Kind {
    Text {
        max_chars: usize,
    },
    List {
        max_items: usize,
        max_chars: usize,
    },
    Count {
        range: RangeInclusive<u32>,
        default: u32,
    },
}

impl Parameter {
    pub const fn text(name: &'static str, max_chars: usize, description: &'static str) -> Self {
        Self::new(name, description, Kind::Text { max_chars })
    }

    /// A list of strings, each of at most `max_chars`.
    pub const fn list(
        name: &'static str,
        max_items: usize,
        max_chars: usize,
        description: &'static str,
    ) -> Self {
        Self::new(
            name,
            description,
            Kind::List {
                max_items,
                max_chars,
            },
        )
    }

    pub const fn count(
        name: &'static str,
        range: RangeInclusive<u32>,
        default: u32,
        description: &'static str,
    ) -> Self {
        Self::new(name, description, Kind::Count { range, default })
    }

    pub const fn required(mut self) -> Self {
        self.is_required = true;
        self
    }

    const fn new(name: &'static str, description: &'static str, kind: Kind) -> Self {
        Self {
            name,
            description,
            kind,
            is_required: false,
        }
    }

    fn schema(&self) -> Value {
        let mut schema = match &self.kind {
            Kind::Text { max_chars } => json!({"type": "string", "maxLength": max_chars}),
            Kind::List { max_items, .. } => {
                json!({"type": "array", "items": {"type": "string"}, "maxItems": max_items})
            }
            Kind::Count { range, default } => {
                json!({"type": "integer", "default": default, "minimum": range.start(), "maximum": range.end()})
            }
        };
        schema["description"] = self.description.into();
        schema
    }

    /// The value in its declared type, or null if it is absent.
    fn read(&self, given: &Value) -> Result<Value> {
        let must = |what: String| Refusal::argument(format!("`{}` must be {what}.", self.name));
        let fits = |text: &String, max_chars| text.chars().count() <= max_chars;
        let value = match self.kind {
            Kind::Text { max_chars } => {
                let text = scalar(given).filter(|text| fits(text, max_chars));
                let text = text
                    .ok_or_else(|| must(format!("one string of at most {max_chars} characters")))?;
                json!((!text.is_empty()).then_some(text))
            }
            Kind::List {
                max_items,
                max_chars,
            } => {
                let items = items(given).filter(|items| {
                    items.len() <= max_items && items.iter().all(|item| fits(item, max_chars))
                });
                let items = items.ok_or_else(|| {
                    must(format!("a list of at most {max_items} strings, each of at most {max_chars} characters"))
                })?;
                json!((!items.is_empty()).then_some(items))
            }
            Kind::Count { ref range, default } => {
                let count = scalar(given).and_then(|text| match text.as_str() {
                    "" => Some(default),
                    digits => digits.strip_suffix(".0").unwrap_or(digits).parse().ok(),
                });
                let wrong = || {
                    must(format!(
                        "a whole number from {} to {}",
                        range.start(),
                        range.end()
                    ))
                };
                count
                    .filter(|count| range.contains(count))
                    .ok_or_else(wrong)?
                    .into()
            }
        };
        if self.is_required && value.is_null() {
            return Err(must("given, and not empty".to_owned()));
        }
        Ok(value)
    }
}

/// A flat schema with one `type` a property, which is all that some clients can read.
pub(crate) fn schema(parameters: &[Parameter]) -> Value {
    let properties: Map<_, _> = parameters
        .iter()
        .map(|p| (p.name.to_owned(), p.schema()))
        .collect();
    let required: Vec<_> = parameters
        .iter()
        .filter(|p| p.is_required)
        .map(|p| p.name)
        .collect();
    let mut schema = json!({"type": "object", "properties": properties});
    if !required.is_empty() {
        schema["required"] = required.into();
    }
    schema
}

/// A call's arguments, already checked against the method's parameters.
#[derive(Debug)]
pub struct Arguments(Value);

impl Arguments {
    pub(crate) fn read(json: &str, parameters: &[Parameter]) -> Result<Self> {
        let given: Option<Map<String, Value>> = serde_json::from_str(json)
            .map_err(|_| Refusal::argument("Send the arguments as one JSON object."))?;
        let mut given = given.unwrap_or_default();
        given.retain(|_, value| !value.is_null());
        let names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
        if let Some(unknown) = given.keys().find(|name| !names.contains(&name.as_str())) {
            return Err(Refusal::argument(format!(
                "This method takes only {}. Leave out `{unknown}`.",
                names.join(", ")
            )));
        }
        let read = parameters.iter().map(|parameter| {
            let value = given.get(parameter.name).unwrap_or(&Value::Null);
            Ok((parameter.name, parameter.read(value)?))
        });
        read.collect::<Result<_>>().map(Self)
    }

    /// Trimmed, and empty if it was left out.
    pub fn text(&self, name: &str) -> &str {
        self.0[name].as_str().unwrap_or_default()
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0[name]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
    }

    pub fn count(&self, name: &str) -> u32 {
        self.0[name].as_u64().unwrap_or_default() as u32
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some(String::new()),
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Array(_) | Value::Object(_) => None,
    }
}

/// The items of an array, of an array written as a string, or of text between commas.
fn items(value: &Value) -> Option<Vec<String>> {
    let text = match value {
        Value::Array(parts) => parts
            .iter()
            .map(scalar)
            .collect::<Option<Vec<_>>>()?
            .join(","),
        _ => match serde_json::from_str(value.as_str().unwrap_or_default()) {
            Ok(array @ Value::Array(_)) => return items(&array),
            _ => scalar(value)?,
        },
    };
    let parts = text.split([',', '，', '、', '\n']).map(str::trim);
    Some(
        parts
            .filter(|part| !part.is_empty())
            .map(str::to_owned)
            .collect(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    const PARAMETERS: &[Parameter] = &[
        Parameter::text("name", 4, "").required(),
        Parameter::list("tags", 2, 3, ""),
        Parameter::count("limit", 1..=9, 5, ""),
    ];

    fn read(given: &Value) -> Result<Arguments> {
        Arguments::read(&given.to_string(), PARAMETERS)
    }

    #[test]
    fn values_are_read_however_a_client_spells_them() {
        for given in [
            json!({"name": "1234", "tags": ["a", "b"], "limit": 5}),
            json!({"name": 1234, "tags": "[\"a\", \"b\"]", "limit": "5"}),
            json!({"name": " 1234 ", "tags": "a，b,", "limit": 5.0}),
            json!({"name": "1234", "tags": ["a,b", null], "limit": null, "other": null}),
        ] {
            let expected = json!({"name": "1234", "tags": ["a", "b"], "limit": 5});
            assert_eq!(read(&given).unwrap().0, expected, "{given}");
        }
    }

    #[test]
    fn a_refusal_names_the_argument() {
        for (name, value) in [
            ("name", json!(" ")),
            ("name", json!("五个字太长")),
            ("name", json!(["a"])),
            ("tags", json!("a,b,c")),
            ("tags", json!(["long"])),
            ("tags", json!([{}])),
            ("limit", json!(0)),
            ("limit", json!(10)),
            ("limit", json!(1.5)),
            ("limt", json!(1)),
        ] {
            let mut given = json!({"name": "a"});
            given[name] = value;
            let message = read(&given).unwrap_err().message;
            assert!(message.contains(&format!("`{name}`")), "{given}: {message}");
        }
    }
}
