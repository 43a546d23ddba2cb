//! What each path does. Only `/healthz`, the OIDC metadata and the sign-in form need no token.

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fofa_base::output;
use fofa_gate::Gate;
use fofa_gate::config::OidcSection;
use http_body_util::{BodyExt, Full};
use hyper::body::{Body, Bytes, Incoming};
use hyper::header::{self, AUTHORIZATION, COOKIE};
use hyper::{Method, Request, StatusCode};
use serde_json::json;
use url::Url;

use crate::admin::SignIns;
use crate::connections::Connection;
use crate::failed_logins::{self, FailedLogins};
use crate::oidc::Oidc;
use crate::online::{Online, Visit};
use crate::response::{self, Answered, Refusal, Response};
use crate::site::{Ends, Site};
use crate::{OpenEndpoint, Roster, auth, files};

/// This holds the largest arguments that the gate takes, and their envelope.
const MAX_REQUEST_BYTES: usize = 2 << 20;

/// Within this, a revocation or an expiry ends what is under way, and idle clients hear of a new tool list.
const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

const METADATA: &str = "/.well-known/oauth-protected-resource";

pub struct Server {
    pub gate: Arc<Gate>,
    pub roster: Roster,
    pub site: Site,
    pub oidc: Option<Oidc>,
    pub online: Online,
    pub failed_logins: FailedLogins,
    pub sign_ins: SignIns,
}

/// Where a request comes from.
pub struct Arrival<'a> {
    /// The URL at which it has reached the server.
    pub site: Url,
    pub source: IpAddr,
    pub connection: &'a Arc<Connection>,
}

impl Server {
    pub async fn new(
        gate: Arc<Gate>,
        roster: Roster,
        site: Site,
        oidc: Option<OidcSection>,
        open: OpenEndpoint,
    ) -> anyhow::Result<Self> {
        if roster.clients.all().await?.is_empty() && oidc.is_none() {
            tracing::warn!("there is no client yet: add one with `fofa-mcp clients add NAME`");
        }
        Ok(Self {
            online: Online::new(gate.clone(), open),
            gate,
            roster,
            site,
            oidc: oidc.map(Oidc::new),
            failed_logins: FailedLogins::new(),
            sign_ins: SignIns::default(),
        })
    }

