//! The environment, `.env` and `fofa-mcp.toml`, parsed once into valid types.

mod accounts;
mod file;
pub mod home;
mod settings;
mod variables;

use std::path::PathBuf;

use anyhow::{Result, bail};
use url::Url;

pub use accounts::Credentials;
pub use file::{ConfigFile, ConfigPath, GuestSpec, PolicyChoice};
pub use settings::{BudgetLimits, Settings};

use crate::keys::{ApiKey, Keys};
use variables::Variables;

/// Reported by `fofa_health`. It rises when a setting changes its meaning.
pub const SCHEMA_VERSION: u32 = 1;

pub struct Config {
    pub env_file: PathBuf,
    /// Made when something is first stored.
    pub data_folder: PathBuf,
    /// Read by the registry, which follows its changes.
    pub file: ConfigPath,
    pub policy_choice: PolicyChoice,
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
        let env_file = home::env_file(&home);
        let variables = Variables::from_process().with_file(&env_file)?;
        let keys = accounts::every_key(&variables);
        if let Some(name) = variables.other_than_keys_holding(&keys) {
            bail!("{name} holds a FOFA key. A key belongs in FOFA_KEY and nowhere else.");
        }
        let mut config = Self {
            settings: Settings::parse(&variables, &home)?,
            accounts: accounts::parse(&variables)?,
            file: home::config_file(&variables, &home),
            policy_choice: PolicyChoice::Configured,
            warnings: slips(&variables),
            data_folder: home::data_folder(&home),
            env_file,
            keys,
            is_demo: false,
        };
        if variables.text("FOFA_ENV_FILE").is_some() && !config.env_file.exists() {
            config
                .warnings
                .push("the file that FOFA_ENV_FILE names does not exist".to_owned());
        }
        Ok(config)
    }

    /// Reads neither `.env` nor a key from the environment.
    pub fn for_demo(api_base: Url, key: &str) -> Result<Self> {
        let home = home::find()?;
        let variables = Variables::from_process()
            .without(|name| accounts::is_credential(name) || name == "FOFA_API_BASE")
            .with_default("FOFA_REQUESTS_PER_SEC", "0");
        let key = ApiKey::new(key).map_err(anyhow::Error::msg)?;
        Ok(Self {
            settings: Settings {
                api_base,
                ..Settings::parse(&variables, &home)?
            },
            accounts: vec![Credentials {
                label: "demo".to_owned(),
                key: key.clone(),
                masked_email: None,
            }],
            env_file: home::env_file(&home),
            data_folder: home::data_folder(&home),
            file: home::config_file(&variables, &home),
            policy_choice: PolicyChoice::Configured,
            keys: Keys::from_iter([key]),
            is_demo: true,
            warnings: slips(&variables),
        })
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

fn slips(variables: &Variables) -> Vec<String> {
    let names = variables.unknown_names().into_iter();
    names
        .map(|name| format!("{name} is no setting, and is ignored"))
        .collect()
}
