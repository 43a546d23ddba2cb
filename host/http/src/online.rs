//! The clients that have been here lately, each with a principal and an endpoint of its own.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use fofa_base::sync::lock;
use fofa_base::{Principal, RemoteClient};
use fofa_gate::Gate;
use fofa_store::clients::Client;
use hyper::StatusCode;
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
pub struct Access(Mutex<Term>);

#[derive(Clone)]
pub(crate) struct Term {
    expires_at: Option<SystemTime>,
    /// Cancelled on expiry or revocation. Nothing more is sent to the client then.
    pub lapsed: CancellationToken,
    /// Cancelled then too, and when the server ends.
    pub closing: CancellationToken,
}

impl Term {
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

pub struct Present {
    pub principal: Arc<Principal>,
    pub endpoint: Box<dyn Endpoint>,
    access: Arc<Access>,
    requests: Arc<Semaphore>,
    last_seen: Mutex<Instant>,
}

/// One request of a client's.
pub struct Visit {
    pub client: Arc<Present>,
    pub term: Term,
    _place: OwnedSemaphorePermit,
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
    clients: Mutex<HashMap<Identity, Arc<Present>>>,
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
    pub fn visit(&self, client: Client, site: &Url) -> Result<Visit, Refusal> {
        let Client {
            name,
            topic,
            digest,
            expires_at,
            ..
        } = client;
        let (identity, mut clients) = (
            Identity {
                name,
                topic,
                digest,
            },
            lock(&self.clients),
        );
        let present = match clients.get(&identity) {
            Some(present) => present.clone(),
            None => {
                let present = Arc::new(self.welcome(&identity, expires_at, site)?);
                clients.entry(identity).or_insert(present).clone()
            }
        };
        let place = present.requests.clone().try_acquire_owned().map_err(|_| {
            let message =
                format!("This client has {MAX_OPEN_REQUESTS} requests and streams open already.");
            Refusal::new(StatusCode::TOO_MANY_REQUESTS, message)
        })?;
        *lock(&present.last_seen) = Instant::now();
        let term = {
            let mut term = lock(&present.access.0);
            if term.lapsed.is_cancelled() {
                *term = Term::new(expires_at, &self.closing);
            }
            term.expires_at = term.expires_at.max(expires_at);
            term.clone()
        };
        Ok(Visit {
            client: present,
            term,
            _place: place,
        })
    }

    fn welcome(
        &self,
        identity: &Identity,
        expires_at: Option<SystemTime>,
        site: &Url,
    ) -> Result<Present, Refusal> {
        let remote = RemoteClient {
            name: identity.name.clone(),
            files_url: files::url_of(site, &identity.topic),
        };
        let principal = self.gate.principal(&identity.topic, Some(remote)).map_err(|_| {
            Refusal::forbidden("This client's topic was not in the config when the server started. Tell the operator.")
        })?;
        let access = Arc::new(Access(Term::new(expires_at, &self.closing).into()));
        Ok(Present {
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
        let (active, barred) = (with(true), with(false));
        lock(&self.clients).retain(|identity, present| {
            let (key, last_seen) = (
                (identity.name.as_str(), identity.digest.as_deref()),
                *lock(&present.last_seen),
            );
            // A client that came since may have been added since. An OIDC subject needs no record.
            let is_removed = records.is_some()
                && identity.digest.is_some()
                && !active.contains(&key)
                && last_seen < read_at;
            let is_idle = last_seen.elapsed() > IDLE_LIFETIME
                && present.requests.available_permits() == MAX_OPEN_REQUESTS;
            let (term, stays) = (
                lock(&present.access.0),
                !(barred.contains(&key) || is_removed || is_idle),
            );
            if !stays || term.expires_at.is_some_and(|end| end <= SystemTime::now()) {
                term.end();
            }
            stays
        });
    }

    /// Ends every call and subscription. Answers that are on their way still go out.
    pub fn close(&self) {
        self.closing.cancel();
    }
}
