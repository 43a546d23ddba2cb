//! The extractors of the pages. A handler that takes an [`Admin`] serves only admins, and one that takes
//! a [`Submitted`] runs only for a form that was made for the sender's sign-in.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::Form;
use axum::extract::{FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use fofa_base::text;
use fofa_store::clients::Client;
use serde::Deserialize;
use serde_json::json;
use url::{Url, form_urlencoded};

use super::sign_ins::SignIn;
use super::signing_in;
use super::view::View;
use crate::connections::InUse;
use crate::online::RequestGuard;
use crate::response::Refusal;
use crate::routes::RequestContext;
use crate::server::Server;
use crate::{auth, body};

/// The largest form has an issuer's token, or a mark's `where`.
const MAX_FORM_BYTES: usize = 64 << 10;

/// A form's fields, or a query's. One that was left blank is absent.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct Fields(BTreeMap<String, String>);

impl Fields {
    pub async fn of_form(request: Request) -> Result<Self, Refusal> {
        let Form(fields) = body::extract::<Form<Self>>(request, MAX_FORM_BYTES).await?;
        Ok(fields)
    }

    pub fn of_query(query: &str) -> Self {
        Self(
            form_urlencoded::parse(query.as_bytes())
                .into_owned()
                .collect(),
        )
    }

    pub fn get(&self, name: &str) -> Option<String> {
        Some(self.text(name).to_owned()).filter(|value| !value.is_empty())
    }

    pub fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |value| value.trim())
    }
}

/// The client who sent a request, by a sign-in or by a bearer token.
pub struct Visitor<const IS_ADMIN: bool> {
    pub client: Client,
    pub view: View,
    pub sign_in: Option<Arc<SignIn>>,
    pub site: Url,
    _in_use: InUse,
}

pub type Admin = Visitor<true>;
pub type Analyst = Visitor<false>;

impl Analyst {
    /// What an analyst does on a page counts as that client's calls.
    pub fn begin_request(&self, server: &Server) -> Result<RequestGuard, Refusal> {
        server.online.begin_request(self.client.clone(), &self.site)
    }
}

impl<const IS_ADMIN: bool> FromRequestParts<Arc<Server>> for Visitor<IS_ADMIN> {
    type Rejection = Refusal;

    async fn from_request_parts(head: &mut Parts, server: &Arc<Server>) -> Result<Self, Refusal> {
        let mut view = View::from_request_parts(head, server).await?;
        let context: &RequestContext = head.extensions.get().ok_or_else(Refusal::not_found)?;
        let sign_in = server.sign_ins.find(&head.headers);
        let client = if let Some(sign_in) = &sign_in {
            view.csrf = sign_in.new_csrf();
            server.readmit(&sign_in.client).await?
        } else if head.headers.contains_key(AUTHORIZATION) {
            let token = auth::bearer_token(&head.headers)?;
            server.authenticate(&token, context.source).await?
        } else {
            return Err(Refusal::new(
                StatusCode::UNAUTHORIZED,
                signing_in::invitation(IS_ADMIN),
            ));
        };
        if IS_ADMIN {
            require_admin(&client)?;
        }
        view.client = Some(client.name.clone());
        Ok(Self {
            client,
            view,
            sign_in,
            site: context.site.clone(),
            _in_use: context.connection.in_use(),
        })
    }
}

/// A form with a CSRF token of its sender's sign-in. A bearer token alone can change nothing.
pub struct Submitted<const IS_ADMIN: bool> {
    pub by: Visitor<IS_ADMIN>,
    pub sign_in: Arc<SignIn>,
    pub fields: Fields,
    /// The same form of the same page has the same digest.
    digest: String,
}

impl<const IS_ADMIN: bool> Submitted<IS_ADMIN> {
    /// Runs `act`, unless this very form has been sent before.
    pub async fn once(
        &self,
        act: impl Future<Output = Result<String, Refusal>> + Send + 'static,
    ) -> Result<String, Refusal> {
        let (sign_in, digest) = (self.sign_in.clone(), self.digest.clone());
        // A second click closes the first one's connection, which must not stop its work halfway.
        let acting = tokio::spawn(async move { sign_in.act_once(digest, act).await });
        acting.await.unwrap_or_else(|_| {
            Err(Refusal::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "The form was lost.",
            ))
        })
    }
}

impl<const IS_ADMIN: bool> FromRequest<Arc<Server>> for Submitted<IS_ADMIN> {
    type Rejection = Refusal;

    async fn from_request(request: Request, server: &Arc<Server>) -> Result<Self, Refusal> {
        let (mut head, content) = request.into_parts();
        let by = Visitor::from_request_parts(&mut head, server).await?;
        let action = head.uri.path().to_owned();
        let fields = Fields::of_form(Request::from_parts(head, content)).await?;
        let sign_in = by
            .sign_in
            .clone()
            .filter(|sign_in| sign_in.made(fields.text("csrf")));
        let sign_in = sign_in.ok_or_else(|| {
            Refusal::forbidden("This form was not made for your sign-in. Nothing has changed.")
        })?;
        let digest = text::sha256(json!([action, fields.0]).to_string());
        Ok(Self {
            by,
            sign_in,
            fields,
            digest,
        })
    }
}

pub fn require_admin(client: &Client) -> Result<(), Refusal> {
    if !client.is_admin {
        return Err(Refusal::forbidden("This token is not an admin token."));
    }
    Ok(())
}
