//! Another MCP server, which is started on first use, and again after a crash.

use std::ops::RangeInclusive;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use fofa_base::sync::lock;
use fofa_base::{Call, ElicitationModes, ErrorKind, Failure, ServerError, Slots};
use serde_json::Value;
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::entry::{self, Entry, credentials};
use crate::invocation::Invocation;
use crate::pins::{Grant, Pins, Screened, Vetted};
use crate::{Connection, Endpoint, Error, Listing, Options, RemoteTool};

/// How long a tool list waits for a server. One that is slower joins the list when it is ready.
const LISTING_TIMEOUT: Duration = Duration::from_secs(3);

/// A server that announces changes without end is asked no more often than this.
const RELISTING_GAP: Duration = Duration::from_millis(500);

/// These JSON-RPC errors are about our own headers, capabilities or revision. A client would take
/// them to be about its own.
const CONNECTION_ERRORS: RangeInclusive<i64> = -32022..=-32020;

/// A connection, and the tools that it has just listed.
type Listed = (Arc<Connection>, Arc<Screened>);

pub struct ServerSettings {
    pub entry: Entry,
    /// What the model is told about the server.
    pub description: String,
    /// The timeout applies to each request.
    pub timeout: Duration,
    /// A digest of the command, arguments, URL and sandbox, as they were written.
    pub launch_digest: String,
    /// Results are redacted, and checked for instructions to the model.
    pub is_screened: bool,
    /// The operator has not said what its command may reach, so it is never started.
    pub lacks_sandbox: bool,
}

pub struct Server {
    name: String,
    pub(crate) description: String,
    /// An entry that cannot be filled in fails its own calls, and nothing else.
    endpoint: Result<Endpoint, String>,
    options: Options,
    /// The pins as they were at the start.
    pins: Arc<Pins>,
    /// What the client that used the server last can answer.
    last_client: Mutex<ElicitationModes>,
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
    /// The last listing, or why the last try for one failed. None before the first.
    known: Mutex<Option<Result<Arc<Screened>, Failure>>>,
    is_slow: AtomicBool,
    slots: Slots,
    changes: watch::Sender<()>,
}

impl Server {
    pub fn new(settings: ServerSettings, pins: Pins, changes: watch::Sender<()>) -> Arc<Self> {
        let entry = &settings.entry;
        let endpoint = entry::resolve(entry).map_err(|placeholder| {
            format!("Nothing here can fill in {placeholder}. The operator must replace it.")
        });
        let secrets = endpoint
            .iter()
            .flat_map(|endpoint| credentials::resolved_values(entry, endpoint));
        let server = Arc::new(Self {
            name: entry.name.clone(),
            description: settings.description,
            options: Options {
                timeout: settings.timeout,
                secrets: secrets.collect(),
                tools_changed: Arc::default(),
                offers_elicitation: false,
            },
            pins: Arc::new(pins),
            last_client: Mutex::default(),
            endpoint,
            connection: Default::default(),
            known: Mutex::default(),
            is_slow: AtomicBool::new(false),
            slots: Slots::default(),
            changes,
        });
        tokio::spawn(follow_changes(
            Arc::downgrade(&server),
            server.options.tools_changed.clone(),
        ));
        server
    }

    /// The tools as last listed, without asking. None if the server has not been used yet.
    pub(crate) fn known_tools(&self, grant: &Grant) -> Option<Result<Vec<Vetted>, Failure>> {
        let known = lock(&self.known).clone()?;
        Some(known.map(|screened| {
            let tools = screened.listing.tools.iter();
            tools.map(|tool| grant.vet(&screened, tool)).collect()
        }))
    }

    /// Brings the known tools up to date, but never waits long, nor twice for a slow server.
    pub(crate) async fn refresh_briefly(self: &Arc<Self>, client: ElicitationModes) {
        if self.is_slow.load(Ordering::Relaxed) && self.connection.try_lock().is_err() {
            return;
        }
        let server = self.clone();
        let refreshing = tokio::spawn(async move { server.refresh(client).await });
        if !self.is_slow.load(Ordering::Relaxed)
            && timeout(LISTING_TIMEOUT, refreshing).await.is_err()
        {
            self.is_slow.store(true, Ordering::Relaxed);
        }
    }

    /// Asks for the tools, starting the server if need be.
    pub(crate) async fn refresh(&self, client: ElicitationModes) -> Result<Listed, Failure> {
        *lock(&self.last_client) = client;
        let listed = self
            .list(client)
            .await
            .map_err(|error| self.failure(&error));
        if listed.is_ok() {
            self.is_slow.store(false, Ordering::Relaxed);
        }
        let mut known = lock(&self.known);
        let before = known.clone().and_then(Result::ok);
        let now = listed.clone().map(|(_, screened)| screened);
        if before.as_ref().map(Arc::as_ptr) != now.as_ref().ok().map(Arc::as_ptr) {
            self.changes.send_replace(());
        }
        *known = Some(now);
        listed
    }

    async fn screen(&self, mut listing: Listing) -> Result<Arc<Screened>, Error> {
        let before = lock(&self.known).clone().and_then(Result::ok);
        let is_same = |before: &Arc<Screened>| {
            let tools = before.listing.tools.iter().map(RemoteTool::identity);
            tools.eq(listing.tools.iter().map(RemoteTool::identity))
        };
        if let Some(same) = before.filter(is_same) {
            return Ok(same);
        }
        let name = self.name.clone();
        let pins = self.pins.clone();
        blocking(move || {
            listing.align_with(&pins);
            Arc::new(Screened::new(&name, listing))
        })
        .await
    }

