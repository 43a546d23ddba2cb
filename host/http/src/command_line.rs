//! `/cli`: the server's half of a client's command line. The call passes the gate like any other. Its
//! answer is JSON Lines: any number of [`Reply::Progress`], then one [`Reply::Result`].

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;

use axum::Extension;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use fofa_base::{Caller, CommandLine, Principal, Progress, agent_files};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::sync::mpsc;
use tokio_util::sync::CancellationToken;

use crate::online::RequestGuard;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;
use crate::{body, mcp};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub tool: String,
    pub arguments: Map<String, Value>,
    /// That of a [`CommandLine`].
    pub command: Option<Value>,
    /// The name of the file to write, among the client's own.
    pub file: Option<String>,
    /// The user has typed `--demo`, and so expects to spend nothing.
    pub wants_demo: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reply {
    Progress { done: u64, total: u64 },
    Result { result: Value, columns: Vec<String> },
}

pub(crate) async fn handle(
    State(server): State<Arc<Server>>,
    Extension(guard): Extension<Arc<RequestGuard>>,
    headers: HeaderMap,
    content: Body,
) -> HandlerResult {
    let bad = |message| Refusal::new(StatusCode::BAD_REQUEST, message);
    let content = mcp::read_call(&guard, &headers, content).await?;
    let request: Request = serde_json::from_slice(&content).map_err(|_| {
        bad("This is no request of this version's command line. Use the server's version.")
    })?;
    if request.wants_demo && !server.gate.config().is_demo() {
        return Err(bad(
            "This server is no demo. Leave out --demo, or unset FOFA_MCP_URL.",
        ));
    }
    let file = match request.file {
        Some(name) => Some(place_file(&server, &guard.client.principal, name).await?),
        None => None,
    };
    let interrupted = CancellationToken::new();
    let (progress, mut reports) = mpsc::unbounded_channel();
    let caller = Caller {
        progress: Some(progress),
        command_line: request.command.map(|command| CommandLine {
            command,
            file,
            interrupted: interrupted.clone(),
        }),
        ..guard.caller()
    };
    // In a task of its own, a job whose client has gone can end in good order, and be resumed.
    let call = tokio::spawn(async move {
        let _open = guard;
        server
            .gate
            .call(&request.tool, request.arguments, caller)
            .await
            .parsed()
    });
    let progress = stream::poll_fn(move |context| reports.poll_recv(context));
    let progress = progress.map(|Progress { done, total }| Reply::Progress { done, total });
    let result = stream::once(call).filter_map(async |joined| {
        let envelope = joined.ok()?;
        Some(Reply::Result {
            result: envelope.json,
            columns: envelope.columns,
        })
    });
    let line = |reply: Reply| {
        Ok::<_, Infallible>(mcp::without_keys(Bytes::from(format!(
            "{}\n",
            json!(reply)
        ))))
    };
    let lines = Body::from_stream(progress.chain(result).map(line));
    Ok((
        [(CONTENT_TYPE, "application/jsonl")],
        body::holding(lines, interrupted.drop_guard()),
    )
        .into_response())
}

/// The path for a new file of the client's.
pub(crate) async fn place_file(
    server: &Server,
    principal: &Principal,
    name: String,
) -> Result<PathBuf, Refusal> {
    let rules = server.gate.policy(principal).await.fingerprint();
    let place = || {
        Ok(agent_files::folder(principal, &rules)?.join(agent_files::file_name(Some(name), "")?))
    };
    place().map_err(|failure| Refusal::for_call(&failure))
}
