//! What each path does. Only `/healthz`, the OIDC metadata and the sign-in form need no token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::{Next, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};
use axum::{Extension, Router};
use serde_json::json;
use tower_http::normalize_path::NormalizePath;
use url::Url;

use crate::connections::Connection;
use crate::response::{self, HandlerResult, Refusal};
use crate::server::Server;
use crate::site::Ends;
use crate::{admin, auth, failed_logins, files, mcp};

const METADATA: &str = "/.well-known/oauth-protected-resource";

/// All routes, with or without a trailing slash. A request must carry its [`Ends`] and its
/// [`Connection`] as extensions.
pub type App = NormalizePath<Router>;

/// Where a request comes from. Every handler can extract it as an [`Extension`].
#[derive(Clone)]
pub struct RequestContext {
    /// The URL at which the request has reached the server.
    pub site: Url,
    pub source: IpAddr,
    pub connection: Arc<Connection>,
}

pub fn app(server: &Arc<Server>) -> App {
    let for_clients = Router::new()
        .route("/mcp", any(mcp::handle))
        .route("/files/{*path}", get(files::download))
        .route_layer(from_fn_with_state(server.clone(), auth::require_client));
    let router = Router::new()
        .route("/healthz", get(health))
        .route(METADATA, get(oidc_metadata))
        .route(&format!("{METADATA}/mcp"), get(oidc_metadata))
        .merge(for_clients)
        .merge(admin::routes())
        .fallback(async || Refusal::not_found())
        .layer(from_fn_with_state(server.clone(), check_site))
        .layer(map_response(add_security_headers))
        .with_state(server.clone());
    NormalizePath::trim_trailing_slash(router)
}

async fn health() -> Response {
    response::json(StatusCode::OK, &json!({"ok": true}))
}

async fn oidc_metadata(
    State(server): State<Arc<Server>>,
    Extension(context): Extension<RequestContext>,
) -> HandlerResult {
    let oidc = server.oidc.as_ref().ok_or_else(Refusal::not_found)?;
    let metadata = oidc.metadata(&format!("{}mcp", context.site));
    Ok(response::json(StatusCode::OK, &metadata))
}

/// Checks `Host` and `Origin`, gives the request its context, and tells a refused caller how to
/// try again.
async fn check_site(
    State(server): State<Arc<Server>>,
    Extension(ends): Extension<Ends>,
    Extension(connection): Extension<Arc<Connection>>,
    mut request: Request,
    next: Next,
) -> HandlerResult {
    let site = server.site.check(request.headers(), ends)?;
    let context = RequestContext {
        site: site.clone(),
        source: server.site.source(request.headers(), ends),
        connection,
    };
    request.extensions_mut().insert(context);
    let response = next.run(request).await;
    let header = match response.status() {
        StatusCode::UNAUTHORIZED => (WWW_AUTHENTICATE, challenge(&server, &site, &response)),
        StatusCode::TOO_MANY_REQUESTS => (RETRY_AFTER, failed_logins::WINDOW.as_secs().to_string()),
        _ => return Ok(response),
    };
    Ok(([header], response).into_response())
}

fn challenge(server: &Server, site: &Url, response: &Response) -> String {
    let mut challenge = r#"Bearer realm="fofa-mcp""#.to_owned();
    if Refusal::of(response).is_some_and(|refusal| refusal.has_bad_token) {
        challenge += r#", error="invalid_token""#;
    }
    if server.oidc.is_some() {
        let origin = site.origin().ascii_serialization();
        challenge += &format!(r#", resource_metadata="{origin}{METADATA}/mcp""#);
    }
    challenge
}

async fn add_security_headers(response: Response) -> impl IntoResponse {
    (
        [
            (CACHE_CONTROL, "no-store"),
            (X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ],
        response,
    )
}
