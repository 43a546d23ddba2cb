//! `/admin`. Each request looks its admin up anew, and each change needs the sign-in's CSRF token.

mod extract;
mod page;
mod sign_ins;

use std::sync::Arc;

use axum::extract::{Query, Request, State};
use axum::http::header::{CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY, SET_COOKIE};
use axum::http::{StatusCode, Uri};
use axum::middleware::map_response;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};
use fofa_base::{ErrorKind, Failure, output};
use fofa_quota::Spending;
use fofa_store::audit::{self, Filter};
use maud::Markup;
use serde_json::Value;

pub use sign_ins::SignIns;

use crate::NewClient;
use crate::response::{HandlerResult, Refusal};
use crate::routes::RequestContext;
use crate::server::Server;
use extract::{Admin, AdminForm, Fields, require_admin};

const HOME: &str = "/admin";
const SIGN_IN: &str = "/admin/sign-in";
const STYLE: &str = include_str!("style.css");

/// The page has no script, and loads only its own style sheet.
const POLICY: &str = "default-src 'none'; style-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

/// More records than this are for `fofa-mcp audit`.
const AUDIT_ROWS: u32 = 100;

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route(HOME, get(dashboard))
        .route(SIGN_IN, post(sign_in))
        .route("/admin/sign-out", post(sign_out))
        .route("/admin/add", post(add_client))
        .route("/admin/revoke", post(revoke_client))
        .route(
            "/admin/style.css",
            get(([(CONTENT_TYPE, "text/css")], STYLE)),
        )
        .route_layer(map_response(finish_page))
}

/// Shows a refusal as a page, and adds the headers that every page needs.
async fn finish_page(uri: Uri, mut response: Response) -> impl IntoResponse {
    if let Some(refusal) = Refusal::of(&response) {
        let page = if refusal.status == StatusCode::UNAUTHORIZED || uri.path() == SIGN_IN {
            page::sign_in(&refusal.message)
        } else {
            page::refused(&refusal.message)
        };
        response = (refusal.status, html(page)).into_response();
    }
    // Under `no-referrer`, a browser would send our own forms with no origin.
    (
        [
            (CONTENT_SECURITY_POLICY, POLICY),
            (REFERRER_POLICY, "same-origin"),
        ],
        response,
    )
}

async fn sign_in(
    State(server): State<Arc<Server>>,
    Extension(context): Extension<RequestContext>,
    request: Request,
) -> HandlerResult {
    let form = Fields::of_form(request).await?;
    let admin = require_admin(
        server
            .authenticate(form.text("token"), context.source)
            .await?,
    )?;
    tracing::info!(client = admin.name, "an admin has signed in");
    let cookie = server
        .sign_ins
        .begin(admin.digest.unwrap_or_default(), &context.site);
    Ok(([(SET_COOKIE, cookie)], Redirect::to(HOME)).into_response())
}

async fn sign_out(
    State(server): State<Arc<Server>>,
    Extension(context): Extension<RequestContext>,
    form: AdminForm,
) -> impl IntoResponse {
    let cookie = server.sign_ins.end(&form.sign_in, &context.site);
    ([(SET_COOKIE, cookie)], Redirect::to(HOME))
}

async fn add_client(State(server): State<Arc<Server>>, form: AdminForm) -> HandlerResult {
    let name = form.fields.text("name");
    let new = NewClient {
        name: name.to_owned(),
        topic: form.fields.text("topic").to_owned(),
        is_admin: form.fields.get("admin").is_some(),
        expires: form.fields.get("expires"),
    };
    if !server.gate.has_topic(&new.topic) {
        return Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            "Choose one of the server's topics.",
        ));
    }
    let token = server
        .roster
        .add(new, Some(&form.admin.client))
        .await
        .map_err(mistake)?;
    // This is the one page that the filter does not see. It holds only the token and a checked name.
    Ok(Html(page::new_token(name, &token).into_string()).into_response())
}

async fn revoke_client(State(server): State<Arc<Server>>, form: AdminForm) -> HandlerResult {
    let name = form.fields.text("name");
    server
        .roster
        .revoke(name, Some(&form.admin.client))
        .await
        .map_err(mistake)?;
    Ok(Redirect::to(HOME).into_response())
}

async fn dashboard(
    State(server): State<Arc<Server>>,
    admin: Admin,
    Query(filter): Query<Fields>,
) -> HandlerResult {
    let overview = server.gate.overview().await;
    let dashboard = page::Dashboard {
        admin: &admin.client.name,
        csrf: admin.sign_in.as_ref().map_or("", |sign_in| &sign_in.csrf),
        clients: server.roster.list(&overview.budgets).await?,
        home: Spending::of_home(&server.roster.ledger, &overview.budgets).await?,
        records: records(&server, &filter).await?,
        filter: &filter,
        overview,
    };
    Ok(html(dashboard.render()))
}

/// The newest record comes first.
async fn records(server: &Server, fields: &Fields) -> Result<Vec<Value>, Failure> {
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
        audit::read(server.roster.audit.path(), &filter, |record| {
            records.insert(0, record);
            Ok(())
        })
    });
    read.map(|()| records)
        .map_err(|error| ErrorKind::Storage.because(format!("{error:#}")))
}

fn mistake(failure: Failure) -> Refusal {
    match failure.kind {
        ErrorKind::Storage => failure.into(),
        _ => Refusal::new(StatusCode::BAD_REQUEST, failure.shown_message()),
    }
}

/// A page, less any key.
fn html(page: Markup) -> Response {
    Html(output::without_keys(&page.into_string()).into_owned()).into_response()
}