    async fn list(&self, client: ElicitationModes) -> Result<Listed, Error> {
        let mut kept = self.connection.lock().await;
        if let Some(connection) = kept.clone() {
            match connection.list_tools().await {
                Ok(listing) => return Ok((connection, self.screen(listing).await?)),
                // It has crashed since its last use. Listing does no harm, so it is tried again.
                Err(Error::Broken(_) | Error::Http { .. }) => *kept = None,
                Err(error) => {
                    // It has hung, or it refuses: the next use starts it afresh.
                    *kept = None;
                    return Err(error);
                }
            }
        }
        let (connection, screened) = self.start(client).await?;
        *kept = Some(connection.clone());
        Ok((connection, screened))
    }

    /// The handshake declares what the client can answer, as the client itself would. A server may
    /// define its tools by that, and a pin may come from either handshake. So if the tools
    /// differ from their pins, the opposite handshake is tried before they count as changed.
    async fn start(&self, client: ElicitationModes) -> Result<Listed, Error> {
        for offers_elicitation in [client.form, !client.form] {
            let (connection, screened) = self.open(offers_elicitation).await?;
            if connection.is_stateless() || !self.redefines_tools(&screened.listing) {
                return Ok((connection, screened));
            }
            connection.close().await;
        }
        self.open(client.form).await
    }

    /// Whether a pinned definition has given way to another. Tools that only come or only go do not count.
    fn redefines_tools(&self, listing: &Listing) -> bool {
        let is_pinned = |tool: &&RemoteTool| {
            self.pins
                .get(&tool.name)
                .is_some_and(|pin| pin.hash == tool.hash)
        };
        let pinned = listing.tools.iter().filter(is_pinned).count();
        pinned < self.pins.len() && pinned < listing.tools.len()
    }

    async fn open(&self, offers_elicitation: bool) -> Result<Listed, Error> {
        let endpoint = self.endpoint.as_ref();
        let endpoint = endpoint.map_err(|why| Error::Broken(why.clone()))?;
        let options = Options {
            offers_elicitation,
            ..self.options.clone()
        };
        let connection = Arc::new(Connection::open(endpoint, options).await?);
        let screened = self.screen(connection.list_tools().await?).await?;
        Ok((connection, screened))
    }

    /// Sends a request that the pin of `tool` has to cover, and returns the server's own result. The
    /// tools are listed again first, since a server need not announce a change. A request is never
    /// repeated: it may have had its effect.
    pub(crate) async fn request(
        &self,
        grant: &Grant,
        call: &Call,
        tool: &str,
        method: &'static str,
        params: Value,
    ) -> Result<Value, Failure> {
        let _slot = self.slots.take()?;
        let (connection, screened) = self.refresh(call.caller.client.elicitation()).await?;
        let mut definition = None;
        for copy in screened.listing.tools.iter().filter(|t| t.name == tool) {
            definition = Some(grant.vet(&screened, copy).verdict.map_err(|reason| {
                ErrorKind::PolicyDenied.because(format!("This tool is withheld: {reason}"))
            })?);
        }
        let definition = definition.ok_or_else(|| Failure::no_such_method(&self.name, tool))?;
        let invocation = Invocation {
            method,
            params,
            schema: if connection.is_stateless() {
                &definition["inputSchema"]
            } else {
                &Value::Null
            },
        };
        let failure = |error| self.failure_of_request(error);
        invocation.run(&connection, call, failure).await
    }

    /// The server's error in answer to a caller's own request is passed on whole.
    fn failure_of_request(&self, error: Error) -> Failure {
        let failure = self.failure(&error);
        let is_for_caller = |code| !CONNECTION_ERRORS.contains(&code);
        match error {
            Error::Rejected { error, .. } if error["code"].as_i64().is_some_and(is_for_caller) => {
                failure.answered_with(ServerError::Rpc(*error))
            }
            _ => failure,
        }
    }

    fn failure(&self, error: &Error) -> Failure {
        let name = &self.name;
        match error {
            Error::TimedOut(_) => ErrorKind::UpstreamTimeout.because(format!(
                "The server {name} gave {error} ({:?}, its timeout_sec).",
                self.options.timeout
            )),
            _ => ErrorKind::Upstream.because(format!("The server {name} failed. {error}")),
        }
    }

    pub(crate) async fn close(&self) {
        // One that is still starting is killed when its task is dropped.
        let connection = self
            .connection
            .try_lock()
            .ok()
            .and_then(|mut kept| kept.take());
        if let Some(connection) = connection {
            connection.close().await;
        }
    }
}

/// Work that grows with what a server sends stays off the thread that serves FOFA.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| Error::Unusable("Its answer could not be checked.".to_owned()))
}

async fn follow_changes(server: Weak<Server>, announced: Arc<Notify>) {
    loop {
        announced.notified().await;
        match server.upgrade() {
            // One that announces and then crashes would be restarted for ever. A use restarts it.
            Some(server) if matches!(*lock(&server.known), Some(Err(_))) => {}
            // The outcome is kept as the server's state.
            Some(server) => {
                let client = *lock(&server.last_client);
                let _ = server.refresh(client).await;
            }
            None => return,
        }
        sleep(RELISTING_GAP).await;
    }
}
