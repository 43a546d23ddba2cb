//! What travels with one call: who makes it, its ids, and what it has cost so far.

use std::any::Any;
use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::client::NoClient;
use crate::sync::lock;
use crate::{Client, Clock, Principal};

pub struct Call {
    pub caller: Caller,
    pub ids: Ids,
    pub plan: String,
    pub method: String,
    pub clock: Clock,
    trace: Mutex<Trace>,
}

impl Call {
    pub fn new(caller: Caller, ids: Ids, plan: String, method: String) -> Self {
        Self {
            caller,
            ids,
            plan,
            method,
            clock: Clock::default(),
            trace: Mutex::default(),
        }
    }

    pub fn principal(&self) -> &Principal {
        &self.caller.principal
    }

    /// The caller's attachment, if it is a `T`.
    pub fn attachment<T: Any>(&self) -> Option<&T> {
        self.caller.attachment.as_deref()?.downcast_ref()
    }

    pub fn report(&self, progress: Progress) {
        if let Some(listener) = &self.caller.progress {
            // A front that has stopped listening misses nothing.
            let _ = listener.send(progress);
        }
    }

    pub fn note(&self, update: impl FnOnce(&mut Trace)) {
        update(&mut lock(&self.trace));
    }

    pub fn trace(&self) -> Trace {
        lock(&self.trace).clone()
    }
}

/// Who makes a call, and the front's ties to the call while it runs.
pub struct Caller {
    pub principal: Arc<Principal>,
    pub cancelled: CancellationToken,
    /// This token is cancelled when the front itself is ending.
    pub closing: CancellationToken,
    pub progress: Option<UnboundedSender<Progress>>,
    /// Another server's progress and questions go here.
    pub client: Arc<dyn Client>,
    /// Typed input for the provider, which only code in this process can give. The command line's
    /// export passes its job this way, since no client may choose a path.
    pub attachment: Option<Arc<dyn Any + Send + Sync>>,
}

impl Caller {
    /// A caller that waits for the answer, and wants nothing else.
    pub fn new(principal: Arc<Principal>) -> Self {
        Self {
            principal,
            cancelled: CancellationToken::new(),
            closing: CancellationToken::new(),
            progress: None,
            client: Arc::new(NoClient),
            attachment: None,
        }
    }
}

pub struct Ids {
    pub request: String,
    pub task: String,
}

pub struct Progress {
    pub done: u64,
    pub total: u64,
}

/// Facts for the log. They are noted as they arise, so a call that is cut off has them too.
#[derive(Clone, Default)]
pub struct Trace {
    /// The query's fingerprint, never the query.
    pub query: Option<String>,
    pub account: Option<String>,
    pub fpoints: u64,
    /// The rows that the call has saved or written. Otherwise, those of its `data` are counted.
    pub rows: Option<u64>,
    /// Another server has been sent a tool call, and may act on it.
    pub is_sent: bool,
}
