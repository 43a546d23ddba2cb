//! The environment, `.env` and `fofa-mcp.toml`, parsed once into valid types.

mod file;
pub mod home;
mod plans;
mod settings;

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fofa_keys::{Accounts, Variables};
use fofa_upstream::pins::LOCKFILE_NAME;
use url::Url;

pub use file::{ConfigFile, ConfigPath, GuestSection, PolicyChoice};
pub use plans::{PlanSection, ServerSection, TopicSection};
pub use settings::Settings;

pub const DEFAULT_TOPIC: &str = "default";

/// `fofa_health` reports this version, which rises when a setting changes its meaning.
pub const SCHEMA_VERSION: u32 = 1;

/// Every plan of FOFA's allows this pace.
const DEFAULT_REQUESTS_PER_SEC: f64 = 1.0;

pub struct Config {
    pub env_file: PathBuf,
    /// The folder is made when something is first stored.
    pub data_folder: PathBuf,
    /// The gate reads this file, and follows its changes.
    pub file: ConfigPath,
    pub policy_choice: PolicyChoice,
    /// The pins of other servers' tools.
    pub lockfile: PathBuf,
    /// The topic of whoever started the process.
    pub topic: String,
    pub settings: Settings,
    pub accounts: Accounts,
    /// In the demo, this is its present in Unix time.
    pub demo_time: Option<u64>,
    /// Likely typos, to be logged once logging has started.
    pub warnings: Vec<String>,
}

impl Config {
    pub fn load(home: &Path) -> Result<Self> {
        let variables = Variables::load(&home::env_file(home))?;
        Self::parse(&variables, home, DEFAULT_REQUESTS_PER_SEC)
    }

    /// The config for a stand-in. It takes nothing from `.env` and no key from the environment, and
    /// is unpaced unless a pace is set.
    pub fn load_without_keys(home: &Path) -> Result<Self> {
        Self::parse(&Variables::load_without_accounts(), home, 0.0)
    }

    fn parse(variables: &Variables, home: &Path, requests_per_sec: f64) -> Result<Self> {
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
            settings: Settings::parse(variables, home, requests_per_sec)?,
            accounts: Accounts::parse(variables)?,
            demo_time: None,
            warnings: Vec::new(),
        };
        for name in variables.unknown_names() {
            config
                .warnings
                .push(format!("{name} is no setting, and is ignored"));
        }
        if variables.text("FOFA_ENV_FILE").is_some() && !config.env_file.exists() {
            let warning = "the file that FOFA_ENV_FILE names does not exist";
            config.warnings.push(warning.to_owned());
        }
        Ok(config)
    }

    /// Replaces every account with the demo's.
    pub fn use_demo(&mut self, api_base: Url, key: &str, time: u64) -> Result<()> {
        self.accounts = Accounts::of_stand_in("demo", key, api_base)?;
        self.demo_time = Some(time);
        Ok(())
    }

    pub fn is_demo(&self) -> bool {
        self.demo_time.is_some()
    }

    /// The audit's database, whether or not the audit is on.
    pub fn audit_path(&self, file: &ConfigFile) -> PathBuf {
        let default = || self.data_folder.join("audit.sqlite3");
        file.audit.path.clone().unwrap_or_else(default)
    }

    /// Narrows the config to one policy, in order to examine it by itself.
    pub fn look_only_at(&mut self, policy: PathBuf) {
        self.policy_choice = PolicyChoice::Candidate(policy);
        self.topic = DEFAULT_TOPIC.to_owned();
    }

    pub fn require_key(&self) -> Result<()> {
        if self.accounts.list().is_empty() {
            bail!(
                "no FOFA key is set. Add the line FOFA_KEY=<your key> to {}, or set FOFA_KEY in \
                 the environment. To try it without a key, use --demo.",
                self.env_file.display()
            );
        }
        Ok(())
    }
}

/// Lets the writers remove whatever keys can be found, for a command that loads no [`Config`].
pub fn learn_keys() {
    let env_file = home::find().ok().map(|home| home::env_file(&home));
    Variables::learn_keys(env_file.as_deref());
}

/// As [`learn_keys`], but leaves alone a `.env` that is a pipe, which can be read only once.
pub fn learn_keys_without_waiting() {
    let env_file = home::find().ok().map(|home| home::env_file(&home));
    Variables::learn_keys(env_file.filter(|path| path.is_file()).as_deref());
}
