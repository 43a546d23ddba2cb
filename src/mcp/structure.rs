//! A result holds its JSON twice, as text and as `structuredContent`. rmcp wants the second as a
//! tree, and building, writing and freeing that tree would take a third of a search's time. So a
//! transport that knows how may ask for a placeholder, and write the text in its place.

use std::sync::LazyLock;

use fofa_gate::Envelope;
use hyper::body::Bytes;
use memchr::memmem;
use rmcp::model::CallToolResult;
use serde::Deserialize;
use serde_json::{Value, json};

use super::handler::text_result;

/// This stands for "the same as the text". It is random, so that no relayed result can hold it.
pub static SAME_AS_TEXT: LazyLock<Value> =
    LazyLock::new(|| json!({"same": uuid::Uuid::new_v4().to_string()}));

/// No string of a message can hold this, since its quotes would be escaped.
const TEXT_KEY: &[u8] = br#""text":"#;

pub fn unfinished_result(envelope: Envelope) -> CallToolResult {
    let mut result = text_result(&envelope);
    result.structured_content = Some(SAME_AS_TEXT.clone());
    result
}

/// Finishes the result in a message that rmcp has written. Any other message stays as it is.
pub fn finish(message: Bytes) -> Bytes {
    let placeholder = SAME_AS_TEXT.to_string();
    let finished = || {
        let place = memmem::rfind(&message, placeholder.as_bytes())?;
        let text = &message[memmem::find(&message, TEXT_KEY)? + TEXT_KEY.len()..];
        let text = String::deserialize(&mut serde_json::Deserializer::from_slice(text)).ok()?;
        let (before, after) = (&message[..place], &message[place + placeholder.len()..]);
        Some([before, text.as_bytes(), after].concat())
    };
    finished().map_or(message, Bytes::from)
}
