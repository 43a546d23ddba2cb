//! Arguments and results as the audit keeps them, where it is asked to.

use fofa_screen::secrets;
use serde_json::Value;

use crate::keys::{Keys, scrub};
use crate::text;

/// A default page fits.
const MAX_CHARS: usize = 100_000;

/// JSON text. Where it is too long, it is a string that holds the start of that text.
pub fn redacted(value: &Value, keys: &Keys) -> String {
    let json = redact(value, keys).to_string();
    match json.len() <= MAX_CHARS {
        true => json,
        false => Value::from(text::harmless(&json, MAX_CHARS)).to_string(),
    }
}

/// The parser has bounded the depth.
fn redact(value: &Value, keys: &Keys) -> Value {
    let clean = |text: &str| {
        let text = scrub::without_keys(text, keys);
        let found = secrets::merge([secrets::find(&text), secrets::assignments(&text)].concat());
        secrets::redact(&text, &found).into_owned()
    };
    match value {
        Value::String(text) => clean(text).into(),
        Value::Array(items) => items.iter().map(|item| redact(item, keys)).collect(),
        Value::Object(members) => {
            let member = |(name, value): (&String, &Value)| match secrets::is_credential_name(name)
            {
                true => (clean(name), Value::from("[redacted]")),
                false => (clean(name), redact(value, keys)),
            };
            members.iter().map(member).collect()
        }
        other => other.clone(),
    }
}
