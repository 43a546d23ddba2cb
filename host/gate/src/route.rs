//! From a tool's name to a plan and a method. Calling a tool and `call_plan` meet here.

use fofa_arguments::Arguments;
use fofa_base::tool::{CALL_PLAN, DISCOVER_PLANS, FOFA_PLAN, HEALTH};
use fofa_base::{ErrorKind, Failure, Principal, ToolDefinition};
use serde_json::{Map, Value, json};

use crate::catalog::{Catalog, Plan};
use crate::links::Links;
use crate::{Form, ids};

pub enum Destination<'a> {
    Health,
    Discovery,
    Method(&'a Plan),
    /// A resource that `method` has linked to.
    Resource {
        plan: &'a Plan,
        method: String,
        uri: String,
    },
}

impl Destination<'_> {
    /// The plan, and the method whose permission is needed. `called` is the call's own method.
    pub fn target<'a>(&'a self, called: &'a str) -> Option<(&'a Plan, &'a str)> {
        match self {
            Self::Health | Self::Discovery => None,
            Self::Method(plan) => Some((plan, called)),
            Self::Resource { plan, method, .. } => Some((plan, method)),
        }
    }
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
    pub form: Form,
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
            form: Form::Own,
        };
        if let Some((plan, method)) = catalog.find_tool(tool) {
            if plan.is_server() {
                route.form = Form::Relayed;
            }
            route.plan = plan.name.clone();
            route.method = method.to_owned();
            route.destination = Ok(Destination::Method(plan));
        }
        // Another server's tool may have a `task_id` of its own.
        if route.form == Form::Own {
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

    pub fn to_resource(catalog: &'a Catalog, principal: &Principal, uri: &str) -> Self {
        let source = Links::of(principal).source(uri);
        let destination = source.as_ref().and_then(|source| {
            Some(Destination::Resource {
                plan: catalog.plans.iter().find(|plan| plan.name == source.plan)?,
                method: source.method.clone(),
                uri: uri.to_owned(),
            })
        });
        Self {
            plan: source.map(|source| source.plan.clone()).unwrap_or_default(),
            method: "resources/read".to_owned(),
            destination: destination.ok_or_else(Failure::no_such_resource),
            ids: Map::new(),
            arguments: Map::from_iter([("uri".to_owned(), uri.into())]),
            form: Form::Relayed,
        }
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
        let names = plan.provider.method_names();
        let prefixed = format!("{}_{}", plan.name, self.method);
        if !names.contains(&self.method) && names.contains(&prefixed) {
            self.method = prefixed.clone();
        }
        if plan.is_server() {
            self.form = Form::Wrapped;
        } else {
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
