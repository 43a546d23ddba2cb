//! What the readers of FOFA's replies share.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::wit::{Refusal, Shaped};

/// Reads `json` as a `T`, or says `fault`. The parser's own error is dropped, as it quotes the reply.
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

/// Adds the query as FOFA understood it, where the reply has that.
pub(crate) fn add_executed_query(details: &mut Value, echoed: &Value) {
    if echoed.as_str().is_some_and(|query| !query.is_empty()) {
        details["executed_query"] = echoed.clone();
    }
}

impl Shaped {
    /// A result with `data` and nothing else.
    pub(crate) fn of(data: String) -> Self {
        Self {
            data,
            columns: Vec::new(),
            summary: "{}".to_owned(),
            details: "{}".to_owned(),
            warnings: Vec::new(),
        }
    }
}
