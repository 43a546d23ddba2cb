//! `/admin`. Each request looks its admin up anew, and each change needs the sign-in's CSRF token.

mod page;
mod sign_ins;

use std::collections::HashMap;

use fofa_base::{ErrorKind, Failure, output};
use fofa_store::audit::{self, Filter};
use fofa_store::clients::Client;
use hyper::body::Incoming;
use hyper::header::{
    AUTHORIZATION, CONTENT_SECURITY_POLICY, LOCATION, REFERRER_POLICY, SET_COOKIE,
};
use hyper::{HeaderMap, Method, Request, StatusCode};
use maud::Markup;
use serde_json::Value;

pub use sign_ins::SignIns;

use crate::response::{self, Answered, Refusal, Response};
use crate::routes::{Arrival, Server};
use crate::{NewClient, auth};
use sign_ins::SignIn;

const STYLE: &str = include_str!("style.css");

/// The page has no script, and loads only its own style sheet.
const POLICY: &str = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// The largest form has a name and a token.
const MAX_FORM_BYTES: usize = 16 << 10;

/// More records than this are for `fofa-mcp audit`.
const AUDIT_ROWS: u32 = 100;

/// A form's fields, or a query's. One that was left blank is absent.
struct Fields(HashMap<String, String>);

impl Fields {
    fn parse(encoded: &[u8]) -> Self {
        let pairs = url::form_urlencoded::parse(encoded)
            .map(|(name, value)| (name.into_owned(), value.trim().to_owned()));
        Self(pairs.filter(|(_, value)| !value.is_empty()).collect())
    }

    fn get(&self, name: &str) -> Option<String> {
        self.0.get(name).cloned()
    }

    fn text(&self, name: &str) -> &str {
        self.0.get(name).map_or("", String::as_str)
    }
}

impl Server {
    /// `page` is the path after `/admin`.
    pub(crate) async fn admin(
        &self,
        page: &str,
        request: Request<Incoming>,
        arrival: &Arrival<'_>,
    ) -> Answered {
        let (head, body) = request.into_parts();
        let answered = match (&head.method, page) {
            (&Method::GET, "/style.css") => Ok(response::whole(StatusCode::OK, "text/css", STYLE)),
            (&Method::GET, "") => {
                self.show(&head.headers, head.uri.query().unwrap_or_default(), arrival)
                    .await
            }
            (&Method::POST, "/sign-in") => self.sign_in(body, arrival).await,
            (&Method::POST, "/add" | "/revoke" | "/sign-out") => {
                self.change(page, &head.headers, body, arrival).await
            }
            _ => return Err(Refusal::not_found()),
        };
        Ok(answered.unwrap_or_else(|refusal| {
            let needs_sign_in = refusal.status == StatusCode::UNAUTHORIZED || page == "/sign-in";
            html(
                refusal.status,
                match needs_sign_in {
                    true => page::sign_in(&refusal.message),
                    false => page::refused(&refusal.message),
                },
            )
        }))
    }

    /// An admin's bearer token can read the page. Only a sign-in can change anything.
    async fn admin_of(
        &self,
        headers: &HeaderMap,
        arrival: &Arrival<'_>,
    ) -> Result<(Client, Option<SignIn>), Refusal> {
        let signed_out = || {
            Refusal::new(
                StatusCode::UNAUTHORIZED,
                "Sign in with the token of a client that was made with --admin.",
            )
        };
        let (client, sign_in) = match self.sign_ins.find(headers) {
            Some(sign_in) => {
                let client = self
                    .roster
                    .clients
                    .with_digest(sign_in.token_digest.clone())
                    .await?;
                (self.admit(client.ok_or_else(signed_out)?)?, Some(sign_in))
            }
            None if headers.contains_key(AUTHORIZATION) => (
                self.authenticate(auth::bearer_token(headers)?, arrival.source)
                    .await?,
                None,
            ),
            None => return Err(signed_out()),
        };
        Ok((only_admin(client)?, sign_in))
    }

    async fn sign_in(&self, body: Incoming, arrival: &Arrival<'_>) -> Answered {
        let form = Fields::parse(&response::read(body, MAX_FORM_BYTES).await?);
        let admin = only_admin(
            self.authenticate(form.text("token"), arrival.source)
                .await?,
        )?;
        tracing::info!(client = admin.name, "an admin has signed in");
        Ok(back(Some(
            self.sign_ins
                .begin(admin.digest.unwrap_or_default(), &arrival.site),
        )))
    }

