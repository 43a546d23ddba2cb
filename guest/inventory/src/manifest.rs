//! The tools. They are data, so that the host can list them without loading this component.

use serde::Deserialize;
use serde_json::Value;

use crate::wit::{Manifest, Result, Tool, stored};

#[derive(Deserialize)]
struct Listed {
    name: String,
    version: String,
    category: String,
    description: String,
    instructions: String,
    tools: Vec<ListedTool>,
}

#[derive(Deserialize)]
struct ListedTool {
    name: String,
    description: String,
    read_only: bool,
    input_schema: Value,
}

fn listed() -> Result<Listed> {
    stored(include_str!("../manifest.json"))
}

pub fn read() -> Result<Manifest> {
    let listed = listed()?;
    let tools = listed.tools.into_iter().map(|tool| Tool {
        name: tool.name,
        description: tool.description,
        input_schema: tool.input_schema.to_string(),
        read_only: tool.read_only,
        resumes: false,
    });
    Ok(Manifest {
        name: listed.name,
        version: listed.version,
        category: listed.category,
        description: listed.description,
        instructions: listed.instructions,
        tools: tools.collect(),
        references: Vec::new(),
    })
}

/// The names of a listed tool's arguments.
pub fn parameters(tool: &str) -> Result<Option<Vec<String>>> {
    let found = listed()?.tools.into_iter().find(|known| known.name == tool);
    Ok(found.and_then(|tool| {
        let properties = tool.input_schema["properties"].as_object()?;
        Some(properties.keys().cloned().collect())
    }))
}
