//! The links to other servers' resources that a principal has been given. It can read no others.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use fofa_base::sync::lock;
use fofa_base::{Call, Principal, text};
use serde_json::Value;

/// A conversation follows recent links, and this many take under a megabyte.
const MAX_LINKS: usize = 4096;

/// The tool whose result held a link.
pub struct Source {
    pub plan: String,
    pub method: String,
}

/// The newest link is last. A URI can have any length, so its hash stands for it.
#[derive(Default)]
pub struct Links(Mutex<VecDeque<(String, Arc<Source>)>>);

impl Links {
    pub fn of(principal: &Principal) -> Arc<Self> {
        principal.state(Self::default)
    }

    /// Notes the links in a tool's `result`, in place of the oldest.
    pub fn remember(&self, call: &Call, result: &Value) {
        let source = Arc::new(Source {
            plan: call.plan.clone(),
            method: call.method.clone(),
        });
        let blocks = result["content"].as_array().into_iter().flatten();
        let uris = blocks
            .filter(|block| block["type"] == "resource_link")
            .filter_map(|link| link["uri"].as_str());
        let mut links = lock(&self.0);
        links.extend(
            uris.take(MAX_LINKS)
                .map(|uri| (text::sha256(uri), source.clone())),
        );
        let surplus = links.len().saturating_sub(MAX_LINKS);
        links.drain(..surplus);
    }

    /// Of several tools that have given the same URI, the last one counts.
    pub fn source(&self, uri: &str) -> Option<Arc<Source>> {
        let wanted = text::sha256(uri);
        let links = lock(&self.0);
        let found = links.iter().rfind(|(hash, _)| *hash == wanted);
        found.map(|(_, source)| source.clone())
    }
}
