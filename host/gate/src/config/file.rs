//! `fofa-mcp.toml`: what runs, with what settings, and who may call it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::plans::{AuditSpec, PlanSpec, ServerSpec, TopicSpec};
use crate::keys::Keys;
use crate::text;

/// Where the file is looked for.
#[derive(Clone)]
pub struct ConfigPath {
    pub path: PathBuf,
    /// The operator named it, so its absence is an error.
    pub is_required: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    pub policy: GuestSpec,
    pub plans: BTreeMap<String, PlanSpec>,
    pub servers: BTreeMap<String, ServerSpec>,
    pub topics: BTreeMap<String, TopicSpec>,
    pub audit: AuditSpec,
    /// There is no file, or nothing but comments in it.
    #[serde(skip)]
    pub is_blank: bool,
}

/// Which component to run, and how.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuestSpec {
    /// None for the built-in one.
    pub path: Option<PathBuf>,
    pub sha256: Option<String>,
    pub reload: bool,
    pub(super) settings: toml::Table,
}

impl Default for GuestSpec {
    fn default() -> Self {
        Self {
            path: None,
            sha256: None,
            reload: true,
            settings: toml::Table::new(),
        }
    }
}

/// What the command line says about the policy's path.
pub enum PolicyChoice {
    Configured,
    /// `--policy`. The configured digest still applies.
    Flag(PathBuf),
    /// A file that is only being looked at, perhaps in order to learn its digest.
    Candidate(PathBuf),
}

impl PolicyChoice {
    pub fn applied_to(&self, mut file: ConfigFile) -> ConfigFile {
        match self {
            Self::Configured => {}
            Self::Flag(path) => file.policy.path = Some(path.clone()),
            // By itself: no plan starts, no topic hides a tool, and nothing is recorded.
            Self::Candidate(path) => {
                let policy = GuestSpec {
                    path: Some(path.clone()),
                    sha256: None,
                    ..file.policy
                };
                file = ConfigFile {
                    policy,
                    ..ConfigFile::default()
                };
            }
        }
        file
    }
}

impl ConfigFile {
    pub fn read(location: &ConfigPath, keys: &Keys) -> Result<Self> {
        let path = &location.path;
        let content = match text::read_file(path) {
            // A link whose target is gone is a config that is missing, not the lack of one.
            Err(error)
                if error.kind() == ErrorKind::NotFound
                    && !location.is_required
                    && !path.is_symlink() =>
            {
                String::new()
            }
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let folder = path.parent().unwrap_or(Path::new(""));
        Self::parse(&content, folder, keys).with_context(|| path.display().to_string())
    }

    fn parse(content: &str, folder: &Path, keys: &Keys) -> Result<Self> {
        // First, since the parser's messages may quote a value. Then as it parses, since TOML has
        // more ways to spell a key than the raw text gives away.
        refuse_key(content, keys)?;
        if let Ok(table) = toml::from_str(content) {
            refuse_key(&table_to_json(&table).to_string(), keys)?;
        }
        let mut file: Self = match toml::from_str(content) {
            Ok(file) => file,
            Err(error) => bail!(text::toml_mistake(content, &error)),
        };
        file.is_blank = content
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line.starts_with('#'));
        file.policy.settle(folder).context("[policy]")?;
        for (name, plan) in &mut file.plans {
            let settled = plan.settle(name).and_then(|()| plan.guest.settle(folder));
            settled.with_context(|| format!("[plans.{name}]"))?;
        }
        for (name, server) in &file.servers {
            ensure!(
                !file.plans.contains_key(name),
                "`{name}` is both a plan and a server"
            );
            server
                .check(name)
                .with_context(|| format!("[servers.{name}]"))?;
        }
        file.audit.path = file.audit.path.map(|path| folder.join(path));
        Ok(file)
    }
}

impl GuestSpec {
    fn settle(&mut self, folder: &Path) -> Result<()> {
        self.path = self.path.take().map(|path| folder.join(path));
        if let Some(digest) = &mut self.sha256 {
            ensure!(
                digest.len() == 64 && digest.bytes().all(|b| b.is_ascii_hexdigit()),
                "sha256 must be 64 hexadecimal digits, as `fofa-mcp policy show` prints them"
            );
            digest.make_ascii_lowercase();
        }
        Ok(())
    }

    pub fn settings_json(&self) -> String {
        table_to_json(&self.settings).to_string()
    }
}

fn refuse_key(text: &str, keys: &Keys) -> Result<()> {
    ensure!(
        !keys.occur_in(text),
        "it holds a FOFA key. A key belongs in FOFA_KEY and nowhere else."
    );
    Ok(())
}

fn table_to_json(table: &toml::Table) -> Value {
    let entries = table
        .iter()
        .map(|(name, value)| (name.clone(), to_json(value)));
    Map::from_iter(entries).into()
}

/// serde would turn a date into an object with a private key.
fn to_json(value: &toml::Value) -> Value {
    match value {
        toml::Value::Datetime(date) => date.to_string().into(),
        toml::Value::Array(items) => items.iter().map(to_json).collect(),
        toml::Value::Table(table) => table_to_json(table),
        scalar => json!(scalar),
    }
}
