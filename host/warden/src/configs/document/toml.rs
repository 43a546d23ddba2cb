//! TOML.

use anyhow::{Result, anyhow};
use fofa_base::text;
use toml::de::{DeTable, DeValue};

use super::{LineIndex, Node, Value};

pub fn parse(content: &str) -> Result<Node> {
    let root =
        DeTable::parse(content).map_err(|error| anyhow!(text::toml_error(content, &error)))?;
    let root = DeValue::Table(root.into_inner());
    Ok(Node::new("", 1, convert(&root, &LineIndex::new(content))))
}

fn convert(value: &DeValue, lines: &LineIndex) -> Value {
    match value {
        DeValue::Boolean(value) => Value::Bool(*value),
        DeValue::Integer(number) => Value::Number(number.to_string()),
        DeValue::Float(number) => Value::Number(number.to_string()),
        DeValue::Datetime(time) => Value::Text(time.to_string()),
        DeValue::String(text) => Value::Text(text.to_string()),
        DeValue::Array(items) => {
            let nodes = items.iter().map(|item| {
                Node::new(
                    "",
                    lines.line(item.span().start),
                    convert(item.get_ref(), lines),
                )
            });
            Value::List(nodes.collect())
        }
        DeValue::Table(members) => Value::table(members.iter().map(|(key, member)| {
            let line = lines.line(key.span().start);
            Node::new(
                key.get_ref().as_ref(),
                line,
                convert(member.get_ref(), lines),
            )
        })),
    }
}
