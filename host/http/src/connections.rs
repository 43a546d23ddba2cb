//! A bound on open connections, which strangers cannot use to shut clients out: at the bound, a new
//! connection takes the place of the oldest that has shown no good token.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use fofa_base::sync::lock;
use tokio_util::sync::CancellationToken;

/// A client keeps a stream open and makes a few calls at once, so this serves several hundred.
const MAX_CONNECTIONS: usize = 2048;

pub struct Connections {
    limit: usize,
    /// By their order of arrival.
    open: Mutex<BTreeMap<u64, Arc<Connection>>>,
}

#[derive(Default)]
pub struct Connection {
    has_authenticated: AtomicBool,
    /// The clients' requests that are being answered on it.
    requests: AtomicUsize,
    pub evicted: CancellationToken,
}

/// A client's request is being answered, until this is dropped.
pub struct InUse(Arc<Connection>);

impl Connections {
    pub fn new() -> Self {
        Self::with_limit(MAX_CONNECTIONS.min(descriptors() / 2))
    }

    fn with_limit(limit: usize) -> Self {
        Self {
            limit,
            open: Mutex::default(),
        }
    }

    /// Gives nothing if every connection is in use by a client.
    pub fn admit(&self, number: u64) -> Option<Arc<Connection>> {
        let mut open = lock(&self.open);
        if open.len() >= self.limit {
            let idle = open
                .iter()
                .filter(|(_, other)| other.requests.load(Ordering::Relaxed) == 0);
            let (&oldest, _) =
                idle.min_by_key(|(_, other)| other.has_authenticated.load(Ordering::Relaxed))?;
            open.remove(&oldest)?.evicted.cancel();
        }
        Some(open.entry(number).or_default().clone())
    }

    pub fn forget(&self, number: u64) {
        lock(&self.open).remove(&number);
    }
}

impl Connection {
    pub fn in_use(self: &Arc<Self>) -> InUse {
        self.has_authenticated.store(true, Ordering::Relaxed);
        self.requests.fetch_add(1, Ordering::Relaxed);
        InUse(self.clone())
    }
}

impl Drop for InUse {
    fn drop(&mut self) {
        self.0.requests.fetch_sub(1, Ordering::Relaxed);
    }
}

/// The files that the process may open, once it has asked for enough. Half are left for databases and FOFA.
#[cfg(unix)]
fn descriptors() -> usize {
    use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
    let wanted = 2 * MAX_CONNECTIONS;
    let raised = getrlimit(RLIMIT_NOFILE).map(|(soft, hard)| {
        let raised = soft.max(hard.min(wanted as _));
        setrlimit(RLIMIT_NOFILE, raised, hard).map_or(soft, |()| raised)
    });
    raised.map_or(wanted, |count| count as usize)
}

#[cfg(not(unix))]
fn descriptors() -> usize {
    usize::MAX
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strangers_make_room_first_then_idle_clients_and_never_a_request_in_flight() {
        let connections = Connections::with_limit(3);
        let [busy, idle, stranger] = [0, 1, 2].map(|number| connections.admit(number).unwrap());
        let _requests = [busy.in_use(), {
            drop(idle.in_use());
            connections.admit(3).unwrap().in_use()
        }];
        assert!(stranger.evicted.is_cancelled() && !idle.evicted.is_cancelled());
        let _request = connections.admit(4).unwrap().in_use();
        assert!(idle.evicted.is_cancelled() && !busy.evicted.is_cancelled());
        assert!(connections.admit(5).is_none());
    }
}
