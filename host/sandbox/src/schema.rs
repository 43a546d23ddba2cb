//! The part of JSON Schema that every client copes with.

use anyhow::{Context, Result, bail, ensure};
use fofa_base::text;
use fofa_base::tool::{HOST_ARGUMENTS, MAX_NAME_CHARS};
use serde_json::{Map, Value};

use super::manifest::refuse_hidden;

/// Each of these breaks some real client.
const BREAKING_KEYWORDS: [&str; 8] = [
    "$ref",
    "$defs",
    "$schema",
    "definitions",
    "oneOf",
    "anyOf",
    "allOf",
    "not",
];
const TYPES: [&str; 6] = ["string", "integer", "number", "boolean", "array", "object"];

type Schema = Map<String, Value>;

pub fn check(root: &Schema) -> Result<()> {
    ensure!(
        root.get("type").is_some_and(|kind| kind == "object"),
        "its schema must have \"type\": \"object\""
    );
    check_members(root)?;
    check_node(root).context("its schema")?;
    let is_declared = |name: &&&str| root["properties"].get(**name).is_some();
    if let Some(name) = HOST_ARGUMENTS.iter().find(is_declared) {
        bail!("the argument `{name}` is reserved for the host");
    }
    Ok(())
}

fn check_members(object: &Schema) -> Result<()> {
    object.iter().try_for_each(|(name, value)| {
        refuse_hidden("its schema", name).and_then(|()| check_strings(value))
    })
}

/// The JSON parser has bounded the depth.
fn check_strings(value: &Value) -> Result<()> {
    match value {
        Value::String(text) => refuse_hidden("its schema", text),
        Value::Array(items) => items.iter().try_for_each(check_strings),
        Value::Object(object) => check_members(object),
        _ => Ok(()),
    }
}

fn check_node(schema: &Schema) -> Result<()> {
    if let Some(keyword) = BREAKING_KEYWORDS.iter().find(|&&k| schema.contains_key(k)) {
        bail!("`{keyword}` breaks some clients; write the schema flat");
    }
    let kind = schema
        .get("type")
        .and_then(Value::as_str)
        .filter(|kind| TYPES.contains(kind));
    let kind = kind.with_context(|| format!("`type` must be one of {}", TYPES.join(", ")))?;
    ensure!(
        kind == "string" || !schema.contains_key("format"),
        "`format` on anything but a string breaks some clients"
    );
    if kind == "array" {
        check_child(schema.get("items").unwrap_or(&Value::Null)).context("`items`")?;
    }
    if let Some(extra) = schema
        .get("additionalProperties")
        .filter(|extra| !extra.is_boolean())
    {
        check_child(extra).context("`additionalProperties`")?;
    }
    if let Some(required) = schema.get("required") {
        let is_names = required
            .as_array()
            .is_some_and(|names| names.iter().all(Value::is_string));
        ensure!(is_names, "`required` must be a list of names");
    }
    let Some(properties) = schema.get("properties") else {
        return Ok(());
    };
    for (name, property) in properties
        .as_object()
        .context("`properties` must be an object")?
    {
        let place = || format!("property `{}`", text::one_line(name, MAX_NAME_CHARS));
        check_child(property).with_context(place)?;
    }
    Ok(())
}

fn check_child(schema: &Value) -> Result<()> {
    check_node(
        schema
            .as_object()
            .context("it must be an object with a `type`")?,
    )
}
