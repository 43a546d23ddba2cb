//! What stands behind the gate. FOFA, a component and another MCP server each list methods and
//! answer calls, and the gate treats them alike.

use std::pin::Pin;

use async_trait::async_trait;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::{Answer, Call, ElicitationModes, Failure, Prompt};

#[async_trait]
pub trait Provider: Send + Sync {
    fn profile(&self) -> Profile<'_>;

    /// The methods that are known without starting anything. They never change, though a server's
    /// may turn out to be withheld.
    fn method_names(&self) -> Vec<String>;

    /// The definitions that may be shown to a model, as far as they are known.
    fn methods(&self) -> Vec<Value>;

    /// What the audit records as having run: a guest's digest, or the pin of a server's tool.
    fn digest(&self, method: &str) -> Option<String>;

    /// The gate has recorded the call, and checked it against the caller's topic.
    async fn call(
        &self,
        call: &Call,
        arguments: Map<String, Value>,
        gate: &dyn Supervisor,
    ) -> Result<Answer, Failure>;

    /// Reads a resource that `method` has linked to. The gate has checked it as a call of `method`.
    async fn read_resource(
        &self,
        _call: &Call,
        _method: &str,
        _uri: &str,
    ) -> Result<Answer, Failure> {
        Err(Failure::no_such_resource())
    }

    /// Whether `call` bounds its own waiting, so that the gate sets no deadline for it.
    fn has_own_deadline(&self, _call: &Call) -> bool {
        false
    }

    /// Text for the server's instructions to a model. The gate adds it only for callers to whom it
    /// lists this provider's tools.
    fn instructions(&self) -> Option<&str> {
        None
    }

    /// The provider's own prompts. Another server's are never passed on, since no pin covers them.
    fn prompts(&self) -> &'static [Prompt] {
        &[]
    }

    /// A provider that is always ready has no status.
    fn status(&self) -> Option<Status> {
        None
    }

    /// Brings [`Self::methods`] up to date, starting the provider if need be. A server is told at
    /// its start what the client can answer.
    async fn refresh(&self, _client: ElicitationModes) -> Result<(), Failure> {
        Ok(())
    }

    /// Refreshes the methods for a tool list, which must neither fail nor wait long.
    async fn refresh_briefly(&self, _client: ElicitationModes) {}

    /// Shuts the provider down gracefully.
    async fn close(&self) {}
}

/// The gate, as a provider sees it.
#[async_trait]
pub trait Supervisor: Send + Sync {
    /// Runs `work` as `call`, a [`Call::subcall`]: it is recorded, checked against the topic and
    /// logged like any other. If the call is refused, `work` never starts.
    async fn supervise(
        &self,
        call: &Call,
        arguments: &Map<String, Value>,
        work: Work<'_>,
    ) -> Result<(), Failure>;
}

pub type Work<'a> = Pin<Box<dyn Future<Output = Result<(), Failure>> + Send + 'a>>;

/// What `discover_plans` says of a provider.
pub struct Profile<'a> {
    pub kind: ProviderKind,
    pub category: &'a str,
    pub description: &'a str,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ProviderKind {
    Policy,
    Component,
    Server,
}

pub enum Status {
    NotPinned,
    NotStarted,
    Failed(Failure),
    Running { withheld: Vec<Withheld> },
}

/// A server's tool that may not be used.
#[derive(Serialize)]
pub struct Withheld {
    pub name: String,
    /// The reason never quotes the server.
    pub reason: String,
}
