//! The parts of `fofa-mcp.toml` that concern plans: components, other servers, topics, the audit.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, ensure};
use fofa_base::tool::FOFA_PLAN;
use fofa_upstream::ServerSettings;
use fofa_upstream::entry::{Entry, split_command};
use serde::Deserialize;

use super::{BudgetSection, Config, GuestSection};

/// A name of this length leaves room for a method in a tool's name.
const MAX_NAME_CHARS: usize = 40;

/// A server that takes longer has hung; no client waits that long.
const MAX_SERVER_TIMEOUT_SEC: f64 = 600.0;

/// Some hundred thousand notes.
const STORE_QUOTA_MIB: f64 = 256.0;

/// About ten million saved assets.
const INVENTORY_QUOTA_MIB: f64 = 4096.0;

/// A month of daily collects.
const KEPT_SNAPSHOTS: usize = 31;

/// A call holds each snapshot of an inventory open, and macOS lets a process open 256 files.
const MAX_KEPT_SNAPSHOTS: usize = 100;

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanSection {
    path: Option<PathBuf>,
    sha256: Option<String>,
    reload: bool,
    settings: toml::Table,
    pub enabled: bool,
    expose: Option<bool>,
    quota_mib: Option<f64>,
    keep_snapshots: Option<usize>,
    /// `path`, `sha256`, `reload` and `settings` move here once the file has been read.
    #[serde(skip)]
    pub guest: GuestSection,
}

impl Default for PlanSection {
    fn default() -> Self {
        Self {
            path: None,
            sha256: None,
            reload: true,
            settings: toml::Table::new(),
            enabled: true,
            expose: None,
            quota_mib: None,
            keep_snapshots: None,
            guest: GuestSection::default(),
        }
    }
}

impl PlanSection {
    pub(super) fn resolve(&mut self, name: &str) -> Result<()> {
        // The name is also a file's, also where letter case tells no files apart.
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "_-".contains(c);
        check_name(name, is_allowed, "lower-case letters, digits, `_` or `-`")?;
        ensure!(
            self.quota_mib.is_none_or(|mib| mib > 0.0),
            "quota_mib must be above 0"
        );
        if let Some(count) = self.keep_snapshots {
            ensure!(
                name == fofa_inventory::PLAN,
                "only inventories have keep_snapshots"
            );
            ensure!(
                (2..=MAX_KEPT_SNAPSHOTS).contains(&count),
                "keep_snapshots must be from 2 to {MAX_KEPT_SNAPSHOTS}"
            );
        }
        self.guest = GuestSection {
            path: self.path.take(),
            sha256: self.sha256.take(),
            reload: self.reload,
            settings: std::mem::take(&mut self.settings),
        };
        Ok(())
    }

    pub fn is_exposed(&self) -> bool {
        self.expose.unwrap_or(false)
    }

    /// Unlike other plans, the inventory's tools are listed unless the section says otherwise.
    pub fn is_exposed_as_inventory(&self) -> bool {
        self.expose.unwrap_or(true)
    }

    pub fn quota_bytes(&self) -> u64 {
        bytes(self.quota_mib.unwrap_or(STORE_QUOTA_MIB))
    }

    pub fn inventory_settings(&self, config: &Config) -> fofa_inventory::Settings {
        fofa_inventory::Settings {
            quota_bytes: bytes(self.quota_mib.unwrap_or(INVENTORY_QUOTA_MIB)),
            kept_snapshots: self.keep_snapshots.unwrap_or(KEPT_SNAPSHOTS),
            call_timeout: config.settings.fofa.call_timeout,
            demo_time: config.demo_time,
        }
    }
}

