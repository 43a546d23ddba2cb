//! Reading the arguments of the host's own tools. Clients send numbers, booleans and lists as
//! strings, and absent values as `null` or `""`.

use serde_json::{Map, Value};

use crate::failure::{Failure, Kind};

pub struct Arguments(Map<String, Value>);

impl Arguments {
    pub fn new(arguments: Map<String, Value>) -> Self {
        Self(arguments)
    }

    pub fn take(&mut self, name: &str) -> Option<Value> {
        self.0
            .shift_remove(name)
            .filter(|value| !value.is_null() && value != "")
    }

    /// Reads the value, or the JSON that a string holds in its place.
    fn read<T>(
        &mut self,
        name: &str,
        expected: &str,
        read: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>, Failure> {
        let Some(value) = self.take(name) else {
            return Ok(None);
        };
        let unquoted = value
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok());
        let read = unquoted.as_ref().and_then(&read).or_else(|| read(&value));
        read.map(Some)
            .ok_or_else(|| mistake(format!("`{name}` must be {expected}.")))
    }

    pub fn text(&mut self, name: &str) -> Result<Option<String>, Failure> {
        match self.take(name) {
            None => Ok(None),
            Some(Value::String(text)) => Ok(Some(text)),
            Some(_) => Err(mistake(format!("`{name}` must be text."))),
        }
    }

    pub fn required_text(&mut self, name: &str) -> Result<String, Failure> {
        self.text(name)?
            .ok_or_else(|| mistake(format!("`{name}` is required.")))
    }

    pub fn flag(&mut self, name: &str) -> Result<bool, Failure> {
        let read = |value: &Value| {
            value
                .as_bool()
                .or_else(|| value.as_str()?.to_lowercase().parse().ok())
        };
        Ok(self.read(name, "true or false", read)?.unwrap_or(false))
    }

    pub fn count(&mut self, name: &str) -> Result<Option<u64>, Failure> {
        self.read(name, "a whole number, from 1", |value| {
            value
                .as_f64()
                .filter(|n| *n >= 1.0 && n.fract() == 0.0)
                .map(|n| n as u64)
        })
    }

    pub fn list(&mut self, name: &str) -> Result<Vec<String>, Failure> {
        let read = |value: &Value| match value {
            Value::String(text) => {
                Some(text.split(',').map(|item| item.trim().to_owned()).collect())
            }
            Value::Array(items) => items
                .iter()
                .map(|item| item.as_str().map(str::to_owned))
                .collect(),
            _ => None,
        };
        Ok(self
            .read(name, "a list of names", read)?
            .unwrap_or_default())
    }

    pub fn object(&mut self, name: &str) -> Result<Map<String, Value>, Failure> {
        let object = self.read(name, "a JSON object", |value| value.as_object().cloned())?;
        Ok(object.unwrap_or_default())
    }

    /// Refuses whatever has not been read: ignoring a misspelt limit would do harm.
    pub fn finish(self) -> Result<(), Failure> {
        match self.0.iter().find(|(_, value)| !value.is_null()) {
            Some((name, _)) => Err(mistake(format!("This tool has no argument `{name}`."))),
            None => Ok(()),
        }
    }

    pub fn into_rest(self) -> Map<String, Value> {
        self.0
    }
}

fn mistake(message: String) -> Failure {
    Kind::InvalidQuery.because(message)
}
