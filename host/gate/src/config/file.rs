//! `fofa-mcp.toml`: what runs, with what settings, and who may call it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fofa_base::text;
use fofa_sandbox::GuestSpec;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use toml::de::{DeTable, DeValue};

use super::guards::{self, GuardSection};
use super::plans::{AuditSection, PlanSection, TopicSection};
use super::{BudgetSection, DEFAULT_TOPIC, HttpSection, ServerSection, WatchSection};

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
    pub policy: GuestSection,
    pub plans: BTreeMap<String, PlanSection>,
    pub servers: BTreeMap<String, ServerSection>,
    pub topics: BTreeMap<String, TopicSection>,
    pub audit: AuditSection,
    pub budget: BudgetSection,
    pub http: HttpSection,
    pub feeds: FeedsSection,
    pub alerts: BTreeMap<String, fofa_alerts::Destination>,
    pub watch: Vec<WatchSection>,
    /// There is no file, or nothing but comments in it.
    #[serde(skip)]
    pub is_blank: bool,
    /// The file's text, in which a setting that a guest refuses can be found.
    #[serde(skip)]
    content: String,
}

/// Where `fofa-mcp feeds update` fetches each feed, if not from its publisher.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FeedsSection {
    pub kev: Option<String>,
    pub endoflife: Option<String>,
}

/// Which component to run, and how.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GuestSection {
    /// Without a path, the built-in component runs.
    pub path: Option<PathBuf>,
    pub sha256: Option<String>,
    pub reload: bool,
    pub settings: toml::Table,
    /// Only the policy has guards.
    pub guards: Vec<GuardSection>,
}

impl Default for GuestSection {
    fn default() -> Self {
        Self {
            path: None,
            sha256: None,
            reload: true,
            settings: toml::Table::new(),
            guards: Vec::new(),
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
    /// The built-in policy, and nothing else of the file.
    BuiltIn,
}

impl PolicyChoice {
    pub(super) fn path(&self) -> Option<&Path> {
        match self {
            Self::Configured | Self::BuiltIn => None,
            Self::Flag(path) | Self::Candidate(path) => Some(path),
        }
    }

    /// The config file, as this choice leaves it.
    pub fn read(&self, location: &ConfigPath) -> Result<ConfigFile> {
        if matches!(self, Self::BuiltIn) {
            return Ok(ConfigFile::default());
        }
        let mut file = ConfigFile::read(location)?;
        match self {
            Self::Configured | Self::BuiltIn => {}
            Self::Flag(path) => file.policy.path = Some(path.clone()),
            // The policy stands by itself: no plan or guard runs, no topic hides a tool, and
            // nothing is recorded.
            Self::Candidate(path) => {
                let policy = GuestSection {
                    path: Some(path.clone()),
                    sha256: None,
                    guards: Vec::new(),
                    ..file.policy
                };
                file = ConfigFile {
                    policy,
                    ..ConfigFile::default()
                };
            }
        }
        Ok(file)
    }
}

impl ConfigFile {
    pub fn read(location: &ConfigPath) -> Result<Self> {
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
        Self::parse(&content, folder).with_context(|| path.display().to_string())
    }

    pub(crate) fn parse(content: &str, folder: &Path) -> Result<Self> {
        // First, since the parser's messages may quote a value. Then as it parses, since TOML has
        // more ways to spell a key than the raw text gives away.
        refuse_key(content)?;
        if let Ok(table) = toml::from_str(content) {
            refuse_key(&table_to_json(&table).to_string())?;
        }
        let mut file: Self = match toml::from_str(content) {
            Ok(file) => file,
            Err(error) => bail!(text::toml_error(content, &error)),
        };
        content.clone_into(&mut file.content);
        file.is_blank = content
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line.starts_with('#'));
        file.policy.resolve(folder).context("[policy]")?;
        guards::resolve(&mut file.policy.guards, folder).context("[[policy.guards]]")?;
        for (name, topic) in &mut file.topics {
            guards::resolve(&mut topic.guards, folder)
                .with_context(|| format!("[[topics.{name}.guards]]"))?;
        }
        for (name, plan) in &mut file.plans {
            let resolved = plan.resolve(name).and_then(|()| plan.guest.resolve(folder));
            resolved.with_context(|| format!("[plans.{name}]"))?;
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
        for (name, destination) in &file.alerts {
            ensure!(!name.is_empty(), "each [alerts.NAME] needs a name");
            destination
                .check()
                .with_context(|| format!("[alerts.{name}]"))?;
        }
        for WatchSection { topic, .. } in &file.watch {
            ensure!(
                file.has_topic(topic),
                "[[watch]] names the topic `{topic}`, and there is no [topics.{topic}]"
            );
        }
        file.audit.path = file.audit.path.map(|path| folder.join(path));
        let mut http = std::mem::take(&mut file.http);
        http.resolve(folder, |topic| file.has_topic(topic))
            .context("[http]")?;
        Ok(Self { http, ..file })
    }

    /// The line of the value at `path`, or of the nearest one above it that there is. A step into a
    /// list is a number from 0.
    pub fn line_of<'a>(&self, path: impl IntoIterator<Item = &'a str>) -> Option<usize> {
        let root = DeValue::Table(DeTable::parse(&self.content).ok()?.into_inner());
        let mut value = &root;
        let mut offset = None;
        for step in path {
            let by_place = || value.get(step.parse::<usize>().ok()?);
            let Some(inner) = value.get(step).or_else(by_place) else {
                break;
            };
            offset = Some(inner.span().start);
            value = inner.get_ref();
        }
        Some(text::line_number(&self.content, offset?))
    }

    /// The policy's guards, then those of each topic.
    pub fn guards(&self) -> impl Iterator<Item = &GuestSection> {
        let of_topics = self.topics.values().flat_map(|topic| &topic.guards);
        self.policy
            .guards
            .iter()
            .chain(of_topics)
            .map(|guard| &guard.guest)
    }

    pub fn component_paths(&self) -> impl Iterator<Item = &Path> {
        let plans = self.plans.values().map(|plan| &plan.guest);
        let guests = plans.chain([&self.policy]).chain(self.guards());
        guests.filter_map(|guest| guest.path.as_deref())
    }

    /// Whether the file names topics, and none of them is the default one.
    pub fn lacks_default_topic(&self) -> bool {
        !self.topics.is_empty() && !self.topics.contains_key(DEFAULT_TOPIC)
    }

    pub fn has_topic(&self, name: &str) -> bool {
        name == DEFAULT_TOPIC || self.topics.contains_key(name)
    }
}

impl GuestSection {
    /// The same guest, with these keys of its settings replaced.
    pub fn with_settings(&self, replaced: &toml::Table) -> Self {
        let mut section = self.clone();
        section.settings.extend(replaced.clone());
        section
    }

    pub(super) fn resolve(&mut self, folder: &Path) -> Result<()> {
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

    pub fn spec(&self) -> GuestSpec {
        GuestSpec {
            path: self.path.clone(),
            sha256: self.sha256.clone(),
            settings: table_to_json(&self.settings).to_string(),
        }
    }
}

fn refuse_key(text: &str) -> Result<()> {
    ensure!(
        !fofa_keys::occur_in(text),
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
