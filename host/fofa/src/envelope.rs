//! Joins what the policy made of a reply with what only the host may say about it.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::budget::Report;
use super::cache::Origin;
use super::dispatch::Delivered;
use super::outgoing::Outgoing;
use super::paging::Position;
use crate::policy::Output;
use crate::registry::Answer;
use crate::sandbox::Request;

pub struct Fetched {
    pub outgoing: Outgoing,
    pub delivered: Arc<Delivered>,
    pub origin: Origin,
}

pub struct Page {
    pub position: Position,
    pub next_token: Option<String>,
    pub is_complete: bool,
}

pub fn assemble(
    output: Output,
    fetched: Option<Fetched>,
    page: Option<Page>,
    budget: Report,
) -> Answer {
    let mut body = output.details;
    let mut put = |key: &str, value: Value| body.insert(key.to_owned(), value);

    put("account", account(fetched.as_ref()));
    put(
        "summary",
        summary(output.summary, fetched.as_ref(), page.as_ref()),
    );
    put("pagination", pagination(page.as_ref()));
    put("cost", cost(fetched.as_ref()));
    if let Some(page) = &page {
        let has_more = page.next_token.is_some();
        let collection = json!({
            "completeness": if page.is_complete { "complete" } else { "bounded" },
            "records_this_page": output.data.items,
            "records_seen_this_session": budget.results_seen,
            "has_more": has_more,
            "stopped_reason": (!has_more).then_some("no_more_results"),
        });
        put("collection", collection);
    }
    put("budget", json!(budget));
    if fetched.is_some_and(|fetched| fetched.origin == Origin::Cache) {
        put("cached", true.into());
    }
    if !output.warnings.is_empty() {
        put("warnings", output.warnings.into());
    }
    Answer {
        body,
        data: Some(output.data),
        columns: output.columns,
    }
}

fn account(fetched: Option<&Fetched>) -> Value {
    match fetched.map(|fetched| &fetched.delivered) {
        Some(delivered) => json!({
            "used": delivered.account,
            "tried": delivered.tried,
            "switched": delivered.tried.len() > 1,
        }),
        None => json!({"used": null, "tried": [], "switched": false}),
    }
}

fn summary(
    from_policy: Map<String, Value>,
    fetched: Option<&Fetched>,
    page: Option<&Page>,
) -> Value {
    let mut summary = Map::new();
    if let Some(page) = page {
        summary.insert("page".into(), page.position.page.into());
        summary.insert("page_size".into(), page.position.size.into());
    }
    summary.extend(from_policy);
    if let Some(page) = page {
        summary.insert("has_more".into(), page.next_token.is_some().into());
    }
    if let Some(fetched) = fetched
        && matches!(
            fetched.outgoing.request,
            Request::Search(_) | Request::Stats(_)
        )
    {
        summary.insert("total".into(), fetched.delivered.reply.total.into());
    }
    summary.into()
}

fn pagination(page: Option<&Page>) -> Value {
    match page {
        Some(page) => json!({
            "mode": if page.position.by_cursor { "cursor" } else { "page" },
            "page": page.position.page,
            "next_token": page.next_token.as_deref().unwrap_or(""),
        }),
        None => json!({"mode": "none", "page": null, "next_token": ""}),
    }
}

fn cost(fetched: Option<&Fetched>) -> Value {
    let paid = fetched.filter(|fetched| fetched.origin == Origin::Fofa);
    let reply = paid.map(|fetched| &fetched.delivered.reply);
    json!({
        "consumed_fpoint": reply.map_or(0, |reply| reply.consumed_fpoints),
        "required_fpoints": reply.map_or(0, |reply| reply.required_fpoints),
    })
}