    async fn change(
        &self,
        action: &str,
        headers: &HeaderMap,
        body: Incoming,
        arrival: &Arrival<'_>,
    ) -> Answered {
        let (admin, sign_in) = self.admin_of(headers, arrival).await?;
        let _in_use = arrival.connection.in_use();
        let form = Fields::parse(&response::read(body, MAX_FORM_BYTES).await?);
        let sign_in = sign_in.filter(|sign_in| sign_in.made(form.text("csrf")));
        let sign_in = sign_in.ok_or_else(|| {
            Refusal::forbidden("This form was not made for your sign-in. Nothing has changed.")
        })?;
        match action {
            "/add" => self.add(&admin, &form).await,
            "/revoke" => self
                .roster
                .revoke(form.text("name"), Some(&admin))
                .await
                .map(|_| back(None))
                .map_err(mistake),
            _ => Ok(back(Some(self.sign_ins.end(&sign_in, &arrival.site)))),
        }
    }

    async fn add(&self, admin: &Client, form: &Fields) -> Answered {
        let new = NewClient {
            name: form.text("name").to_owned(),
            topic: form.text("topic").to_owned(),
            is_admin: form.get("admin").is_some(),
            expires: form.get("expires"),
        };
        if !self.gate.has_topic(&new.topic) {
            return Err(Refusal::new(
                StatusCode::BAD_REQUEST,
                "Choose one of the server's topics.",
            ));
        }
        let token = self.roster.add(new, Some(admin)).await.map_err(mistake)?;
        // This is the one page that the filter does not see. It holds only the token and a checked name.
        Ok(unfiltered_html(
            StatusCode::OK,
            &page::new_token(form.text("name"), &token).into_string(),
        ))
    }

    async fn show(&self, headers: &HeaderMap, query: &str, arrival: &Arrival<'_>) -> Answered {
        let (admin, sign_in) = self.admin_of(headers, arrival).await?;
        let (_in_use, filter) = (arrival.connection.in_use(), Fields::parse(query.as_bytes()));
        let overview = self.gate.overview().await;
        let dashboard = page::Dashboard {
            admin: &admin.name,
            csrf: sign_in.as_ref().map_or("", |sign_in| &sign_in.csrf),
            clients: self.roster.list(&overview.budgets).await?,
            home: self.roster.home_spending(&overview.budgets).await?,
            records: self.records(&filter).await?,
            filter: &filter,
            overview,
        };
        Ok(html(StatusCode::OK, dashboard.render()))
    }

    /// The newest record comes first.
    async fn records(&self, fields: &Fields) -> Result<Vec<Value>, Failure> {
        let filter = Filter {
            client: fields.get("client"),
            topic: fields.get("topic"),
            method: fields.get("method"),
            outcome: fields.get("outcome"),
            limit: Some(AUDIT_ROWS),
            ..Filter::default()
        };
        let mut records = Vec::new();
        let read = fofa_base::sync::blocking_in_place(|| {
            audit::read(self.roster.audit.path(), &filter, |record| {
                records.insert(0, record);
                Ok(())
            })
        });
        read.map(|()| records)
            .map_err(|error| ErrorKind::Storage.because(format!("{error:#}")))
    }
}

fn only_admin(client: Client) -> Result<Client, Refusal> {
    match client.is_admin {
        true => Ok(client),
        false => Err(Refusal::forbidden("This client is no admin.")),
    }
}

fn mistake(failure: Failure) -> Refusal {
    match failure.kind {
        ErrorKind::Storage => failure.into(),
        _ => Refusal::new(StatusCode::BAD_REQUEST, failure.shown_message()),
    }
}

fn back(cookie: Option<String>) -> Response {
    let mut response = response::whole(StatusCode::SEE_OTHER, "text/plain", "");
    response::set(&mut response, LOCATION, "/admin");
    cookie.inspect(|cookie| response::set(&mut response, SET_COOKIE, cookie));
    response
}

fn html(status: StatusCode, page: Markup) -> Response {
    unfiltered_html(status, &output::without_keys(&page.into_string()))
}

fn unfiltered_html(status: StatusCode, page: &str) -> Response {
    let mut response = response::whole(status, "text/html; charset=utf-8", page);
    response::set(&mut response, CONTENT_SECURITY_POLICY, POLICY);
    // Under `no-referrer`, a browser would send our own forms with no origin.
    response::set(&mut response, REFERRER_POLICY, "same-origin");
    response
}
