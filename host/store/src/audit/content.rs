//! Queries, arguments and results as the audit keeps them, where it is asked to.

use fofa_base::text;
use fofa_keys::scrub;
use fofa_screen::secrets;
use serde_json::Value;

/// A default page fits.
const MAX_CHARS: usize = 100_000;

/// No query that can be sent is longer.
const MAX_SENT_CHARS: usize = 100_000;

/// What a caller gives is cut here. A query that is sent takes its place in full, and each search of a
/// collect has a record of its own.
const MAX_ASKED_CHARS: usize = 16_000;

/// A reason is a sentence or two.
const MAX_REASON_CHARS: usize = 500;

/// The arguments that say what a call is about, and whether each is a list of several things.
const SUBJECTS: [(&str, bool); 6] = [
    ("targets", true),
    ("queries", true),
    ("query", false),
    ("candidates", true),
    ("host", false),
    ("where", false),
];

/// What a call asks about, by its arguments.
pub struct Asked {
    pub text: String,
    pub is_list: bool,
}

/// Runs of spaces count as one, so that none can push the query out.
pub fn asked(arguments: &Value) -> Option<Asked> {
    let mut parts = Vec::new();
    let mut is_list = false;
    for (name, is_of_several) in SUBJECTS {
        let values = match &arguments[name] {
            Value::Null => continue,
            Value::Array(items) => items.iter().map(text::cell).collect(),
            value => vec![text::cell(value)],
        };
        is_list |= is_of_several && (name != "queries" || values.len() > 1);
        parts.extend(
            values
                .iter()
                .map(|it| Vec::from_iter(it.split_whitespace()).join(" ")),
        );
    }
    let text = text::sanitize(&clean(&parts.join(", ")), MAX_ASKED_CHARS);
    (!text.is_empty()).then_some(Asked { text, is_list })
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
