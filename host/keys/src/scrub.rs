//! Keys in what goes to a plan or comes from another server. A server that reads files may have read
//! `.env`, in any encoding, and MCP carries a file that is taken for binary as base64.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fofa_base::{output, text};
use regex::{Captures, Regex};
use serde_json::Value;

use crate::occur_in;

/// Base64 in either alphabet, long enough for the shortest key. It may be wrapped into lines, which an
/// error's message has joined again.
static BASE64: LazyLock<Regex> = LazyLock::new(|| {
    text::regex(r"(?-u)(?:[\w+/-]{20,}[\r\n |]{1,3})+[\w+/-]+={0,2}|[\w+/-]{11,}={0,2}")
});

/// UTF-16 that was read as UTF-8 has a NUL beside every character, perhaps spelt out since.
static NUL: LazyLock<Regex> = LazyLock::new(|| text::regex(r"\x00|\\+(?:u0000|u\{0\}|x00)"));

pub fn holds_key(value: &Value) -> bool {
    let mut cleaned = value.clone();
    remove_keys(&mut cleaned);
    cleaned != *value
}

/// The parser has bounded the depth.
pub fn remove_keys(value: &mut Value) {
    match value {
        Value::String(text) => *text = without_keys(text),
        Value::Array(items) => items.iter_mut().for_each(remove_keys),
        Value::Object(members) => {
            members.retain(|name, _| without_keys(name) == *name);
            members.values_mut().for_each(remove_keys);
        }
        _ => {}
    }
}

/// Text that holds no key comes back as it was.
pub fn without_keys(text: &str) -> String {
    let text = cleaned(text).map_or(Cow::Borrowed(text), Cow::Owned);
    let clean_run = |run: &Captures| cleaned_base64(&run[0]).unwrap_or_else(|| run[0].into());
    BASE64.replace_all(&text, clean_run).into_owned()
}

/// The text without its keys, or None if it holds none.
fn cleaned(text: &str) -> Option<String> {
    let plain = NUL.replace_all(text, "");
    occur_in(&plain).then(|| output::without_keys(&plain).into_owned())
}

fn cleaned_base64(run: &str) -> Option<String> {
    let digit = |byte| match byte {
        b'\r' | b'\n' | b' ' | b'|' | b'=' => None,
        b'-' => Some(b'+'),
        b'_' => Some(b'/'),
        other => Some(other),
    };
    let digits: Vec<u8> = run.bytes().filter_map(digit).collect();
    // A word before it may have been taken for its start.
    (0..4).find_map(|start| {
        let mut digits = digits.get(start..)?.to_vec();
        digits.resize(digits.len().next_multiple_of(4), b'A');
        let bytes = STANDARD.decode(digits).ok()?;
        cleaned(&String::from_utf8_lossy(&bytes)).map(|text| STANDARD.encode(text))
    })
}
