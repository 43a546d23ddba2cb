//! Making a mark, and confirming or rejecting an agent's proposal.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use fofa_base::json::items;
use fofa_base::text;
use fofa_inventory::Command;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{call, done, home};
use crate::online::RequestGuard;
use crate::pages::extract::{Analyst, Fields, Submitted};
use crate::pages::parts::{cell, options, problem, table};
use crate::pages::view::View;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;

/// No more proposals can wait for one inventory.
const LISTED_PROPOSALS: u32 = 100;

/// A page of a mark's assets has this many.
const PAGE_ASSETS: u64 = 500;

pub async fn proposals(
    server: &Server,
    guard: &RequestGuard,
    view: &View,
    inventories: &[Value],
) -> Markup {
    let mut rows = Vec::new();
    let mut problems = Vec::new();
    for inventory in inventories
        .iter()
        .filter(|it| it["proposals"].as_u64() > Some(0))
    {
        let name = text::cell(&inventory["name"]);
        let arguments = json!({"name": name, "proposed": true, "size": LISTED_PROPOSALS});
        match call(server, guard, Command::Ask, "marks", arguments).await {
            Ok(result) => rows.extend(
                items(&result["data"])
                    .iter()
                    .map(|mark| proposal(view, &name, mark)),
            ),
            Err(refusal) => problems.push(format!("{name}: {}", refusal.message)),
        }
    }
    let headings = view.pick(
        ["Proposal", "Assets", "Reason", "By", ""],
        ["提议", "资产", "原因", "提议者", ""],
    );
    html! {
        @for message in &problems { (problem(Some(message))) }
        @if !rows.is_empty() {
            p.muted { (view.pick(
                "An agent reads what strangers write, so check each yourself. A proposal has no effect until you confirm it.",
                "智能体会读到陌生人写的内容，请逐条自行核实。提议在确认之前不会生效。",
            )) }
            (table(headings, rows))
        } @else if problems.is_empty() {
            p.muted { (view.pick("None is waiting.", "没有待确认的提议。")) }
        }
    }
}

fn proposal(view: &View, inventory: &str, mark: &Value) -> [Markup; 5] {
    let id = cell(&mark["id"]);
    let which = [("name", inventory), ("id", &id)];
    let chinese = match mark["check"].as_str() {
        Some(check) => format!("接受 {check} 风险至 {}", cell(&mark["until"])),
        None => "非我方资产".to_owned(),
    };
    let buttons = html! {
        button.primary name="decision" value="confirm" { (view.pick("Confirm", "确认")) }
        button name="decision" value="reject" { (view.pick("Reject", "拒绝")) }
    };
    let count = cell(&mark["assets"]);
    [
        html! { b { (view.pick(cell(&mark["mark"]), chinese)) } br; span.muted { (inventory) " #" (id) } },
        html! {
            @for example in items(&mark["examples"]) { (cell(example)) br; }
            @if mark["assets"].as_u64() > Some(items(&mark["examples"]).len() as u64) {
                a href=(view.link("mark", &which)) { (view.pick(format!("All {count} assets"), format!("全部 {count} 个资产"))) }
            }
        },
        html! { span.reason { (text::cell(&mark["reason"])) } },
        html! { (cell(&mark["by"])) },
        view.form("decide", &which, buttons),
    ]
}

pub fn form(view: &View, inventories: &[Value], mistake: Option<(&Fields, &Refusal)>) -> Markup {
    let typed = |name| mistake.map_or("", |(fields, _)| fields.text(name));
    let names = inventories
        .iter()
        .filter_map(|it| it["name"].as_str())
        .map(|name| (name, name));
    let effects = [
        ("not_ours", view.pick("Not ours", "非我方资产")),
        ("ours", view.pick("Ours", "我方资产")),
        ("accept", view.pick("Accept a finding", "接受风险")),
        ("owner", view.pick("Name the owner", "指定负责人")),
    ];
    let fields = html! {
        label { (view.pick("Inventory", "资产清单")) select name="name" { (options(names, typed("name"))) } }
        label.wide {
            (view.pick("Assets, in FOFA's syntax", "资产（FOFA 语法）"))
            input name="where" value=(typed("where")) placeholder=r#"ip="192.0.2.22" && port="22""# required autofocus[mistake.is_some()];
        }
        label { (view.pick("Decision", "标记")) select name="effect" { (options(effects, typed("effect"))) } }
        label.for-accept { (view.pick("Check", "检查项")) input name="accept" value=(typed("accept")) placeholder="ssh"; }
        label.for-accept { (view.pick("Until", "截止日期")) input type="date" name="until" value=(typed("until")); }
        label.for-owner { (view.pick("Owner", "负责人")) input name="owner" value=(typed("owner")); }
        label.wide { (view.pick("Reason", "原因")) input name="reason" value=(typed("reason")); }
        button.primary { (view.pick("Mark", "提交")) }
    };
    html! {
        (problem(mistake.map(|(_, refusal)| refusal.message.as_str())))
        (view.form("mark", &[], fields))
    }
}

