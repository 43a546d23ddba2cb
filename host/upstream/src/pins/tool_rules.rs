//! What is wrong with one server's tools, taken by themselves.

use std::collections::HashMap;

use fofa_base::screening::{self, INSTRUCTIONS};
use fofa_base::text;

use super::{Finding, Severity, Subject};
use crate::{Listing, RemoteTool};

pub const DUPLICATE_NAME: &str = "tool.duplicate-name";

pub fn check(server: &str, listing: &Listing) -> Vec<Finding> {
    let names = listing.names();
    let mut findings = Vec::new();
    let mut add = |mut finding: Finding, subject: Subject| {
        finding.server = Some(server.to_owned());
        findings.push(finding.at(&subject.tool).about(subject));
    };
    let mut copies = HashMap::new();
    for tool in &listing.tools {
        for found in screening::tool(&tool.definition, &names) {
            add(found.into(), subject(server, tool));
        }
        let count = copies
            .entry(&tool.name)
            .and_modify(|count| *count += 1)
            .or_insert(1);
        if *count == 2 && !tool.name.is_empty() {
            let detail = "Clients differ in which copy they show, and which they call.";
            let title = "the server lists this name more than once";
            add(
                Finding::new(DUPLICATE_NAME, Severity::Low, title, detail),
                subject(server, tool),
            );
        }
    }
    for found in screening::instructions(&listing.instructions, &names) {
        let instructions = Subject {
            server: server.to_owned(),
            tool: INSTRUCTIONS.to_owned(),
            hash: text::sha256(&listing.instructions),
            title: Default::default(),
        };
        add(found.into(), instructions);
    }
    findings
}

pub fn subject(server: &str, tool: &RemoteTool) -> Subject {
    Subject {
        server: server.to_owned(),
        tool: tool.name.clone(),
        hash: tool.hash.clone(),
        title: tool.definition["title"].clone(),
    }
}
