//! A conversation with one server, over either transport, with a bound on every wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use fofa_base::{Call, Clock, ElicitationModes, text};
use reqwest::StatusCode;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::time::timeout;

use super::inbox::Inbox;
use super::message::Response;
use super::remote::Remote;
use super::stdio::Stdio;
use super::{Endpoint, Error, Listing};

/// A server may vary its tools by the handshake, so this one is mcpwarden's, to keep its hashes.
const HANDSHAKE_VERSION: &str = "2025-06-18";
const CLIENT_NAME: &str = "mcpwarden";

/// The revision that has no handshake, for servers that refuse one.
const STATELESS_VERSION: &str = "2026-07-28";

/// This is far more than any real listing has, and it ends one that never would.
const MAX_PAGES: usize = 100;

/// A server may refuse a method that it does not have with a status alone.
const NO_SUCH_METHOD_STATUSES: [StatusCode; 4] = [
    StatusCode::BAD_REQUEST,
    StatusCode::NOT_FOUND,
    StatusCode::METHOD_NOT_ALLOWED,
    StatusCode::UNPROCESSABLE_ENTITY,
];

/// The JSON-RPC error for a cursor that the server does not know.
const INVALID_PARAMS: i32 = -32602;

#[derive(Clone)]
pub struct Options {
    /// The timeout applies to each request.
    pub timeout: Duration,
    /// Further values that no error may show: a server may echo its own settings.
    pub secrets: Vec<String>,
    /// This is notified when the server says that its tools have changed.
    pub tools_changed: Arc<Notify>,
    /// Whether the handshake declares elicitation, which mcpwarden's does not.
    pub offers_elicitation: bool,
}

enum Transport {
    Stdio(Stdio),
    Http(Remote),
}

pub struct Connection {
    transport: Transport,
    options: Options,
    last_id: AtomicU64,
    inbox: Arc<Inbox>,
    /// There was no handshake, so each request says who is asking.
    is_stateless: bool,
    instructions: String,
    lacks_tools_capability: bool,
}

impl Connection {
    pub async fn open(endpoint: &Endpoint, options: Options) -> Result<Self, Error> {
        let (inbox, queued) = Inbox::new(options.tools_changed.clone());
        let transport = match endpoint {
            Endpoint::Stdio(launch) => {
                Stdio::start(launch, inbox.clone(), queued).map(Transport::Stdio)
            }
            Endpoint::Http { url, headers } => {
                Remote::new(url, headers, inbox.clone(), queued).map(Transport::Http)
            }
        };
        let mut connection = Self {
            transport: transport.map_err(|error| error.cleaned("starting", &options.secrets))?,
            options,
            last_id: AtomicU64::new(0),
            inbox,
            is_stateless: false,
            instructions: String::new(),
            lacks_tools_capability: false,
        };
        let greeting = connection.greet().await;
        let greeting = greeting.map_err(|error| with_advice(error, endpoint))?;
        connection.instructions = text::cell(&greeting["instructions"]);
        let capabilities = &greeting["capabilities"];
        connection.lacks_tools_capability =
            capabilities.is_object() && capabilities["tools"].is_null();
        Ok(connection)
    }

    async fn greet(&mut self) -> Result<Value, Error> {
        // This revision has only forms, and strict servers refuse the later names of the modes.
        let capabilities = if self.options.offers_elicitation {
            json!({"elicitation": {}})
        } else {
            json!({})
        };
        let hello = json!({
            "protocolVersion": HANDSHAKE_VERSION,
            "capabilities": capabilities,
            "clientInfo": client_info(),
        });
        let refusal = match self.request("initialize", hello).await {
            Err(refusal) if is_refusal(&refusal) => refusal,
            result => {
                let greeting: Value = serde_json::from_str(&result?).unwrap_or_default();
                self.set_version(
                    greeting["protocolVersion"]
                        .as_str()
                        .unwrap_or(HANDSHAKE_VERSION),
                );
                self.notify("notifications/initialized", json!({})).await;
                return Ok(greeting);
            }
        };
        self.set_version(STATELESS_VERSION);
        self.is_stateless = true;
        let discovered = self.request("server/discover", json!({})).await.ok();
        let greeting = discovered.and_then(|result| serde_json::from_str::<Value>(&result).ok());
        greeting
            .filter(|greeting| greeting["supportedVersions"].is_array())
            .ok_or(refusal)
    }

    fn set_version(&self, version: &str) {
        if let Transport::Http(remote) = &self.transport {
            remote.set_version(version);
        }
    }

    pub(crate) fn is_stateless(&self) -> bool {
        self.is_stateless
    }

