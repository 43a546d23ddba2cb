//! Another MCP server as a provider.

use std::sync::Arc;

use async_trait::async_trait;
use fofa_base::{
    Answer, Call, ElicitationModes, ErrorKind, Failure, Profile, Provider, ProviderKind,
    ServerError, Status, Supervisor, Withheld,
};
use serde_json::{Map, Value, json};
use tokio::sync::watch;

use crate::pins::{Grant, Lockfile, Vetted};
use crate::server::{Server, blocking};
use crate::{ServerSettings, missing_sandbox, screen};

/// A server, and what the operator has approved of it.
#[derive(Clone)]
pub struct PinnedServer {
    server: Arc<Server>,
    pub grant: Grant,
    /// Why the server is not started, whatever tools are pinned.
    refusal: Option<Failure>,
    is_screened: bool,
}

#[async_trait]
impl Provider for PinnedServer {
    fn profile(&self) -> Profile<'_> {
        Profile {
            kind: ProviderKind::Server,
            category: "external",
            description: &self.server.description,
        }
    }

    fn method_names(&self) -> Vec<String> {
        self.grant.pins.keys().cloned().collect()
    }

    fn methods(&self) -> Vec<Value> {
        let known = self.server.known_tools(&self.grant).and_then(Result::ok);
        let tools = known.into_iter().flatten();
        tools.filter_map(|tool| tool.verdict.ok()).collect()
    }

    fn digest(&self, method: &str) -> Option<String> {
        self.grant.pins.get(method).cloned()
    }

    async fn call(
        &self,
        call: &Call,
        arguments: Map<String, Value>,
        _: &dyn Supervisor,
    ) -> Result<Answer, Failure> {
        let params = json!({"name": call.method, "arguments": arguments});
        let result = self
            .request(call, &call.method, "tools/call", params)
            .await?;
        if result["isError"] != true {
            return Ok(Answer::of_method(call, result));
        }
        let blocks = result["content"].as_array().into_iter().flatten();
        let lines: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
        let message = format!("The tool reported an error: {}", lines.join("\n"));
        Err(ErrorKind::Upstream
            .because(message)
            .answered_with(ServerError::Result(result)))
    }

    async fn read_resource(&self, call: &Call, method: &str, uri: &str) -> Result<Answer, Failure> {
        let result = self.request(call, method, "resources/read", json!({"uri": uri}));
        Ok(Answer::of_method(call, result.await?))
    }

    fn status(&self) -> Option<Status> {
        if let Some(refusal) = &self.refusal {
            return Some(Status::Failed(refusal.clone()));
        }
        let withheld = |Vetted { name, verdict }| {
            Some(Withheld {
                name,
                reason: verdict.err()?,
            })
        };
        Some(match self.server.known_tools(&self.grant) {
            _ if !self.is_pinned() => Status::NotPinned,
            None => Status::NotStarted,
            Some(Err(failure)) => Status::Failed(failure),
            Some(Ok(tools)) => Status::Running {
                withheld: tools.into_iter().filter_map(withheld).collect(),
            },
        })
    }

    async fn refresh(&self, client: ElicitationModes) -> Result<(), Failure> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        if self.is_pinned() {
            self.server.refresh(client).await?;
        }
        Ok(())
    }

    async fn refresh_briefly(&self, client: ElicitationModes) {
        if self.is_pinned() {
            self.server.refresh_briefly(client).await;
        }
    }

    async fn close(&self) {
        self.server.close().await;
    }
}

impl PinnedServer {
    /// `changes` is told whenever the server's tools may have changed. Nothing starts yet.
    pub fn new(settings: ServerSettings, lock: &Arc<Lockfile>, changes: watch::Sender<()>) -> Self {
        let name = &settings.entry.name;
        let pins = lock.servers.get(name).cloned().unwrap_or_default();
        let refusal = if settings.lacks_sandbox {
            Some(ErrorKind::PolicyDenied.because(missing_sandbox(name)))
        } else if lock.has_other_launch(name, &settings.launch_digest) {
            Some(other_launch())
        } else {
            None
        };
        Self {
            grant: Grant::new(name, lock),
            refusal,
            is_screened: settings.is_screened,
            server: Server::new(settings, pins, changes),
        }
    }

    async fn request(
        &self,
        call: &Call,
        tool: &str,
        method: &'static str,
        params: Value,
    ) -> Result<Value, Failure> {
        if let Some(refusal) = &self.refusal {
            return Err(refusal.clone());
        }
        if !self.is_pinned() {
            return Err(ErrorKind::PolicyDenied.because(
                "This server is not pinned. The operator can run `fofa-mcp servers pin`, then \
                 restart.",
            ));
        }
        tracing::debug!(server = call.plan, method, "calling the server");
        let outcome = self
            .server
            .request(&self.grant, call, tool, method, params)
            .await;
        tracing::debug!(ok = outcome.is_ok(), "server call ended");
        if !self.is_screened {
            return outcome;
        }
        let screened = blocking(move || outcome.map(screen::result).map_err(screen::failure)).await;
        screened.map_err(|error| ErrorKind::Upstream.because(error.to_string()))?
    }

    /// Pinning is what enables a server, so until then it is not even started.
    fn is_pinned(&self) -> bool {
        !self.grant.pins.is_empty() && self.refusal.is_none()
    }
}

fn other_launch() -> Failure {
    ErrorKind::PolicyDenied.because(
        "This server's command, arguments, URL or sandbox have changed since it was pinned. The \
         operator can review it with `fofa-mcp servers pin`, then restart.",
    )
}
