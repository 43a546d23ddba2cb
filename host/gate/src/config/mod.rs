//! The environment, `.env` and `fofa-mcp.toml`, parsed once into valid types.

mod accounts;
mod file;
pub mod home;
mod plans;
mod settings;
mod variables;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use url::Url;

pub use accounts::{Credentials, is_credential};
pub use file::{ConfigFile, ConfigPath, GuestSpec, PolicyChoice};
pub use plans::{FOFA_PLAN, PlanSpec, ServerSpec, TopicSpec};
pub use settings::{BudgetLimits, Settings};

use crate::keys::{ApiKey, Keys};
use crate::warden::LOCKFILE_NAME;
use variables::Variables;

pub const DEFAULT_TOPIC: &str = "default";

/// Reported by `fofa_health`. It rises when a setting changes its meaning.
pub const SCHEMA_VERSION: u32 = 1;

pub struct Config {
    pub env_file: PathBuf,
    /// Made when something is first stored.
    pub data_folder: PathBuf,
    /// Read by the registry, which follows its changes.
    pub file: ConfigPath,
    pub policy_choice: PolicyChoice,
    /// The pins of other servers' tools.
    pub lockfile: PathBuf,
    pub topic: String,
    pub settings: Settings,
    pub accounts: Vec<Credentials>,
    pub keys: Keys,
    pub is_demo: bool,
    /// Likely slips, to be logged once logging has started.
    pub warnings: Vec<String>,
}

impl Config {
    pub fn load() -> Result<Self> {
        let home = home::find()?;
        Self::parse(
            &Variables::from_process().with_file(&home::env_file(&home))?,
            &home,
        )
    }

    /// For the demo: reads neither `.env` nor a key from the environment.
    pub fn load_without_keys() -> Result<Self> {
        let variables = Variables::from_process()
            .without(|name| is_credential(name) || name == "FOFA_API_BASE")
            .with_default("FOFA_REQUESTS_PER_SEC", "0");
        Self::parse(&variables, &home::find()?)
    }

    fn parse(variables: &Variables, home: &Path) -> Result<Self> {
        let keys = accounts::every_key(variables);
        if let Some(name) = variables.other_than_keys_holding(&keys) {
            bail!("{name} holds a FOFA key. A key belongs in FOFA_KEY and nowhere else.");
        }
        let mut config = Self {
            env_file: home::env_file(home),
            data_folder: home.join("data"),
            file: home::config_file(variables, home),
            policy_choice: PolicyChoice::Configured,
            lockfile: home.join(LOCKFILE_NAME),
            topic: variables
                .text("FOFA_TOPIC")
                .unwrap_or(DEFAULT_TOPIC)
                .to_owned(),
            settings: Settings::parse(variables, home)?,
            accounts: accounts::parse(variables)?,
            keys,
            is_demo: false,
            warnings: Vec::new(),
        };
        let unknown = variables.unknown_names().into_iter();
        config
            .warnings
            .extend(unknown.map(|name| format!("{name} is no setting, and is ignored")));
        if variables.text("FOFA_ENV_FILE").is_some() && !config.env_file.exists() {
            config
                .warnings
                .push("the file that FOFA_ENV_FILE names does not exist".to_owned());
        }
        Ok(config)
    }

    /// Replaces every account with the demo's.
    pub fn use_demo(&mut self, api_base: Url, key: &str) -> Result<()> {
        let key = ApiKey::new(key).map_err(anyhow::Error::msg)?;
        self.keys.add(key.clone());
        self.accounts = vec![Credentials {
            label: "demo".to_owned(),
            key,
            masked_email: None,
        }];
        self.settings.api_base = api_base;
        self.is_demo = true;
        Ok(())
    }

    /// For examining a policy by itself.
    pub fn look_only_at(&mut self, policy: PathBuf) {
        self.policy_choice = PolicyChoice::Candidate(policy);
        self.topic = DEFAULT_TOPIC.to_owned();
    }

    pub fn require_key(&self) -> Result<()> {
        if self.accounts.is_empty() {
            bail!(
                "no FOFA key is set. Add the line FOFA_KEY=<your key> to {}, or set FOFA_KEY in \
                 the environment. To try it without a key, use --demo.",
                self.env_file.display()
            );
        }
        Ok(())
    }
}

/// The keys that can be found, for a command that must work whatever state the settings are in.
pub fn known_keys() -> Keys {
    let with_file =
        home::find().and_then(|home| Variables::from_process().with_file(&home::env_file(&home)));
    accounts::every_key(&with_file.unwrap_or_else(|_| Variables::from_process()))
}
