//! A server's tools from a file: a `tools/list` result, the JSON-RPC response around one, or a bare
//! list of tools.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result};
use fofa_base::text;
use fofa_upstream::Listing;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::configs::document;

pub struct SavedListing {
    pub listing: Listing,
    pub has_more_pages: bool,
    pub tool_lines: HashMap<String, usize>,
}

#[derive(Deserialize)]
struct Wrapper<'a> {
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    instructions: Option<String>,
}

impl SavedListing {
    pub fn read(path: &Path) -> Result<Self> {
        let mut content = text::read_file(path)?;
        if content.trim_start().starts_with('[') {
            content = format!(r#"{{"tools":{content}}}"#);
        }
        let wrapper: Wrapper =
            serde_json::from_str(&content).context("it is not a tools/list result")?;
        let mut listing = Listing::default();
        listing.instructions = wrapper.instructions.unwrap_or_default();
        let next_cursor = listing
            .add_page(wrapper.result.map_or(&content, RawValue::get))
            .map_err(anyhow::Error::msg)?;
        Ok(Self {
            listing,
            has_more_pages: next_cursor.is_some(),
            tool_lines: tool_lines(&content).unwrap_or_default(),
        })
    }
}

fn tool_lines(content: &str) -> Option<HashMap<String, usize>> {
    let root = document::json::parse(content).ok()?;
    let tools = root.get("result").unwrap_or(&root).get("tools")?.children();
    let named = tools
        .iter()
        .filter_map(|tool| Some((tool.get("name")?.text()?.to_owned(), tool.line)));
    Some(named.collect())
}
