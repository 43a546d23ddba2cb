//! A method's parameters. One declaration gives both the schema and the check.

use std::ops::RangeInclusive;

use fofa_arguments::{ArgumentError, Arguments as Given};
use serde_json::{Map, Value, json};

use crate::{Refusal, Result};

pub struct Parameter {
    name: &'static str,
    description: &'static str,
    kind: ParameterKind,
    is_required: bool,
}

enum ParameterKind {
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
        Self::new(name, description, ParameterKind::Text { max_chars })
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
            ParameterKind::List {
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
        Self::new(name, description, ParameterKind::Count { range, default })
    }

    pub const fn required(mut self) -> Self {
        self.is_required = true;
        self
    }

    const fn new(name: &'static str, description: &'static str, kind: ParameterKind) -> Self {
        Self {
            name,
            description,
            kind,
            is_required: false,
        }
    }

    fn schema(&self) -> Value {
        let mut schema = match &self.kind {
            ParameterKind::Text { max_chars } => json!({"type": "string", "maxLength": max_chars}),
            ParameterKind::List { max_items, .. } => {
                json!({"type": "array", "items": {"type": "string"}, "maxItems": max_items})
            }
            ParameterKind::Count { range, default } => json!({
                "type": "integer",
                "default": default,
                "minimum": range.start(),
                "maximum": range.end(),
            }),
        };
        schema["description"] = self.description.into();
        schema
    }

    /// Reads this parameter's value in its declared type, or null if it is absent.
    fn read(&self, given: &Given) -> Result<Value> {
        let wrong = |expected: &str| refusal(ArgumentError::new(self.name, expected));
        let value = self.kind.read(given, self.name);
        match value.ok_or_else(|| wrong(&self.kind.expected()))? {
            Value::Null if self.is_required => Err(wrong("given, and not empty")),
            value => Ok(value),
        }
    }
}

impl ParameterKind {
    /// Reads the argument `name`, unless it is of another type or outside the limits.
    fn read(&self, given: &Given, name: &str) -> Option<Value> {
        let fits = |text: &str, max_chars| text.chars().count() <= max_chars;
        match *self {
            Self::Text { max_chars } => match given.text(name).ok()? {
                Some(text) => fits(text.trim(), max_chars).then(|| text.trim().into()),
                None => Some(Value::Null),
            },
            Self::List {
                max_items,
                max_chars,
            } => {
                let items = given.list(name).ok()?;
                (items.len() <= max_items && items.iter().all(|item| fits(item, max_chars)))
                    .then(|| json!((!items.is_empty()).then_some(items)))
            }
            Self::Count { ref range, default } => {
                let count = given.whole_number(name).ok()?;
                let count = count.map_or(Ok(default), u32::try_from).ok()?;
                range.contains(&count).then(|| count.into())
            }
        }
    }

    /// Describes a valid value, to complete the sentence "`name` must be …".
    fn expected(&self) -> String {
        match self {
            Self::Text { max_chars } => format!("one string of at most {max_chars} characters"),
            Self::List {
                max_items,
                max_chars,
            } => format!(
                "a list of at most {max_items} strings, each of at most {max_chars} characters"
            ),
            Self::Count { range, .. } => {
                format!("a whole number from {} to {}", range.start(), range.end())
            }
        }
    }
}

fn refusal(error: ArgumentError) -> Refusal {
    Refusal::argument(error.to_string())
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
        let given = Given::parse(json).map_err(refusal)?;
        let names: Vec<_> = parameters.iter().map(|parameter| parameter.name).collect();
        if let Some(unknown) = given.unknown(|name| names.contains(&name)) {
            return Err(Refusal::argument(format!(
                "This method takes only {}. Leave out `{unknown}`.",
                names.join(", ")
            )));
        }
        let read = parameters
            .iter()
            .map(|parameter| Ok((parameter.name, parameter.read(&given)?)));
        read.collect::<Result<_>>().map(Self)
    }

    /// The argument's text, trimmed. It is empty if it was left out.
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
