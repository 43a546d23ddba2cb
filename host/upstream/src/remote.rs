//! MCP over streamable HTTP: a POST for each message, answered with JSON or a stream of events.

use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use fofa_base::sync::lock;
use fofa_keys::http::{self, BodyError};
use futures_util::{Stream, StreamExt, stream};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::sync::Notify;
use url::Url;

use super::message::{self, Incoming, MAX_MESSAGE_BYTES, Response};
use super::{Error, Pairs};

const SESSION_ID: &str = "mcp-session-id";

/// Ending a session is a courtesy, and must not hold up an exit.
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(500);

pub struct Remote {
    client: reqwest::Client,
    url: Url,
    /// These are the operator's headers, and those that the handshake adds.
    headers: Mutex<HeaderMap>,
    tools_changed: Arc<Notify>,
}

impl Remote {
    /// No error here shows the URL or a header's value: either may hold a secret.
    pub fn new(url: &str, headers: &Pairs, tools_changed: Arc<Notify>) -> Result<Self, Error> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::Broken("its URL is not an HTTP one".to_owned()))?;
        let header = |(name, value): &(String, String)| {
            let parsed = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::try_from(value).ok());
            parsed.ok_or_else(|| Error::Broken(format!("its header `{name}` is not valid")))
        };
        Ok(Self {
            client: http::client_for(&url).map_err(Error::Broken)?,
            headers: Mutex::new(headers.iter().map(header).collect::<Result<_, _>>()?),
            url,
            tools_changed,
        })
    }

    pub fn set_version(&self, version: &str) {
        if let Ok(version) = HeaderValue::try_from(version) {
            lock(&self.headers).insert("mcp-protocol-version", version);
        }
    }

    pub async fn post(&self, message: &Value) -> Result<reqwest::Response, Error> {
        let mut headers = lock(&self.headers).clone();
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        // Revision 2026-07-28 repeats these for gateways; earlier servers ignore them.
        for (name, value) in [
            ("mcp-method", &message["method"]),
            ("mcp-name", &message["params"]["name"]),
        ] {
            if let Some(value) = value
                .as_str()
                .and_then(|value| HeaderValue::try_from(value).ok())
            {
                headers.insert(name, value);
            }
        }
        let sent = self
            .client
            .post(self.url.clone())
            .headers(headers)
            .body(message.to_string());
        let response = sent.send().await.map_err(broken)?;
        if let Some(session) = response.headers().get(SESSION_ID) {
            lock(&self.headers).insert(SESSION_ID, session.clone());
        }
        Ok(response)
    }

    pub async fn request(&self, id: u64, message: &Value) -> Response {
        let response = self.post(message).await?;
        let status = response.status();
        let kind = response.headers().get(CONTENT_TYPE);
        if status.is_success()
            && kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream"))
        {
            return self.read_events(id, response).await;
        }
        let body =
            http::read_body(response, MAX_MESSAGE_BYTES)
                .await
                .map_err(|error| match error {
                    BodyError::TooLarge => message::too_large(),
                    BodyError::Broken(cause) => Error::Broken(cause),
                })?;
        match Incoming::parse(&body) {
            // 404 means that the session is over, whatever the body says.
            Incoming::Response {
                id: answered,
                response,
            } if answered == id && status != 404 => response,
            _ if status.is_success() => Err(Error::Broken("its answer is not MCP".to_owned())),
            _ => Err(Error::Broken(format!("it answered with HTTP {status}"))),
        }
    }

    async fn read_events(&self, id: u64, response: reqwest::Response) -> Response {
        let mut events = pin!(SseByteStream::new(bounded_chunks(response)));
        while let Some(event) = events.next().await {
            let event = event.map_err(|error| match error {
                sse_stream::Error::Body(cause) => Error::Broken(cause.to_string()),
                other => Error::Broken(format!("its event stream cannot be read: {other}")),
            })?;
            match Incoming::parse(event.data.unwrap_or_default().as_bytes()) {
                Incoming::Response {
                    id: answered,
                    response,
                } if answered == id => return response,
                Incoming::Request { answer } => drop(self.post(&answer).await),
                Incoming::ToolsChanged => self.tools_changed.notify_one(),
                _ => {}
            }
        }
        Err(Error::Broken("its stream ended with no answer".to_owned()))
    }

    pub async fn close(&self) {
        let headers = lock(&self.headers).clone();
        if headers.contains_key(SESSION_ID) {
            let goodbye = self.client.delete(self.url.clone()).headers(headers);
            let _ = goodbye.timeout(GOODBYE_TIMEOUT).send().await;
        }
    }
}

/// The body's chunks, up to the size of one message.
fn bounded_chunks(response: reqwest::Response) -> impl Stream<Item = Result<Bytes, Error>> {
    stream::try_unfold((response, 0), async |(mut response, bytes_before)| {
        let Some(chunk) = response.chunk().await.map_err(broken)? else {
            return Ok(None);
        };
        match bytes_before + chunk.len() {
            bytes if bytes > MAX_MESSAGE_BYTES => Err(message::too_large()),
            bytes => Ok(Some((chunk, (response, bytes)))),
        }
    })
}

fn broken(error: reqwest::Error) -> Error {
    Error::Broken(http::cause(error))
}
