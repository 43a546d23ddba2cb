//! `fofa-mcp.toml`: which guests run, and with what settings.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde_json::{Map, Value, json};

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
    settings: toml::Table,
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
    pub fn applied_to(&self, mut spec: GuestSpec) -> GuestSpec {
        match self {
            Self::Configured => {}
            Self::Flag(path) => spec.path = Some(path.clone()),
            Self::Candidate(path) => (spec.path, spec.sha256) = (Some(path.clone()), None),
        }
        spec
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
        // First, since the parser's messages may quote a value.
        refuse_key(content, keys)?;
        let mut file: Self = match toml::from_str(content) {
            Ok(file) => file,
            Err(error) => bail!(text::toml_mistake(content, &error)),
        };
        file.is_blank = content
            .lines()
            .map(str::trim)
            .all(|line| line.is_empty() || line.starts_with('#'));
        file.policy.settle(folder, keys).context("[policy]")?;
        Ok(file)
    }
}

impl GuestSpec {
    fn settle(&mut self, folder: &Path, keys: &Keys) -> Result<()> {
        self.path = self.path.take().map(|path| folder.join(path));
        if let Some(digest) = &mut self.sha256 {
            ensure!(
                digest.len() == 64 && digest.bytes().all(|b| b.is_ascii_hexdigit()),
                "sha256 must be 64 hexadecimal digits, as `fofa-mcp policy show` prints them"
            );
            digest.make_ascii_lowercase();
        }
        // TOML has more ways to spell a key than the raw text gives away.
        refuse_key(&self.settings_json(), keys)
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
