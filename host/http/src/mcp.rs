//! `/mcp`: passes a request to its client's endpoint, and keeps secrets out of both directions.

use std::borrow::Cow;
use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::header::{ACCEPT, AUTHORIZATION, COOKIE};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode};
use axum::response::Response;
use fofa_base::output;
use http_body_util::{BodyExt, Full};
use memchr::memmem;

use crate::online::RequestGuard;
use crate::response::{HandlerResult, Refusal};
use crate::{auth, body};

/// This holds the largest arguments that the gate takes, and their envelope.
const MAX_REQUEST_BYTES: usize = 2 << 20;

pub async fn handle(
    Extension(guard): Extension<Arc<RequestGuard>>,
    request: Request,
) -> HandlerResult {
    let (mut head, content) = request.into_parts();
    let content = read_call(&guard, &head.headers, content).await?;
    head.headers.remove(AUTHORIZATION);
    head.headers.remove(COOKIE);
    // rmcp wants both types named, though such a request accepts them.
    let accepted = head.headers.get(ACCEPT).and_then(|list| list.to_str().ok());
    if accepted.is_none_or(|list| list.contains("*/*")) {
        let both = HeaderValue::from_static("application/json, text/event-stream");
        head.headers.insert(ACCEPT, both);
    }
    // A session may keep the head, which must not keep the request counted as open.
    head.extensions.clear();
    let waits_for_news = head.method == Method::GET;

    let request = Request::from_parts(head, Full::new(content));
    let (head, content) = guard.client.endpoint.answer(request).await.into_parts();
    let mut content = if content.size_hint().exact().is_some() {
        let Ok(whole) = content.collect().await;
        Body::from(without_keys(whole.to_bytes()))
    } else {
        // Each frame of a stream is one whole message.
        Body::new(content.map_frame(|frame| frame.map_data(without_keys)))
    };
    if waits_for_news {
        // Such a stream has no end of its own, so the token's or the server's must give it one.
        content = body::until(content, guard.client.access.lapsed());
    }
    Ok(Response::from_parts(head, content))
}

/// The body of a request that may hold a call.
pub async fn read_call(
    guard: &RequestGuard,
    headers: &HeaderMap,
    content: Body,
) -> Result<Bytes, Refusal> {
    let content: Bytes = body::extract(Request::new(content), MAX_REQUEST_BYTES).await?;
    if guard.client.access.closing.is_cancelled() {
        return Err(Refusal::bad_token(
            "This client has been revoked, or the server is ending.",
        ));
    }
    let token = auth::bearer_token(headers)?;
    // The gate knows our own tokens by their form, but not an issuer's.
    if !fofa_keys::token::is_token(&token) && memmem::find(&content, token.as_bytes()).is_some() {
        return Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            "The request holds the client's own token. Leave it out.",
        ));
    }
    Ok(content)
}

pub fn without_keys(message: Bytes) -> Bytes {
    match output::bytes_without_keys(&message) {
        Cow::Owned(cleaned) => cleaned.into(),
        Cow::Borrowed(_) => message,
    }
}