    /// Returns every page, or an error: part of a listing is never taken for the whole.
    ///
    /// A server that declares no tools is asked all the same, since it could hide some that way from
    /// us and not from a laxer client. If it refuses, it has none.
    pub async fn list_tools(&self) -> Result<Listing, Error> {
        let broken = |cause| Error::Broken(cause).cleaned("tools/list", &self.options.secrets);
        let mut listing = Listing::default();
        listing.instructions = self.instructions.clone();
        listing.lacks_tools_capability = self.lacks_tools_capability;
        let mut cursors: Vec<Value> = Vec::new();
        while cursors.len() < MAX_PAGES {
            let cursor = cursors.last();
            let params = cursor.map_or(json!({}), |cursor| json!({"cursor": cursor}));
            // An empty cursor may lead to a page, but many servers mean "no more" by it. Those then
            // refuse it, or start again.
            let may_be_end = cursor.is_some_and(|cursor| cursor == "");
            let page = match self.request("tools/list", params).await {
                Err(Error::Rejected { error, .. })
                    if may_be_end && error["code"] == INVALID_PARAMS =>
                {
                    return Ok(listing);
                }
                Err(error)
                    if self.lacks_tools_capability && cursor.is_none() && is_refusal(&error) =>
                {
                    return Ok(listing);
                }
                page => page?,
            };
            let known = listing.tools.len();
            let next = listing.add_page(&page).map_err(broken)?;
            let has_new_tools = may_be_end && listing.drop_repeats_from(known);
            match next {
                None => return Ok(listing),
                Some(next) if has_new_tools || !cursors.contains(&next) => cursors.push(next),
                Some(_) if may_be_end => return Ok(listing),
                Some(_) => return Err(broken("its pages go round in a circle".to_owned())),
            }
        }
        Err(broken(format!(
            "its tool list has more than {MAX_PAGES} pages"
        )))
    }

    /// Sends a request on behalf of `call`, whose client gets the server's progress and questions.
    /// `schema` is that of the arguments. If this is dropped or times out, the server is told to stop.
    pub(crate) async fn request_for(
        self: &Arc<Self>,
        call: &Call,
        method: &'static str,
        mut params: Value,
        schema: &Value,
    ) -> Response {
        let id = self.next_id();
        if call.caller.client.wants_progress() {
            params["_meta"]["progressToken"] = id.into();
        }
        // A server that was told of elicitation may ask outside the request's own stream.
        if let Transport::Http(remote) = &self.transport
            && !self.is_stateless
            && self.options.offers_elicitation
        {
            remote.listen().await;
        }
        let mut unanswered = Unanswered(Some((self.clone(), id)));
        let response = self.exchange(id, method, params, schema, Some(call)).await;
        if !matches!(response, Err(Error::TimedOut(_))) {
            unanswered.0 = None;
        }
        response
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    async fn request(&self, method: &'static str, params: Value) -> Response {
        self.exchange(self.next_id(), method, params, &Value::Null, None)
            .await
    }

    async fn exchange(
        &self,
        id: u64,
        method: &'static str,
        mut params: Value,
        schema: &Value,
        call: Option<&Call>,
    ) -> Response {
        if self.is_stateless {
            let modes = call.map(|call| call.caller.client.elicitation());
            introduce(&mut params["_meta"], modes.unwrap_or_default());
        }
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let send = async {
            match &self.transport {
                Transport::Stdio(stdio) => stdio.request(message).await,
                Transport::Http(remote) => remote.request(id, &message, schema).await,
            }
        };
        let mut expected = self.inbox.expect(id, call);
        let exchange = async {
            tokio::select! {
                biased;
                Ok(response) = &mut expected.response => response,
                // The transport may have delivered the response just before it ended.
                end = send => expected.response.try_recv().unwrap_or(Err(end)),
            }
        };
        let clock = call.map_or_else(Clock::default, |call| call.clock.clone());
        let response = clock.timeout(self.options.timeout, exchange).await;
        response
            .unwrap_or(Err(Error::TimedOut(method)))
            .map_err(|error| error.cleaned(method, &self.options.secrets))
    }

    /// If it is lost, the next request will say why.
    async fn notify(&self, method: &str, params: Value) {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        let send = async {
            match &self.transport {
                Transport::Stdio(stdio) => stdio.notify(message).await,
                Transport::Http(remote) => remote.notify(&message).await,
            }
        };
        let _ = timeout(self.options.timeout, send).await;
    }

    /// Lets the server end by itself first. Dropping the connection kills it at once.
    pub async fn close(&self) {
        match &self.transport {
            Transport::Stdio(stdio) => stdio.close().await,
            Transport::Http(remote) => remote.close().await,
        }
    }
}

/// Adds what the operator can do about a failed handshake, where that is known.
fn with_advice(error: Error, endpoint: &Endpoint) -> Error {
    if let Endpoint::Stdio(launch) = endpoint
        && let Some(advice) = crate::confine::runner_advice(launch)
    {
        return Error::Broken(format!("{advice} It failed with: {error}"));
    }
    error
}

/// Whether this is how a server could answer a method that it does not have.
fn is_refusal(error: &Error) -> bool {
    match error {
        Error::Rejected { .. } => true,
        Error::Http { status, .. } => NO_SUCH_METHOD_STATUSES.contains(status),
        Error::TimedOut(_) | Error::Unusable(_) | Error::Broken(_) => false,
    }
}

fn client_info() -> Value {
    json!({"name": CLIENT_NAME, "version": "0"})
}

/// Adds to a request's `_meta` what a handshake would have said.
fn introduce(meta: &mut Value, modes: ElicitationModes) {
    meta["io.modelcontextprotocol/protocolVersion"] = STATELESS_VERSION.into();
    meta["io.modelcontextprotocol/clientInfo"] = client_info();
    meta["io.modelcontextprotocol/clientCapabilities"] = modes.capabilities();
}

struct Unanswered(Option<(Arc<Connection>, u64)>);

impl Drop for Unanswered {
    fn drop(&mut self) {
        if let (Some((connection, id)), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(async move {
                connection
                    .notify("notifications/cancelled", json!({"requestId": id}))
                    .await;
            });
        }
    }
}
