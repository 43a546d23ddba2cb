//! The extractors of the admin pages. A handler that takes an [`Admin`] serves only admins, and one
//! that takes an [`AdminForm`] runs only for a form that was made for the admin's sign-in.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Form;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use fofa_store::clients::Client;
use serde::Deserialize;

use super::sign_ins::SignIn;
use crate::connections::InUse;
use crate::response::Refusal;
use crate::routes::RequestContext;
use crate::server::Server;
use crate::{auth, body};

/// The largest form has a name and a token.
const MAX_FORM_BYTES: usize = 16 << 10;

/// A form's fields, or a query's. One that was left blank is absent.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Fields(HashMap<String, String>);

impl Fields {
    pub async fn of_form(request: Request) -> Result<Self, Refusal> {
        let Form(fields) = body::extract::<Form<Self>>(request, MAX_FORM_BYTES).await?;
        Ok(fields)
    }

    pub fn get(&self, name: &str) -> Option<String> {
        Some(self.text(name).to_owned()).filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |value| value.trim())
    }
}

/// The admin who sent a request, by a sign-in or by a bearer token.
pub struct Admin {
    pub client: Client,
    pub sign_in: Option<SignIn>,
    _in_use: InUse,
}

impl FromRequestParts<Arc<Server>> for Admin {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let signed_out = || {
            let message = "Sign in with the token of a client that was made with --admin.";
            Refusal::new(StatusCode::UNAUTHORIZED, message)
        };
        let context: &RequestContext = head.extensions.get().ok_or_else(signed_out)?;
        let sign_in = server.sign_ins.find(&head.headers);
        let client = if let Some(sign_in) = &sign_in {
            let digest = sign_in.token_digest.clone();
            let client = server.roster.clients.with_digest(digest).await?;
            server.admit(client.ok_or_else(signed_out)?)?
        } else if head.headers.contains_key(AUTHORIZATION) {
            let token = auth::bearer_token(&head.headers)?;
            server.authenticate(&token, context.source).await?
        } else {
            return Err(signed_out());
        };
        Ok(Self {
            client: require_admin(client)?,
            sign_in,
            _in_use: context.connection.in_use(),
        })
    }
}

/// A form with the CSRF token of the admin's sign-in. A bearer token alone can change nothing.
pub struct AdminForm {
    pub admin: Admin,
    pub sign_in: SignIn,
    pub fields: Fields,
}

impl FromRequest<Arc<Server>> for AdminForm {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Arc<Server>) -> Result<Self, Refusal> {
        let (mut head, content) = request.into_parts();
        let admin = Admin::from_request_parts(&mut head, server).await?;
        let fields = Fields::of_form(Request::from_parts(head, content)).await?;
        match admin.sign_in.clone() {
            Some(sign_in) if sign_in.made(fields.text("csrf")) => Ok(Self {
                admin,
                sign_in,
                fields,
            }),
            _ => Err(Refusal::forbidden(
                "This form was not made for your sign-in. Nothing has changed.",
            )),
        }
    }
}

pub fn require_admin(client: Client) -> Result<Client, Refusal> {
    if !client.is_admin {
        return Err(Refusal::forbidden("This token is not an admin token."));
    }
    Ok(client)
}
