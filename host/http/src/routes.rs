//! What each path does. Only the probes, the OIDC metadata and the sign-in forms need no token.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{CACHE_CONTROL, RETRY_AFTER, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS};
use axum::middleware::{Next, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get, post};
use axum::{Extension, Router};
use tower_http::normalize_path::NormalizePath;
use url::Url;

use crate::connections::Connection;
use crate::response::{self, HandlerResult, Refusal};
use crate::server::Server;
use crate::site::Ends;
use crate::{auth, command_line, failed_logins, files, mcp, metrics, pages, probes};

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
        .route("/cli", post(command_line::handle))
        .route("/files/{*path}", get(files::download).delete(files::delete))
        .route_layer(from_fn_with_state(server.clone(), auth::require_client));
    let router = Router::new()
        .route("/metrics", get(metrics::show))
        .route(METADATA, get(oidc_metadata))
        .route(&format!("{METADATA}/{{*resource}}"), get(oidc_metadata))
        .merge(for_clients)
        .merge(pages::routes())
        .fallback(async || Refusal::not_found())
        .layer(from_fn_with_state(server.clone(), check_site))
        // A prober names the server by whatever address it has, and is told nothing.
        .route("/healthz", get(probes::is_alive))
        .route("/readyz", get(probes::is_ready))
        .layer(map_response(add_security_headers))
        .with_state(server.clone());
    NormalizePath::trim_trailing_slash(router)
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
    let error = Refusal::of(&response).and_then(|refusal| refusal.oauth_error);
    let header = match response.status() {
        status if status == StatusCode::UNAUTHORIZED || error.is_some() => {
            (WWW_AUTHENTICATE, challenge(&server, &site, error))
        }
        StatusCode::TOO_MANY_REQUESTS => (RETRY_AFTER, failed_logins::WINDOW.as_secs().to_string()),
        _ => return Ok(response),
    };
    Ok(([header], response).into_response())
}

fn challenge(server: &Server, site: &Url, error: Option<&str>) -> String {
    let mut challenge = r#"Bearer realm="fofa-mcp""#.to_owned();
    if let Some(error) = error {
        challenge += &format!(r#", error="{error}""#);
    }
    if let Some(oidc) = &server.oidc {
        let site = site.as_str().trim_end_matches('/');
        challenge += &format!(r#", resource_metadata="{site}{METADATA}/mcp""#);
        if !oidc.scopes().is_empty() {
            challenge += &format!(r#", scope="{}""#, oidc.scopes().join(" "));
        }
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
