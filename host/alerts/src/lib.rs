//! Sends alerts. A [`Destination`] is one `[alerts.NAME]` of the config, and a [`Message`] is what one
//! run has to tell it. The message is cut to the [`Service`]'s size, and none of its text can mention
//! anybody or link to anything.

mod inert;
mod message;
mod service;

use std::path::Path;

use anyhow::{Result, ensure};
use fofa_keys::webhook::{SecretName, Signing, Webhook};
use serde::{Deserialize, Serialize};

pub use message::{Entry, Message};
pub use service::Service;

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Destination {
    pub kind: Service,
    url: SecretName,
    secret: Option<SecretName>,
    /// Without this list, it takes the alerts of all inventories.
    inventories: Option<Vec<String>>,
    #[serde(default)]
    pub min_severity: Severity,
    #[serde(default)]
    pub lang: Language,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    En,
    Zh,
}

impl Destination {
    pub fn check(&self) -> Result<()> {
        ensure!(
            self.secret.is_none() || self.kind.signing() != Signing::None,
            "this service signs nothing. Leave out `secret`"
        );
        ensure!(
            self.inventories
                .as_ref()
                .is_none_or(|names| !names.is_empty()),
            "`inventories` is empty, so nothing would be sent. Leave it out for all"
        );
        Ok(())
    }

    pub fn takes(&self, inventory: &str) -> bool {
        let listed = self.inventories.as_ref();
        listed.is_none_or(|names| names.iter().any(|name| name == inventory))
    }

    /// Reads the URL and the secret. From then on, the process's writers remove both.
    pub fn open(&self, env_file: &Path) -> Result<Webhook> {
        Webhook::read(&self.url, self.secret.as_ref(), env_file)
    }

    /// The error says why the service did not take the message, and holds no secret.
    pub async fn send(&self, message: &Message, env_file: &Path) -> Result<()> {
        let webhook = self.open(env_file)?;
        let body = self.kind.body(message);
        let (status, reply) = webhook.post(body, self.kind.signing()).await?;
        ensure!(
            !status.is_redirection(),
            "it answered {status}, and no redirect is followed"
        );
        ensure!(status.is_success(), "it answered {status}");
        self.kind
            .check_reply(&reply, |words| webhook.without_secrets(words))
    }
}
