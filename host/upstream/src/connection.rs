//! A conversation with one server, over either transport, with a bound on every wait.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use fofa_base::text;
use fofa_keys::scrub;
use fofa_screen::secrets;
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::time::timeout;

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

const MAX_ERROR_CHARS: usize = 600;

#[derive(Clone)]
pub struct Options {
    /// The timeout applies to each request.
    pub timeout: Duration,
    /// Further values that no error may show: a server may echo its own settings.
    pub secrets: Vec<String>,
    /// This is notified when the server says that its tools have changed.
    pub tools_changed: Arc<Notify>,
}

enum Transport {
    Stdio(Stdio),
    Http(Remote),
}

pub struct Connection {
    transport: Transport,
    options: Options,
    last_id: AtomicU64,
    /// What each request carries where there was no handshake.
    meta: Option<Value>,
    instructions: String,
}

impl Connection {
    pub async fn open(endpoint: &Endpoint, options: Options) -> Result<Self, Error> {
        let changed = options.tools_changed.clone();
        let transport = match endpoint {
            Endpoint::Stdio(launch) => Stdio::start(launch, changed).map(Transport::Stdio),
            Endpoint::Http { url, headers } => {
                Remote::new(url, headers, changed).map(Transport::Http)
            }
        };
        let mut connection = Self {
            transport: transport.map_err(|error| options.clean(error, "starting"))?,
            options,
            last_id: AtomicU64::new(0),
            meta: None,
            instructions: String::new(),
        };
        let greeting = connection.greet().await?;
        connection.instructions = text::cell(&greeting["instructions"]);
        Ok(connection)
    }

    async fn greet(&mut self) -> Result<Value, Error> {
        let client = json!({"name": CLIENT_NAME, "version": "0"});
        let hello =
            json!({"protocolVersion": HANDSHAKE_VERSION, "capabilities": {}, "clientInfo": client});
        let refusal = match self.request("initialize", hello).await {
            Err(refusal @ Error::Refused(_)) => refusal,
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
        self.meta = Some(json!({
            "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
            "io.modelcontextprotocol/clientInfo": client,
            "io.modelcontextprotocol/clientCapabilities": {},
        }));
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

    /// Gives every page, or an error: part of a listing is never taken for the whole.
    pub async fn list_tools(&self) -> Result<Listing, Error> {
        let broken = |cause| self.options.clean(Error::Broken(cause), "tools/list");
        let mut listing = Listing::default();
        listing.instructions = self.instructions.clone();
        let mut cursors: Vec<Value> = Vec::new();
        while cursors.len() < MAX_PAGES {
            let params = cursors
                .last()
                .map_or(json!({}), |cursor| json!({"cursor": cursor}));
            match listing
                .add_page(&self.request("tools/list", params).await?)
                .map_err(broken)?
            {
                None => return Ok(listing),
                Some(cursor) if cursors.contains(&cursor) => {
                    return Err(broken("its pages go round in a circle".to_owned()));
                }
                Some(cursor) => cursors.push(cursor),
            }
        }
        Err(broken(format!(
            "its tool list has more than {MAX_PAGES} pages"
        )))
    }

    /// If this is dropped or times out, the server is told to stop.
    pub async fn call_tool(
        self: &Arc<Self>,
        name: &str,
        arguments: Map<String, Value>,
    ) -> Response {
        let id = self.next_id();
        let mut unanswered = Unanswered(Some((self.clone(), id)));
        let response = self
            .exchange(
                id,
                "tools/call",
                json!({"name": name, "arguments": arguments}),
            )
            .await;
        if !matches!(response, Err(Error::TimedOut(_))) {
            unanswered.0 = None;
        }
        response
    }

    fn next_id(&self) -> u64 {
        self.last_id.fetch_add(1, Ordering::Relaxed) + 1
    }

    async fn request(&self, method: &'static str, params: Value) -> Response {
        self.exchange(self.next_id(), method, params).await
    }

    async fn exchange(&self, id: u64, method: &'static str, mut params: Value) -> Response {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let exchange = async {
            match &self.transport {
                Transport::Stdio(stdio) => stdio.request(id, &message).await,
                Transport::Http(remote) => remote.request(id, &message).await,
            }
        };
        let response = timeout(self.options.timeout, exchange).await;
        response
            .unwrap_or(Err(Error::TimedOut(method)))
            .map_err(|error| self.options.clean(error, method))
    }

    /// If it is lost, the next request will say why.
    async fn notify(&self, method: &str, params: Value) {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        let send = async {
            match &self.transport {
                Transport::Stdio(stdio) => stdio.notify(&message).await,
                Transport::Http(remote) => drop(remote.post(&message).await),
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

impl Options {
    fn clean(&self, error: Error, phase: &str) -> Error {
        let clean = |words: String| {
            let mut words = scrub::without_keys(&words);
            for secret in self.secrets.iter().filter(|secret| !secret.is_empty()) {
                words = words.replace(secret, "[redacted]");
            }
            let words = secrets::redact(&words, &secrets::find(&words));
            format!("{phase}: {}", text::one_line(&words, MAX_ERROR_CHARS))
        };
        match error {
            Error::TimedOut(_) => error,
            Error::Refused(words) => Error::Refused(clean(words)),
            Error::Broken(words) => Error::Broken(clean(words)),
        }
    }
}
