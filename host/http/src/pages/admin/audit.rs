//! The audit, a page of records at a time, the newest first.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use fofa_base::sync::blocking_in_place;
use fofa_base::{ErrorKind, text};
use fofa_store::audit::{self, Filter, OUTCOMES};
use maud::{Markup, html};
use serde_json::Value;

use crate::pages::extract::{Admin, Fields};
use crate::pages::parts::{MAX_CELL_CHARS, cell, plain_options, problem, table};
use crate::pages::view::View;
use crate::response::HandlerResult;
use crate::server::Server;

const PAGE_RECORDS: usize = 100;

/// The fields of the filter, which each page hands on to the next.
const FILTERS: [&str; 7] = [
    "search", "client", "topic", "method", "outcome", "since", "until",
];

pub async fn show(State(server): State<Arc<Server>>, admin: Admin) -> HandlerResult {
    let view = &admin.view;
    let topics = server.gate.overview().await.topics;
    let filter = match filter_of(&view.query) {
        Ok(filter) => filter,
        Err(advice) => {
            let content = html! { (filter_form(view, &topics)) (problem(Some(&format!("For a time, {advice}.")))) };
            return Ok(view.page(StatusCode::BAD_REQUEST, content));
        }
    };
    let mut records = Vec::new();
    let read = blocking_in_place(|| {
        audit::read(server.roster.audit.path(), &filter, |record| {
            records.push(record);
            Ok(())
        })
    });
    read.map_err(|error| ErrorKind::Storage.because(format!("{error:#}")))?;
    records.reverse();
    let has_more = records.len() > PAGE_RECORDS;
    records.truncate(PAGE_RECORDS);

    let page_before = |id: &str| {
        let kept = FILTERS.map(|name| (name, view.query.text(name)));
        view.link("audit", &[&kept[..], &[("before", id)]].concat())
    };
    let headings = [
        "Time (UTC)",
        "Client",
        "Call",
        "Query or file",
        "Outcome",
        "Rows",
        "F-points",
    ];
    let content = html! {
        (filter_form(view, &topics))
        section #audit {
            @if records.is_empty() { p.muted { "No record matches." } }
            @else { (table(headings, records.iter().map(|record| row(view, record)))) }
            nav.fields {
                @if filter.before.is_some() { a.button href=(page_before("")) { "Newest" } }
                @if let Some(last) = records.last().filter(|_| has_more) {
                    a.button href=(page_before(&cell(&last["id"]))) { "Older" }
                }
            }
        }
    };
    Ok(view.page(StatusCode::OK, content))
}

fn filter_of(query: &Fields) -> Result<Filter, &'static str> {
    Ok(Filter {
        search: query.get("search"),
        client: query.get("client"),
        topic: query.get("topic"),
        method: query.get("method"),
        outcome: query.get("outcome"),
        since: query
            .get("since")
            .as_deref()
            .map(audit::parse_since)
            .transpose()?,
        until: query
            .get("until")
            .as_deref()
            .map(audit::parse_until)
            .transpose()?,
        before: query.text("before").parse::<u32>().ok().map(u64::from),
        // The one past the page's end tells that there are more.
        limit: Some(PAGE_RECORDS as u32 + 1),
        ..Filter::default()
    })
}

fn filter_form(view: &View, topics: &[String]) -> Markup {
    let typed = |name| view.query.text(name);
    html! {
        h2 { "Audit" }
        form.fields action=(view.link("audit", &[])) {
            label { "Query, file or reason" input type="search" name="search" value=(typed("search")); }
            label { "Client" input name="client" size="12" value=(typed("client")); }
            label { "Topic" select name="topic" { (plain_options("Any", topics, typed("topic"))) } }
            label { "Method" input name="method" size="12" value=(typed("method")); }
            label { "Outcome" select name="outcome" { (plain_options("Any", &OUTCOMES, typed("outcome"))) } }
            label { "From" input type="date" name="since" value=(typed("since")); }
            label { "Through" input type="date" name="until" value=(typed("until")); }
            button { "Filter" }
        }
    }
}

fn row(view: &View, record: &Value) -> [Markup; 7] {
    let text = |key: &str| cell(&record[key]);
    let client = text::cell(&record["client"]);
    let query = text::cell(&record["query"]);
    let second: String = text("time")
        .replace('T', " ")
        .chars()
        .take("2026-12-01 09:30:00".len())
        .collect();
    let figure = |key: &str| html! { @if record[key].as_u64() > Some(0) { (text(key)) } };
    [
        html! { time { (second) } },
        html! {
            @if !client.is_empty() { a.name href=(view.link("audit", &[("client", &client)])) { (client) } " " }
            @if !text("topic").is_empty() { span.muted { (text("topic")) } }
        },
        html! {
            span.method { (text("method")) } " " span.muted { (text("plan")) }
            @if record["inventory"].is_string() { " " (text("inventory")) }
            @if record["plan"] == "clients" { " " (text("task_id")) }
        },
        html! {
            @if query.chars().count() > MAX_CELL_CHARS {
                details { summary { (text("query")) } code.query { (query) } }
            } @else if !query.is_empty() { code.query { (query) } }
            @if record["file"].is_string() {
                details { summary { (text("file")) ", " (text("file_bytes")) " bytes" } code { "SHA-256 " (text("file_sha256")) } }
            }
        },
        html! {
            span.badge.bad[record["outcome"] != "ok"] { (text("outcome")) }
            @if record["cached"] == true { " " span.badge { "cached" } }
            @if let Some(reason) = record["reason"].as_str() { p.muted.reason { (reason) } }
        },
        figure("rows"),
        figure("fpoints"),
    ]
}
