//! Queries, arguments and results as the audit keeps them, where it is asked to.

use fofa_base::text;
use fofa_keys::scrub;
use fofa_screen::secrets;
use serde_json::Value;

/// A default page fits.
const MAX_CHARS: usize = 100_000;

/// This holds the longest list that a client can give an export, with a scope added to each query. A
/// budget has counted every one.
const MAX_SENT_CHARS: usize = 8 << 20;

/// What a caller gives is cut here. A query that is sent takes its place in full, and each search of a
/// collect has a record of its own.
const MAX_ASKED_CHARS: usize = 16_000;

/// A reason is a sentence or two.
const MAX_REASON_CHARS: usize = 500;

/// The arguments that say what a call is about.
const SUBJECTS: [&str; 6] = ["targets", "queries", "query", "candidates", "host", "where"];

/// What a call asks about, by its arguments. Runs of spaces count as one, so that none can push it out.
pub fn asked(arguments: &Value) -> Option<String> {
    let values = SUBJECTS
        .into_iter()
        .flat_map(|name| match &arguments[name] {
            Value::Null => Vec::new(),
            Value::Array(items) => items.iter().map(text::cell).collect(),
            value => vec![text::cell(value)],
        });
    let parts = values.map(|value| Vec::from_iter(value.split_whitespace()).join(" "));
    let text = text::sanitize(&clean(&Vec::from_iter(parts).join(", ")), MAX_ASKED_CHARS);
    Some(text).filter(|text| !text.is_empty())
}

/// The inventory that a call names.
pub fn inventory(plan: &str, arguments: &Value) -> Option<String> {
    let name = arguments["name"].as_str().filter(|_| plan == "inventory")?;
    Some(text::one_line(&clean(name.trim()), MAX_REASON_CHARS))
}

pub fn sent_query(query: &str) -> String {
    text::one_line(&clean(query), MAX_SENT_CHARS)
}

pub fn reason(message: &str) -> String {
    text::one_line(&clean(message), MAX_REASON_CHARS)
}

fn clean(text: &str) -> String {
    let text = scrub::without_keys(text);
    let found = secrets::merge([secrets::find(&text), secrets::assignments(&text)].concat());
    secrets::redact(&text, &found).into_owned()
}

/// The value as JSON text. One that is too long becomes a string that holds the start of that text.
pub fn redacted(value: &Value) -> String {
    let json = redact(value).to_string();
    if json.len() <= MAX_CHARS {
        json
    } else {
        Value::from(text::sanitize(&json, MAX_CHARS)).to_string()
    }
}

/// The parser has bounded the depth.
fn redact(value: &Value) -> Value {
    match value {
        Value::String(text) => clean(text).into(),
        Value::Array(items) => items.iter().map(redact).collect(),
        Value::Object(members) => {
            let member = |(name, value): (&String, &Value)| match secrets::is_credential_name(name)
            {
                true => (clean(name), Value::from("[redacted]")),
                false => (clean(name), redact(value)),
            };
            members.iter().map(member).collect()
        }
        other => other.clone(),
    }
}
