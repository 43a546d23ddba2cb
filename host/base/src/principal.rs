//! Who is calling. Whatever one caller must not share with another belongs here, and not to the
//! process.

use std::any::Any;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::sync::lock;

/// A client of the HTTP front. Unlike whoever started the process, it is a stranger to this machine.
pub struct RemoteClient {
    pub name: String,
    pub is_admin: bool,
    /// One of the client's files is downloaded from this URL, a slash and its name.
    pub files_url: url::Url,
    pub limits: ClientLimits,
}

/// What one client may use of the things that all share, besides its budget.
#[derive(Clone, Copy)]
pub struct ClientLimits {
    /// A call is free if no budget counts it.
    pub free_calls_per_minute: u32,
    /// What its free calls may add to the audit.
    pub audit_bytes_per_day: u64,
    /// Its exports and reports.
    pub file_bytes: u64,
}

pub struct Principal {
    /// The topic decides which methods the principal can see and call.
    pub topic: String,
    /// Files that tools write for the principal go below this folder.
    pub folder: PathBuf,
    pub remote: Option<RemoteClient>,
    state: Mutex<Vec<Arc<dyn Any + Send + Sync>>>,
}

impl Principal {
    pub fn new(topic: String, folder: PathBuf, remote: Option<RemoteClient>) -> Self {
        Self {
            topic,
            folder,
            remote,
            state: Mutex::default(),
        }
    }

    pub fn client_name(&self) -> Option<&str> {
        self.remote.as_ref().map(|remote| remote.name.as_str())
    }

    /// Whether it may replace or delete what others have made. Whoever can start the process could
    /// change the files anyway.
    pub fn is_admin(&self) -> bool {
        self.remote.as_ref().is_none_or(|remote| remote.is_admin)
    }

    /// The principal's one value of type `T`, which is made on first use. A provider keeps here
    /// what it remembers of a caller, such as spending and paging tokens. It is reachable only
    /// through the principal, and ends with it.
    pub fn state<T: Any + Send + Sync>(&self, make: impl FnOnce() -> T) -> Arc<T> {
        let mut state = lock(&self.state);
        let kept = state.iter().find_map(|kept| kept.clone().downcast().ok());
        kept.unwrap_or_else(|| {
            let made = Arc::new(make());
            state.push(made.clone());
            made
        })
    }
}
