//! The parts of `fofa-mcp.toml` that concern plans: components, topics and the audit.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use fofa_base::tool::FOFA_PLAN;
use serde::Deserialize;

use super::{BudgetSection, GuardSection, GuestSection};

/// A name of this length leaves room for a method in a tool's name.
const MAX_NAME_CHARS: usize = 40;

/// `[plans.NAME]`. The extension that loads the plan supplies the defaults of the optional keys.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlanSection {
    path: Option<PathBuf>,
    sha256: Option<String>,
    reload: bool,
    settings: toml::Table,
    pub enabled: bool,
    pub expose: Option<bool>,
    quota_mib: Option<f64>,
    pub keep_snapshots: Option<usize>,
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
        self.guest = GuestSection {
            path: self.path.take(),
            sha256: self.sha256.take(),
            reload: self.reload,
            settings: std::mem::take(&mut self.settings),
            guards: Vec::new(),
        };
        Ok(())
    }

    pub fn quota_bytes(&self, default_mib: f64) -> u64 {
        (self.quota_mib.unwrap_or(default_mib) * f64::from(1 << 20)) as u64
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
    /// These run after the policy's own guards.
    pub guards: Vec<GuardSection>,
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

pub(super) fn check_name(name: &str, is_allowed: impl Fn(char) -> bool, rule: &str) -> Result<()> {
    ensure!(name != FOFA_PLAN, "that name is the policy's");
    let is_legal =
        (1..=MAX_NAME_CHARS).contains(&name.chars().count()) && name.chars().all(is_allowed);
    ensure!(is_legal, "a name takes 1 to {MAX_NAME_CHARS} {rule}");
    Ok(())
}
