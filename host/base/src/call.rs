//! What travels with one call: who makes it, its ids, and what it has cost so far.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tokio::sync::mpsc::UnboundedSender;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::client::NoClient;
use crate::sync::lock;
use crate::{Client, Clock, ErrorKind, Failure, Principal};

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

    /// A call that a provider makes on behalf of this one, under the same ids.
    pub fn subcall(&self, plan: &str, method: &str) -> Self {
        let caller = Caller::new(self.caller.principal.clone());
        Self::new(caller, self.ids.clone(), plan.into(), method.into())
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
    /// When the request arrived, if the client gives up on one that takes long.
    pub waiting_since: Option<Instant>,
    /// Only a person's command has this, and never a tool call. A team's server chooses its file.
    pub command_line: Option<CommandLine>,
}

/// What a command adds to a call's arguments.
#[derive(Debug, Default)]
pub struct CommandLine {
    /// The job or other command, in the JSON of the provider that runs it. It holds no path.
    pub command: Value,
    /// The file to read or write, anywhere on this machine. Without one, output goes to stdout.
    pub file: Option<PathBuf>,
    /// Cancelling this ends a job in good order, with its totals.
    pub interrupted: CancellationToken,
}

impl CommandLine {
    pub fn parse<T: serde::de::DeserializeOwned>(&self) -> Result<T, Failure> {
        T::deserialize(&self.command).map_err(|_| {
            ErrorKind::InvalidArgument.because("The command does not fit this method.")
        })
    }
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
            waiting_since: None,
            command_line: None,
        }
    }
}

#[derive(Clone)]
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
    /// The queries as they were sent, or a lookup's host. This is for the audit, and never for the log.
    pub subject: Option<String>,
    pub account: Option<String>,
    pub fpoints: u64,
    /// The rows that the call has saved or written. Otherwise, those of its `data` are counted.
    pub rows: Option<u64>,
    /// Another server has been sent a tool call, and may act on it.
    pub is_sent: bool,
    /// FOFA has answered a request that the budgets count.
    pub is_counted: bool,
    /// FOFA was asked about the account, which no budget counts.
    pub is_about_account: bool,
}

impl Trace {
    /// Adds one more of a job's queries. The next page of the same query adds nothing.
    pub fn add_subject(&mut self, query: &str) {
        match &mut self.subject {
            Some(earlier) if earlier.ends_with(&format!(", {query}")) => {}
            Some(earlier) if earlier != query => *earlier += &format!(", {query}"),
            _ => self.subject = Some(query.to_owned()),
        }
    }
}
