//! Shows tool definitions to the detectors in `guest/screen`.

use std::collections::HashSet;

use fofa_screen::poison::{self, Finding};
use serde_json::Value;

/// Stands in place of a tool's name, for findings in a server's instructions.
pub const INSTRUCTIONS: &str = "(instructions)";

/// Screens every string in `definition`, known key or not: a client may show the model any.
pub fn tool(definition: &Value, own_tools: &HashSet<&str>) -> Vec<Finding> {
    let mut texts = Vec::new();
    for (place, value) in definition.as_object().into_iter().flatten() {
        collect(place, value, &mut texts);
    }
    poison::screen(
        definition["name"].as_str().unwrap_or_default(),
        &texts,
        own_tools,
    )
}

pub fn instructions(text: &str, own_tools: &HashSet<&str>) -> Vec<Finding> {
    poison::screen("", &[("instructions", text)], own_tools)
}

/// The parser has bounded the depth.
fn collect<'a>(place: &'a str, value: &'a Value, texts: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::String(text) => texts.push((place, text)),
        Value::Array(items) => items.iter().for_each(|item| collect(place, item, texts)),
        Value::Object(members) => {
            for (key, member) in members {
                texts.push((place, key));
                collect(place, member, texts);
            }
        }
        _ => {}
    }
}
