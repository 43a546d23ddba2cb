//! The topic's inventories and proposals, and the client's own files and spending.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use fofa_base::client_files::ClientFile;
use fofa_base::json::items;
use fofa_base::sync::{blocking_in_place, lock};
use fofa_base::text;
use fofa_inventory::Command;
use fofa_quota::Spending;
use maud::{Markup, html};
use serde_json::{Value, json};

use super::{call, marks};
use crate::pages::extract::{Analyst, Fields};
use crate::pages::parts::{amounts, cell, problem, table};
use crate::pages::view::View;
use crate::response::{HandlerResult, Refusal};
use crate::server::Server;
use crate::{files, minute};

/// A topic with more inventories is told that the command line lists the rest.
const MAX_INVENTORIES: usize = 200;

/// A weekly watch that is older than this has missed a run.
const STALE_DAYS: u64 = 8;

pub async fn page(State(server): State<Arc<Server>>, analyst: Analyst) -> HandlerResult {
    show(&server, &analyst, None).await
}

/// `mistake` is a form that could not make its mark, and why.
pub async fn show(
    server: &Server,
    analyst: &Analyst,
    mistake: Option<(&Fields, &Refusal)>,
) -> HandlerResult {
    let (view, client) = (&analyst.view, &analyst.client);
    let guard = analyst.begin_request(server)?;
    let listed = call(
        server,
        &guard,
        Command::Ask,
        "query",
        json!({"size": MAX_INVENTORIES}),
    )
    .await;
    let inventories = listed
        .as_ref()
        .map_or(&[][..], |result| items(&result["data"]));
    let proposals = marks::proposals(server, &guard, view, inventories).await;
    let own = files::of_client(server, &guard.client.principal).await;
    let own = blocking_in_place(|| own.map(|files| files.list())).unwrap_or_default();
    let budgets = server.gate.overview().await.budgets;
    let [day, month] =
        Spending::of_client(&server.roster.ledger, &budgets, &client.topic, &client.name).await?;
    let notice = analyst
        .sign_in
        .as_ref()
        .and_then(|sign_in| lock(&sign_in.notice).take());

    let content = html! {
        @if let Some(notice) = notice { p.card.notice role="status" { (notice) } }
        @if server.gate.config().is_demo() {
            p.card { (view.pick("Demo data: every asset here is made up.", "演示数据：以下资产均为虚构。")) }
        }
        section #inventories {
            h2 { (view.pick("Inventories", "资产清单")) " " span.muted { (client.topic) } }
            @match &listed {
                Ok(result) => (inventory_table(view, result)),
                Err(refusal) => (problem(Some(&refusal.message))),
            }
        }
        @if !inventories.is_empty() {
            section #proposals { h2 { (view.pick("Proposed marks", "待确认的标记")) } (proposals) }
        }
        @if !inventories.is_empty() || mistake.is_some() {
            section #mark { h2 { (view.pick("Make a mark", "添加标记")) } (marks::form(view, inventories, mistake)) }
        }
        section #files { h2 { (view.pick("Your files", "我的文件")) } (file_table(view, &own)) }
        section #spending {
            h2 { (view.pick("Your spending", "我的用量")) }
            div.cards {
                div.card { h2 { (view.pick("Today", "今日")) } (amounts(view, &day)) }
                div.card { h2 { (view.pick("This month", "本月")) } (amounts(view, &month)) }
            }
        }
    };
    Ok(view.page(
        mistake.map_or(StatusCode::OK, |(_, refusal)| refusal.status),
        content,
    ))
}

fn inventory_table(view: &View, result: &Value) -> Markup {
    let inventories = items(&result["data"]);
    let rows = inventories.iter().map(|inventory| {
        let name = text::cell(&inventory["name"]);
        let has_snapshot = inventory["assets"].is_number();
        [
            html! { b.name { (name) } },
            html! { (cell(&inventory["assets"])) },
            html! {
                (age(view, inventory["age_days"].as_u64()))
                @if has_snapshot && inventory["complete"] == false { " " span.badge.bad { (view.pick("incomplete", "不完整")) } }
                @if inventory["problem"] != "" { p.problem { (cell(&inventory["problem"])) } }
            },
            html! { @if has_snapshot { a.button href=(view.link("report", &[("name", &name)])) { (view.pick("Report", "查看报告")) } } },
        ]
    });
    html! {
        @if inventories.is_empty() {
            p.muted { (view.pick("There is none yet. Ask your agent to collect one, or run:", "暂无资产清单。可请智能体采集，或运行：")) }
            code { "fofa-mcp inventory collect NAME example.com" }
        } @else {
            (table(view.pick(["Name", "Assets", "Collected", ""], ["名称", "资产数", "采集时间", ""]), rows))
        }
        @if result["summary"]["total"].as_u64() > Some(inventories.len() as u64) {
            p.muted { (view.pick("There are more, which `fofa-mcp inventory list` shows.", "其余清单请用 `fofa-mcp inventory list` 查看。")) }
        }
    }
}

fn age(view: &View, days: Option<u64>) -> Markup {
    html! { @match days {
        None => span.muted { (view.pick("not known", "未知")) },
        Some(0) => (view.pick("within a day", "一天以内")),
        Some(1) => (view.pick("1 day ago", "1 天前")),
        Some(days) => span.problem[days >= STALE_DAYS] { (days) (view.pick(" days ago", " 天前")) },
    } }
}

fn file_table(view: &View, files: &[ClientFile]) -> Markup {
    let rows = files.iter().map(|file| {
        let name = [("name", file.name.as_str())];
        [
            html! { a.name href=(view.link("file", &name)) { (file.name) } },
            html! { (file.bytes.div_ceil(1000)) " kB" },
            html! { time { (minute(Some(file.expires_at))) } },
            view.form(
                "file",
                &name,
                html! { button.danger { (view.pick("Delete", "删除")) } },
            ),
        ]
    });
    html! {
        @if files.is_empty() {
            p.muted { (view.pick("Exports and reports that your agent makes are kept here for a week.", "智能体为你生成的导出文件和报告会在此保留一周。")) }
        } @else {
            (table(view.pick(["Name", "Size", "Expires (UTC)", ""], ["名称", "大小", "过期时间（UTC）", ""]), rows))
        }
    }
}
