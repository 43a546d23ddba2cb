//! The built-in inventory guest's manifest, as the guest itself reads it.

use anyhow::Result;
use fofa_base::text::cell;
use serde_json::Value;

use crate::{Manifest, Tool};

pub fn manifest() -> Result<Manifest> {
    let listed: Value =
        serde_json::from_str(include_str!("../../../../guest/inventory/manifest.json"))?;
    let tools = listed["tools"]
        .as_array()
        .into_iter()
        .flatten()
        .map(|tool| Tool {
            name: cell(&tool["name"]),
            description: cell(&tool["description"]),
            input_schema: cell(&tool["input_schema"]),
            read_only: tool["read_only"] == true,
            resumes: false,
        });
    Ok(Manifest {
        name: cell(&listed["name"]),
        version: cell(&listed["version"]),
        category: cell(&listed["category"]),
        description: cell(&listed["description"]),
        instructions: cell(&listed["instructions"]),
        tools: tools.collect(),
        references: Vec::new(),
    })
}
