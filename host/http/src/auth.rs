//! From a bearer token to a client. Every request is looked up anew, so a revocation holds at once.

use std::net::IpAddr;

use fofa_base::text;
use fofa_keys::token;
use fofa_store::clients::Client;
use hyper::header::AUTHORIZATION;
use hyper::{HeaderMap, StatusCode};

use crate::oidc::Rejected;
use crate::response::Refusal;
use crate::roster::OIDC_PREFIX;
use crate::routes::Server;

const UNKNOWN: &str = "The token is not known.";

pub fn bearer_token(headers: &HeaderMap) -> Result<&str, Refusal> {
    let header = headers
        .get(AUTHORIZATION)
        .and_then(|value| value.to_str().ok());
    let token = header
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    token.map(|(_, token)| token.trim()).ok_or_else(|| {
        Refusal::new(
            StatusCode::UNAUTHORIZED,
            "Send the header `Authorization: Bearer TOKEN`.",
        )
    })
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
