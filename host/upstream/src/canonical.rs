//! The text over which a tool is hashed. Lockfiles of mcpwarden hold these hashes, so this is
//! exactly Python's compact `json.dumps` with sorted keys and `ensure_ascii` off.

use std::collections::BTreeMap;

use jsonc_parser::ast::Value;
use serde_json::json;

use crate::required_order::Template;

/// Python writes a float's digits in place only between these powers of ten.
const POSITIONAL_EXPONENTS: std::ops::Range<i32> = -4..16;

/// The tool's own `title` is left out; nested ones stay.
pub fn template(tool: &Value) -> Template {
    let mut out = Template::default();
    write(tool, Place::Tool, &mut out);
    out
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Tool,
    Schema,
    /// The value of a `required` in a schema.
    Required,
    Elsewhere,
}

impl Place {
    fn of_member(self, key: &str) -> Self {
        match (self, key) {
            (Self::Tool, "inputSchema" | "outputSchema") => Self::Schema,
            (Self::Tool | Self::Elsewhere, _) => Self::Elsewhere,
            (_, "required") => Self::Required,
            _ => Self::Schema,
        }
    }
}

/// The parser has bounded the depth.
fn write(value: &Value, place: Place, out: &mut Template) {
    match value {
        Value::NullKeyword(_) => out.push_text("null"),
        Value::BooleanLit(flag) => out.push_text(&flag.value.to_string()),
        Value::NumberLit(literal) => out.push_text(&number(literal.value)),
        Value::StringLit(literal) => out.push_text(&json!(literal.value).to_string()),
        Value::Array(array) => {
            out.push_text("[");
            write_elements(&array.elements, place, out);
            out.push_text("]");
        }
        Value::Object(object) => {
            // Of two equal keys the last wins.
            let mut sorted = BTreeMap::new();
            sorted.extend(
                object
                    .properties
                    .iter()
                    .map(|p| (p.name.as_str(), &p.value)),
            );
            sorted.retain(|key, _| (place, *key) != (Place::Tool, "title"));
            out.push_text("{");
            for (index, (key, member)) in sorted.into_iter().enumerate() {
                out.push_text(if index > 0 { "," } else { "" });
                out.push_text(&format!("{}:", json!(key)));
                write(member, place.of_member(key), out);
            }
            out.push_text("}");
        }
    }
}

fn write_elements(elements: &[Value], place: Place, out: &mut Template) {
    let name = |element: &Value| Some(json!(element.as_string_lit()?.value).to_string());
    if place == Place::Required
        && elements.len() > 1
        && let Some(names) = elements.iter().map(name).collect()
    {
        return out.push_names(names);
    }
    for (index, element) in elements.iter().enumerate() {
        out.push_text(if index > 0 { "," } else { "" });
        write(element, place.of_member(""), out);
    }
}

/// An integer keeps its digits, however many.
fn number(source: &str) -> String {
    match source.parse::<f64>() {
        Ok(value) if source.contains(['.', 'e', 'E']) => float(value),
        _ if source == "-0" => "0".to_owned(),
        _ => source.to_owned(),
    }
}

fn float(value: f64) -> String {
    let scientific = format!("{value:e}");
    let parts = scientific.split_once('e');
    match parts.and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        None => scientific.replace("inf", "Infinity"),
        Some((digits, exponent)) if !POSITIONAL_EXPONENTS.contains(&exponent) => {
            format!("{digits}e{exponent:+03}")
        }
        Some(_) if value.fract() == 0.0 => format!("{value:.1}"),
        Some(_) => value.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::number;

    #[test]
    fn numbers_are_written_as_python_writes_them() {
        for (source, python) in [
            ("7", "7"),
            ("-0", "0"),
            ("-0.0", "-0.0"),
            (
                "123456789012345678901234567890",
                "123456789012345678901234567890",
            ),
            ("2.50", "2.5"),
            ("4E2", "400.0"),
            ("0.00012", "0.00012"),
            ("0.000012", "1.2e-05"),
            ("9.9e15", "9900000000000000.0"),
            ("2e16", "2e+16"),
            ("5e-324", "5e-324"),
            ("-1e999", "-Infinity"),
        ] {
            assert_eq!(number(source), python, "{source}");
        }
    }
}
