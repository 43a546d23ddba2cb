//! Bodies, in and out, and the refusals that every route shares.

use std::io;
use std::time::Duration;

use fofa_base::{Failure, output};
use futures_util::StreamExt;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, BodyStream, Full, LengthLimitError, Limited, StreamBody};
use hyper::StatusCode;
use hyper::body::{Body as _, Bytes, Incoming};
use hyper::header::{CONTENT_TYPE, HeaderName, HeaderValue};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

/// The largest body arrives in far less, over any line that an analyst could work on.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub type Body = UnsyncBoxBody<Bytes, io::Error>;
pub type Response = hyper::Response<Body>;
pub type Answered = Result<Response, Refusal>;

/// Why a request is not served. The message never quotes the request.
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

    pub fn into_response(self) -> Response {
        let error = match self.has_bad_token {
            true => "invalid_token".to_owned(),
            false => self
                .status
                .canonical_reason()
                .unwrap_or_default()
                .to_lowercase()
                .replace(' ', "_"),
        };
        json(
            self.status,
            &json!({"error": error, "error_description": self.message}),
        )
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

pub fn json(status: StatusCode, value: &Value) -> Response {
    whole(
        status,
        "application/json",
        &output::without_keys(&value.to_string()),
    )
}

pub fn whole(status: StatusCode, content_type: &str, text: &str) -> Response {
    let body = Full::from(text.to_owned()).map_err(|never| match never {});
    let mut response = Response::new(body.boxed_unsync());
    *response.status_mut() = status;
    set(&mut response, CONTENT_TYPE, content_type);
    response
}

/// A value that cannot stand in a header is left out.
pub fn set(response: &mut Response, name: HeaderName, value: &str) {
    if let Ok(value) = HeaderValue::from_str(value) {
        response.headers_mut().insert(name, value);
    }
}

/// Keeps `guard` until the response has been sent, or given up.
pub fn holding(response: Response, guard: impl Send + 'static) -> Response {
    response.map(|body| {
        let hold = move |error| {
            let _held = &guard;
            error
        };
        // Unlike `map_frame`, this keeps the body's length known.
        body.map_err(hold).boxed_unsync()
    })
}

/// Ends a stream as soon as `end` is cancelled.
pub fn until(response: Response, end: CancellationToken) -> Response {
    response.map(|body| match body.size_hint().exact() {
        Some(_) => body,
        None => {
            StreamBody::new(BodyStream::new(body).take_until(end.cancelled_owned())).boxed_unsync()
        }
    })
}

pub async fn read(body: Incoming, max_bytes: usize) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("A request may have {max_bytes} bytes."),
        )
    };
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, max_bytes).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            "The request's body is broken.",
        )),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("A body must arrive within {BODY_TIMEOUT:?}."),
        )),
    }
}
