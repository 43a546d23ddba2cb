//! The part of a tool that a lockfile keeps beside its hash, in mcpwarden's form.

use std::cmp::Ordering;

use fofa_base::text;
use serde_json::{Map, Value, json};

/// Real snapshots nest three deep. A far deeper one would make the whole lockfile unreadable.
const MAX_DEPTH: usize = 16;

pub fn of(tool: &Value) -> Value {
    let schema = tool.get("inputSchema").unwrap_or(&tool["input_schema"]);
    let properties = || schema["properties"].as_object().into_iter().flatten();
    let enums = properties().filter_map(|(name, property)| {
        Some((
            name.clone(),
            sorted(property["enum"].as_array()?.clone()).into(),
        ))
    });
    let mut snapshot = json!({
        "description": match tool.get("description") {
            // As Python prints it.
            Some(Value::Null) => "None".to_owned(),
            other => other.map(text::cell).unwrap_or_default(),
        },
        "required": sorted(schema["required"].as_array().cloned().unwrap_or_default()),
        "properties": sorted(properties().map(|(name, _)| json!(name)).collect()),
        "additionalProperties": schema.get("additionalProperties").unwrap_or(&json!(true)),
        "enums": Map::from_iter(enums),
        "annotations": tool["annotations"].as_object().cloned().unwrap_or_default(),
    });
    prune(&mut snapshot, MAX_DEPTH);
    snapshot
}

fn prune(value: &mut Value, depth_left: usize) {
    match (value, depth_left.checked_sub(1)) {
        (value, None) => *value = Value::Null,
        (Value::Array(items), Some(left)) => items.iter_mut().for_each(|item| prune(item, left)),
        (Value::Object(members), Some(left)) => {
            members.values_mut().for_each(|member| prune(member, left))
        }
        _ => {}
    }
}

/// Sorts numbers by value, then all else by its text.
fn sorted(mut values: Vec<Value>) -> Vec<Value> {
    values.sort_by(|a, b| match (a.as_f64(), b.as_f64()) {
        (Some(a), Some(b)) => a.total_cmp(&b),
        (Some(_), None) => Ordering::Less,
        (None, Some(_)) => Ordering::Greater,
        (None, None) => text::cell(a).cmp(&text::cell(b)),
    });
    values
}
