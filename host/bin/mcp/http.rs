//! MCP over streamable HTTP. Each client has a whole service of rmcp's to itself, so no session id
//! of one means anything to another.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use fofa_base::Principal;
use fofa_base::sync::lock;
use fofa_gate::Gate;
use fofa_http::{Access, Endpoint};
use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes};
use hyper::header::CONTENT_LENGTH;
use hyper::{HeaderMap, Method, Request, Response, StatusCode};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{
    SessionId, SessionManager, StreamableHttpServerConfig, StreamableHttpService,
};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::handler::Handler;
use super::structure;

/// Each editor window has a session, and few clients end theirs. Past this, the one that has gone unused
/// for longest is ended.
const MAX_SESSIONS: usize = 32;

/// A session with no open stream outlasts a working day's pauses.
const SESSION_LIFETIME: Duration = Duration::from_secs(8 * 3600);

struct Service {
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// The session that was used last comes last.
    recent: Mutex<VecDeque<SessionId>>,
    _ends_sessions: DropGuard,
}

pub fn open(gate: Arc<Gate>, principal: Arc<Principal>, access: Arc<Access>) -> Box<dyn Endpoint> {
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(SESSION_LIFETIME);
    // Keeping each answer for a client that might resume would take gigabytes under load.
    sessions.session_config.completed_cache_ttl = Duration::ZERO;
    sessions.session_config.sse_retry = None;
    let (sessions, ended) = (Arc::new(sessions), CancellationToken::new());
    // `Host` and `Origin` have been checked already, for every route alike.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_json_response(true)
        .with_sse_retry(None)
        .with_cancellation_token(ended.clone());
    let handler = move || {
        let access = access.clone();
        Ok(Handler::new(
            gate.clone(),
            principal.clone(),
            access.closing.clone(),
            move || access.lapsed(),
        ))
    };
    Box::new(Service {
        service: StreamableHttpService::new(handler, sessions.clone(), config),
        sessions,
        recent: Mutex::default(),
        _ends_sessions: ended.drop_guard(),
    })
}

#[async_trait]
impl Endpoint for Service {
    async fn answer(&self, request: Request<Full<Bytes>>) -> Response<BoxBody<Bytes, Infallible>> {
        if let Some(used) = session_id(request.headers()) {
            let mut recent = lock(&self.recent);
            let found = recent
                .iter()
                .position(|known| *known == used)
                .and_then(|place| recent.remove(place));
            recent.extend(found);
        }
        let ends_session = request.method() == Method::DELETE;
        let mut response = self.service.handle(request).await;
        // The Python SDK takes rmcp's 202 for a failure.
        if ends_session && response.status() == StatusCode::ACCEPTED {
            *response.status_mut() = StatusCode::OK;
        }
        if let Some(begun) = session_id(response.headers()) {
            self.make_room_for(begun).await;
        }
        let (mut head, body) = response.into_parts();
        head.headers.remove(CONTENT_LENGTH);
        Response::from_parts(head, finished(body).await)
    }
}

/// rmcp writes one message in each frame. A body of a known size stays one.
async fn finished(body: BoxBody<Bytes, Infallible>) -> BoxBody<Bytes, Infallible> {
    if body.size_hint().exact().is_none() {
        return body
            .map_frame(|frame| frame.map_data(structure::finish))
            .boxed();
    }
    let Ok(whole) = body.collect().await;
    Full::new(structure::finish(whole.to_bytes())).boxed()
}

impl Service {
    async fn make_room_for(&self, begun: SessionId) {
        let surplus: Vec<_> = {
            let open = self.sessions.sessions.read().await;
            let mut recent = lock(&self.recent);
            recent.retain(|known| open.contains_key(known));
            recent.push_back(begun);
            let count = recent.len().saturating_sub(MAX_SESSIONS);
            recent.drain(..count).collect()
        };
        for oldest in surplus {
            // It fails only where the session has ended by itself.
            let _ = self.sessions.close_session(&oldest).await;
        }
    }
}

fn session_id(headers: &HeaderMap) -> Option<SessionId> {
    Some(headers.get("mcp-session-id")?.to_str().ok()?.into())
}