    /// Follows the clients' records, the config and the issuer's keys, for as long as it is polled.
    pub async fn keep_up(&self) {
        let sweep = async {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                if !self.online.is_empty() {
                    let read_at = Instant::now();
                    self.online
                        .sweep(self.roster.clients.all().await.ok().as_deref(), read_at);
                }
            }
        };
        let reload = async {
            loop {
                tokio::time::sleep(SWEEP_INTERVAL).await;
                self.gate.reload().await;
            }
        };
        let keys =
            futures_util::future::OptionFuture::from(self.oidc.as_ref().map(Oidc::keep_fresh));
        tokio::join!(sweep, reload, keys);
    }

    pub async fn answer(
        &self,
        request: Request<Incoming>,
        connection: &Arc<Connection>,
        ends: Ends,
    ) -> Response {
        let source = self.site.source(request.headers(), ends);
        let mut response = match self.site.check(request.headers(), ends) {
            Ok(site) => {
                let arrival = Arrival {
                    site,
                    source,
                    connection,
                };
                let mut response = self
                    .route(request, &arrival)
                    .await
                    .unwrap_or_else(|refusal| self.refuse(refusal, &arrival.site));
                if response.status() == StatusCode::UNAUTHORIZED
                    && !response.headers().contains_key(header::WWW_AUTHENTICATE)
                {
                    response::set(
                        &mut response,
                        header::WWW_AUTHENTICATE,
                        r#"Bearer realm="fofa-mcp""#,
                    );
                }
                response
            }
            Err(refusal) => refusal.into_response(),
        };
        response::set(&mut response, header::CACHE_CONTROL, "no-store");
        response::set(&mut response, header::X_CONTENT_TYPE_OPTIONS, "nosniff");
        response
    }

    fn refuse(&self, refusal: Refusal, site: &Url) -> Response {
        let mut challenge = r#"Bearer realm="fofa-mcp""#.to_owned();
        if refusal.has_bad_token {
            challenge += r#", error="invalid_token""#;
        }
        if self.oidc.is_some() {
            challenge += &format!(
                r#", resource_metadata="{}{METADATA}/mcp""#,
                site.origin().ascii_serialization()
            );
        }
        let mut response = refusal.into_response();
        match response.status() {
            StatusCode::UNAUTHORIZED => {
                response::set(&mut response, header::WWW_AUTHENTICATE, &challenge)
            }
            StatusCode::TOO_MANY_REQUESTS => response::set(
                &mut response,
                header::RETRY_AFTER,
                &failed_logins::WINDOW.as_secs().to_string(),
            ),
            _ => {}
        }
        response
    }

    async fn route(&self, request: Request<Incoming>, arrival: &Arrival<'_>) -> Answered {
        let uri = request.uri().clone();
        let (path, is_read) = (
            uri.path().trim_end_matches('/'),
            [Method::GET, Method::HEAD].contains(request.method()),
        );
        if path == "/healthz" && is_read {
            return Ok(response::json(StatusCode::OK, &json!({"ok": true})));
        }
        if matches!(path.strip_prefix(METADATA), Some("" | "/mcp")) && is_read {
            let resource = format!("{}mcp", arrival.site);
            let metadata = self
                .oidc
                .as_ref()
                .ok_or_else(Refusal::not_found)?
                .metadata(&resource);
            return Ok(response::json(StatusCode::OK, &metadata));
        }
        if let Some(page) = path.strip_prefix("/admin") {
            return self.admin(page, request, arrival).await;
        }
        let file = path.strip_prefix(files::PATH).filter(|_| is_read);
        if path != "/mcp" && file.is_none() {
            return Err(Refusal::not_found());
        }

        let token = auth::bearer_token(request.headers())?.to_owned();
        let visit = self.online.visit(
            self.authenticate(&token, arrival.source).await?,
            &arrival.site,
        )?;
        let in_use = arrival.connection.in_use();
        // A stream that waits for news has no end of its own, so the server's end must give it one.
        let end = match (file, is_read) {
            (None, true) => visit.term.closing.clone(),
            _ => visit.term.lapsed.clone(),
        };
        let answered = async {
            match file {
                Some(file) => self.download(&visit.client.principal, file).await,
                None => mcp(&visit, request, &token).await,
            }
        };
        let answered = visit.term.lapsed.run_until_cancelled(answered).await;
        let response = answered
            .filter(|_| !visit.term.lapsed.is_cancelled())
            .ok_or_else(|| Refusal::bad_token("The token has expired, or has been revoked."))??;
        Ok(response::holding(
            response::until(response, end),
            (visit, in_use),
        ))
    }
}

async fn mcp(visit: &Visit, request: Request<Incoming>, token: &str) -> Answered {
    let (mut head, body) = request.into_parts();
    let body = response::read(body, MAX_REQUEST_BYTES).await?;
    // The gate knows our own tokens by their form, but not an issuer's.
    if !fofa_keys::token::is_token(token) && memchr::memmem::find(&body, token.as_bytes()).is_some()
    {
        return Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            "The request holds the client's own token. Leave it out.",
        ));
    }
    head.headers.remove(AUTHORIZATION);
    head.headers.remove(COOKIE);
    let response = visit
        .client
        .endpoint
        .answer(Request::from_parts(head, Full::new(body)))
        .await;
    let (head, body) = response.into_parts();
    let body = if body.size_hint().exact().is_some() {
        let Ok(whole) = body.collect().await;
        Full::new(without_keys(whole.to_bytes())).boxed()
    } else {
        // Each frame of a stream is one whole message.
        BodyExt::boxed(body.map_frame(|frame| frame.map_data(without_keys)))
    };
    let body = body.map_err(|never| match never {}).boxed_unsync();
    Ok(Response::from_parts(head, body))
}

fn without_keys(message: Bytes) -> Bytes {
    match output::bytes_without_keys(&message) {
        Cow::Owned(cleaned) => cleaned.into(),
        Cow::Borrowed(_) => message,
    }
}
