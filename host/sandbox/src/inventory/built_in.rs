//! The built-in inventory guest's manifest, read from the file that the guest embeds. Every start lists
//! the inventory's tools, and asking the guest for them would mean compiling it first.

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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use crate::embedded::INVENTORY;
    use crate::inventory::InventoryComponent;
    use crate::{GuestSpec, Sandbox, Settings};

    #[tokio::test]
    async fn the_manifest_is_the_guests_own_and_needs_no_compiling() {
        let settings = Settings {
            time_limit: Duration::from_secs(60),
            code_cache: None,
        };
        let sandbox = Sandbox::new(&settings).unwrap();
        let load = async |sha256| {
            let spec = GuestSpec {
                path: None,
                sha256,
                settings: "{}".to_owned(),
            };
            let loaded = InventoryComponent::load(&sandbox, &spec, None, &|_| String::new()).await;
            loaded.unwrap().unwrap()
        };
        let from_file = load(None).await;
        let from_guest = load(Some(INVENTORY.sha256.to_owned())).await;
        assert!(!from_file.guest.initialized());
        assert!(from_guest.guest.initialized());
        assert!(from_file.description == from_guest.description);
    }
}
