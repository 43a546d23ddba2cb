//! What a handler returns.

use axum::Extension;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use fofa_base::{ErrorKind, Failure, output};
use serde_json::{Value, json};

pub type HandlerResult = Result<Response, Refusal>;

/// Why a request is not served. The message never quotes the request.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub message: String,
    /// The code of RFC 6750, where a token was given and does not do.
    pub oauth_error: Option<&'static str>,
}

impl Refusal {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self {
            status,
            message: message.into(),
            oauth_error: None,
        }
    }

    pub fn bad_token(message: &str) -> Self {
        Self {
            oauth_error: Some("invalid_token"),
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

    /// The refusal for a call's failure, whose message the client may read.
    pub fn for_call(failure: &Failure) -> Self {
        let status = match failure.kind {
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::PolicyDenied => StatusCode::FORBIDDEN,
            ErrorKind::RateLimit => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Storage => StatusCode::INSUFFICIENT_STORAGE,
            _ => StatusCode::BAD_REQUEST,
        };
        Self::new(status, failure.shown_message())
    }

    /// The refusal that `response` was made of, for a layer that adds to it.
    pub fn of(response: &Response) -> Option<&Self> {
        response.extensions().get()
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let reason = self.status.canonical_reason().unwrap_or_default();
        let error = self
            .oauth_error
            .map_or_else(|| reason.to_lowercase().replace(' ', "_"), String::from);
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
