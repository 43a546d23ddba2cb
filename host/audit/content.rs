//! Arguments and results as the audit keeps them, where it is asked to.

use std::sync::LazyLock;

use fofa_screen::secrets::{self, Secret};
use regex::Regex;
use serde_json::Value;

use crate::keys::Keys;
use crate::plans::scrub;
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

/// What follows `password=` or `"api_key":` in a note, a file or JSON text, to the end of its line.
/// A record is for review, so it may lose more than the secret.
fn assigned(text: &str) -> Vec<Secret> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        text::regex(r#"(?:([A-Za-z0-9_.-]+)|密码|口令|密钥|令牌)[\\"'`* \t]*[:=：]"#)
    });
    let is_credential = |name: &str| secrets::is_credential_name(name) || name == "pwd";
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(assignment) = NAME.captures_at(text, from) {
        from = assignment.get_match().end();
        if assignment
            .get(1)
            .is_none_or(|name| is_credential(name.as_str()))
        {
            let end = text[from..].find('\n').map_or(text.len(), |at| from + at);
            found.push(Secret {
                label: "credential",
                range: from..end,
            });
            from = end;
        }
    }
    found
}

/// The parser has bounded the depth.
fn redact(value: &Value, keys: &Keys) -> Value {
    let clean = |text: &str| {
        let text = scrub::without_keys(text, keys);
        let found = secrets::merge([secrets::find(&text), assigned(&text)].concat());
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
