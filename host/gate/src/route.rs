//! From a tool's name to a plan and a method. Calling a tool and `call_plan` meet here.

use fofa_arguments::Arguments;
use fofa_base::tool::{CALL_PLAN, DISCOVER_PLANS, FOFA_PLAN, HEALTH};
use fofa_base::{ErrorKind, Failure, ToolDefinition};
use serde_json::{Map, Value, json};

use crate::catalog::{Catalog, Plan};
use crate::ids;

pub enum Destination<'a> {
    Health,
    Discovery,
    Method(&'a Plan),
}

pub struct Route<'a> {
    /// The plan and the method are set as far as they are known, since a refused call is recorded
    /// too. They may be any text.
    pub plan: String,
    pub method: String,
    pub destination: Result<Destination<'a>, Failure>,
    /// The caller's `request_id` and `task_id`, as given.
    pub ids: Map<String, Value>,
    pub arguments: Map<String, Value>,
    /// The call is of another server's tool, under that tool's name. Its result must fit the tool's
    /// own `outputSchema`, so it gets no envelope.
    pub is_relayed: bool,
}

pub fn call_plan_definition() -> ToolDefinition {
    ToolDefinition::of_host(
        CALL_PLAN,
        "Call one method of a plan that discover_plans lists.",
        json!({
            "plan": {"type": "string"},
            "method": {"type": "string"},
            "params": {
                "type": "object",
                "additionalProperties": true,
                "description": "The method's arguments.",
            },
        }),
        &["plan", "method"],
    )
    .with_any_effect()
}

impl<'a> Route<'a> {
    pub fn find(catalog: &'a Catalog, tool: &str, arguments: Map<String, Value>) -> Self {
        let mut route = Self {
            plan: String::new(),
            method: tool.to_owned(),
            destination: Err(
                ErrorKind::UnknownTool.because(format!("There is no tool named `{tool}`."))
            ),
            ids: Map::new(),
            arguments,
            is_relayed: false,
        };
        if let Some((plan, method)) = catalog.find_tool(tool) {
            route.is_relayed = plan.is_server();
            (route.plan, route.method) = (plan.name.clone(), method.to_owned());
            route.destination = Ok(Destination::Method(plan));
        }
        // Another server's tool may have a `task_id` of its own.
        if !route.is_relayed {
            route.lift_ids();
        }
        match tool {
            HEALTH => route.destination = Ok(Destination::Health),
            DISCOVER_PLANS => route.destination = Ok(Destination::Discovery),
            CALL_PLAN => route.destination = route.unwrap_call(catalog),
            _ => {}
        }
        route
    }

    fn lift_ids(&mut self) {
        for name in ids::NAMES {
            let id = self
                .arguments
                .shift_remove(name)
                .filter(|id| !id.is_null() && id != "");
            self.ids.extend(id.map(|id| (name.to_owned(), id)));
        }
    }

    fn unwrap_call(&mut self, catalog: &'a Catalog) -> Result<Destination<'a>, Failure> {
        let outer = Arguments::new(self.arguments.clone());
        self.plan = outer.required_text("plan")?;
        self.method = outer.required_text("method")?;
        let params = outer.object("params")?;
        if let Some(name) = outer.unknown(|name| ["plan", "method", "params"].contains(&name)) {
            return Err(Failure::no_such_argument(name));
        }
        self.arguments = params;

        let plan = catalog.plans.iter().find(|plan| plan.name == self.plan);
        let plan = plan.ok_or_else(|| Failure::no_such_plan(&self.plan))?;
        let (names, prefixed) = (
            plan.provider.method_names(),
            format!("{}_{}", plan.name, self.method),
        );
        if !names.contains(&self.method) && names.contains(&prefixed) {
            self.method = prefixed.clone();
        }
        if !plan.is_server() {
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
