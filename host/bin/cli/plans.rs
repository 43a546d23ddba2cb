//! `fofa-mcp plans` and `fofa-mcp call`: `discover_plans` and `call_plan` from a shell.

use std::io;

use anyhow::{Context, Result};
use clap::Args;
use fofa_base::json::items;
use fofa_base::tool::{CALL_PLAN, DISCOVER_PLANS};
use fofa_base::{table, text};
use fofa_gate::Envelope;
use serde_json::{Value, json};

use super::args::Global;
use super::connection::Connection;
use super::exit::Exit;
use super::outcome::{self, Style};
use super::output;

#[derive(Args)]
pub struct PlansArgs {
    /// Show this plan's methods
    plan: Option<String>,
    #[command(flatten)]
    style: Style,
}

#[derive(Args)]
pub struct CallArgs {
    plan: String,
    /// A leading `PLAN_` may be left out
    method: String,
    /// The method's arguments, as a JSON object; `-` reads them from stdin
    params: Option<String>,
    #[command(flatten)]
    style: Style,
}

pub async fn list(global: &Global, args: PlansArgs) -> Result<Exit> {
    let view = if args.plan.is_some() {
        print_methods
    } else {
        print_plans
    };
    call_tool(
        global,
        &args.style,
        DISCOVER_PLANS,
        json!({"plan": args.plan}),
        view,
    )
    .await
}

pub async fn call(global: &Global, args: CallArgs) -> Result<Exit> {
    let params = match args.params {
        Some(dash) if dash == "-" => {
            Some(text::read(io::stdin().lock()).context("cannot read stdin")?)
        }
        given => given,
    };
    let arguments = json!({"plan": args.plan, "method": args.method, "params": params});
    call_tool(global, &args.style, CALL_PLAN, arguments, |envelope| {
        Ok(output::json(&envelope.json)?)
    })
    .await
}

async fn call_tool(
    global: &Global,
    style: &Style,
    tool: &str,
    arguments: Value,
    view: fn(&Envelope) -> Result<()>,
) -> Result<Exit> {
    let connection = Connection::keyless(global).await?;
    super::interruptible(async {
        let envelope = style.call(&connection, tool, arguments, view).await;
        connection.close().await;
        envelope.map(outcome::exit)
    })
    .await
}

fn print_plans(envelope: &Envelope) -> Result<()> {
    let columns = ["name", "kind", "category", "description", "state"].map(str::to_owned);
    let rows = items(&envelope.json["data"])
        .iter()
        .map(|plan| text::cells(plan, &columns));
    Ok(output::line(table::render(&columns, rows))?)
}

fn print_methods(envelope: &Envelope) -> Result<()> {
    let plan = &envelope.json["data"];
    let rows = items(&plan["methods"]).iter().map(|method| {
        let properties = method["inputSchema"]["properties"]
            .as_object()
            .into_iter()
            .flatten();
        let names: Vec<_> = properties
            .map(|(name, _)| name.as_str())
            .filter(|name| !["request_id", "task_id"].contains(name))
            .collect();
        [
            text::cell(&method["name"]),
            names.join(" "),
            text::cell(&method["description"]),
        ]
    });
    output::line(table::render(&["method", "arguments", "description"], rows))?;
    for tool in items(&plan["withheld"]) {
        output::remark(
            "withheld",
            &format!(
                "{}: {}",
                text::cell(&tool["name"]),
                text::cell(&tool["reason"])
            ),
        );
    }
    if let Some(state) = plan["state"].as_str().filter(|&state| state != "running") {
        output::note(state);
    }
    Ok(())
}