fn bytes(mib: f64) -> u64 {
    (mib * f64::from(1 << 20)) as u64
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSection {
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub url: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub description: String,
    pub enabled: bool,
    pub expose: bool,
    #[serde(alias = "timeout")]
    pub timeout_sec: f64,
}

impl Default for ServerSection {
    fn default() -> Self {
        Self {
            command: None,
            args: Vec::new(),
            env: BTreeMap::new(),
            url: None,
            headers: BTreeMap::new(),
            description: String::new(),
            enabled: true,
            expose: false,
            timeout_sec: 30.0,
        }
    }
}

impl ServerSection {
    /// The server starts in the config's folder, so that relative paths start there.
    pub fn settings(&self, name: &str, config_path: &Path) -> ServerSettings {
        let command = self
            .command
            .iter()
            .flat_map(|line| split_command(line.trim()));
        let entry = Entry {
            name: name.to_owned(),
            file: config_path.to_owned(),
            words: command.chain(self.args.clone()).collect(),
            env: self.env.clone().into_iter().collect(),
            url: self.url.clone(),
            headers: self.headers.clone().into_iter().collect(),
            project: config_path.parent().map(Path::to_owned),
            ..Entry::default()
        };
        ServerSettings {
            entry,
            description: self.description.clone(),
            timeout: Duration::from_secs_f64(self.timeout_sec),
        }
    }

    pub fn is_same_server(&self, other: &Self) -> bool {
        (&self.command, &self.args, &self.env) == (&other.command, &other.args, &other.env)
            && (&self.url, &self.headers) == (&other.url, &other.headers)
    }

    pub(super) fn check(&self, name: &str) -> Result<()> {
        check_name(
            name,
            |c| c.is_alphanumeric() || "._- ".contains(c),
            "letters, digits, spaces or `._-`",
        )?;
        let is_local = self.command.as_ref().is_some_and(|c| !c.trim().is_empty())
            && self.url.is_none()
            && self.headers.is_empty();
        let is_remote = self.url.is_some()
            && self.command.is_none()
            && self.args.is_empty()
            && self.env.is_empty();
        ensure!(
            is_local || is_remote,
            "give either command (with args and env) or url (with headers)"
        );
        ensure!(
            self.timeout_sec > 0.0 && self.timeout_sec <= MAX_SERVER_TIMEOUT_SEC,
            "timeout_sec must be above 0, up to {MAX_SERVER_TIMEOUT_SEC}"
        );
        Ok(())
    }
}

/// What a topic leaves unsaid is allowed.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TopicSection {
    pub allow: Option<Vec<AllowPattern>>,
    pub inbound: Option<bool>,
    pub outbound: Option<bool>,
    pub budget: BudgetSection,
    /// These replace the keys of `[policy.settings]`.
    pub settings: toml::Table,
}

/// `PLAN:METHOD`, with wildcards. `PLAN` alone stands for all its methods.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct AllowPattern {
    pub plan: glob::Pattern,
    pub method: glob::Pattern,
}

impl TryFrom<String> for AllowPattern {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let (plan, method) = text.split_once(':').unwrap_or((&text, "*"));
        let parse = |part: &str| {
            glob::Pattern::new(part.trim())
                .ok()
                .filter(|p| !p.as_str().is_empty())
        };
        let (plan, method) = parse(plan)
            .zip(parse(method))
            .ok_or("a pattern looks like \"files:read_*\"")?;
        Ok(Self { plan, method })
    }
}

#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct AuditSection {
    /// Unless this is set, the audit is on once a plan or server is configured.
    pub enabled: Option<bool>,
    pub path: Option<PathBuf>,
    /// Keep redacted arguments and results.
    pub keep_content: bool,
    /// 0 keeps records for ever.
    pub retention_days: u16,
    /// Also write each record to stderr, for a collector.
    pub log: bool,
}

impl Default for AuditSection {
    fn default() -> Self {
        Self {
            enabled: None,
            path: None,
            keep_content: false,
            retention_days: 90,
            log: false,
        }
    }
}

fn check_name(name: &str, is_allowed: impl Fn(char) -> bool, rule: &str) -> Result<()> {
    ensure!(name != FOFA_PLAN, "that name is the policy's");
    let is_legal =
        (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && name.chars().all(is_allowed);
    ensure!(is_legal, "a name takes 1 to {MAX_NAME_CHARS} {rule}");
    Ok(())
}
