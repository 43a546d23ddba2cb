//! The environment, `.env` and `fofa-mcp.toml`, parsed once into valid types.

mod file;
mod guards;
pub mod home;
mod http;
mod plans;
mod servers;
mod settings;
mod watch;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use fofa_base::text;
use fofa_keys::{Accounts, TypedKey, Variables};
use fofa_store::audit;
use fofa_upstream::pins::LOCKFILE_NAME;
use url::Url;

use crate::catalog::legal_form;

pub use file::{ConfigFile, ConfigPath, GuestSection, PolicyChoice};
pub use fofa_quota::{BudgetSection, Budgets};
pub use guards::GuardSection;
pub use http::{HttpSection, OidcSection, is_private};
pub use plans::{PlanSection, TopicSection};
pub use servers::ServerSection;
pub use settings::Settings;
pub use watch::WatchSection;

pub const DEFAULT_TOPIC: &str = "default";

/// `fofa_health` reports this version, which rises when a setting changes its meaning.
pub const SCHEMA_VERSION: u32 = 1;

/// Every plan of FOFA's allows this pace.
const DEFAULT_REQUESTS_PER_SEC: f64 = 1.0;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// This much of a topic's name lets an operator tell its folder.
const MAX_SLUG_CHARS: usize = 40;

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
    /// The process serves a team, or works on the files of one: each topic has a folder of its own, and
    /// the audit is on.
    pub is_for_team: bool,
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

    /// The config with which to try `key`: no other account, and none of the operator's rules.
    pub fn load_for_login(home: &Path, key: &TypedKey) -> Result<Self> {
        let variables = Variables::load_with_only(&home::env_file(home), key)?;
        Ok(Self {
            policy_choice: PolicyChoice::BuiltIn,
            topic: DEFAULT_TOPIC.to_owned(),
            ..Self::parse(&variables, home, 0.0)?
        })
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
            is_for_team: false,
            warnings: Vec::new(),
        };
        for name in variables.unknown_names() {
            config
                .warnings
                .push(format!("{name} is not a known setting, and is ignored"));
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

    pub fn audit_settings(&self, file: &ConfigFile) -> audit::Settings {
        let section = &file.audit;
        audit::Settings {
            path: self.audit_path(file),
            keeps_content: section.keep_content,
            keeps_queries: self.is_for_team || section.keep_content,
            retention: (section.retention_days > 0).then(|| DAY * section.retention_days.into()),
            logs: section.log,
        }
    }

    pub fn budgets(&self, file: &ConfigFile) -> Budgets {
        let topics = file.topics.iter();
        Budgets {
            session: self.settings.budget,
            home: file.budget,
            topics: topics
                .map(|(name, topic)| (name.clone(), topic.budget))
                .collect(),
        }
    }

    /// What the demo spends must not count against real budgets.
    pub fn ledger_path(&self) -> PathBuf {
        self.data_folder.join(if self.is_demo() {
            "demo-ledger.sqlite3"
        } else {
            "ledger.sqlite3"
        })
    }

    /// Each topic of a team's server has a folder in this one.
    pub fn topics_folder(&self) -> PathBuf {
        self.data_folder.join("topics")
    }

    pub fn clients_path(&self) -> PathBuf {
        self.data_folder.join("clients.sqlite3")
    }

    /// Narrows the config to one policy, in order to examine it by itself.
    pub fn look_only_at(&mut self, policy: PathBuf) {
        self.policy_choice = PolicyChoice::Candidate(policy);
        self.topic = DEFAULT_TOPIC.to_owned();
    }

    pub fn require_key(&self) -> Result<()> {
        if self.accounts.list().is_empty() {
            bail!(
                "no FOFA key is set. Run `fofa-mcp login`, or add the line FOFA_KEY=<your key> to \
                 {}, or set FOFA_KEY in the environment. To try it without a key, use --demo.",
                self.env_file.display()
            );
        }
        Ok(())
    }
}

/// A topic's folder, and its part of a URL. The digest keeps apart names that read alike.
pub fn topic_slug(topic: &str) -> String {
    format!(
        "{}-{}",
        legal_form(topic, MAX_SLUG_CHARS),
        text::fingerprint(topic)
    )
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
