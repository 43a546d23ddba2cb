//! `discover_plans`. It shows nothing that the topic would refuse.

use serde_json::{Map, Value, json};

use super::Answer;
use super::arguments::Arguments;
use super::catalog::{Kind, Plan, legal_form};
use super::deployment::{Deployment, Server};
use super::tool::{DISCOVER_PLANS, MAX_NAME_CHARS, ToolDefinition};
use crate::failure::Failure;
use crate::text;

/// A server cannot fill the model's context with the names of tools that are withheld.
const MAX_WITHHELD_SHOWN: usize = 50;

pub fn definition() -> ToolDefinition {
    ToolDefinition::of_host(
        DISCOVER_PLANS,
        "List the plans behind this server: FOFA, and any that the operator added, such as notes \
         or other MCP servers. With `plan`, give that one's methods and their schemas.",
        json!({"plan": {"type": "string"}}),
        &[],
    )
}

pub async fn answer(
    deployment: &Deployment,
    arguments: Map<String, Value>,
) -> Result<Answer, Failure> {
    let mut arguments = Arguments::new(arguments);
    let wanted = arguments.text("plan")?;
    arguments.finish()?;
    let mut visible = deployment
        .plans()
        .filter(|&plan| deployment.allows_any_of(plan));
    let data = match wanted {
        None => visible
            .map(|plan| describe(deployment, plan, |method| method["name"].clone()))
            .collect(),
        Some(wanted) => {
            let plan = visible
                .find(|plan| plan.name == wanted)
                .ok_or_else(|| Failure::no_such_plan(&wanted))?;
            if let Kind::Server(server) = plan.kind
                && !server.grant.pins.is_empty()
            {
                server.plan.refresh().await?;
            }
            describe(deployment, plan, |method| method)
        }
    };
    Ok(Answer::from_object(
        json!({"topic": deployment.topic.name, "data": data}),
    ))
}

fn describe(deployment: &Deployment, plan: Plan, show: impl Fn(Value) -> Value) -> Value {
    let (kind, category, description) = match plan.kind {
        Kind::Fofa(policy) => (
            "policy",
            policy.description.category.as_str(),
            &policy.description.summary,
        ),
        Kind::Component(c) => (
            "component",
            c.plan.description.category.as_str(),
            &c.plan.description.summary,
        ),
        Kind::Server(server) => ("server", "external", &server.plan.description),
    };
    let allowed = plan
        .methods()
        .into_iter()
        .filter(|method| deployment.allows(plan, &text::cell(&method["name"])));
    let mut report = json!({
        "name": plan.name,
        "kind": kind,
        "category": category,
        "description": description,
        "methods": allowed.map(show).collect::<Value>(),
    });
    if let Kind::Server(server) = plan.kind {
        add_state(&mut report, server, |method| {
            deployment.allows(plan, method)
        });
    }
    report
}

fn add_state(report: &mut Value, server: &Server, is_allowed: impl Fn(&str) -> bool) {
    report["state"] = match server.plan.known_tools(&server.grant) {
        _ if server.grant.pins.is_empty() => {
            "not pinned: the operator must run `fofa-mcp servers pin`, then restart".into()
        }
        None => "not started: ask for this plan by name to see its methods".into(),
        Some(Err(failure)) => format!("failed: {}", failure.shown_message()).into(),
        Some(Ok(tools)) => {
            let withheld = tools
                .iter()
                .filter(|tool| is_allowed(&tool.name))
                .filter_map(|tool| {
                    // The name is the server's text too.
                    let name = legal_form(&tool.name, MAX_NAME_CHARS);
                    Some(json!({"name": name, "reason": tool.verdict.as_ref().err()?}))
                });
            report["withheld"] = withheld.take(MAX_WITHHELD_SHOWN).collect();
            "running".into()
        }
    };
}
