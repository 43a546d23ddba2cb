//! MCP over streamable HTTP: a POST for each message, answered with JSON or a stream of events.

use std::future::pending;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use fofa_base::sync::lock;
use fofa_keys::http::{self, BodyError};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Method, Response, StatusCode};
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::events::{self, EVENT_STREAM, Events};
use super::inbox::Inbox;
use super::message::{self, Incoming, MAX_MESSAGE_BYTES};
use super::{Error, Pairs, headers};

const SESSION_ID: &str = "mcp-session-id";

/// Ending a session is a courtesy, and must not hold up an exit.
const GOODBYE_TIMEOUT: Duration = Duration::from_millis(500);

/// A server takes an answer to its own request at once, and later answers wait meanwhile.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(10);

/// Some servers hold back a stream's head until its first event, so a call waits no longer for it.
const LISTENING_TIMEOUT: Duration = Duration::from_secs(1);

/// A real server redirects once, to add or drop a slash.
const MAX_REDIRECTS: usize = 5;

/// A stream is given up after this many failures in a row to reach its server again.
const MAX_FAILED_RESUMPTIONS: usize = 3;

pub struct Remote {
    session: Arc<Session>,
    _answering: AbortOnDropHandle<()>,
    listening: Mutex<Option<AbortOnDropHandle<()>>>,
}

struct Session {
    client: reqwest::Client,
    url: Url,
    /// These are the operator's headers, and those that the handshake adds.
    headers: Mutex<HeaderMap>,
    inbox: Arc<Inbox>,
}

impl Remote {
    /// No error here shows the URL or a header's value: either may hold a secret.
    pub fn new(
        url: &str,
        headers: &Pairs,
        inbox: Arc<Inbox>,
        answers: mpsc::Receiver<Value>,
    ) -> Result<Self, Error> {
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
        let session = Arc::new(Session {
            client: http::client_for(&url).map_err(Error::Broken)?,
            headers: Mutex::new(headers.iter().map(header).collect::<Result<_, _>>()?),
            url,
            inbox,
        });
        Ok(Self {
            _answering: AbortOnDropHandle::new(tokio::spawn(session.clone().post_all(answers))),
            session,
            listening: Mutex::default(),
        })
    }

    pub fn set_version(&self, version: &str) {
        if let Ok(version) = HeaderValue::try_from(version) {
            lock(&self.session.headers).insert("mcp-protocol-version", version);
        }
    }

    pub async fn notify(&self, message: &Value) {
        let _ = self.session.post(message, &Value::Null).await;
    }

    /// Sends a request, whose response goes to the inbox. Returns when no response can come any more.
    /// `schema` says which of its arguments are repeated as headers.
    pub async fn request(&self, id: u64, message: &Value, schema: &Value) -> Error {
        match self.session.post(message, schema).await {
            Ok(response) if events::is_stream(&response) => self.session.follow(id, response).await,
            Ok(response) => self.session.read_json(id, response).await,
            Err(error) => error,
        }
    }

    /// Opens the stream on which a server sends what it ties to no request, unless that is open.
    pub async fn listen(&self) {
        let (opened, opening) = oneshot::channel::<()>();
        let session = self.session.clone();
        let listen = async move {
            let response = session.get(None).await;
            drop(opened);
            match response {
                Ok(response) if events::is_stream(&response) => {
                    let deliver = |incoming| session.inbox.deliver(incoming, None);
                    Events::default().read(response, deliver).await;
                }
                // The server has no such stream. A task that never ends keeps it from being asked again.
                Ok(_) => pending().await,
                Err(_) => {}
            }
        };
        match &mut *lock(&self.listening) {
            Some(task) if !task.is_finished() => return,
            ended => *ended = Some(AbortOnDropHandle::new(tokio::spawn(listen))),
        }
        let _ = timeout(LISTENING_TIMEOUT, opening).await;
    }

    pub async fn close(&self) {
        lock(&self.listening).take();
        if self.session.has_id() {
            let goodbye = self.session.send(Method::DELETE, HeaderMap::new(), None);
            let _ = timeout(GOODBYE_TIMEOUT, goodbye).await;
        }
    }
}

impl Session {
    fn has_id(&self) -> bool {
        lock(&self.headers).contains_key(SESSION_ID)
    }

