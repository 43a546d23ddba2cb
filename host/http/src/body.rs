//! The limits on a request's body, and the lifetime of a response's.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::{DefaultBodyLimit, FromRequest, Request};
use axum::http::StatusCode;
use axum::response::IntoResponse;
use futures_util::StreamExt;
use http_body_util::BodyExt;
use tokio_util::sync::CancellationToken;

use crate::response::Refusal;

/// The largest body arrives in far less, over any line that an analyst could work on.
const TIMEOUT: Duration = Duration::from_secs(30);

/// Runs one of axum's body extractors within `max_bytes` and [`TIMEOUT`]. axum's own message is
/// dropped, since it may quote the request.
pub async fn extract<T: FromRequest<()>>(
    mut request: Request,
    max_bytes: usize,
) -> Result<T, Refusal> {
    let too_large = Refusal::new(
        StatusCode::PAYLOAD_TOO_LARGE,
        format!("A request may have {max_bytes} bytes."),
    );
    if request.body().size_hint().lower() > max_bytes as u64 {
        return Err(too_large);
    }
    DefaultBodyLimit::max(max_bytes).apply(&mut request);
    let Ok(extracted) = tokio::time::timeout(TIMEOUT, T::from_request(request, &())).await else {
        let message = format!("A body must arrive within {TIMEOUT:?}.");
        return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, message));
    };
    extracted.map_err(|rejection| match rejection.into_response().status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large,
        status => Refusal::new(
            status,
            "The request's body is broken, or of the wrong type.",
        ),
    })
}

/// Keeps `guard` until the body has been sent, or given up.
pub fn holding(body: Body, guard: impl Send + 'static) -> Body {
    // Unlike `map_frame`, this keeps the body's length known.
    Body::new(body.map_err(move |error| {
        let _held = &guard;
        error
    }))
}

/// Ends a stream as soon as `end` is cancelled.
pub fn until(body: Body, end: CancellationToken) -> Body {
    if body.size_hint().exact().is_some() {
        return body;
    }
    Body::from_stream(body.into_data_stream().take_until(end.cancelled_owned()))
}

#[cfg(test)]
mod tests {
    use axum::body::Bytes;

    use super::*;

    #[tokio::test]
    async fn a_body_of_unstated_length_is_refused_past_the_limit() {
        for (max_bytes, status) in [(6, None), (5, Some(StatusCode::PAYLOAD_TOO_LARGE))] {
            let chunks = futures_util::stream::iter(["abc", "def"].map(std::io::Result::Ok));
            let read = extract::<Bytes>(Request::new(Body::from_stream(chunks)), max_bytes).await;
            assert_eq!(read.err().map(|refusal| refusal.status), status);
        }
    }
}
