//! Downloading and deleting a client's own exports and reports. Each is recorded with its digest.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use axum::Extension;
use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::http::header::{
    CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE,
};
use axum::response::IntoResponse;
use fofa_base::client_files::ClientFiles;
use fofa_base::sync::blocking_in_place;
use fofa_base::{ErrorKind, Principal, Trace, text};
use fofa_gate::config::topic_slug;
use fofa_gate::free_calls;
use fofa_store::audit::{AuditOutcome, AuditStart, FileRecord};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio_util::io::ReaderStream;
use url::{Url, form_urlencoded};

use crate::body;
use crate::online::RequestGuard;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;

/// Each read is a trip to another thread, so reads are large.
const CHUNK_BYTES: usize = 256 << 10;

pub fn url_of(site: &Url, topic: &str) -> Url {
    let mut url = site.clone();
    url.set_path(&format!("{}files/{}", site.path(), topic_slug(topic)));
    url
}

/// `path` is a topic and a name. Another client's file looks the same as one that is not there.
pub async fn download(
    State(server): State<Arc<Server>>,
    Extension(guard): Extension<Arc<RequestGuard>>,
    Path(path): Path<String>,
) -> HandlerResult {
    send(&server, &guard, name_in(&path, &guard)).await
}

pub async fn delete(
    State(server): State<Arc<Server>>,
    Extension(guard): Extension<Arc<RequestGuard>>,
    Path(path): Path<String>,
) -> HandlerResult {
    remove(&server, &guard, name_in(&path, &guard)).await?;
    Ok(StatusCode::NO_CONTENT.into_response())
}

/// No file has the empty name.
fn name_in<'a>(path: &'a str, guard: &RequestGuard) -> &'a str {
    let folder = topic_slug(&guard.client.principal.topic) + "/";
    path.strip_prefix(&folder).unwrap_or_default()
}

/// A client whose topic has been deleted has none.
pub async fn of_client(server: &Server, principal: &Principal) -> Option<ClientFiles> {
    let rules = server.gate.policy(principal).await.fingerprint();
    let is_admitted = server.gate.admits(principal).await;
    ClientFiles::of(principal, &rules).filter(|_| is_admitted)
}

pub async fn send(server: &Server, guard: &RequestGuard, name: &str) -> HandlerResult {
    let open = |path: PathBuf| {
        let mut file = File::open(path)?;
        // An export that is still running goes on writing, so what is sent ends where the digest did.
        let (bytes, sha256) = text::sha256_of((&file).take(file.metadata()?.len()))?;
        file.rewind()?;
        let name = name.to_owned();
        Ok((
            (file, bytes),
            Some(FileRecord {
                name,
                bytes,
                sha256,
            }),
        ))
    };
    let (file, length) = recorded(server, guard, "download", name, open).await?;
    let chunks =
        ReaderStream::with_capacity(tokio::fs::File::from_std(file).take(length), CHUNK_BYTES);
    let encoded: String = form_urlencoded::byte_serialize(name.as_bytes()).collect();
    // A report is strangers' text, and must never be a page of this origin.
    let headers = [
        (CONTENT_TYPE, "application/octet-stream"),
        (
            CONTENT_DISPOSITION,
            &format!("attachment; filename*=UTF-8''{encoded}"),
        ),
        (CONTENT_SECURITY_POLICY, "sandbox"),
        (CONTENT_LENGTH, &length.to_string()),
    ];
    let content = body::until(
        Body::from_stream(chunks),
        guard.client.access.closing.clone(),
    );
    Ok((headers, content).into_response())
}

pub async fn remove(server: &Server, guard: &RequestGuard, name: &str) -> Result<(), Refusal> {
    let remove = |path: PathBuf| {
        let file = FileRecord::of(&path)?;
        ClientFiles::remove(&path).map(|()| ((), Some(file)))
    };
    recorded(server, guard, "delete", name, remove).await
}

/// Does something to one of the client's files, as a free call.
async fn recorded<T>(
    server: &Server,
    guard: &RequestGuard,
    method: &str,
    name: &str,
    act: impl FnOnce(PathBuf) -> io::Result<(T, Option<FileRecord>)>,
) -> Result<T, Refusal> {
    let principal = &guard.client.principal;
    let admitted = match free_calls::admit(principal) {
        Err(excess) if !excess.is_recorded => return Err(Refusal::for_call(&excess.failure)),
        admitted => admitted.map_err(|excess| Refusal::for_call(&excess.failure)),
    };
    let started = Instant::now();
    let opening = AuditStart {
        client: principal.client_name().map(String::from),
        topic: principal.topic.clone(),
        plan: "files".to_owned(),
        method: method.to_owned(),
        fingerprint: text::fingerprint(name),
        ..AuditStart::default()
    };
    let audit = &server.roster.audit;
    let record = audit.open_record(opening, &json!({"file": name})).await?;
    let files = of_client(server, principal).await;
    let done = blocking_in_place(|| {
        admitted?;
        let path = locate(files, name)?;
        act(path)
            .map_err(|error| Refusal::from(ErrorKind::Storage.because(format!("{name}: {error}"))))
    });
    let (done, file) = match done {
        Ok((done, file)) => (Ok(done), file),
        Err(refusal) => (Err(refusal), None),
    };
    let refusal = done.as_ref().err();
    let closing = AuditOutcome {
        error: refusal.map(|refusal| match refusal.status {
            StatusCode::NOT_FOUND => ErrorKind::NotFound,
            StatusCode::GONE => ErrorKind::PolicyDenied,
            StatusCode::TOO_MANY_REQUESTS => ErrorKind::RateLimit,
            _ => ErrorKind::Storage,
        }),
        reason: refusal.map(|refusal| refusal.message.clone()),
        duration: started.elapsed(),
        file,
        ..AuditOutcome::default()
    };
    let bytes = audit
        .close_record(record, closing, &json!({"ok": done.is_ok()}))
        .await;
    free_calls::charge(principal, &Trace::default(), bytes);
    done
}

fn locate(files: Option<ClientFiles>, name: &str) -> Result<PathBuf, Refusal> {
    if let Some(path) = files.as_ref().and_then(|files| files.find(name)) {
        return Ok(path);
    }
    Err(if files.is_some_and(|files| files.is_withdrawn(name)) {
        Refusal::new(
            StatusCode::GONE,
            "This file was made under other rules, and is withdrawn. Make it again.",
        )
    } else {
        Refusal::new(
            StatusCode::NOT_FOUND,
            "This client has no such file. It may have expired.",
        )
    })
}
