//! The MCP client, as another server's progress and questions reach it.

use async_trait::async_trait;
use fofa_base::{Client, ELICIT, ElicitationModes, ErrorKind, Failure};
use rmcp::model::{CustomRequest, InputRequests, ProtocolVersion, ServerRequest};
use rmcp::service::{PeerRequestOptions, RequestContext, RequestHandle};
use rmcp::{Peer, RoleServer};
use serde_json::{Map, Value, json};
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot};

/// Questions for a client of revision 2026-07-28, which gets them in place of its result.
pub struct Questions {
    pub requests: InputRequests,
    pub answers: oneshot::Sender<Map<String, Value>>,
}

pub struct McpClient {
    modes: ElicitationModes,
    progress: Option<mpsc::Sender<Value>>,
    asking: Asking,
}

enum Asking {
    ByRequest(Peer<RoleServer>),
    ByResult(mpsc::Sender<Questions>),
}

/// Whether the client speaks revision 2026-07-28 or a later one.
pub fn is_stateless(context: &RequestContext<RoleServer>) -> bool {
    context
        .protocol_version()
        .is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
}

pub fn elicitation_modes(context: &RequestContext<RoleServer>) -> ElicitationModes {
    let declared = context.client_capabilities().and_then(|c| c.elicitation);
    declared.map_or(ElicitationModes::NONE, |declared| ElicitationModes {
        // A client that names no mode has forms.
        form: declared.form.is_some() || declared.url.is_none(),
        url: declared.url.is_some(),
    })
}

impl McpClient {
    pub fn new(
        context: &RequestContext<RoleServer>,
        progress: mpsc::Sender<Value>,
        questions: mpsc::Sender<Questions>,
    ) -> Self {
        Self {
            modes: elicitation_modes(context),
            progress: context.meta.get_progress_token().map(|_| progress),
            asking: if is_stateless(context) {
                Asking::ByResult(questions)
            } else {
                Asking::ByRequest(context.peer.clone())
            },
        }
    }
}

#[async_trait]
impl Client for McpClient {
    fn elicitation(&self) -> ElicitationModes {
        self.modes
    }

    fn wants_progress(&self) -> bool {
        self.progress.is_some()
    }

    fn report(&self, progress: Value) {
        if let Some(queue) = &self.progress {
            let _ = queue.try_send(progress);
        }
    }

    async fn ask(&self, requests: Map<String, Value>) -> Result<Map<String, Value>, Failure> {
        let answers = match &self.asking {
            Asking::ByRequest(peer) => ask_by_request(peer, requests).await,
            Asking::ByResult(queue) => {
                let requests = serde_json::from_value(requests.into()).map_err(|_| {
                    ErrorKind::Upstream.because("The server's question is not a valid elicitation.")
                })?;
                let (answers, answered) = oneshot::channel();
                // Questions that cannot be queued are dropped, and so have no answer.
                let _ = queue.send(Questions { requests, answers }).await;
                answered.await.ok()
            }
        };
        answers.ok_or_else(|| {
            ErrorKind::Upstream.because("The client did not answer the server's question.")
        })
    }
}

async fn ask_by_request(
    peer: &Peer<RoleServer>,
    requests: Map<String, Value>,
) -> Option<Map<String, Value>> {
    let mut answers = Map::new();
    for (name, request) in requests {
        // rmcp's own type for this request would drop the parts of a schema that it does not know.
        let request = CustomRequest::new(ELICIT, request.get("params").cloned());
        let sent = peer.send_cancellable_request(
            ServerRequest::CustomRequest(request),
            PeerRequestOptions::no_options(),
        );
        let mut open = OpenRequest(Some(sent.await.ok()?));
        let answer = (&mut open.0.as_mut()?.rx).await;
        open.0 = None;
        answers.insert(name, json!(answer.ok()?.ok()?));
    }
    Some(answers)
}

/// Dropping this tells the client to take its question off the screen.
struct OpenRequest(Option<RequestHandle<RoleServer>>);

impl Drop for OpenRequest {
    fn drop(&mut self) {
        if let (Some(request), Ok(runtime)) = (self.0.take(), Handle::try_current()) {
            runtime.spawn(request.cancel(None));
        }
    }
}
