//! Tool definitions as clients see them: a guest's or the host's, plus the host's arguments.

use serde_json::{Map, Value, json};

/// `fofa_health` reports this version, which rises when an argument changes its meaning.
pub const TOOL_SCHEMA_VERSION: u32 = 1;

pub const HEALTH: &str = "fofa_health";
pub const EXPORT: &str = "fofa_export";
pub const DISCOVER_PLANS: &str = "discover_plans";
pub const CALL_PLAN: &str = "call_plan";

/// No guest may take these names.
pub const HOST_TOOLS: [&str; 4] = [HEALTH, EXPORT, DISCOVER_PLANS, CALL_PLAN];
pub const HOST_ARGUMENTS: [&str; 4] = ["request_id", "task_id", "next_token", "cursor_page"];

/// The policy's name as a plan.
pub const FOFA_PLAN: &str = "fofa";

/// The longest tool name that every client takes.
pub const MAX_NAME_CHARS: usize = 60;

pub fn is_legal_name(name: &str) -> bool {
    let is_allowed = |b: u8| b.is_ascii_alphanumeric() || b == b'_' || b == b'-';
    (1..=MAX_NAME_CHARS).contains(&name.len()) && name.bytes().all(is_allowed)
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolDefinition {
    pub name: String,
    /// The tool takes `next_token` and `cursor_page`.
    pub resumes: bool,
    /// The entry in `tools/list`.
    pub listing: Value,
}

impl ToolDefinition {
    /// A guest's tool, with the host's arguments added to its schema.
    pub fn of_guest(
        name: &str,
        description: &str,
        mut schema: Map<String, Value>,
        read_only: bool,
        resumes: bool,
    ) -> Self {
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            if resumes {
                properties.extend(paging_arguments());
            }
            properties.extend([request_id(), task_id()]);
        }
        Self {
            resumes,
            ..Self::new(name, description, schema.into(), read_only)
        }
    }

    pub fn description(&self) -> &str {
        self.listing["description"].as_str().unwrap_or_default()
    }

    /// A read-only tool of the host's own.
    pub fn of_host(name: &str, description: &str, properties: Value, required: &[&str]) -> Self {
        let mut schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        for (name, id) in [request_id(), task_id()] {
            schema["properties"][name] = id;
        }
        Self::new(name, description, schema, true)
    }

    /// Marks a tool that adds things, and destroys none.
    pub fn writing(mut self) -> Self {
        self.listing["annotations"] = json!({"readOnlyHint": false, "destructiveHint": false});
        self
    }

    /// Marks a tool that may do anything, so that a client asks before it runs.
    pub fn with_any_effect(mut self) -> Self {
        self.listing["annotations"] = json!({"readOnlyHint": false});
        self
    }

    pub fn is_read_only(&self) -> bool {
        self.listing["annotations"]["readOnlyHint"] == true
    }

    pub fn health() -> Self {
        let properties = Map::from_iter([request_id()]);
        Self::new(
            HEALTH,
            "Show this server's accounts, budget, limits and policy. Local and free: it never \
             calls FOFA. Needed only when something has gone wrong.",
            json!({"type": "object", "properties": properties}),
            true,
        )
    }

    fn new(name: &str, description: &str, schema: Value, read_only: bool) -> Self {
        Self {
            name: name.to_owned(),
            resumes: false,
            listing: json!({
                "name": name,
                "description": description,
                "inputSchema": schema,
                "annotations": {"readOnlyHint": read_only},
            }),
        }
    }
}

fn argument(name: &str, kind: &str, default: Value, description: &str) -> (String, Value) {
    let schema = json!({"type": kind, "default": default, "description": description});
    (name.to_owned(), schema)
}

fn request_id() -> (String, Value) {
    argument("request_id", "string", json!(""), "An id for the logs.")
}

fn task_id() -> (String, Value) {
    argument(
        "task_id",
        "string",
        json!("default"),
        "Groups related calls.",
    )
}

fn paging_arguments() -> [(String, Value); 2] {
    [
        argument(
            "next_token",
            "string",
            json!(""),
            "The last result's pagination.next_token. Empty starts a new cursor.",
        ),
        argument(
            "cursor_page",
            "integer",
            json!(1),
            "The last result's pagination.page plus 1.",
        ),
    ]
}
