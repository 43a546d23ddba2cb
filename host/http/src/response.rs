//! What a handler returns.

use axum::Extension;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use fofa_base::{Failure, output};
use serde_json::{Value, json};

pub type HandlerResult = Result<Response, Refusal>;

/// Why a request is not served. The message never quotes the request.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
    /// A token was given, and is no good.
    pub has_bad_token: bool,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            has_bad_token: false,
        }
    }

    pub fn bad_token(message: &str) -> Self {
        Self {
            has_bad_token: true,
            ..Self::new(StatusCode::UNAUTHORIZED, message)
        }
    }

    pub fn forbidden(message: &str) -> Self {
        Self::new(StatusCode::FORBIDDEN, message)
    }

    pub fn not_found() -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "There is nothing here. MCP is at /mcp.",
        )
    }

    /// The refusal that `response` was made of, for a layer that adds to it.
    pub fn of(response: &Response) -> Option<&Self> {
        response.extensions().get()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let error = if self.has_bad_token {
            "invalid_token".to_owned()
        } else {
            let reason = self.status.canonical_reason().unwrap_or_default();
            reason.to_lowercase().replace(' ', "_")
        };
        let response = json(
            self.status,
            &json!({"error": error, "error_description": self.message}),
        );
        (Extension(self), response).into_response()
    }
}

/// The failure names a path, so it goes to the log alone.
impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        tracing::error!("a request was refused. {failure}");
        Self::new(
            StatusCode::SERVICE_UNAVAILABLE,
            "The server cannot use its files. Tell the operator.",
        )
    }
}

/// A JSON response, less any key.
pub fn json(status: StatusCode, value: &Value) -> Response {
    let text = output::without_keys(&value.to_string()).into_owned();
    (status, [(CONTENT_TYPE, "application/json")], text).into_response()
}
