//! The clients that have been here lately, each with a principal and an endpoint of its own.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use axum::http::StatusCode;
use fofa_base::sync::lock;
use fofa_base::{Principal, RemoteClient};
use fofa_gate::Gate;
use fofa_store::clients::Client;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;
use url::Url;

use crate::response::Refusal;
use crate::{Endpoint, OpenEndpoint, files};

/// This is room for all of a client's calls, and a stream for each of its sessions.
const MAX_OPEN_REQUESTS: usize = 64;

/// After this long without a request, a client's paging tokens and cached replies are let go.
const IDLE_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// A client's right to be served. It lapses with the client's latest token, which ends its calls and
/// streams. A fresh token then renews it, and finds its sessions as they were.
pub struct Access(Mutex<Lease>);

/// One period of [`Access`], from a token until its expiry or revocation.
#[derive(Clone)]
pub(crate) struct Lease {
    expires_at: Option<SystemTime>,
    /// Cancelled on expiry or revocation. Nothing more is sent to the client then.
    pub lapsed: CancellationToken,
    /// Cancelled then too, and when the server ends.
    pub closing: CancellationToken,
}

impl Lease {
    fn new(expires_at: Option<SystemTime>, server_closing: &CancellationToken) -> Self {
        Self {
            expires_at,
            lapsed: CancellationToken::new(),
            closing: server_closing.child_token(),
        }
    }

    fn end(&self) {
        self.lapsed.cancel();
        self.closing.cancel();
    }
}

impl Access {
    /// A call or a subscription that starts now must end when this is cancelled.
    pub fn closing(&self) -> CancellationToken {
        lock(&self.0).closing.clone()
    }
}

/// What the server keeps in memory for one client.
pub struct ActiveClient {
    pub principal: Arc<Principal>,
    pub endpoint: Box<dyn Endpoint>,
    access: Arc<Access>,
    requests: Arc<Semaphore>,
    last_seen: Mutex<Instant>,
}

/// Counts as one of a client's open requests, until it is dropped.
pub struct RequestGuard {
    pub client: Arc<ActiveClient>,
    pub lease: Lease,
    _permit: OwnedSemaphorePermit,
}

/// A name that is given a new token or another topic inherits nothing.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    name: String,
    topic: String,
    digest: Option<String>,
}

pub struct Online {
    gate: Arc<Gate>,
    open: OpenEndpoint,
    closing: CancellationToken,
    clients: Mutex<HashMap<Identity, Arc<ActiveClient>>>,
}

impl Online {
    pub fn new(gate: Arc<Gate>, open: OpenEndpoint) -> Self {
        Self {
            gate,
            open,
            closing: CancellationToken::new(),
            clients: Mutex::default(),
        }
    }

    /// `site` is the URL at which the client has reached the server.
    pub fn begin_request(&self, client: Client, site: &Url) -> Result<RequestGuard, Refusal> {
        let Client {
            name,
            topic,
            digest,
            expires_at,
            ..
        } = client;
        let identity = Identity {
            name,
            topic,
            digest,
        };
        let mut clients = lock(&self.clients);
        let active_client = match clients.get(&identity) {
            Some(active_client) => active_client.clone(),
            None => {
                let active_client = Arc::new(self.activate(&identity, expires_at, site)?);
                clients.entry(identity).or_insert(active_client).clone()
            }
        };
        let permit = active_client
            .requests
            .clone()
            .try_acquire_owned()
            .map_err(|_| {
                let message = format!(
                    "This client has {MAX_OPEN_REQUESTS} requests and streams open already."
                );
                Refusal::new(StatusCode::TOO_MANY_REQUESTS, message)
            })?;
        *lock(&active_client.last_seen) = Instant::now();
        let lease = {
            let mut lease = lock(&active_client.access.0);
            if lease.lapsed.is_cancelled() {
                *lease = Lease::new(expires_at, &self.closing);
            }
            lease.expires_at = lease.expires_at.max(expires_at);
            lease.clone()
        };
        Ok(RequestGuard {
            client: active_client,
            lease,
            _permit: permit,
        })
    }

    fn activate(
        &self,
        identity: &Identity,
        expires_at: Option<SystemTime>,
        site: &Url,
    ) -> Result<ActiveClient, Refusal> {
        let remote = RemoteClient {
            name: identity.name.clone(),
            files_url: files::url_of(site, &identity.topic),
        };
        let principal = self.gate.principal(&identity.topic, Some(remote)).map_err(|_| {
            Refusal::forbidden("This client's topic was not in the config when the server started. Tell the operator.")
        })?;
        let access = Arc::new(Access(Lease::new(expires_at, &self.closing).into()));
        Ok(ActiveClient {
            endpoint: (self.open)(self.gate.clone(), principal.clone(), access.clone()),
            principal,
            access,
            requests: Arc::new(Semaphore::new(MAX_OPEN_REQUESTS)),
            last_seen: Instant::now().into(),
        })
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.clients).is_empty()
    }

    /// Ends what expired and revoked clients have under way. `records` were read after `read_at`; there
    /// are none if they could not be read.
    pub fn sweep(&self, records: Option<&[Client]>, read_at: Instant) {
        let with = |is_active: bool| -> HashSet<_> {
            let chosen = records
                .into_iter()
                .flatten()
                .filter(|record| record.is_active() == is_active);
            chosen
                .map(|record| (record.name.as_str(), record.digest.as_deref()))
                .collect()
        };
        let active = with(true);
        let barred = with(false);
        lock(&self.clients).retain(|identity, active_client| {
            let key = (identity.name.as_str(), identity.digest.as_deref());
            let last_seen = *lock(&active_client.last_seen);
            // A client that came since may have been added since. An OIDC subject needs no record.
            let is_removed = records.is_some()
                && identity.digest.is_some()
                && !active.contains(&key)
                && last_seen < read_at;
            let is_idle = last_seen.elapsed() > IDLE_LIFETIME
                && active_client.requests.available_permits() == MAX_OPEN_REQUESTS;
            let stays = !(barred.contains(&key) || is_removed || is_idle);
            let lease = lock(&active_client.access.0);
            if !stays || lease.expires_at.is_some_and(|end| end <= SystemTime::now()) {
                lease.end();
            }
            stays
        });
    }

    /// Ends every call and subscription. Answers that are on their way still go out.
    pub fn close(&self) {
        self.closing.cancel();
    }
}
