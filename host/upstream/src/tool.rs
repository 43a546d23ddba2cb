//! Another server's tools, as it listed them.

use std::collections::HashSet;

use fofa_base::{surrogates, text};
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::canonical;

/// The largest real servers have a few hundred.
const MAX_TOOLS: usize = 5000;

/// This bounds all pages together. The largest real listings have well under a megabyte.
const MAX_LISTING_BYTES: usize = 8 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct RemoteTool {
    /// The name is empty where the tool has none.
    pub name: String,
    pub hash: String,
    pub definition: Value,
}

impl RemoteTool {
    fn parse(raw: &RawValue) -> Result<Self, String> {
        let json = surrogates::repair(raw.get());
        let parsed =
            jsonc_parser::parse_to_ast(&json, &CollectOptions::default(), &ParseOptions::default());
        let tree = parsed
            .map_err(|error| format!("a tool is not usable JSON: {error}"))?
            .value;
        let tree = tree.ok_or("a tool is empty")?;
        let hash = text::sha256(canonical::text(&tree));
        let definition = Value::from(tree);
        Ok(Self {
            name: definition["name"].as_str().unwrap_or_default().to_owned(),
            hash,
            definition,
        })
    }

    pub fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub tools: Vec<RemoteTool>,
    pub instructions: String,
    bytes: usize,
}

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(borrow)]
    tools: Vec<&'a RawValue>,
    #[serde(default, rename = "nextCursor")]
    next_cursor: Value,
}

impl Listing {
    /// Adds one `tools/list` result, and gives the cursor of the next, if there is one.
    pub fn add_page(&mut self, result: &str) -> Result<Option<Value>, String> {
        self.bytes += result.len();
        if self.bytes > MAX_LISTING_BYTES {
            return Err(format!(
                "its tool list is larger than {} MiB",
                MAX_LISTING_BYTES >> 20
            ));
        }
        let page: Page = serde_json::from_str(result).map_err(|_| "it gave no list of `tools`")?;
        if self.tools.len() + page.tools.len() > MAX_TOOLS {
            return Err(format!("it lists more than {MAX_TOOLS} tools"));
        }
        for raw in page.tools {
            self.tools.push(RemoteTool::parse(raw)?);
        }
        Ok(Some(page.next_cursor).filter(|cursor| !cursor.is_null() && cursor != ""))
    }

    pub fn names(&self) -> HashSet<&str> {
        self.tools.iter().map(|tool| tool.name.as_str()).collect()
    }
}
