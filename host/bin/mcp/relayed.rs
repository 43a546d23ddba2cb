//! Another server's answers, in the forms in which a client gets them.
//!
//! An exposed tool gives the server's own answer. `call_plan` wraps it in the envelope: an image, audio or
//! a binary file follows as a block of its own, to which the text points, and its base64 stays in
//! `structuredContent`. `structuredContent` that is no object reaches a client older than revision
//! 2026-07-28 as `{"result": ...}`.

use std::collections::HashMap;

use fofa_base::{ErrorKind, ServerError};
use fofa_gate::Envelope;
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, MetaObject, ReadResourceResult};
use serde::Deserialize;
use serde_json::{Value, json};

/// A client would take this part of a result's `_meta` to be about us.
const SERVER_INFO: &str = "io.modelcontextprotocol/serverInfo";

/// The answer of an exposed tool, as the server gave it. `is_stateless` is said of the client.
pub fn tool_result(envelope: &Envelope, is_stateless: bool) -> Result<CallToolResult, ErrorData> {
    if let Some(error) = rpc_error(envelope) {
        return Err(error);
    }
    let Some(own) = envelope.server_result() else {
        // A client would hold structured content against the tool's own `outputSchema`.
        return Ok(CallToolResult::error(vec![ContentBlock::text(
            envelope.text(),
        )]));
    };
    let structure = own.get("structuredContent");
    let mut result = CallToolResult::success(match &own["content"] {
        Value::Array(blocks) => blocks.iter().map(block).collect(),
        Value::Null if structure.is_some() => Vec::new(),
        _ => vec![ContentBlock::text(own.to_string())],
    });
    result.structured_content = match structure {
        None | Some(Value::Null) => None,
        Some(value) if is_stateless || value.is_object() => Some(value.clone()),
        // Earlier revisions have only objects here, and their clients refuse a result with anything else.
        Some(value) => Some(json!({"result": value})),
    };
    result.is_error = own["isError"].as_bool();
    result.meta = meta(own);
    Ok(result)
}

/// The result of `call_plan`: the envelope, then the server's images, audio and files as blocks of
/// their own. The envelope's text points to those, so that a model is not shown their base64.
pub fn with_media(envelope: Envelope) -> CallToolResult {
    let blocks = envelope
        .server_result()
        .and_then(|own| own["content"].as_array());
    let (mut media, mut places) = (Vec::new(), HashMap::new());
    for own in blocks.into_iter().flatten() {
        if let (Some(base64), Ok(block)) = (payload(own), ContentBlock::deserialize(own)) {
            media.push(block);
            places.insert(base64, media.len());
        }
    }
    let mut shown = envelope.json.clone();
    point_to_blocks(&mut shown, &places);
    let mut result = CallToolResult::success(vec![ContentBlock::text(shown.to_string())]);
    result.content.extend(media);
    result.is_error = Some(envelope.failure.is_some());
    result.structured_content = Some(envelope.json);
    result
}

pub fn resource(envelope: &Envelope) -> Result<ReadResourceResult, ErrorData> {
    if let Some(error) = rpc_error(envelope) {
        return Err(error);
    }
    let own = match (envelope.error(), envelope.server_result()) {
        (None, Some(own)) => own,
        (Some(ErrorKind::NotFound), _) => {
            return Err(ErrorData::resource_not_found(envelope.message(), None));
        }
        _ => {
            let details = envelope.json.get("error").cloned();
            return Err(ErrorData::internal_error(envelope.message(), details));
        }
    };
    let contents = Vec::deserialize(&own["contents"])
        .map_err(|_| ErrorData::internal_error("The server's answer is not a resource.", None))?;
    // The server's hints on caching are left out: a shared cache would bypass the gate.
    let mut result = ReadResourceResult::new(contents);
    result.meta = meta(own);
    Ok(result)
}

fn rpc_error(envelope: &Envelope) -> Option<ErrorData> {
    match envelope.server_error()? {
        ServerError::Rpc(error) => ErrorData::deserialize(error).ok(),
        ServerError::Result(_) => None,
    }
}

/// A block that is malformed, or of an unknown type, is shown as its JSON.
fn block(own: &Value) -> ContentBlock {
    ContentBlock::deserialize(own).unwrap_or_else(|_| ContentBlock::text(own.to_string()))
}

fn meta(result: &Value) -> Option<MetaObject> {
    let mut meta = result["_meta"].as_object()?.clone();
    meta.shift_remove(SERVER_INFO);
    (!meta.is_empty()).then_some(MetaObject(meta))
}

/// The base64 in a block, if it has any.
fn payload(block: &Value) -> Option<&str> {
    match block["type"].as_str()? {
        "image" | "audio" => block["data"].as_str(),
        "resource" => block["resource"]["blob"].as_str(),
        _ => None,
    }
}

/// Replaces each copy of a payload: some servers repeat their blocks in `structuredContent`. The
/// parser has bounded the depth.
fn point_to_blocks(value: &mut Value, places: &HashMap<&str, usize>) {
    let descend = |inner| point_to_blocks(inner, places);
    match value {
        Value::String(text) if !text.is_empty() => {
            if let Some(place) = places.get(text.as_str()) {
                *text = format!("[attached as content block {place}]");
            }
        }
        Value::Array(items) => items.iter_mut().for_each(descend),
        Value::Object(members) => members.values_mut().for_each(descend),
        _ => {}
    }
}
