//! `/`: a client's own page. Whatever it shows or does of inventories is a call of that client's, under
//! its topic's rules and limits, and in the audit.

mod home;
mod marks;

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_SECURITY_POLICY;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use fofa_base::client_files::ClientFiles;
use fofa_base::sync::{blocking_in_place, lock};
use fofa_base::{ErrorKind, agent_files};
use fofa_inventory::{Command, Destination, ReportFormat};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::extract::{Analyst, Submitted};
use crate::online::RequestGuard;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;
use crate::{command_line, files};

/// A report has a script, and strangers' text. In a sandbox it has an origin of its own, so it could
/// reach neither the sign-in nor these pages.
const REPORT_POLICY: &str =
    "sandbox allow-scripts allow-modals allow-downloads; frame-ancestors 'none'";

pub fn routes() -> Router<Arc<Server>> {
    Router::new()
        .route("/", get(home::page))
        .route("/report", get(report))
        .route("/mark", get(marks::assets).post(marks::make))
        .route("/decide", post(marks::decide))
        .route("/file", get(download).post(delete_file))
}

/// Gives the result of `inventory_VERB`.
async fn call(
    server: &Server,
    guard: &RequestGuard,
    command: Command,
    verb: &str,
    arguments: Value,
) -> Result<Value, Refusal> {
    let called = command.run(
        &server.gate,
        guard.caller(),
        CancellationToken::new(),
        verb,
        arguments,
    );
    let envelope = called.await;
    match &envelope.failure {
        Some(failure) => Err(Refusal::for_call(failure)),
        None => Ok(envelope.json),
    }
}

/// Goes back to the page, which then says what a form has done.
fn done(form: &Submitted<false>, notice: String) -> Response {
    *lock(&form.sign_in.notice) = Some(notice);
    Redirect::to(&form.by.view.home()).into_response()
}

/// The report is made anew, so it is never from other rules, and leaves no file behind.
async fn report(State(server): State<Arc<Server>>, analyst: Analyst) -> HandlerResult {
    let guard = analyst.begin_request(&server)?;
    let name =
        agent_files::file_name(None, "page").map_err(|failure| Refusal::for_call(&failure))?;
    let path = command_line::place_file(&server, &guard.client.principal, name + ".html").await?;
    let destination = Destination {
        path: Some(path.clone()),
        format: ReportFormat::Html,
        replaces: false,
    };
    let arguments =
        json!({"name": analyst.view.query.text("name"), "lang": analyst.view.language()});
    call(
        &server,
        &guard,
        Command::Report(destination),
        "report",
        arguments,
    )
    .await?;
    let page = blocking_in_place(|| {
        std::fs::read(&path).and_then(|page| ClientFiles::remove(&path).map(|()| page))
    });
    let page =
        page.map_err(|error| ErrorKind::Storage.because(format!("{}: {error}", path.display())))?;
    Ok((
        StatusCode::OK,
        [(CONTENT_SECURITY_POLICY, REPORT_POLICY)],
        Html(page),
    )
        .into_response())
}

async fn download(State(server): State<Arc<Server>>, analyst: Analyst) -> HandlerResult {
    files::send(
        &server,
        &analyst.begin_request(&server)?,
        analyst.view.query.text("name"),
    )
    .await
}

async fn delete_file(State(server): State<Arc<Server>>, form: Submitted<false>) -> HandlerResult {
    let guard = form.by.begin_request(&server)?;
    let name = form.fields.text("name").to_owned();
    let notice = form
        .by
        .view
        .pick(format!("{name} is deleted."), format!("已删除 {name}。"));
    let deleting = async move { files::remove(&server, &guard, &name).await.map(|()| notice) };
    Ok(done(&form, form.once(deleting).await?))
}