pub async fn make(State(server): State<Arc<Server>>, form: Submitted<false>) -> HandlerResult {
    let fields = &form.fields;
    let effect = fields.text("effect");
    let field_of = |wanted, name| fields.get(name).filter(|_| effect == wanted);
    let arguments = json!({
        "name": fields.text("name"), "where": fields.text("where"), "reason": fields.get("reason"),
        "not_ours": effect == "not_ours", "ours": effect == "ours", "owner": field_of("owner", "owner"),
        "accept": field_of("accept", "accept"), "until": field_of("accept", "until"),
    });
    let command = Command::Mark {
        by: form.by.client.name.clone(),
    };
    let (shared, guard, view) = (
        server.clone(),
        form.by.begin_request(&server)?,
        form.by.view.clone(),
    );
    let marking = form.once(async move {
        let result = call(&shared, &guard, command, "mark", arguments).await?;
        let summary = &result["summary"];
        let (id, what) = (&summary["id"], text::cell(&summary["result"]));
        let made = view.pick(
            format!("Mark {id} is in force: {what}."),
            format!("标记 {id} 已生效：{what}。"),
        );
        let warnings = items(&result["warnings"]).iter().map(text::cell);
        Ok(Vec::from_iter([made].into_iter().chain(warnings)).join(" "))
    });
    match marking.await {
        Ok(notice) => Ok(done(&form, notice)),
        Err(refusal) if refusal.status == StatusCode::CONFLICT => Err(refusal),
        Err(refusal) => home::show(&server, &form.by, Some((fields, &refusal))).await,
    }
}

pub async fn decide(State(server): State<Arc<Server>>, form: Submitted<false>) -> HandlerResult {
    let id = id_in(&form.fields)?;
    let (view, by) = (&form.by.view, form.by.client.name.clone());
    let (command, verb, notice) = match form.fields.text("decision") {
        "confirm" => (
            Command::Confirm { id, by },
            "confirm",
            view.pick(
                format!("Mark {id} is in force."),
                format!("标记 {id} 已生效。"),
            ),
        ),
        "reject" => (
            Command::Unmark { id, by },
            "unmark",
            view.pick(
                format!("Mark {id} is rejected."),
                format!("已拒绝标记 {id}。"),
            ),
        ),
        _ => {
            return Err(Refusal::new(
                StatusCode::BAD_REQUEST,
                "Choose Confirm or Reject.",
            ));
        }
    };
    let arguments = json!({"name": form.fields.text("name"), "id": id});
    let guard = form.by.begin_request(&server)?;
    let deciding = async move {
        call(&server, &guard, command, verb, arguments)
            .await
            .map(|_| notice)
    };
    Ok(done(&form, form.once(deciding).await?))
}

/// All that a mark names, to read before confirming it.
pub async fn assets(State(server): State<Arc<Server>>, analyst: Analyst) -> HandlerResult {
    let view = &analyst.view;
    let (name, id) = (view.query.text("name"), id_in(&view.query)?);
    let page = u64::from(view.query.text("page").parse::<u32>().unwrap_or(1));
    let arguments = json!({"name": name, "id": id, "size": PAGE_ASSETS, "page": page});
    let result = call(
        &server,
        &analyst.begin_request(&server)?,
        Command::Ask,
        "marks",
        arguments,
    )
    .await?;
    let total = result["summary"]["total"].as_u64().unwrap_or(0);
    let next = [
        ("name", name),
        ("id", &id.to_string()),
        ("page", &(page + 1).to_string()),
    ];
    let content = html! {
        h2 { (name) " #" (id) " " span.muted { (view.pick(format!("{total} assets"), format!("{total} 个资产"))) } }
        ul.card.assets { @for asset in items(&result["data"]) {
            li { (text::cell(&asset["host"])) " " span.muted { (cell(&asset["port"])) } }
        } }
        nav.fields {
            a.button href=(view.home()) { (view.pick("Back", "返回")) }
            @if page * PAGE_ASSETS < total { a.button href=(view.link("mark", &next)) { (view.pick("Next", "下一页")) } }
        }
    };
    Ok(view.page(StatusCode::OK, content))
}

fn id_in(fields: &Fields) -> Result<u32, Refusal> {
    let id = fields.text("id").parse();
    id.map_err(|_| Refusal::new(StatusCode::BAD_REQUEST, "A mark's id is a number."))
}
