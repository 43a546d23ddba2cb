//! YAML, with its anchors and merge keys. The parser's default budget bounds the depth, and how far
//! aliases may expand.

use std::fmt;

use anyhow::{Result, anyhow};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::{Error, NonFiniteFloatPolicy, Spanned};

use super::{Node, Value};

pub fn parse(content: &str) -> Result<Node> {
    // An argument such as `no`, `007` or `.inf` reaches its server as it is written.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        non_finite_float_policy: NonFiniteFloatPolicy::AsString,
    };
    let root = serde_saphyr::from_str_with_options(content, options).map_err(explain)?;
    Ok(Node::new("", 1, root))
}

fn explain(error: Error) -> anyhow::Error {
    let cause = match error.original_error() {
        Error::Budget { .. }
        | Error::AliasReplayLimitExceeded { .. }
        | Error::AliasReplayStackDepthExceeded { .. } => {
            "it is too large or too deep, with its aliases expanded"
        }
        Error::DuplicateMappingKey { .. } => "a key is written twice",
        Error::MultipleDocuments { .. } => "it holds more than one YAML document",
        _ => "it is not YAML",
    };
    match error.location() {
        Some(at) => anyhow!("{cause}, at line {}, column {}", at.line(), at.column()),
        None => anyhow!(cause),
    }
}

fn line_of<T>(spanned: &Spanned<T>) -> usize {
    spanned.defined.line() as usize
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::Number(number.to_string()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::Number(number.to_string()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::Number(format!("{number:?}")))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::Text(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element::<Spanned<Value>>()? {
            items.push(Node::new("", line_of(&item), item.value));
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut table: A) -> Result<Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, value)) = table.next_entry::<Spanned<String>, Value>()? {
            members.push(Node::new(&key.value, line_of(&key), value));
        }
        Ok(Value::table(members))
    }
}