    async fn post_all(self: Arc<Self>, mut messages: mpsc::Receiver<Value>) {
        while let Some(message) = messages.recv().await {
            let _ = timeout(ANSWER_TIMEOUT, self.post(&message, &Value::Null)).await;
        }
    }

    async fn post(&self, message: &Value, schema: &Value) -> Result<Response, Error> {
        let mut headers = headers::of_message(message);
        headers::add_arguments(&mut headers, schema, &message["params"]["arguments"]);
        headers.insert(
            ACCEPT,
            HeaderValue::from_static("application/json, text/event-stream"),
        );
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let body = Some(message.to_string().into());
        let response = self.send(Method::POST, headers, body).await?;
        if let Some(session) = response.headers().get(SESSION_ID) {
            lock(&self.headers).insert(SESSION_ID, session.clone());
        }
        Ok(response)
    }

    async fn get(&self, last_event_id: Option<HeaderValue>) -> Result<Response, Error> {
        let mut headers = HeaderMap::new();
        headers.insert(ACCEPT, HeaderValue::from_static(EVENT_STREAM));
        if let Some(id) = last_event_id {
            headers.insert("last-event-id", id);
        }
        self.send(Method::GET, headers, None).await
    }

    /// Follows the redirects that keep the method and the body, and only within the origin: the
    /// headers may hold secrets.
    async fn send(
        &self,
        method: Method,
        own_headers: HeaderMap,
        body: Option<Bytes>,
    ) -> Result<Response, Error> {
        let mut headers = lock(&self.headers).clone();
        headers.extend(own_headers);
        let mut url = self.url.clone();
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.client.request(method.clone(), url.clone());
            if let Some(body) = &body {
                request = request.body(body.clone());
            }
            let sent = request.headers(headers.clone()).send().await;
            let response = sent.map_err(|error| Error::Broken(http::cause(error)))?;
            let status = response.status();
            if ![
                StatusCode::TEMPORARY_REDIRECT,
                StatusCode::PERMANENT_REDIRECT,
            ]
            .contains(&status)
            {
                return Ok(response);
            }
            let location = response.headers().get(LOCATION);
            let target = location.and_then(|location| url.join(location.to_str().ok()?).ok());
            url = target
                .filter(|target| target.origin() == self.url.origin())
                .ok_or_else(|| {
                    Error::Broken(format!(
                        "it answered with HTTP {status} to another origin, which is not followed"
                    ))
                })?;
        }
        Err(Error::Broken(format!(
            "it redirects more than {MAX_REDIRECTS} times"
        )))
    }

    async fn read_json(&self, id: u64, response: Response) -> Error {
        let status = response.status();
        let body = match http::read_body(response, MAX_MESSAGE_BYTES).await {
            Ok(body) => body,
            Err(BodyError::TooLarge) => return message::too_large(),
            Err(BodyError::Broken(cause)) => return Error::Broken(cause),
        };
        // 404 means that a session is over, whatever the body says.
        let is_over = status == StatusCode::NOT_FOUND && self.has_id();
        let incoming = Incoming::parse(&body);
        if !is_over && matches!(incoming, Incoming::Response { id: answered, .. } if answered == id)
        {
            self.inbox.deliver(incoming, Some(id));
        }
        if status.is_success() {
            Error::Broken("its answer is not MCP".to_owned())
        } else {
            Error::http(status)
        }
    }

    /// Reads a request's stream, and resumes it whenever it is cut after an event with an id. The
    /// request itself is never sent again.
    async fn follow(&self, id: u64, mut response: Response) -> Error {
        let mut events = Events::default();
        loop {
            let deliver = |incoming| self.inbox.deliver(incoming, Some(id));
            let end = events.read(response, deliver).await;
            if events.last_id.is_none() || !matches!(end, Error::Broken(_)) {
                return end;
            }
            response = match self.resume(&events).await {
                Ok(response) => response,
                Err(error) => {
                    return Error::Broken(format!("{end}, and cannot be resumed: {error}"));
                }
            };
        }
    }

    async fn resume(&self, events: &Events) -> Result<Response, Error> {
        let mut failures = 0;
        loop {
            sleep(events.retry()).await;
            let error = match self.get(events.last_id.clone()).await {
                Ok(response) if events::is_stream(&response) => return Ok(response),
                Ok(response) => Error::http(response.status()),
                Err(error) => error,
            };
            failures += 1;
            if failures == MAX_FAILED_RESUMPTIONS {
                return Err(error);
            }
        }
    }
}
