//! Arguments and results as the audit keeps them, where it is asked to.

use fofa_base::text;
use fofa_keys::scrub;
use fofa_screen::secrets;
use serde_json::Value;

/// A default page fits.
const MAX_CHARS: usize = 100_000;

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
    let clean = |text: &str| {
        let text = scrub::without_keys(text);
        let found = secrets::merge([secrets::find(&text), secrets::assignments(&text)].concat());
        secrets::redact(&text, &found).into_owned()
    };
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
