//! The three kinds of plan seen as one, and their methods as tools.

use std::collections::HashSet;

use serde_json::Value;

use super::deployment::{Component, Deployment, Server};
use super::tool::{EXPORT, HOST_TOOLS, MAX_NAME_CHARS, ToolDefinition, is_legal_name};
use super::topic::Direction;
use super::{discovery, route};
use crate::config::FOFA_PLAN;
use crate::fofa::BULK_TOOL;
use crate::policy::Policy;
use crate::{export, text};

/// Enough of a hash to keep apart names that were cut or mended alike.
const SUFFIX_DIGITS: usize = 8;

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    Fofa(&'a Policy),
    Component(&'a Component),
    Server(&'a Server),
}

#[derive(Clone, Copy)]
pub struct Plan<'a> {
    pub name: &'a str,
    pub kind: Kind<'a>,
}

/// A method under the name that it has as a tool.
pub struct Exposed<'a> {
    pub tool: String,
    pub plan: Plan<'a>,
    pub method: String,
}

impl Plan<'_> {
    pub fn direction(&self) -> Direction {
        match self.kind {
            Kind::Server(_) => Direction::Inbound,
            Kind::Fofa(_) | Kind::Component(_) => Direction::Outbound,
        }
    }

    fn is_exposed(&self) -> bool {
        match self.kind {
            Kind::Fofa(_) => true,
            Kind::Component(component) => component.is_exposed,
            Kind::Server(server) => server.is_exposed,
        }
    }

    /// Known without starting anything. A server's may yet turn out to be withheld.
    pub fn method_names(&self) -> Vec<String> {
        let names = |tools: &[ToolDefinition]| {
            tools
                .iter()
                .map(|tool| tool.name.clone())
                .collect::<Vec<_>>()
        };
        match self.kind {
            Kind::Fofa(policy) => {
                let export = policy.tool(BULK_TOOL).map(|_| EXPORT.to_owned());
                names(&policy.description.tools)
                    .into_iter()
                    .chain(export)
                    .collect()
            }
            Kind::Component(component) => names(&component.plan.description.tools),
            Kind::Server(server) => server.grant.pins.keys().cloned().collect(),
        }
    }

    /// The definitions that may be shown to a model, as far as they are known.
    pub fn methods(&self) -> Vec<Value> {
        let listings = |tools: &[ToolDefinition]| {
            tools
                .iter()
                .map(|tool| tool.listing.clone())
                .collect::<Vec<_>>()
        };
        match self.kind {
            Kind::Fofa(policy) => {
                let export = policy.tool(BULK_TOOL).map(|_| export::definition().listing);
                listings(&policy.description.tools)
                    .into_iter()
                    .chain(export)
                    .collect()
            }
            Kind::Component(component) => listings(&component.plan.description.tools),
            Kind::Server(server) => {
                let known = server.plan.known_tools(&server.grant).and_then(Result::ok);
                known
                    .into_iter()
                    .flatten()
                    .filter_map(|tool| tool.verdict.ok())
                    .collect()
            }
        }
    }

    /// A guest's digest, or the pin of a server's tool.
    pub fn digest(&self, method: &str) -> Option<String> {
        match self.kind {
            Kind::Fofa(policy) => Some(policy.sha256.clone()),
            Kind::Component(component) => Some(component.plan.sha256.clone()),
            Kind::Server(server) => server.grant.pins.get(method).cloned(),
        }
    }
}

impl Deployment {
    /// All of them, whatever the topic. FOFA's comes first.
    pub fn plans(&self) -> impl Iterator<Item = Plan<'_>> {
        let components = self
            .components
            .iter()
            .map(|(name, c)| (name.as_str(), Kind::Component(c)));
        let servers = self
            .servers
            .iter()
            .map(|(name, s)| (name.as_str(), Kind::Server(s)));
        let all = [(FOFA_PLAN, Kind::Fofa(&self.policy))]
            .into_iter()
            .chain(components)
            .chain(servers);
        all.map(|(name, kind)| Plan { name, kind })
    }

    pub fn allows(&self, plan: Plan, method: &str) -> bool {
        self.topic.allows(plan.direction(), plan.name, Some(method))
    }

    /// A plan with no known methods, such as an unpinned server, goes by its name alone.
    pub fn allows_any_of(&self, plan: Plan) -> bool {
        let methods = plan.method_names();
        self.topic.allows(plan.direction(), plan.name, None)
            && (methods.is_empty() || methods.iter().any(|method| self.allows(plan, method)))
    }

    /// A guest's method keeps its name unless that is taken. Names do not depend on the topic.
    pub fn exposed(&self) -> Vec<Exposed<'_>> {
        let mut taken: HashSet<String> = HOST_TOOLS
            .iter()
            .filter(|&&name| name != EXPORT)
            .map(|&name| name.into())
            .collect();
        let mut exposed = Vec::new();
        for plan in self.plans().filter(Plan::is_exposed) {
            for method in plan.method_names() {
                let keeps_name =
                    plan.direction() == Direction::Outbound && !taken.contains(&method);
                let tool = if keeps_name {
                    method.clone()
                } else {
                    qualified_name(plan.name, &method)
                };
                if taken.insert(tool.clone()) {
                    exposed.push(Exposed { tool, plan, method });
                }
            }
        }
        exposed
    }

    /// The entries of `tools/list`.
    pub fn tools(&self) -> Vec<Value> {
        let exposed = self.exposed();
        let mut tools = Vec::new();
        for same_plan in exposed.chunk_by(|a, b| a.plan.name == b.plan.name) {
            for mut definition in same_plan[0].plan.methods() {
                let found = same_plan
                    .iter()
                    .find(|exposed| definition["name"] == exposed.method);
                if let Some(exposed) =
                    found.filter(|exposed| self.allows(exposed.plan, &exposed.method))
                {
                    definition["name"] = exposed.tool.clone().into();
                    tools.push(definition);
                }
            }
        }
        let own = [
            ToolDefinition::health(),
            discovery::definition(),
            route::call_plan_definition(),
        ];
        tools.extend(own.map(|tool| tool.listing));
        tools
    }
}

/// `files__read_file`. It depends on these two names alone, so it is the same in every run.
fn qualified_name(plan: &str, method: &str) -> String {
    let plain = format!("{plan}__{method}");
    let is_unambiguous = plain.find("__") == Some(plan.len());
    if is_legal_name(&plain) && is_unambiguous {
        return plain;
    }
    let digest = text::sha256(format!("{plan}\0{method}"));
    let stem = legal_form(&plain, MAX_NAME_CHARS - SUFFIX_DIGITS - 1);
    format!("{stem}_{}", &digest[..SUFFIX_DIGITS])
}

pub fn legal_form(name: &str, max_chars: usize) -> String {
    let mend = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    name.chars().take(max_chars).map(mend).collect()
}
