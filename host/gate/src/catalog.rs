//! The plans that stand behind the gate, and the names that their methods have as tools.

use std::collections::HashSet;
use std::sync::Arc;

use fofa_base::tool::{EXPORT, HOST_TOOLS, MAX_NAME_CHARS, is_legal_name};
use fofa_base::{Provider, ProviderKind, ToolDefinition, output, text};
use serde_json::Value;

use crate::topic::Topic;
use crate::{discovery, listing, route};

/// This much of a hash keeps apart names that were cut or fixed alike.
const SUFFIX_DIGITS: usize = 8;

/// A provider under its name.
#[derive(Clone)]
pub struct Plan {
    pub name: String,
    pub provider: Arc<dyn Provider>,
    /// The plan's methods are ordinary tools too.
    pub is_exposed: bool,
}

impl Plan {
    pub fn is_server(&self) -> bool {
        self.provider.profile().kind == ProviderKind::Server
    }

    pub fn allows(&self, topic: &Topic, method: &str) -> bool {
        topic.allows(self.provider.profile().kind, &self.name, Some(method))
    }

    /// A plan with no known methods, such as an unpinned server, goes by its name alone.
    fn is_visible_in(&self, topic: &Topic) -> bool {
        let methods = self.provider.method_names();
        topic.allows(self.provider.profile().kind, &self.name, None)
            && (methods.is_empty() || methods.iter().any(|method| self.allows(topic, method)))
    }
}

/// A method under the name that it has as a tool.
#[derive(Clone)]
struct Exposed {
    tool: String,
    /// The plan's index in the catalog.
    plan: usize,
    method: String,
}

#[derive(Clone, Default)]
pub struct Catalog {
    pub plans: Vec<Plan>,
    exposed: Vec<Exposed>,
}

impl Catalog {
    /// A guest's method keeps its name unless an earlier plan has taken it. Names do not depend on
    /// the topic.
    pub fn new(plans: Vec<Plan>) -> Self {
        let reserved = HOST_TOOLS.into_iter().filter(|&name| name != EXPORT);
        let mut taken: HashSet<_> = reserved.map(str::to_owned).collect();
        let mut exposed = Vec::new();
        for (index, plan) in plans.iter().enumerate().filter(|(_, plan)| plan.is_exposed) {
            for method in plan.provider.method_names() {
                let tool = if plan.is_server() || taken.contains(&method) {
                    qualified_name(&plan.name, &method)
                } else {
                    method.clone()
                };
                if taken.insert(tool.clone()) {
                    exposed.push(Exposed {
                        tool,
                        plan: index,
                        method,
                    });
                }
            }
        }
        Self { plans, exposed }
    }

    pub fn visible_in<'a>(&'a self, topic: &'a Topic) -> impl Iterator<Item = &'a Plan> {
        self.plans.iter().filter(|plan| plan.is_visible_in(topic))
    }

    /// The plan and method that a tool's name stands for.
    pub fn find_tool(&self, tool: &str) -> Option<(&Plan, &str)> {
        let exposed = self.exposed.iter().find(|exposed| exposed.tool == tool)?;
        Some((&self.plans[exposed.plan], &exposed.method))
    }

    /// The entries of `tools/list`.
    pub fn tools(&self, topic: &Topic) -> Vec<Value> {
        let mut tools = Vec::new();
        for same_plan in self.exposed.chunk_by(|a, b| a.plan == b.plan) {
            let plan = &self.plans[same_plan[0].plan];
            for mut definition in plan.provider.methods() {
                let found = same_plan.iter().find(|e| definition["name"] == e.method);
                if let Some(exposed) = found.filter(|e| plan.allows(topic, &e.method)) {
                    definition["name"] = exposed.tool.clone().into();
                    tools.push(listing::repaired(definition));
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

/// A name such as `files__read_file`. It depends on these two names alone, so it is the same in every run.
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
    let fix = |c: char| {
        if c.is_ascii_alphanumeric() || c == '-' {
            c
        } else {
            '_'
        }
    };
    // Keys go first: no writer would recognise one that has been cut.
    let name = output::without_keys(name);
    name.chars().take(max_chars).map(fix).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn qualified_names_are_legal_and_distinct() {
        assert_eq!(qualified_name("files", "read"), "files__read");
        let long = "x".repeat(MAX_NAME_CHARS);
        let pairs = [
            ("a__b", "c"),
            ("a", "b__c"),
            ("a b", "c"),
            ("a.b", "c"),
            (long.as_str(), "c"),
            (long.as_str(), "d"),
        ];
        let names = HashSet::from(pairs.map(|(plan, method)| qualified_name(plan, method)));
        assert_eq!(names.len(), pairs.len());
        assert!(names.iter().all(|name| is_legal_name(name)));
    }
}
