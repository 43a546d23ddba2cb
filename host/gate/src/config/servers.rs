//! `[servers.NAME]`: another MCP server, and how far it is trusted.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fofa_base::text;
use fofa_upstream::entry::{self, Entry, split_command};
use fofa_upstream::{Access, Confinement, Endpoint, ServerSettings};
use serde::Deserialize;
use serde_json::json;

use super::plans::check_name;
use super::{Config, ConfigFile};

/// A server that takes longer has hung; no client waits that long.
const MAX_SERVER_TIMEOUT_SEC: f64 = 600.0;

/// SQLite and the lockfile keep these beside the file itself.
const SIDE_FILES: [&str; 4] = ["-wal", "-shm", "-journal", ".lock"];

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
    sandbox: Option<SandboxSetting>,
    screen: bool,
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
            sandbox: None,
            screen: false,
        }
    }
}

impl ServerSection {
    /// The server starts in the config's folder, so that relative paths start there.
    pub fn settings(
        &self,
        name: &str,
        config: &Config,
        file: &ConfigFile,
    ) -> Result<ServerSettings> {
        let config_path = &config.file.path;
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
            confinement: self
                .access()
                .map(|access| confinement(access, config, file))
                .transpose()?,
            project: config_path.parent().map(Path::to_owned),
            ..Entry::default()
        };
        if let Ok(Endpoint::Stdio(launch)) = entry::resolve(&entry)
            && let Some(confinement) = launch.confinement
        {
            let checked = confinement.check(&launch.cwd.unwrap_or_default());
            checked.with_context(|| format!("{}: [servers.{name}]", config_path.display()))?;
        }
        Ok(ServerSettings {
            entry,
            description: self.description.clone(),
            timeout: Duration::from_secs_f64(self.timeout_sec),
            launch_digest: self.launch_digest(),
            is_screened: self.screen,
            lacks_sandbox: self.lacks_sandbox(),
        })
    }

    /// This is stored in lockfiles. It leaves out `env` and `headers`, so that a token can be renewed.
    /// `sandbox = false` gives the same digest as no `sandbox`, so adding it voids no pin.
    pub fn launch_digest(&self) -> String {
        let sandbox = self
            .access()
            .map(|access| (&access.read, &access.write, access.network));
        text::sha256(json!([self.command, self.args, self.url, sandbox]).to_string())
    }

    fn access(&self) -> Option<&Access> {
        self.sandbox.as_ref()?.0.as_ref()
    }

    pub fn is_unconfined(&self) -> bool {
        self.url.is_none() && self.access().is_none()
    }

    /// Whether it is a command with neither a sandbox nor `sandbox = false`, which is never started.
    pub fn lacks_sandbox(&self) -> bool {
        self.url.is_none() && self.sandbox.is_none()
    }

    pub fn is_same_server(&self, other: &Self) -> bool {
        (&self.command, &self.args, &self.env) == (&other.command, &other.args, &other.env)
            && (&self.url, &self.headers) == (&other.url, &other.headers)
            && (self.access(), self.screen) == (other.access(), other.screen)
            && self.lacks_sandbox() == other.lacks_sandbox()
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
            is_local || self.access().is_none(),
            "a sandbox confines a command, and cannot confine a server at a url"
        );
        ensure!(
            self.timeout_sec > 0.0 && self.timeout_sec <= MAX_SERVER_TIMEOUT_SEC,
            "timeout_sec must be above 0, up to {MAX_SERVER_TIMEOUT_SEC}"
        );
        Ok(())
    }
}

/// The setting `sandbox`. `false` is an operator's word that the server may run unconfined.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct SandboxSetting(Option<Access>);

impl TryFrom<toml::Value> for SandboxSetting {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        match value {
            toml::Value::Boolean(is_on) => Ok(Self(is_on.then(Access::default))),
            table @ toml::Value::Table(_) => match table.try_into() {
                Ok(access) => Ok(Self(Some(access))),
                Err(error) => Err(format!("in `sandbox`, {}", error.message())),
            },
            _ => {
                Err("`sandbox` is false, or a table with `read`, `write` and `network`".to_owned())
            }
        }
    }
}

/// `access`, with the host's own files that it must not reach.
fn confinement(access: &Access, config: &Config, file: &ConfigFile) -> Result<Confinement> {
    let mut private = vec![
        config.env_file.clone(),
        config.file.path.clone(),
        config.data_folder.clone(),
    ];
    for path in [config.lockfile.clone(), config.audit_path(file)] {
        private.push(path.clone());
        private.extend(SIDE_FILES.map(|ending| {
            let mut name = path.clone().into_os_string();
            name.push(ending);
            PathBuf::from(name)
        }));
    }
    private.extend(config.settings.sandbox.code_cache.clone());
    private.extend(file.http.key.clone());
    let components = config
        .policy_choice
        .path()
        .into_iter()
        .chain(file.component_paths());
    let mut read_only: Vec<_> = components.map(Path::to_owned).collect();
    read_only.extend(std::env::current_exe().ok());
    let absolute = |paths: Vec<PathBuf>| {
        paths
            .into_iter()
            .map(path::absolute)
            .collect::<Result<_, _>>()
    };
    Ok(Confinement {
        access: access.clone(),
        private: absolute(private)?,
        read_only: absolute(read_only)?,
    })
}
