//! `mcpwarden.lock`. This is a stored format, shared with mcpwarden, which ignores the keys
//! that we add. They are written only where they hold something.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fofa_base::{files, text};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Finding;
use super::finding::Subject;
use super::snapshot;
use crate::Listing;

pub const DEFAULT_NAME: &str = "mcpwarden.lock";
const VERSION: u64 = 2;

pub type Pins = BTreeMap<String, Pin>;

#[derive(Clone, Serialize, Deserialize)]
pub struct Lockfile {
    /// The version that the file had when it was read.
    #[serde(default = "current_version")]
    pub version: u64,
    #[serde(default)]
    pub servers: BTreeMap<String, Pins>,
    /// The hash of each server's instructions.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub instructions: BTreeMap<String, String>,
    /// The digest of how each server is started. Without one, any launch goes with its pins.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub launches: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    accepted: Vec<Acceptance>,
    /// Other programs' keys are kept.
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "StoredPin")]
pub struct Pin {
    pub hash: String,
    /// The snapshot from which a change is explained. Null if it came from version 1.
    pub schema: Value,
    /// The hash with each `required` sorted, where that has too many orders to search.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sorted_hash: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredPin {
    Version1(String),
    Version2 {
        hash: String,
        #[serde(default)]
        schema: Value,
        sorted_hash: Option<String>,
    },
}

impl From<StoredPin> for Pin {
    fn from(stored: StoredPin) -> Self {
        match stored {
            StoredPin::Version1(hash) => Self {
                hash,
                schema: Value::Null,
                sorted_hash: None,
            },
            StoredPin::Version2 {
                hash,
                schema,
                sorted_hash,
            } => Self {
                hash,
                schema,
                sorted_hash,
            },
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Acceptance {
    rule: String,
    #[serde(flatten)]
    subject: Subject,
}

fn current_version() -> u64 {
    VERSION
}

impl Default for Lockfile {
    fn default() -> Self {
        Self {
            version: VERSION,
            servers: BTreeMap::new(),
            instructions: BTreeMap::new(),
            launches: BTreeMap::new(),
            accepted: Vec::new(),
            unknown: Map::new(),
        }
    }
}

impl Lockfile {
    /// Returns `None` if there is no such file.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        let unusable = || format!("the lockfile {} cannot be used", path.display());
        let content = match text::read_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.with_context(unusable)?,
        };
        let json: Map<String, Value> = serde_json::from_str(&content).with_context(unusable)?;
        let version = json.get("version").cloned().unwrap_or(VERSION.into());
        ensure!(
            version == 1 || version == VERSION,
            "{}: it has version {version}, not 1 or 2",
            unusable()
        );
        serde_json::from_value(json.into())
            .map(Some)
            .with_context(unusable)
    }

    /// Changes the file as it is now, or makes it, while no other process can. Nothing is saved if
    /// `change` fails. Others wait for it, so contact the servers first.
    pub fn update<T>(path: &Path, change: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let _lock = files::lock(path)?;
        let mut lockfile = Self::load(path)?.unwrap_or_default();
        let outcome = change(&mut lockfile)?;
        lockfile.version = VERSION;
        let json = serde_json::to_string_pretty(&lockfile)? + "\n";
        files::replace(path, json.as_bytes())?;
        Ok(outcome)
    }

    /// Replaces one server's pins, and returns their number.
    pub fn pin(&mut self, server: &str, listing: &Listing) -> usize {
        let mut pins = Pins::new();
        for tool in listing.tools.iter().filter(|tool| !tool.name.is_empty()) {
            let schema = snapshot::of(&tool.definition);
            pins.insert(
                tool.name.clone(),
                Pin {
                    hash: tool.hash.clone(),
                    schema,
                    sorted_hash: tool.sorted_hash(),
                },
            );
        }
        self.instructions.remove(server);
        if !listing.instructions.is_empty() {
            self.instructions
                .insert(server.to_owned(), text::sha256(&listing.instructions));
        }
        let count = pins.len();
        self.servers.insert(server.to_owned(), pins);
        count
    }

    /// Whether `server` was pinned with another command, arguments, URL or sandbox.
    pub fn has_other_launch(&self, server: &str, launch_digest: &str) -> bool {
        let pinned = self.launches.get(server);
        pinned.is_some_and(|pinned| pinned != launch_digest)
    }

    pub fn retain_servers(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.servers.retain(|server, _| is_kept(server));
        self.instructions.retain(|server, _| is_kept(server));
        self.launches.retain(|server, _| is_kept(server));
    }

    pub fn accept(&mut self, finding: &Finding) {
        for acceptance in acceptances(finding) {
            if !self.accepted.contains(&acceptance) {
                self.accepted.push(acceptance);
            }
        }
    }

    pub fn accepts(&self, finding: &Finding) -> bool {
        !finding.subjects.is_empty() && acceptances(finding).all(|a| self.accepted.contains(&a))
    }
}

fn acceptances(finding: &Finding) -> impl Iterator<Item = Acceptance> {
    finding.subjects.iter().map(|subject| Acceptance {
        rule: finding.rule.to_owned(),
        subject: subject.clone(),
    })
}
