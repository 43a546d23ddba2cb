//! A plan that is another MCP server: started on first use, and again after a crash.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::vetting::{Grant, Screened, Vetted};
use crate::config::{Config, ServerSpec};
use crate::failure::{Failure, Kind};
use crate::guests;
use crate::keys::Keys;
use crate::keys::scrub;
use crate::registry::Slots;
use crate::sync::lock;
use crate::upstream::{self, Connection, Endpoint, Listing, Options};
use crate::warden::{self, Entry};

/// How long a tool list waits for a server. One that is slower joins the list when it is ready.
const LISTING_PATIENCE: Duration = Duration::from_secs(3);

/// A server that announces changes without end is asked no more often than this.
const RELISTING_GAP: Duration = Duration::from_millis(500);

pub struct ServerPlan {
    name: String,
    pub description: String,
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

/// The server as warden sees one. It starts in the config's folder, so that paths start there.
pub fn entry(name: &str, spec: &ServerSpec, config_path: &Path) -> Result<Entry> {
    let written = json!({"command": spec.command, "args": spec.args, "env": spec.env, "url": spec.url, "headers": spec.headers});
    Entry::parse(name, &written, config_path, config_path.parent()).context("it names no server")
}

impl ServerPlan {
    pub fn new(
        name: &str,
        spec: &ServerSpec,
        config: &Config,
        changes: watch::Sender<()>,
    ) -> Result<Arc<Self>> {
        let entry = entry(name, spec, &config.file.path)?;
        let endpoint = warden::resolve(&entry, &config.keys).map_err(|placeholder| {
            format!("Nothing here can fill in {placeholder}. The operator must replace it.")
        });
        let secrets = endpoint
            .iter()
            .flat_map(|endpoint| warden::secret_values(&entry, endpoint));
        let plan = Arc::new(Self {
            name: name.to_owned(),
            description: spec.description.clone(),
            options: Options {
                timeout: Duration::from_secs_f64(spec.timeout_sec),
                keys: config.keys.clone(),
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
            Arc::downgrade(&plan),
            plan.options.tools_changed.clone(),
        ));
        Ok(plan)
    }

    /// The tools as last listed, without asking. None if the server has not been used yet.
    pub fn known_tools(&self, grant: &Grant) -> Option<Result<Vec<Vetted>, Failure>> {
        let known = lock(&self.known).clone()?;
        Some(known.map(|screened| {
            let tools = screened.listing.tools.iter();
            tools
                .map(|tool| grant.vet(&screened, tool, &self.options.keys))
                .collect()
        }))
    }

    /// Brings the known tools up to date, but never waits long, nor twice for a slow server.
    pub async fn refresh_briefly(self: &Arc<Self>) {
        if self.is_slow.load(Ordering::Relaxed) && self.connection.try_lock().is_err() {
            return;
        }
        let plan = self.clone();
        let refreshing = tokio::spawn(async move { plan.refresh().await });
        if !self.is_slow.load(Ordering::Relaxed)
            && timeout(LISTING_PATIENCE, refreshing).await.is_err()
        {
            self.is_slow.store(true, Ordering::Relaxed);
        }
    }

    /// Asks for the tools, starting the server if need be.
    pub async fn refresh(&self) -> Result<(Arc<Connection>, Arc<Screened>), Failure> {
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

    async fn screen(&self, listing: Listing) -> Result<Arc<Screened>, upstream::Error> {
        let before = lock(&self.known).clone().and_then(Result::ok);
        if let Some(same) = before.filter(|before| before.listing.tools == listing.tools) {
            return Ok(same);
        }
        let name = self.name.clone();
        aside(move || Arc::new(Screened::new(&name, listing))).await
    }

    async fn list(&self) -> Result<(Arc<Connection>, Listing), upstream::Error> {
        let mut kept = self.connection.lock().await;
        if let Some(connection) = kept.clone() {
            match connection.list_tools().await {
                Ok(listing) => return Ok((connection, listing)),
                // It has crashed since its last use. Listing does no harm, so it is tried again.
                Err(upstream::Error::Broken(_)) => *kept = None,
                Err(error) => {
                    // It has hung, or it refuses: the next use starts it afresh.
                    *kept = None;
                    return Err(error);
                }
            }
        }
        let endpoint = self.endpoint.as_ref();
        let endpoint = endpoint.map_err(|why| upstream::Error::Broken(why.clone()))?;
        let connection = Arc::new(Connection::open(endpoint, self.options.clone()).await?);
        let listing = connection.list_tools().await?;
        *kept = Some(connection.clone());
        Ok((connection, listing))
    }

    /// The server's own result. Its tools are listed again first, since it need not announce a
    /// change. A call is never repeated: it may have had its effect.
    pub async fn call(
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
            if let Err(reason) = grant.vet(&screened, tool, &self.options.keys).verdict {
                return Err(Kind::PolicyDenied.because(format!("This tool is withheld: {reason}")));
            }
        }
        let result = connection
            .call_tool(method, arguments)
            .await
            .map_err(|error| self.failure(error))?;
        let keys = self.options.keys.clone();
        let read = aside(move || read_result(&result, &keys)).await;
        read.flatten().map_err(|error| self.failure(error))
    }

    fn failure(&self, error: upstream::Error) -> Failure {
        let name = &self.name;
        match error {
            upstream::Error::TimedOut(_) => Kind::UpstreamTimeout.because(format!(
                "The server {name} gave {error} ({:?}, its timeout_sec).",
                self.options.timeout
            )),
            _ => Kind::Upstream.because(format!("The server {name} failed. {error}")),
        }
    }

    pub async fn close(&self) {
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
async fn aside<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, upstream::Error> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|_| upstream::Error::Refused("Its answer could not be checked.".to_owned()))
}

fn read_result(json: &str, keys: &Keys) -> Result<Value, upstream::Error> {
    guests::json::check_size(json).map_err(upstream::Error::Refused)?;
    let mut result = serde_json::from_str(json)
        .map(Value::Object)
        .map_err(|_| upstream::Error::Refused("its result is not a JSON object".to_owned()))?;
    scrub::remove_keys(&mut result, keys);
    Ok(result)
}

async fn follow_changes(plan: Weak<ServerPlan>, announced: Arc<Notify>) {
    loop {
        announced.notified().await;
        match plan.upgrade() {
            // One that announces and then crashes would be restarted for ever. A use restarts it.
            Some(plan) if matches!(*lock(&plan.known), Some(Err(_))) => {}
            // The outcome is kept as the server's state.
            Some(plan) => drop(plan.refresh().await),
            None => return,
        }
        sleep(RELISTING_GAP).await;
    }
}
