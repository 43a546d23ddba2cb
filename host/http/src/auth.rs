//! From a bearer token to a client. Every request is looked up anew, so a revocation holds at once.

use std::net::IpAddr;
use std::sync::Arc;

use axum::Extension;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use fofa_base::text;
use fofa_keys::token;
use fofa_store::clients::Client;
use headers::authorization::Bearer;
use headers::{Authorization, HeaderMapExt};

use crate::access_log::Event;
use crate::body;
use crate::oidc::Rejected;
use crate::response::{HandlerResult, Refusal};
use crate::roster::OIDC_PREFIX;
use crate::routes::RequestContext;
use crate::server::Server;

pub const UNKNOWN: &str = "The token is not known.";
pub const EXPIRED: &str = "The token has expired.";
pub const REVOKED: &str = "This client has been revoked.";

/// Lets only a client's request through, and gives the handler its `RequestGuard`.
pub async fn require_client(
    State(server): State<Arc<Server>>,
    Extension(context): Extension<RequestContext>,
    mut request: Request,
    next: Next,
) -> HandlerResult {
    let token = bearer_token(request.headers())?;
    let client = server.authenticate(&token, context.source).await?;
    let guard = Arc::new(server.online.begin_request(client, &context.site)?);
    let in_use = context.connection.in_use();
    request.extensions_mut().insert(guard.clone());
    let response = next.run(request).await;
    Ok(response.map(|content| body::holding(content, (guard, in_use))))
}

pub fn bearer_token(headers: &HeaderMap) -> Result<String, Refusal> {
    let header: Authorization<Bearer> = headers.typed_get().ok_or_else(|| {
        Refusal::new(
            StatusCode::UNAUTHORIZED,
            "Send the header `Authorization: Bearer TOKEN`.",
        )
    })?;
    Ok(header.token().to_owned())
}

impl Server {
    /// The client's `expires_at` is that of this token. A refusal goes into the audit.
    pub(crate) async fn authenticate(
        &self,
        token: &str,
        source: IpAddr,
    ) -> Result<Client, Refusal> {
        let found = self.client_of(token, source).await;
        let name = found.as_ref().ok().map(|client| client.name.clone());
        let admitted = found.and_then(|client| self.admit(client));
        if let Err(refusal) = &admitted {
            let event = Event::Refused {
                client: name,
                reason: refusal.message.clone(),
            };
            self.access_log.note(event, source).await;
        }
        admitted
    }

    async fn client_of(&self, token: &str, source: IpAddr) -> Result<Client, Refusal> {
        let known = match (token::is_token(token), &self.oidc) {
            (true, _) => self.roster.clients.with_digest(text::sha256(token)).await?,
            (false, None) => None,
            (false, Some(oidc)) => {
                let verified = oidc.verify(token).await;
                let subject = verified.map_err(|rejected| self.refusal_for(rejected, source))?;
                let name = format!("{OIDC_PREFIX}{}", subject.id);
                let known = self.roster.clients.named(name.clone()).await?;
                Some(Client {
                    name,
                    topic: subject.topic,
                    expires_at: Some(subject.expires_at),
                    ..known.unwrap_or_default()
                })
            }
        };
        known.ok_or_else(|| self.failed_logins.refuse(source, UNKNOWN))
    }

    fn refusal_for(&self, rejected: Rejected, source: IpAddr) -> Refusal {
        match rejected {
            Rejected::Invalid(why) => self.failed_logins.refuse(source, why),
            Rejected::Forbidden(why) => Refusal::forbidden(&why),
            Rejected::LacksScope => Refusal {
                oauth_error: Some("insufficient_scope"),
                ..Refusal::forbidden("The token lacks a scope that this server requires.")
            },
            Rejected::NoKeys => Refusal::new(
                StatusCode::SERVICE_UNAVAILABLE,
                "The issuer's keys cannot be fetched. Try again later.",
            ),
        }
    }

    /// The client that has signed in on a page, as it stands now.
    pub(crate) async fn readmit(&self, client: &Client) -> Result<Client, Refusal> {
        let clients = &self.roster.clients;
        let client = match &client.digest {
            Some(digest) => clients.with_digest(digest.clone()).await?,
            None => Some(Client {
                topic: client.topic.clone(),
                expires_at: client.expires_at,
                ..clients
                    .named(client.name.clone())
                    .await?
                    .unwrap_or(client.clone())
            }),
        };
        self.admit(client.ok_or_else(|| Refusal::bad_token(REVOKED))?)
    }

    fn admit(&self, client: Client) -> Result<Client, Refusal> {
        match (client.is_active(), client.revoked_at) {
            (true, _) => self.roster.clients.note_use(&client),
            (false, Some(_)) => return Err(Refusal::bad_token(REVOKED)),
            (false, None) => return Err(Refusal::bad_token(EXPIRED)),
        }
        Ok(client)
    }
}
