//! Another MCP server as a provider.

use std::sync::Arc;

use async_trait::async_trait;
use fofa_base::{
    Answer, Call, ErrorKind, Failure, Profile, Provider, ProviderKind, Status, Withheld,
};
use serde_json::{Map, Value};

use crate::Server;
use crate::pins::{Grant, Vetted};

/// A server, and what the operator has approved of it.
#[derive(Clone)]
pub struct PinnedServer {
    pub server: Arc<Server>,
    pub grant: Grant,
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

    async fn call(&self, call: &Call, arguments: Map<String, Value>) -> Result<Answer, Failure> {
        if !self.is_pinned() {
            return Err(ErrorKind::PolicyDenied.because(
                "This server is not pinned. The operator can run `fofa-mcp servers pin`, then \
                 restart.",
            ));
        }
        let result = self
            .server
            .call(&self.grant, &call.method, arguments)
            .await?;
        if result["isError"] != true {
            return Ok(Answer::of_method(call, result));
        }
        let blocks = result["content"].as_array().into_iter().flatten();
        let lines: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
        let message = format!("The tool reported an error: {}", lines.join("\n"));
        Err(ErrorKind::Upstream.because(message))
    }

    fn status(&self) -> Option<Status> {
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

    async fn refresh(&self) -> Result<(), Failure> {
        if self.is_pinned() {
            self.server.refresh().await?;
        }
        Ok(())
    }

    async fn refresh_briefly(&self) {
        if self.is_pinned() {
            self.server.refresh_briefly().await;
        }
    }

    async fn close(&self) {
        self.server.close().await;
    }
}

impl PinnedServer {
    /// Pinning is what enables a server, so until then it is not even started.
    fn is_pinned(&self) -> bool {
        !self.grant.pins.is_empty()
    }
}
