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

use crate::body;
use crate::oidc::Rejected;
use crate::response::{HandlerResult, Refusal};
use crate::roster::OIDC_PREFIX;
use crate::routes::RequestContext;
use crate::server::Server;

const UNKNOWN: &str = "The token is not known.";

/// Lets only a client's request through, and gives the handler its `RequestGuard`. The request and
/// its response end as soon as the token expires or is revoked.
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
    let lapsed = guard.lease.lapsed.clone();
    request.extensions_mut().insert(guard.clone());
    let response = lapsed
        .run_until_cancelled(next.run(request))
        .await
        .filter(|_| !lapsed.is_cancelled())
        .ok_or_else(|| Refusal::bad_token("The token has expired, or has been revoked."))?;
    Ok(response.map(|content| body::holding(body::until(content, lapsed), (guard, in_use))))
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
    /// The client's `expires_at` is that of this token.
    pub(crate) async fn authenticate(
        &self,
        token: &str,
        source: IpAddr,
    ) -> Result<Client, Refusal> {
        let client = match (token::is_token(token), &self.oidc) {
            (true, _) => self.roster.clients.with_digest(text::sha256(token)).await?,
            (false, None) => None,
            (false, Some(oidc)) => match oidc.verify(token).await {
                Ok(subject) => {
                    let name = format!("{OIDC_PREFIX}{}", subject.id);
                    let known = self
                        .roster
                        .clients
                        .named(name.clone())
                        .await?
                        .unwrap_or_default();
                    Some(Client {
                        name,
                        topic: subject.topic,
                        expires_at: Some(subject.expires_at),
                        ..known
                    })
                }
                Err(Rejected::Invalid(why)) => return Err(self.failed_logins.refuse(source, why)),
                Err(Rejected::Unmapped) => {
                    return Err(Refusal::forbidden(
                        "The operator has given none of this account's groups a topic.",
                    ));
                }
                Err(Rejected::NoKeys) => {
                    return Err(Refusal::new(
                        StatusCode::SERVICE_UNAVAILABLE,
                        "The issuer's keys cannot be fetched. Try again later.",
                    ));
                }
            },
        };
        self.admit(client.ok_or_else(|| self.failed_logins.refuse(source, UNKNOWN))?)
    }

    pub(crate) fn admit(&self, client: Client) -> Result<Client, Refusal> {
        match (client.is_active(), client.revoked_at) {
            (true, _) => self.roster.clients.note_use(&client),
            (false, Some(_)) => return Err(Refusal::bad_token("This client has been revoked.")),
            (false, None) => return Err(Refusal::bad_token("The token has expired.")),
        }
        Ok(client)
    }
}
