//! Repairs a tool's definition for `tools/list`. Strict clients refuse the whole list over one
//! malformed tool, so whatever does not have the type that MCP gives it is replaced or left out.

use fofa_base::json::members;
use serde_json::{Map, Value, json};

pub fn repaired(definition: Value) -> Value {
    let mut tool = members(definition);
    tool.retain(|key, value| match key.as_str() {
        "title" | "description" => value.is_string(),
        "annotations" | "_meta" => value.is_object(),
        "icons" => value
            .as_array()
            .is_some_and(|icons| icons.iter().all(is_icon)),
        // Clients compile this schema while they list. Before 2026-07-28 it must describe an object.
        "outputSchema" => value["type"] == "object" && references_resolve(value, value),
        _ => true,
    });
    if let Some(Value::Object(annotations)) = tool.get_mut("annotations") {
        annotations.retain(|key, value| match key.as_str() {
            "title" => value.is_string(),
            _ => value.is_boolean() || !key.ends_with("Hint"),
        });
    }
    if let Some(Value::Object(schema)) = tool.get_mut("outputSchema") {
        repair_schema(schema);
    }
    let input = tool.entry("inputSchema").or_insert(Value::Null);
    let mut schema = members(input.take());
    repair_schema(&mut schema);
    // Arguments are always an object, whatever the schema says.
    schema.insert("type".to_owned(), "object".into());
    *input = schema.into();
    tool.into()
}

fn repair_schema(schema: &mut Map<String, Value>) {
    schema.retain(|key, value| match key.as_str() {
        "$schema" => value.is_string(),
        "properties" => value.is_object(),
        "required" => is_list_of_strings(value),
        _ => true,
    });
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for property in properties.into_iter().flat_map(Map::values_mut) {
        match property {
            Value::Object(_) => {}
            Value::Bool(false) => *property = json!({"not": {}}),
            _ => *property = json!({}),
        }
    }
}

/// Whether each `$ref` in `part` leads to a place in `schema`. The parser has bounded the depth.
fn references_resolve(part: &Value, schema: &Value) -> bool {
    match part {
        Value::Array(items) => items.iter().all(|item| references_resolve(item, schema)),
        Value::Object(members) => members.iter().all(|(key, member)| match member.as_str() {
            Some(target) if key == "$ref" => target
                .strip_prefix('#')
                .is_some_and(|pointer| schema.pointer(pointer).is_some()),
            _ => references_resolve(member, schema),
        }),
        _ => true,
    }
}

fn is_icon(icon: &Value) -> bool {
    icon["src"].is_string()
        && icon.get("mimeType").is_none_or(Value::is_string)
        && icon.get("sizes").is_none_or(is_list_of_strings)
        && icon
            .get("theme")
            .is_none_or(|theme| theme == "light" || theme == "dark")
}

fn is_list_of_strings(value: &Value) -> bool {
    value
        .as_array()
        .is_some_and(|items| items.iter().all(Value::is_string))
}
