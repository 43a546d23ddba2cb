//! What travels with one call: its ids, and what it has cost so far.

use std::sync::Mutex;

use serde_json::{Map, Value};
use tokio::sync::mpsc::UnboundedSender;
use tokio_util::sync::CancellationToken;

use crate::failure::{Failure, Kind};
use crate::keys::Keys;
use crate::sync::lock;

/// Ids are written to every log line.
const MAX_ID_CHARS: usize = 128;

pub struct Ids {
    pub request: String,
    pub task: String,
}

impl Ids {
    pub const NAMES: [&str; 2] = ["request_id", "task_id"];

    /// Takes both ids out of `arguments`. A refused id is replaced, so that it is never echoed.
    pub fn take_from(
        arguments: &mut Map<String, Value>,
        keys: &Keys,
    ) -> (Self, Result<(), Failure>) {
        let request = take_id(
            arguments,
            keys,
            "request_id",
            "letters, digits or `._:-`",
            |c| c.is_ascii_alphanumeric() || "._:-".contains(c),
        );
        let task = take_id(
            arguments,
            keys,
            "task_id",
            "characters, with no white space",
            |c| !c.is_whitespace() && !fofa_screen::hidden::is_hidden(c),
        );
        let made_up = || format!("req-{:016x}", uuid::Uuid::new_v4().as_u64_pair().1);
        let ids = Self {
            request: request.clone().ok().flatten().unwrap_or_else(made_up),
            task: task
                .clone()
                .ok()
                .flatten()
                .unwrap_or_else(|| "default".to_owned()),
        };
        (ids, request.and(task).map(drop))
    }
}

fn take_id(
    arguments: &mut Map<String, Value>,
    keys: &Keys,
    name: &str,
    rule: &str,
    is_allowed: impl Fn(char) -> bool,
) -> Result<Option<String>, Failure> {
    let refusal =
        || Kind::InvalidQuery.because(format!("{name} takes 1 to {MAX_ID_CHARS} {rule}."));
    let id = match arguments.shift_remove(name) {
        None | Some(Value::Null) => return Ok(None),
        Some(Value::String(id)) => id,
        Some(Value::Number(id)) => id.to_string(),
        Some(_) => return Err(refusal()),
    };
    if keys.occur_in(&id) {
        return Err(key_refusal());
    }
    if id.chars().count() > MAX_ID_CHARS || !id.chars().all(is_allowed) {
        return Err(refusal());
    }
    Ok(Some(id).filter(|id| !id.is_empty()))
}

pub fn key_refusal() -> Failure {
    Kind::PolicyDenied
        .because("The call holds a FOFA key. Leave it out: the server adds the key itself.")
}

/// Facts for the log. They are noted as they arise, so a call that is cut off has them too.
#[derive(Clone, Default)]
pub struct Trace {
    /// A fingerprint.
    pub query: Option<String>,
    pub account: Option<String>,
    pub fpoints: u64,
}

/// A front's ties to a call while it runs.
#[derive(Default)]
pub struct Caller {
    pub cancelled: CancellationToken,
    /// The front itself is ending.
    pub closing: CancellationToken,
    pub progress: Option<UnboundedSender<Progress>>,
}

pub struct Progress {
    pub done: u64,
    pub total: u64,
}

pub struct CallContext {
    pub caller: Caller,
    pub ids: Ids,
    trace: Mutex<Trace>,
}

impl CallContext {
    pub fn new(ids: Ids, caller: Caller) -> Self {
        Self {
            caller,
            ids,
            trace: Mutex::default(),
        }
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
