//! A result holds its JSON twice, as text and as `structuredContent`. rmcp wants the second as a
//! tree, and building, writing and freeing that tree would take a third of a search's time. So rmcp
//! gets a placeholder, and both transports put the text in its place with [`finish`].

use std::sync::LazyLock;

use fofa_gate::Envelope;
use hyper::body::Bytes;
use memchr::memmem;
use rmcp::model::CallToolResult;
use serde_json::{Value, json};

use super::handler::text_result;

/// This stands for "the same as the text". It is random, so that no relayed result can hold it.
static SAME_AS_TEXT: LazyLock<Value> =
    LazyLock::new(|| json!({"same": uuid::Uuid::new_v4().to_string()}));

static PLACEHOLDER: LazyLock<String> = LazyLock::new(|| SAME_AS_TEXT.to_string());

/// No string of a message can hold this, since its quotes would be escaped.
const TEXT_START: &[u8] = br#""text":""#;

pub fn unfinished_result(envelope: Envelope) -> CallToolResult {
    let mut result = text_result(&envelope);
    result.structured_content = Some(SAME_AS_TEXT.clone());
    result
}

/// Finishes the result in a message that rmcp has written. Any other message stays as it is.
pub fn finish(message: Bytes) -> Bytes {
    let place = memmem::rfind(&message, PLACEHOLDER.as_bytes());
    let Some((place, text)) =
        place.and_then(|place| Some((place, memmem::find(&message, TEXT_START)?)))
    else {
        return message;
    };
    let mut finished = Vec::with_capacity(message.len() * 2);
    finished.extend_from_slice(&message[..place]);
    append_unescaped(&message[text + TEXT_START.len()..], &mut finished);
    finished.extend_from_slice(&message[place + PLACEHOLDER.len()..]);
    finished.into()
}

/// Copies a string up to its closing quote. The string is compact JSON, as `CheckedJson` ensures of a
/// guest's, so only its quotes and backslashes are escaped. With one of those every few bytes,
/// serde_json takes far longer.
fn append_unescaped(string: &[u8], out: &mut Vec<u8>) {
    let mut end = out.len();
    // Writing into room that is already there spares a check of the capacity for each byte.
    out.resize(end + string.len(), 0);
    let mut is_escaped = false;
    for &byte in string {
        if byte == b'"' && !is_escaped {
            break;
        }
        is_escaped = byte == b'\\' && !is_escaped;
        out[end] = byte;
        end += usize::from(!is_escaped);
    }
    out.truncate(end);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_structure_is_the_text_whatever_characters_it_holds() {
        let every_kind: String = ('\0'..='\u{2100}').chain("示🦀".chars()).collect();
        let whole = json!({"data": [every_kind, r#""text":"\"#, *PLACEHOLDER]});
        let content = json!([{"type": "text", "text": whole.to_string()}]);
        let message = json!({"content": content, "structuredContent": *SAME_AS_TEXT});
        let finished = finish(message.to_string().into());
        assert_eq!(
            serde_json::from_slice::<Value>(&finished).unwrap(),
            json!({"content": content, "structuredContent": whole})
        );
    }
}
