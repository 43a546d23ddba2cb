//! A stream of server-sent events, and the place at which it can be resumed.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use fofa_keys::http;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use reqwest::header::{CONTENT_TYPE, HeaderValue};
use sse_stream::{Sse, SseByteStream};

use super::Error;
use super::message::{self, Incoming, MAX_MESSAGE_BYTES};

pub const EVENT_STREAM: &str = "text/event-stream";

/// The wait before resuming, where the server names none.
const DEFAULT_RETRY: Duration = Duration::from_secs(1);

/// A server that names no wait at all is not asked in a tight loop.
const MIN_RETRY: Duration = Duration::from_millis(20);

pub fn is_stream(response: &reqwest::Response) -> bool {
    let kind = response.headers().get(CONTENT_TYPE);
    response.status().is_success()
        && kind.is_some_and(|kind| kind.as_bytes().starts_with(EVENT_STREAM.as_bytes()))
}

#[derive(Default)]
pub struct Events {
    pub last_id: Option<HeaderValue>,
    retry: Option<Duration>,
}

impl Events {
    pub fn retry(&self) -> Duration {
        self.retry.unwrap_or(DEFAULT_RETRY).max(MIN_RETRY)
    }

    /// Reads `response` to its end, and returns the cause of that.
    pub async fn read(&mut self, response: reqwest::Response, deliver: impl Fn(Incoming)) -> Error {
        let mut events = parse(response);
        while let Some(event) = events.next().await {
            let event = match event {
                Ok(event) => event,
                Err(error) => return unreadable(error),
            };
            if let Some(id) = event.id {
                self.last_id = HeaderValue::try_from(id).ok().filter(|id| !id.is_empty());
            }
            self.retry = event.retry.map(Duration::from_millis).or(self.retry);
            match event.data.unwrap_or_default() {
                data if data.len() > MAX_MESSAGE_BYTES => return message::too_large(),
                data => deliver(Incoming::parse(data.as_bytes())),
            }
            // A server that never pauses must not starve the other tasks.
            tokio::task::consume_budget().await;
        }
        Error::Broken("its stream ended with no answer".to_owned())
    }
}

/// The size limit is on each event: a long call may report a great deal of progress.
fn parse(response: reqwest::Response) -> BoxStream<'static, Result<Sse, sse_stream::Error>> {
    let event_bytes = Arc::new(AtomicUsize::new(0));
    let start = (response, event_bytes.clone());
    let chunks = stream::try_unfold(start, |(mut response, event_bytes)| async move {
        if event_bytes.load(Ordering::Relaxed) > MAX_MESSAGE_BYTES {
            return Err(message::too_large());
        }
        let chunk = response.chunk().await;
        let chunk = chunk.map_err(|error| Error::Broken(http::cause(error)))?;
        Ok(chunk.map(|chunk| {
            event_bytes.fetch_add(chunk.len(), Ordering::Relaxed);
            (chunk, (response, event_bytes))
        }))
    });
    SseByteStream::new(chunks)
        .inspect(move |_| event_bytes.store(0, Ordering::Relaxed))
        .boxed()
}

fn unreadable(error: sse_stream::Error) -> Error {
    let other = |cause: String| Error::Unusable(format!("its events cannot be read: {cause}"));
    match error {
        sse_stream::Error::Body(cause) => match cause.downcast::<Error>() {
            Ok(ours) => *ours,
            Err(cause) => other(cause.to_string()),
        },
        error => other(error.to_string()),
    }
}
