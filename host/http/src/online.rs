//! The clients that have been here lately, each with a principal and an endpoint of its own.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use axum::http::StatusCode;
use fofa_base::sync::lock;
use fofa_base::{Caller, ClientLimits, Principal, RemoteClient};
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

/// A client's right to be served. A call that has been admitted outlasts its token, since an issuer's
/// may live for only minutes. A stream does not, and a fresh token then finds the sessions as they were.
pub struct Access {
    /// Cancelled on revocation, and when the server ends.
    pub closing: CancellationToken,
    lease: Mutex<Lease>,
}

/// The time until the client's latest token expires.
struct Lease {
    expires_at: Option<SystemTime>,
    lapsed: CancellationToken,
}

impl Access {
    fn new(expires_at: Option<SystemTime>, closing: CancellationToken) -> Self {
        let lapsed = closing.child_token();
        Self {
            closing,
            lease: Lease { expires_at, lapsed }.into(),
        }
    }

    /// A stream or a subscription that starts now must end when this is cancelled.
    pub fn lapsed(&self) -> CancellationToken {
        lock(&self.lease).lapsed.clone()
    }

    fn renew(&self, expires_at: Option<SystemTime>) {
        let mut lease = lock(&self.lease);
        if lease.lapsed.is_cancelled() {
            lease.lapsed = self.closing.child_token();
        }
        lease.expires_at = lease.expires_at.max(expires_at);
    }

    fn lapse_if_due(&self) {
        let lease = lock(&self.lease);
        if lease.expires_at.is_some_and(|end| end <= SystemTime::now()) {
            lease.lapsed.cancel();
        }
    }
}

/// What the server keeps in memory for one client.
pub struct ActiveClient {
    pub principal: Arc<Principal>,
    pub endpoint: Box<dyn Endpoint>,
    pub access: Arc<Access>,
    requests: Arc<Semaphore>,
    last_seen: Mutex<Instant>,
}

/// Counts as one of a client's open requests, until it is dropped.
pub struct RequestGuard {
    pub client: Arc<ActiveClient>,
    _permit: OwnedSemaphorePermit,
}

impl RequestGuard {
    /// The caller for a call that does not come by MCP.
    pub fn caller(&self) -> Caller {
        Caller {
            closing: self.client.access.closing.clone(),
            ..Caller::new(self.client.principal.clone())
        }
    }
}

/// A name that is given a new token or another topic inherits nothing.
#[derive(PartialEq, Eq, Hash)]
struct Identity {
    name: String,
    topic: String,
    digest: Option<String>,
    is_admin: bool,
}

pub struct Online {
    gate: Arc<Gate>,
    open: OpenEndpoint,
    limits: ClientLimits,
    closing: CancellationToken,
    clients: Mutex<HashMap<Identity, Arc<ActiveClient>>>,
}

impl Online {
    pub fn new(gate: Arc<Gate>, open: OpenEndpoint, limits: ClientLimits) -> Self {
        Self {
            gate,
            open,
            limits,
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
            is_admin,
            expires_at,
            ..
        } = client;
        let identity = Identity {
            name,
            topic,
            digest,
            is_admin,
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
        active_client.access.renew(expires_at);
        Ok(RequestGuard {
            client: active_client,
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
            is_admin: identity.is_admin,
            limits: self.limits,
            files_url: files::url_of(site, &identity.topic),
        };
        let principal = self.gate.principal(&identity.topic, Some(remote)).map_err(|_| {
            Refusal::forbidden("This client's topic was not in the config when the server started. Tell the operator.")
        })?;
        let access = Arc::new(Access::new(expires_at, self.closing.child_token()));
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

    /// Ends revoked clients' calls, and expired ones' streams. `records` were read after `read_at`;
    /// there are none if they could not be read.
    pub fn sweep(&self, records: Option<&[Client]>, read_at: Instant) {
        let with = |is_revoked: bool| -> HashSet<_> {
            let chosen = records
                .into_iter()
                .flatten()
                .filter(|record| record.revoked_at.is_some() == is_revoked);
            chosen
                .map(|record| (record.name.as_str(), record.digest.as_deref()))
                .collect()
        };
        let known = with(false);
        let barred = with(true);
        lock(&self.clients).retain(|identity, active_client| {
            let key = (identity.name.as_str(), identity.digest.as_deref());
            let last_seen = *lock(&active_client.last_seen);
            // A client that came since may have been added since. An OIDC subject needs no record.
            let is_removed = records.is_some()
                && identity.digest.is_some()
                && !known.contains(&key)
                && last_seen < read_at;
            let is_idle = last_seen.elapsed() > IDLE_LIFETIME
                && active_client.requests.available_permits() == MAX_OPEN_REQUESTS;
            let stays = !(barred.contains(&key) || is_removed || is_idle);
            active_client.access.lapse_if_due();
            if !stays {
                active_client.access.closing.cancel();
            }
            stays
        });
    }

    /// Ends every call and subscription. Answers that are on their way still go out.
    pub fn close(&self) {
        self.closing.cancel();
    }
}
