//! JSON, with the comments and trailing commas that editors allow.

use anyhow::{Result, anyhow};
use jsonc_parser::ast;
use jsonc_parser::common::Ranged;

use super::{LineIndex, Node, Value};

pub fn parse(content: &str) -> Result<Node> {
    let parsed = jsonc_parser::parse_to_ast(content, &Default::default(), &Default::default());
    let parsed = parsed.map_err(|error| {
        anyhow!(
            "it is not JSON, at line {}, column {}",
            error.line_display(),
            error.column_display()
        )
    })?;
    let lines = LineIndex::new(content);
    // Editors make settings files that hold nothing, or only comments.
    let root = parsed.value.map(|value| convert(value, &lines));
    Ok(Node::new("", 1, root.unwrap_or_default()))
}

fn convert(value: ast::Value, lines: &LineIndex) -> Value {
    match value {
        ast::Value::NullKeyword(_) => Value::Null,
        ast::Value::BooleanLit(literal) => Value::Bool(literal.value),
        ast::Value::NumberLit(literal) => Value::Number(literal.value.to_owned()),
        ast::Value::StringLit(literal) => Value::Text(literal.value.into_owned()),
        ast::Value::Array(array) => {
            let items = array.elements.into_iter();
            let node =
                |item: ast::Value| Node::new("", lines.line(item.start()), convert(item, lines));
            Value::List(items.map(node).collect())
        }
        ast::Value::Object(object) => Value::table(object.properties.into_iter().map(|member| {
            let line = lines.line(member.range.start);
            Node::new(
                member.name.into_string(),
                line,
                convert(member.value, lines),
            )
        })),
    }
}
