//! The one reader of a tool's arguments, shared by the host and the guests.
//!
//! Clients send numbers, booleans, lists and objects as strings, and `null` or `""` for what is
//! absent. Every tool reads those forms alike because every tool reads them here.
//!
//! ```
//! let arguments = fofa_arguments::Arguments::parse(r#"{"size": "20", "fields": "ip，port"}"#)?;
//! assert_eq!(arguments.count("size")?, Some(20));
//! assert_eq!(arguments.list("fields")?, ["ip", "port"]);
//! # Ok::<(), fofa_arguments::ArgumentError>(())
//! ```

use std::fmt;

use serde_json::{Map, Value};

/// The comma, the two that a Chinese keyboard types, and a line break.
const LIST_SEPARATORS: [char; 4] = [',', '，', '、', '\n'];

/// A sentence for the caller, which names the argument and never quotes its value.
#[derive(Debug, PartialEq)]
pub struct ArgumentError(String);

impl ArgumentError {
    /// `expected` completes the sentence "`name` must be …".
    pub fn new(name: &str, expected: impl fmt::Display) -> Self {
        Self(format!("`{name}` must be {expected}."))
    }
}

impl fmt::Display for ArgumentError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for ArgumentError {}

type Result<T> = std::result::Result<T, ArgumentError>;

#[derive(Debug, Default)]
pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn new(given: Map<String, Value>) -> Self {
        Self(given)
    }

    pub fn parse(json: &str) -> Result<Self> {
        let given: Option<_> = serde_json::from_str(json)
            .map_err(|_| ArgumentError("Send the arguments as one JSON object.".to_owned()))?;
        Ok(Self(given.unwrap_or_default()))
    }

    /// The argument as it was sent, unless it is absent, null or blank.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| is_given(value))
    }

    /// The first argument that was given and that the tool does not have. A tool should refuse it:
    /// ignoring a misspelt limit would do harm.
    pub fn unknown(&self, is_known: impl Fn(&str) -> bool) -> Option<&str> {
        let mut given = self.0.iter().filter(|(_, value)| is_given(value));
        let (name, _) = given.find(|(name, _)| !is_known(name))?;
        Some(name)
    }

    /// Everything that was sent but `names`, untouched, to be read by someone else.
    pub fn without(mut self, names: &[&str]) -> Map<String, Value> {
        self.0.retain(|name, _| !names.contains(&name.as_str()));
        self.0
    }

    /// A string, or a number or boolean as it is written.
    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.read(name, "one string", scalar)
    }

    pub fn required_text(&self, name: &str) -> Result<String> {
        self.text(name)?
            .ok_or_else(|| ArgumentError(format!("`{name}` is required, and must not be empty.")))
    }

    /// An absent flag is false.
    pub fn flag(&self, name: &str) -> Result<bool> {
        let read = |value: &Value| match scalar(value)?.trim().to_ascii_lowercase().as_str() {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        };
        Ok(self.read(name, "true or false", read)?.unwrap_or(false))
    }

    /// A whole number from 0. One that is too large for the type reads as the largest.
    pub fn whole_number(&self, name: &str) -> Result<Option<u64>> {
        self.read(name, "a whole number", whole_number)
    }

    /// A whole number from 1.
    pub fn count(&self, name: &str) -> Result<Option<u64>> {
        self.read(name, "a whole number, 1 or more", |value| {
            whole_number(value).filter(|&number| number >= 1)
        })
    }

    /// The items of an array, of an array written as a string, or of text between commas.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        let read = |value: &Value| {
            let decoded = decoded(value).filter(Value::is_array);
            let parts = match decoded.as_ref().unwrap_or(value) {
                Value::Array(parts) => parts.as_slice(),
                single => std::slice::from_ref(single),
            };
            let mut items = Vec::new();
            for part in parts.iter().filter(|part| !part.is_null()) {
                items.extend(split_list(&scalar(part)?));
            }
            Some(items)
        };
        let items = self.read(name, "a list of strings", read)?;
        Ok(items.unwrap_or_default())
    }

    /// An object, or an object written as a string.
    pub fn object(&self, name: &str) -> Result<Map<String, Value>> {
        let read = |value: &Value| match decoded(value).unwrap_or_else(|| value.clone()) {
            Value::Object(members) => Some(members),
            _ => None,
        };
        Ok(self.read(name, "a JSON object", read)?.unwrap_or_default())
    }

    fn read<T>(
        &self,
        name: &str,
        expected: &str,
        convert: impl FnOnce(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let convert = |value| convert(value).ok_or_else(|| ArgumentError::new(name, expected));
        self.get(name).map(convert).transpose()
    }
}

/// The items of a list that was typed as text, trimmed, and without the empty ones.
pub fn split_list(text: &str) -> impl Iterator<Item = String> {
    let items = text.split(LIST_SEPARATORS).map(str::trim);
    items.filter(|item| !item.is_empty()).map(str::to_owned)
}

fn is_given(value: &Value) -> bool {
    !value.is_null() && value.as_str().is_none_or(|text| !text.trim().is_empty())
}

/// The JSON that a string holds.
fn decoded(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok()
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn whole_number(value: &Value) -> Option<u64> {
    let number = value
        .as_f64()
        .or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn given(value: &Value) -> Arguments {
        Arguments::parse(&json!({"it": value}).to_string()).unwrap()
    }

    #[test]
    fn a_value_is_read_however_a_client_spells_it() {
        for value in [json!(true), json!("True"), json!(1), json!(" 1 ")] {
            assert_eq!(given(&value).flag("it"), Ok(true), "{value}");
        }
        for value in [json!(20), json!(20.0), json!("20"), json!(" 20.0")] {
            assert_eq!(given(&value).count("it"), Ok(Some(20)), "{value}");
        }
        for value in [
            json!(["ip", 80]),
            json!(r#"["ip", "80"]"#),
            json!("ip，80,"),
            json!("ip、80"),
            json!(["ip\n80", null]),
        ] {
            assert_eq!(given(&value).list("it").unwrap(), ["ip", "80"], "{value}");
        }
        for value in [json!({"a": 1}), json!(r#"{"a": 1}"#)] {
            assert_eq!(given(&value).object("it").unwrap()["a"], 1, "{value}");
        }
    }

    #[test]
    fn null_and_blank_mean_absent() {
        for value in [json!(null), json!(""), json!(" \n")] {
            let arguments = given(&value);
            assert_eq!(arguments.text("it"), Ok(None));
            assert_eq!(arguments.flag("it"), Ok(false));
            assert_eq!(arguments.unknown(|_| false), None);
            assert!(arguments.required_text("it").is_err());
        }
        assert_eq!(given(&json!(0)).unknown(|_| false), Some("it"));
    }

    #[test]
    fn an_error_names_the_argument() {
        let errors = [
            given(&json!("yes")).flag("it").unwrap_err(),
            given(&json!(0)).count("it").unwrap_err(),
            given(&json!(1.5)).count("it").unwrap_err(),
            given(&json!("inf")).count("it").unwrap_err(),
            given(&json!(-1)).whole_number("it").unwrap_err(),
            given(&json!(["a"])).text("it").unwrap_err(),
            given(&json!([{}])).list("it").unwrap_err(),
            given(&json!("[1]")).object("it").unwrap_err(),
        ];
        for error in errors {
            assert!(error.to_string().starts_with("`it` must be"), "{error}");
        }
    }
}
