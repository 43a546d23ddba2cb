//! `/admin`: the server's state and its clients, and the audit on a page of its own.

mod audit;
mod clients;
mod overview;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect};
use axum::routing::{get, post};
use fofa_base::{ErrorKind, Failure};
use fofa_quota::Spending;
use maud::html;

use super::extract::{Admin, Fields, Submitted};
use crate::NewClient;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/admin", get(home))
        .route("/admin/audit", get(audit::show))
        .route("/admin/add", post(add_client))
        .route("/admin/revoke", get(ask_to_revoke).post(revoke_client))
}

async fn home(State(server): State<Arc<Server>>, admin: Admin) -> HandlerResult {
    show(&server, &admin, None).await
}

/// `mistake` is a form that could not add its client, and why.
async fn show(
    server: &Server,
    admin: &Admin,
    mistake: Option<(&Fields, &Refusal)>,
) -> HandlerResult {
    let (view, ledger) = (&admin.view, &server.roster.ledger);
    let state = server.gate.overview().await;
    let home = Spending::of_home(ledger, &state.budgets).await?;
    let listed = server.roster.list(&state.budgets).await?;
    let mut local = Vec::new();
    for topic in &state.topics {
        local.push((
            topic.as_str(),
            Spending::of_local_users(ledger, &state.budgets, topic).await?,
        ));
    }
    let content = html! {
        (overview::cards(view, &state, &home, &listed))
        (clients::add_form(view, &state.topics, mistake))
        (clients::list(view, &state.topics, listed))
        (overview::local_spending(view, &local))
    };
    Ok(view.page(
        mistake.map_or(StatusCode::OK, |(_, refusal)| refusal.status),
        content,
    ))
}

async fn add_client(State(server): State<Arc<Server>>, form: Submitted<true>) -> HandlerResult {
    let name = form.fields.text("name");
    let new = NewClient {
        name: name.to_owned(),
        topic: form.fields.text("topic").to_owned(),
        is_admin: form.fields.get("admin").is_some(),
        expires: form.fields.get("expires"),
    };
    let (shared, admin) = (server.clone(), form.by.client.clone());
    let adding = form.once(async move {
        if !shared.gate.overview().await.topics.contains(&new.topic) {
            return Err(Refusal::new(
                StatusCode::BAD_REQUEST,
                "Choose one of the server's topics.",
            ));
        }
        shared.roster.add(new, Some(&admin)).await.map_err(mistake)
    });
    let token = match adding.await {
        Err(refusal) if refusal.status == StatusCode::BAD_REQUEST => {
            return show(&server, &form.by, Some((&form.fields, &refusal))).await;
        }
        added => added?,
    };
    let client = server.roster.clients.named(name.to_owned()).await?;
    let content = clients::new_token(
        &form.by.view,
        &client.ok_or_else(Refusal::not_found)?,
        &token,
    );
    // This is the one page that the filter does not see. It holds only the token and checked names.
    Ok(Html(form.by.view.frame(content).into_string()).into_response())
}

async fn ask_to_revoke(State(server): State<Arc<Server>>, admin: Admin) -> HandlerResult {
    let client = server
        .roster
        .clients
        .named(admin.view.query.text("name").to_owned())
        .await?;
    let client =
        client.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "There is no such client."))?;
    Ok(admin
        .view
        .page(StatusCode::OK, clients::confirmation(&admin.view, &client)))
}

async fn revoke_client(State(server): State<Arc<Server>>, form: Submitted<true>) -> HandlerResult {
    let (name, admin) = (form.fields.text("name").to_owned(), form.by.client.clone());
    let revoking = async move {
        server
            .roster
            .revoke(&name, Some(&admin))
            .await
            .map_err(mistake)
    };
    let name = form.once(revoking).await?;
    Ok(Redirect::to(&form.by.view.link("", &[("find", &name)])).into_response())
}

fn mistake(failure: Failure) -> Refusal {
    match failure.kind {
        ErrorKind::Storage => failure.into(),
        _ => Refusal::new(StatusCode::BAD_REQUEST, failure.shown_message()),
    }
}
