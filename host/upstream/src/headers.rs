//! The parts of a request that revision 2026-07-28 repeats as HTTP headers, for gateways to route by.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fofa_base::text;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;

const ENCODED_START: &str = "=?base64?";
const ENCODED_END: &str = "?=";

/// `Mcp-Method` and `Mcp-Name`. Servers of earlier revisions ignore them.
pub fn of_message(message: &Value) -> HeaderMap {
    let params = &message["params"];
    let mut headers = HeaderMap::new();
    add(&mut headers, "mcp-method", &message["method"]);
    let name = params.get("name").unwrap_or(&params["uri"]);
    add(&mut headers, "mcp-name", name);
    headers
}

/// Adds `Mcp-Param-NAME` for each argument whose schema has `"x-mcp-header": "NAME"`. The parser has
/// bounded the depth.
pub fn add_arguments(headers: &mut HeaderMap, schema: &Value, arguments: &Value) {
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        if let Some(header) = property["x-mcp-header"].as_str() {
            add(headers, &format!("mcp-param-{header}"), &arguments[name]);
        }
        add_arguments(headers, property, &arguments[name]);
    }
}

fn add(headers: &mut HeaderMap, name: &str, value: &Value) {
    if matches!(value, Value::String(_) | Value::Number(_) | Value::Bool(_))
        && let Ok(name) = HeaderName::try_from(name)
        && let Ok(value) = HeaderValue::try_from(encoded(text::cell(value)))
    {
        headers.insert(name, value);
    }
}

/// A value that a header would not carry unchanged goes as base64.
fn encoded(value: String) -> String {
    let looks_encoded = value.starts_with(ENCODED_START) && value.ends_with(ENCODED_END);
    let is_plain = !value.is_empty()
        && value.trim() == value
        && value.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if is_plain && !looks_encoded {
        value
    } else {
        format!("{ENCODED_START}{}{ENCODED_END}", STANDARD.encode(value))
    }
}
