//! One JSON-RPC message from a server.

use fofa_base::{surrogates, text};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Error;

/// One message may be far more than a model can read, and little for the host to hold.
pub const MAX_MESSAGE_BYTES: usize = 8 << 20;

const METHOD_NOT_FOUND: i32 = -32601;

/// A request's `result`, as the text that was sent.
pub type Response = Result<String, Error>;

pub enum Incoming {
    Response {
        id: u64,
        response: Response,
    },
    /// The server asked something. This is our answer.
    Request {
        answer: Value,
    },
    ToolsChanged,
    /// A log line, or anything else that needs nothing of us.
    Noise,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(default)]
    id: Value,
    method: Option<String>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    error: Option<Value>,
}

impl Incoming {
    pub fn parse(bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let text = surrogates::repair(text.trim_start_matches('\u{feff}'));
        // serde would also read a struct from an array.
        let message = serde_json::from_str::<Message>(&text).ok();
        let Some(message) = message.filter(|_| text.trim_start().starts_with('{')) else {
            return Self::Noise;
        };
        // The method comes first: the server numbers its own requests, perhaps as we do ours.
        match (message.method.as_deref(), message.id) {
            (Some("notifications/tools/list_changed"), _) => Self::ToolsChanged,
            (Some(_), Value::Null) => Self::Noise,
            (Some("ping"), id) => Self::Request {
                answer: json!({"jsonrpc": "2.0", "id": id, "result": {}}),
            },
            (Some(_), id) => Self::Request {
                answer: json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": "not supported"}}),
            },
            (None, id) => {
                let response = match message.error {
                    Some(error) => Err(Error::Refused(format!(
                        "error {}: {}",
                        error["code"],
                        text::cell(&error["message"])
                    ))),
                    None => Ok(message.result.map_or("null", RawValue::get).to_owned()),
                };
                id.as_u64()
                    .map_or(Self::Noise, |id| Self::Response { id, response })
            }
        }
    }
}

pub fn too_large() -> Error {
    Error::Broken(format!(
        "it sent a message larger than {} MiB",
        MAX_MESSAGE_BYTES >> 20
    ))
}
