//! Accounts, from `FOFA_KEY`, `FOFA_KEY_BACKUP`, `FOFA_KEY_BACKUP2` and so on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use url::Url;

use crate::client::Client;
use crate::key::ApiKey;
use crate::{Response, SendError, Variables, http};

const DEFAULT_API_BASE: &str = "https://fofa.info/api/v1";

/// The accounts in the order in which they are tried, and the one place that their keys can go to.
#[derive(Clone)]
pub struct Accounts {
    client: Arc<Client>,
    list: Vec<Credentials>,
}

#[derive(Clone)]
pub struct Credentials {
    pub label: String,
    /// The address only lets people tell accounts apart: FOFA no longer asks for it.
    pub masked_email: Option<String>,
    key: ApiKey,
    client: Arc<Client>,
}

impl Credentials {
    /// Every process that has this key gives it the same id, whatever its label.
    pub fn id(&self) -> String {
        self.key.id()
    }

    /// Sends a signed request for `path` below the API base. Returns once the headers are in.
    pub async fn get(
        &self,
        path: &[&str],
        parameters: &[(&str, String)],
        timeout: Duration,
    ) -> Result<Response, SendError> {
        self.client.get(&self.key, path, parameters, timeout).await
    }
}

impl Accounts {
    /// Drops the backup keys, for work that must stay on one account.
    pub fn keep_first(&mut self) {
        self.list.truncate(1);
    }

    pub fn parse(variables: &Variables) -> Result<Self> {
        let client = Arc::new(Client::new(api_base(variables)?));
        let mut ranked = BTreeMap::new();
        for (name, value) in variables.iter() {
            let Some((rank, suffix)) = rank_and_suffix(name) else {
                continue;
            };
            if ranked.contains_key(&(rank, suffix)) {
                continue;
            }
            let credentials = Credentials {
                label: match suffix.strip_prefix('_') {
                    Some(backup) => backup.to_ascii_lowercase(),
                    None => "primary".to_owned(),
                },
                masked_email: variables.text(&format!("FOFA_EMAIL{suffix}")).map(mask),
                key: ApiKey::new(value).map_err(|fault| anyhow!("{name} {fault}"))?,
                client: client.clone(),
            };
            ranked.insert((rank, suffix), credentials);
        }
        Ok(Self {
            client,
            list: ranked.into_values().collect(),
        })
    }

    /// One account on a stand-in for FOFA, whose key is no secret.
    pub fn of_stand_in(label: &str, key: &str, api_base: Url) -> Result<Self> {
        let client = Arc::new(Client::new(api_base));
        let account = Credentials {
            label: label.to_owned(),
            masked_email: None,
            key: ApiKey::new(key).map_err(|fault| anyhow!("the key {fault}"))?,
            client: client.clone(),
        };
        Ok(Self {
            client,
            list: vec![account],
        })
    }

    pub fn api_base(&self) -> &Url {
        &self.client.base
    }

    pub fn list(&self) -> &[Credentials] {
        &self.list
    }
}

pub(crate) fn is_credential(name: &str) -> bool {
    name.starts_with("FOFA_KEY") || name.starts_with("FOFA_EMAIL")
}

pub(crate) fn is_key(name: &str) -> bool {
    rank_and_suffix(name).is_some()
}

fn api_base(vars: &Variables) -> Result<Url> {
    let text = vars.text("FOFA_API_BASE").unwrap_or(DEFAULT_API_BASE);
    let url = Url::parse(text.trim_end_matches('/'))
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"))
        .with_context(|| format!("FOFA_API_BASE must be a URL such as {DEFAULT_API_BASE}"))?;
    ensure!(
        url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
            && url.fragment().is_none(),
        "FOFA_API_BASE must have no user name, password, `?` or `#`"
    );
    let allows_http = vars.flag("FOFA_ALLOW_HTTP")?;
    ensure!(
        url.scheme() == "https" || http::is_loopback(&url) || allows_http,
        "FOFA_API_BASE uses plain HTTP, which would show your key to the network. \
         Use https, or set FOFA_ALLOW_HTTP=true."
    );
    Ok(url)
}

fn rank_and_suffix(name: &str) -> Option<(u32, &str)> {
    let suffix = name.strip_prefix("FOFA_KEY")?;
    let rank = match suffix {
        "" => 0,
        "_BACKUP" => 1,
        _ => suffix.strip_prefix("_BACKUP")?.parse().ok()?,
    };
    Some((rank, suffix))
}

fn mask(email: &str) -> String {
    match (email.chars().next(), email.rsplit_once('@')) {
        (Some(first), Some((_, domain))) => format!("{first}***@{domain}"),
        _ => "***".to_owned(),
    }
}
