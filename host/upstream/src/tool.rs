//! Another server's tools, as it listed them.

use std::collections::HashSet;

use fofa_base::surrogates;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::canonical;
use super::pins::{Pin, Pins, snapshot};
use super::required_order::Template;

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
    /// The hashed text, with the names in each `required` sorted.
    template: Template,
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
        let template = canonical::template(&tree);
        let definition = Value::from(tree);
        Ok(Self {
            name: definition["name"].as_str().unwrap_or_default().to_owned(),
            hash: template.hash(),
            definition,
            template: template.sorted(),
        })
    }

    pub fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default()
    }

    /// The hash that a pin needs beside [`Self::hash`], where `required` has too many orders to search.
    pub(crate) fn sorted_hash(&self) -> Option<String> {
        (!self.template.is_searchable()).then(|| self.template.hash())
    }

    /// Two listings of a tool have the same identity if they differ at most in the order of `required`.
    pub(crate) fn identity(&self) -> (&Template, &Value) {
        (&self.template, &self.definition["title"])
    }

    fn is_reordering_of(&self, pin: &Pin) -> bool {
        // The snapshot, where there is one, spares most changed tools the search.
        let may_be_same = || pin.schema.is_null() || pin.schema == snapshot::of(&self.definition);
        *pin.sorted_hash.as_ref().unwrap_or(&pin.hash) == self.template.hash()
            || (may_be_same() && self.template.has_order_with(&pin.hash))
    }
}

#[derive(Clone, Debug, Default)]
pub struct Listing {
    pub tools: Vec<RemoteTool>,
    pub instructions: String,
    /// The server's greeting named its capabilities, and `tools` was not among them.
    pub lacks_tools_capability: bool,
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
    /// Adds one `tools/list` result, and returns the cursor of the next, if there is one.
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
        Ok(Some(page.next_cursor).filter(|cursor| !cursor.is_null()))
    }

    /// Drops the tools from index `start` on that were listed before it, and says whether any is left.
    pub(crate) fn drop_repeats_from(&mut self, start: usize) -> bool {
        let mut later = self.tools.split_off(start);
        let known: HashSet<_> = self.tools.iter().map(RemoteTool::identity).collect();
        later.retain(|tool| !known.contains(&tool.identity()));
        self.tools.append(&mut later);
        self.tools.len() > start
    }

    /// Gives each tool that differs from its pin only in the order of `required` the pinned hash.
    pub fn align_with(&mut self, pins: &Pins) {
        for tool in &mut self.tools {
            let other = pins.get(&tool.name).filter(|pin| pin.hash != tool.hash);
            if let Some(pin) = other.filter(|pin| tool.is_reordering_of(pin)) {
                tool.hash.clone_from(&pin.hash);
            }
        }
    }

    pub fn names(&self) -> HashSet<&str> {
        self.tools.iter().map(|tool| tool.name.as_str()).collect()
    }
}
