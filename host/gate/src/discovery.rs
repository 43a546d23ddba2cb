//! `discover_plans`. It shows nothing that the topic would refuse.

use fofa_arguments::Arguments;
use fofa_base::tool::{DISCOVER_PLANS, MAX_NAME_CHARS};
use fofa_base::{Answer, Call, Data, Failure, Status, ToolDefinition, text};
use serde_json::{Map, Value, json};

use crate::catalog::{Catalog, Plan, legal_form};
use crate::topic::Topic;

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
    catalog: &Catalog,
    topic: &Topic,
    call: &Call,
    arguments: Map<String, Value>,
) -> Result<Answer, Failure> {
    let arguments = Arguments::new(arguments);
    if let Some(name) = arguments.unknown(|name| name == "plan") {
        return Err(Failure::no_such_argument(name));
    }
    let mut visible = catalog.visible_in(topic);
    let data = match arguments.text("plan")? {
        None => visible
            .map(|plan| describe(plan, topic, call, |method| method["name"].clone()))
            .collect(),
        Some(wanted) => {
            let plan = visible.find(|plan| plan.name == wanted);
            let plan = plan.ok_or_else(|| Failure::no_such_plan(&wanted))?;
            plan.provider
                .refresh(call.caller.client.elicitation())
                .await?;
            describe(plan, topic, call, |method| method)
        }
    };
    Ok(Answer {
        data: Data::Tree(data),
        ..Answer::with_details(json!({"topic": topic.name}))
    })
}

fn describe(plan: &Plan, topic: &Topic, call: &Call, show: impl Fn(Value) -> Value) -> Value {
    let profile = plan.provider.profile();
    let methods = plan.provider.methods().into_iter();
    let allowed = methods.filter(|method| plan.allows(topic, &text::cell(&method["name"])));
    let mut report = json!({
        "name": plan.name,
        "kind": profile.kind,
        "category": profile.category,
        "description": profile.description,
        "methods": allowed.map(show).collect::<Value>(),
    });
    if let Some(mut status) = plan.provider.status() {
        // The cause may name a path, or have come of another client's call.
        if let (Status::Failed(failure), Some(_)) = (&mut status, &call.principal().remote) {
            failure.message = "the operator can see why".to_owned();
        }
        add_status(&mut report, status, |method| plan.allows(topic, method));
    }
    report
}

fn add_status(report: &mut Value, status: Status, is_allowed: impl Fn(&str) -> bool) {
    report["state"] = match status {
        Status::NotPinned => {
            "not pinned: the operator must run `fofa-mcp servers pin`, then restart".into()
        }
        Status::NotStarted => "not started: ask for this plan by name to see its methods".into(),
        Status::Failed(failure) => format!("failed: {}", failure.shown_message()).into(),
        Status::Running { mut withheld } => {
            withheld.retain(|tool| is_allowed(&tool.name));
            withheld.truncate(MAX_WITHHELD_SHOWN);
            for tool in &mut withheld {
                // The name is the server's text too.
                tool.name = legal_form(&tool.name, MAX_NAME_CHARS);
            }
            report["withheld"] = json!(withheld);
            "running".into()
        }
    };
}
