//! From a tool's name to a plan and a method. Calling a tool and `call_plan` meet here.

use serde_json::{Map, Value, json};

use super::arguments::Arguments;
use super::catalog::{Kind as PlanKind, Plan};
use super::context::Ids;
use super::deployment::Deployment;
use super::tool::{CALL_PLAN, DISCOVER_PLANS, HEALTH, ToolDefinition};
use crate::config::FOFA_PLAN;
use crate::failure::{Failure, Kind};

pub enum Destination<'a> {
    Health,
    Discovery,
    Method(Plan<'a>),
}

pub struct Route<'a> {
    /// As far as they are known, since a refused call is recorded too. They may be any text.
    pub plan: String,
    pub method: String,
    pub destination: Result<Destination<'a>, Failure>,
    /// The caller's `request_id` and `task_id`, as given.
    pub ids: Map<String, Value>,
    pub arguments: Map<String, Value>,
    /// Another server's tool, called as a tool. Its result must fit its own `outputSchema`, so it
    /// gets no envelope.
    pub is_relayed: bool,
}

pub fn call_plan_definition() -> ToolDefinition {
    ToolDefinition::of_host(
        CALL_PLAN,
        "Call one method of a plan that discover_plans lists.",
        json!({
            "plan": {"type": "string"},
            "method": {"type": "string"},
            "params": {"type": "object", "additionalProperties": true, "description": "The method's arguments."},
        }),
        &["plan", "method"],
    )
    .with_any_effect()
}

impl<'a> Route<'a> {
    pub fn find(deployment: &'a Deployment, tool: &str, arguments: Map<String, Value>) -> Self {
        let mut route = Self {
            plan: String::new(),
            method: tool.to_owned(),
            destination: Err(Kind::UnknownTool.because(format!("There is no tool named `{tool}`."))),
            ids: Map::new(),
            arguments,
            is_relayed: false,
        };
        if let Some(exposed) = deployment
            .exposed()
            .into_iter()
            .find(|exposed| exposed.tool == tool)
        {
            route.is_relayed = matches!(exposed.plan.kind, PlanKind::Server(_));
            (route.plan, route.method) = (exposed.plan.name.to_owned(), exposed.method);
            route.destination = Ok(Destination::Method(exposed.plan));
        }
        // Another server's tool may have a `task_id` of its own.
        if !route.is_relayed {
            route.lift_ids();
        }
        match tool {
            HEALTH => route.destination = Ok(Destination::Health),
            DISCOVER_PLANS => route.destination = Ok(Destination::Discovery),
            CALL_PLAN => route.destination = route.unwrap_call(deployment),
            _ => {}
        }
        route
    }

    fn lift_ids(&mut self) {
        for name in Ids::NAMES {
            let id = self
                .arguments
                .shift_remove(name)
                .filter(|id| !id.is_null() && id != "");
            self.ids.extend(id.map(|id| (name.to_owned(), id)));
        }
    }

    fn unwrap_call(&mut self, deployment: &'a Deployment) -> Result<Destination<'a>, Failure> {
        let mut outer = Arguments::new(self.arguments.clone());
        self.plan = outer.required_text("plan")?;
        self.method = outer.required_text("method")?;
        let params = outer.object("params")?;
        outer.finish()?;
        self.arguments = params;

        let plan = deployment.plans().find(|plan| plan.name == self.plan);
        let plan = plan.ok_or_else(|| Failure::no_such_plan(&self.plan))?;
        let (names, prefixed) = (
            plan.method_names(),
            format!("{}_{}", plan.name, self.method),
        );
        if !names.contains(&self.method) && names.contains(&prefixed) {
            self.method = prefixed.clone();
        }
        if !matches!(plan.kind, PlanKind::Server(_)) {
            self.lift_ids();
        }
        let is_health = plan.name == FOFA_PLAN && (self.method == HEALTH || prefixed == HEALTH);
        Ok(if is_health {
            Destination::Health
        } else {
            Destination::Method(plan)
        })
    }
}
