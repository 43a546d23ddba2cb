//! Which of a server's tools may be used. This is the whole rule, and it is pure.

use std::collections::BTreeMap;
use std::sync::Arc;

use fofa_keys::scrub;
use serde_json::Value;

use super::{Finding, Lockfile, Severity, tool_rules};
use crate::{Listing, RemoteTool};

/// Lower findings are matters of style, which honest servers have too. Of a name that is listed
/// twice, nobody can tell which copy would run.
pub fn withholds(finding: &Finding) -> bool {
    finding.severity >= Severity::Medium || finding.rule == tool_rules::DUPLICATE_NAME
}

/// A listing with its findings. Screening takes a while, so it is done once for each.
pub struct Screened {
    pub listing: Listing,
    findings: Vec<Finding>,
}

impl Screened {
    pub fn new(server: &str, listing: Listing) -> Self {
        let mut findings = tool_rules::check(server, &listing);
        findings.retain(withholds);
        Self { listing, findings }
    }
}

/// What the operator has approved of one server.
#[derive(Clone)]
pub struct Grant {
    /// Each tool's hash.
    pub pins: BTreeMap<String, String>,
    /// The lockfile as it was at the start, and as it is now.
    locks: [Arc<Lockfile>; 2],
}

pub struct Vetted {
    pub name: String,
    /// The tool's definition, or why it is withheld. The reason never quotes the server.
    pub verdict: Result<Value, String>,
}

impl Grant {
    pub fn new(server: &str, lock: &Arc<Lockfile>) -> Self {
        let pins = lock.servers.get(server).into_iter().flatten();
        Self {
            pins: pins
                .map(|(tool, pin)| (tool.clone(), pin.hash.clone()))
                .collect(),
            locks: [lock.clone(), lock.clone()],
        }
    }

    /// Drops what `lock` no longer approves, and adds nothing new.
    pub fn narrow(&mut self, server: &str, lock: &Arc<Lockfile>) {
        let now = Self::new(server, lock);
        self.pins
            .retain(|tool, hash| now.pins.get(tool) == Some(hash));
        self.locks[1] = lock.clone();
    }

    pub(crate) fn vet(&self, screened: &Screened, tool: &RemoteTool) -> Vetted {
        let again = "The operator can review it with `fofa-mcp servers pin`, then restart.";
        let is_accepted = |finding: &Finding| self.locks.iter().all(|lock| lock.accepts(finding));
        let about_it = screened
            .findings
            .iter()
            .filter(|f| f.location.as_ref() == Some(&tool.name));
        let rules: Vec<_> = about_it
            .filter(|f| !is_accepted(f))
            .map(|f| f.rule)
            .collect();
        let verdict = match self.pins.get(&tool.name) {
            None => Err(format!("it is new, and not pinned. {again}")),
            Some(hash) if *hash != tool.hash => {
                Err(format!("it has changed since it was pinned. {again}"))
            }
            Some(_) if !rules.is_empty() => Err(format!(
                "it seems to be poisoned ({}). {again}",
                rules.join(", ")
            )),
            Some(_) => {
                let mut definition = tool.definition.clone();
                scrub::remove_keys(&mut definition);
                Ok(definition)
            }
        };
        Vetted {
            name: tool.name.clone(),
            verdict,
        }
    }
}
