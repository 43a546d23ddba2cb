//! One JSON-RPC message from a server.

use fofa_base::{ELICIT, json, surrogates, text};
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Error;

/// One message may be far more than a model can read, and little for the host to hold.
pub const MAX_MESSAGE_BYTES: usize = 8 << 20;

/// Progress is a line for a status bar. A longer report is dropped.
const MAX_PROGRESS_BYTES: usize = 8 << 10;

/// A form for a person to fill in is far smaller.
const MAX_QUESTION_BYTES: usize = 256 << 10;

const METHOD_NOT_FOUND: i32 = -32601;

/// A request's `result`, as the text that was sent.
pub type Response = Result<String, Error>;

pub enum Incoming {
    Response {
        id: u64,
        response: Response,
    },
    /// The server asked something that needs no caller. This is our answer.
    Request {
        answer: Value,
    },
    /// The server asks the user something.
    Question {
        id: Value,
        params: Value,
    },
    /// A request's progress token is its id.
    Progress {
        id: u64,
        update: Value,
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
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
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
        let params = |max_bytes| {
            let raw = message.params.filter(|raw| raw.get().len() <= max_bytes)?;
            serde_json::from_str(raw.get()).map(Value::Object).ok()
        };
        // The method comes first: the server numbers its own requests, perhaps as we do ours.
        match (message.method.as_deref(), message.id) {
            (Some("notifications/tools/list_changed"), _) => Self::ToolsChanged,
            (Some("notifications/progress"), _) => params(MAX_PROGRESS_BYTES)
                .and_then(progress)
                .unwrap_or(Self::Noise),
            (Some(_), Value::Null) => Self::Noise,
            (Some("ping"), id) => Self::Request {
                answer: answer(&id, json!({})),
            },
            (Some(method), id) => match params(MAX_QUESTION_BYTES) {
                Some(params) if method == ELICIT => Self::Question { id, params },
                _ => Self::Request {
                    answer: refusal(&id, "not supported"),
                },
            },
            (None, id) => {
                let response = match message.error {
                    Some(error) => Err(rejection(error.get())),
                    None => Ok(message.result.map_or("null", RawValue::get).to_owned()),
                };
                id.as_u64()
                    .map_or(Self::Noise, |id| Self::Response { id, response })
            }
        }
    }
}

fn progress(mut update: Value) -> Option<Incoming> {
    let id = update.as_object_mut()?.remove("progressToken")?.as_u64()?;
    Some(Incoming::Progress { id, update })
}

fn rejection(error: &str) -> Error {
    if let Err(cause) = json::check_size(error) {
        return Error::Unusable(cause);
    }
    let error: Value = serde_json::from_str(error).unwrap_or_default();
    Error::Rejected {
        words: format!("error {}: {}", error["code"], text::cell(&error["message"])),
        error: Box::new(error),
    }
}

pub fn answer(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

/// The answer of a client that cannot do what the server asks.
pub fn refusal(id: &Value, why: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": METHOD_NOT_FOUND, "message": why}})
}

pub fn too_large() -> Error {
    Error::Unusable(format!(
        "it sent a message larger than {} MiB",
        MAX_MESSAGE_BYTES >> 20
    ))
}
