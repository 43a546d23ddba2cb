//! Another MCP server, which is started on first use, and again after a crash.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure, Slots, json};
use fofa_keys::scrub;
use serde_json::{Map, Value};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use crate::entry::{self, Entry, credentials};
use crate::pins::{Grant, Screened, Vetted};
use crate::{Connection, Endpoint, Error, Listing, Options};

/// How long a tool list waits for a server. One that is slower joins the list when it is ready.
const LISTING_TIMEOUT: Duration = Duration::from_secs(3);

/// A server that announces changes without end is asked no more often than this.
const RELISTING_GAP: Duration = Duration::from_millis(500);

pub struct ServerSettings {
    pub entry: Entry,
    /// What the model is told about the server.
    pub description: String,
    /// The timeout applies to each request.
    pub timeout: Duration,
}

pub struct Server {
    name: String,
    pub(crate) description: String,
    /// An entry that cannot be filled in fails its own calls, and nothing else.
    endpoint: Result<Endpoint, String>,
    options: Options,
    connection: tokio::sync::Mutex<Option<Arc<Connection>>>,
    /// The last listing, or why the last try for one failed. None before the first.
    known: Mutex<Option<Result<Arc<Screened>, Failure>>>,
    is_slow: AtomicBool,
    slots: Slots,
    changes: watch::Sender<()>,
}

impl Server {
    /// `changes` is told whenever the server's tools may have changed. Nothing starts yet.
    pub fn new(settings: ServerSettings, changes: watch::Sender<()>) -> Arc<Self> {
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
            },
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
    pub(crate) async fn refresh_briefly(self: &Arc<Self>) {
        if self.is_slow.load(Ordering::Relaxed) && self.connection.try_lock().is_err() {
            return;
        }
        let server = self.clone();
        let refreshing = tokio::spawn(async move { server.refresh().await });
        if !self.is_slow.load(Ordering::Relaxed)
            && timeout(LISTING_TIMEOUT, refreshing).await.is_err()
        {
            self.is_slow.store(true, Ordering::Relaxed);
        }
    }

    /// Asks for the tools, starting the server if need be.
    pub(crate) async fn refresh(&self) -> Result<(Arc<Connection>, Arc<Screened>), Failure> {
        let listed = async {
            let (connection, listing) = self.list().await?;
            self.is_slow.store(false, Ordering::Relaxed);
            Ok((connection, self.screen(listing).await?))
        };
        let listed = listed.await.map_err(|error| self.failure(error));
        let mut known = lock(&self.known);
        let before = known.clone().and_then(Result::ok);
        let now = listed.clone().map(|(_, screened)| screened);
        if before.as_ref().map(Arc::as_ptr) != now.as_ref().ok().map(Arc::as_ptr) {
            self.changes.send_replace(());
        }
        *known = Some(now);
        listed
    }

    async fn screen(&self, listing: Listing) -> Result<Arc<Screened>, Error> {
        let before = lock(&self.known).clone().and_then(Result::ok);
        if let Some(same) = before.filter(|before| before.listing.tools == listing.tools) {
            return Ok(same);
        }
        let name = self.name.clone();
        blocking(move || Arc::new(Screened::new(&name, listing))).await
    }

    async fn list(&self) -> Result<(Arc<Connection>, Listing), Error> {
        let mut kept = self.connection.lock().await;
        if let Some(connection) = kept.clone() {
            match connection.list_tools().await {
                Ok(listing) => return Ok((connection, listing)),
                // It has crashed since its last use. Listing does no harm, so it is tried again.
                Err(Error::Broken(_)) => *kept = None,
                Err(error) => {
                    // It has hung, or it refuses: the next use starts it afresh.
                    *kept = None;
                    return Err(error);
                }
            }
        }
        let endpoint = self.endpoint.as_ref();
        let endpoint = endpoint.map_err(|why| Error::Broken(why.clone()))?;
        let connection = Arc::new(Connection::open(endpoint, self.options.clone()).await?);
        let listing = connection.list_tools().await?;
        *kept = Some(connection.clone());
        Ok((connection, listing))
    }

    /// The server's own result. Its tools are listed again first, since it need not announce a
    /// change. A call is never repeated: it may have had its effect.
    pub(crate) async fn call(
        &self,
        grant: &Grant,
        method: &str,
        arguments: Map<String, Value>,
    ) -> Result<Value, Failure> {
        let _slot = self.slots.take()?;
        let (connection, screened) = self.refresh().await?;
        let copies: Vec<_> = screened
            .listing
            .tools
            .iter()
            .filter(|tool| tool.name == method)
            .collect();
        if copies.is_empty() {
            return Err(Failure::no_such_method(&self.name, method));
        }
        for tool in copies {
            if let Err(reason) = grant.vet(&screened, tool).verdict {
                return Err(
                    ErrorKind::PolicyDenied.because(format!("This tool is withheld: {reason}"))
                );
            }
        }
        let result = connection
            .call_tool(method, arguments)
            .await
            .map_err(|error| self.failure(error))?;
        let read = blocking(move || read_result(&result)).await;
        read.flatten().map_err(|error| self.failure(error))
    }

    fn failure(&self, error: Error) -> Failure {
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
async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| Error::Refused("Its answer could not be checked.".to_owned()))
}

fn read_result(text: &str) -> Result<Value, Error> {
    json::check_size(text).map_err(Error::Refused)?;
    let mut result = serde_json::from_str(text)
        .map(Value::Object)
        .map_err(|_| Error::Refused("its result is not a JSON object".to_owned()))?;
    scrub::remove_keys(&mut result);
    Ok(result)
}

async fn follow_changes(server: Weak<Server>, announced: Arc<Notify>) {
    loop {
        announced.notified().await;
        match server.upgrade() {
            // One that announces and then crashes would be restarted for ever. A use restarts it.
            Some(server) if matches!(*lock(&server.known), Some(Err(_))) => {}
            // The outcome is kept as the server's state.
            Some(server) => drop(server.refresh().await),
            None => return,
        }
        sleep(RELISTING_GAP).await;
    }
}
