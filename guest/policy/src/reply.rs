//! What the readers of FOFA's replies share.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::wit::Refusal;

/// Reads `json` as a `T`, or says `fault`. The parser's own error is dropped, as it quotes the
/// reply.
pub(crate) fn read<'a, T: Deserialize<'a>>(json: &'a str, fault: &str) -> Result<T, Refusal> {
    serde_json::from_str(json).map_err(|_| Refusal::schema(fault))
}

pub(crate) fn object(reply: &str) -> Result<Map<String, Value>, Refusal> {
    match serde_json::from_str(reply) {
        Ok(Value::Object(object)) => Ok(object),
        _ => Err(Refusal::schema("it is not a JSON object")),
    }
}

/// A whole number, which a relay may have put in quotes.
pub(crate) fn integer(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

/// A cell's text, from its JSON. It is borrowed only if it needs no escapes to be JSON again.
pub(crate) fn text(cell: &RawValue) -> Cow<'_, str> {
    let json = cell.get();
    match json
        .strip_prefix('"')
        .and_then(|json| json.strip_suffix('"'))
    {
        Some(plain) if !plain.contains('\\') => plain.into(),
        Some(_) => serde_json::from_str::<String>(json)
            .unwrap_or_default()
            .into(),
        None if json == "null" => "".into(),
        // Written anew, a nested value has no escapes that could hide a secret.
        None if json.contains('\\') => serde_json::from_str::<Value>(json)
            .map_or_else(|_| json.to_owned(), |value| value.to_string())
            .into(),
        None => json.to_owned().into(),
    }
}
