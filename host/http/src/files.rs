//! Downloads of the exports and reports that a topic's clients have made.

use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{
    CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
};
use axum::response::{IntoResponse, Response};
use fofa_base::{ErrorKind, Principal, agent_files, text};
use fofa_gate::config::topic_slug;
use fofa_store::audit::{AuditOutcome, AuditStart};
use serde_json::json;
use tokio::fs::File;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use url::Url;

use crate::online::RequestGuard;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;

/// Each read is a trip to another thread, so reads are large.
const CHUNK_BYTES: usize = 256 << 10;

pub fn url_of(site: &Url, topic: &str) -> Url {
    let mut url = site.clone();
    url.set_path(&format!("/files/{}", topic_slug(topic)));
    url
}

/// `path` is a topic and a name. Another topic's file looks the same as one that is not there.
pub async fn download(
    State(server): State<Arc<Server>>,
    Extension(guard): Extension<Arc<RequestGuard>>,
    Path(path): Path<String>,
) -> HandlerResult {
    let principal = &guard.client.principal;
    let started = Instant::now();
    let arguments = json!({"file": path});
    let opening = AuditStart {
        client: principal.client_name().map(String::from),
        topic: principal.topic.clone(),
        plan: "files".to_owned(),
        method: "download".to_owned(),
        fingerprint: text::fingerprint(&path),
        ..AuditStart::default()
    };
    let record = server.roster.audit.open_record(opening, &arguments).await?;
    let response = if server.gate.admits(principal).await {
        open(principal, &path).await
    } else {
        None
    };
    let closing = AuditOutcome {
        error: response.is_none().then_some(ErrorKind::NotFound),
        duration: started.elapsed(),
        ..AuditOutcome::default()
    };
    server
        .roster
        .audit
        .close_record(record, closing, &json!({"ok": response.is_some()}))
        .await;
    response.ok_or_else(|| Refusal {
        message: "This client's topic has no such file.".to_owned(),
        ..Refusal::not_found()
    })
}

async fn open(principal: &Principal, path: &str) -> Option<Response> {
    let name = path
        .strip_prefix(&topic_slug(&principal.topic))?
        .strip_prefix('/')?;
    let name = agent_files::file_name(Some(name.to_owned()), "").ok()?;
    let file = File::open(principal.folder.join(agent_files::FOLDER).join(name))
        .await
        .ok()?;
    // An export that is still running goes on writing.
    let length = file
        .metadata()
        .await
        .ok()
        .filter(|metadata| metadata.is_file())?
        .len();
    let chunks = ReaderStream::with_capacity(file.take(length), CHUNK_BYTES);
    // A report is strangers' text, and must never be a page of this origin.
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (CONTENT_DISPOSITION, "attachment"),
        (CONTENT_SECURITY_POLICY, "sandbox"),
        (CONTENT_LENGTH, &length.to_string()),
    ];
    Some((headers, Body::from_stream(chunks)).into_response())
}
