//! A webhook's URL and secret. Whoever has them can post to the chat, so they are kept as a key is:
//! the config only names their variables, and nothing here returns their text.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use fofa_base::output;
use fofa_base::sync::lock;
use hmac::{Hmac, Mac};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::Value;
use sha2::Sha256;
use url::Url;

use crate::http::{self, StatusCode};
use crate::key::ApiKey;
use crate::{environment, variables};

/// A chat service answers within a second or two.
const TIMEOUT: Duration = Duration::from_secs(20);

/// A reply is a code and a sentence.
const MAX_REPLY_BYTES: usize = 64 << 10;

/// A part of a URL that is this long is taken for its token. Shorter ones are words such as `services`.
const MIN_TOKEN_CHARS: usize = 16;

/// The variables that a config has named, in upper case. No child process gets them.
static SECRET_NAMES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

pub(crate) fn is_secret(name: &str) -> bool {
    lock(&SECRET_NAMES).contains(&name.to_ascii_uppercase())
}

/// `${NAME}` in the config: a variable of the environment or of `.env`.
#[derive(Clone, Deserialize)]
#[serde(try_from = "String")]
pub struct SecretName(String);

impl TryFrom<String> for SecretName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_name = |name: &&str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let name = text.strip_prefix("${").and_then(|it| it.strip_suffix('}'));
        let name = name.filter(is_name).ok_or(
            "a webhook's URL or secret does not belong in this file. Put it in .env as \
             OPS_WEBHOOK='…', and write \"${OPS_WEBHOOK}\" here",
        )?;
        if name.starts_with("FOFA_") {
            return Err("a webhook's variable needs a name that does not begin with FOFA_");
        }
        lock(&SECRET_NAMES).insert(name.to_ascii_uppercase());
        Ok(Self(name.to_owned()))
    }
}

impl SecretName {
    /// The environment wins. A `.env` that is a pipe has been read already, and is passed over.
    fn read(&self, env_file: &Path) -> Result<SecretString> {
        let own = environment::everything().find(|(name, _)| *name == *self.0);
        let mut value = own.map(|(_, value)| value.to_string_lossy().into_owned());
        if value.as_deref().is_none_or(str::is_empty) && env_file.is_file() {
            let content = variables::read_env_file(env_file, |_| true)?;
            let lines = dotenvy::from_read_iter(content.as_bytes()).flatten();
            let last = lines.filter(|(name, _)| *name == self.0).last();
            value = last.map(|(_, value)| value);
        }
        let value = value.filter(|value| !value.trim().is_empty());
        let value = value
            .with_context(|| format!("{} is not set, in the environment or in .env", self.0))?;
        hide(value.trim());
        Ok(value.trim().into())
    }
}

/// Has the writers remove `text` from all that the process writes, if it is long enough to be told
/// from a word.
fn hide(text: &str) {
    drop(ApiKey::new(text));
}

/// How a service wants a request signed. Without a secret, none is.
#[derive(Clone, Copy, PartialEq)]
pub enum Signing {
    None,
    DingTalk,
    Feishu,
    /// The header `X-Signature-256`.
    Header,
}

pub struct Webhook {
    url: SecretString,
    secret: Option<SecretString>,
}

impl Webhook {
    pub fn read(url: &SecretName, secret: Option<&SecretName>, env_file: &Path) -> Result<Self> {
        // The secret comes first, so that it is hidden even if the URL is wrong.
        let secret = secret.map(|name| name.read(env_file)).transpose();
        let text = url.read(env_file)?;
        let parsed = Url::parse(text.expose_secret());
        let parsed = parsed.map_err(|_| anyhow!("{} is not a URL", url.0))?;
        tokens_in(&parsed).for_each(hide);
        ensure!(
            parsed.scheme() == "https" || (parsed.scheme() == "http" && http::is_loopback(&parsed)),
            "{} must be an https URL, or one of this machine",
            url.0
        );
        Ok(Self {
            url: text,
            secret: secret?,
        })
    }

    /// Posts a JSON object, and gives the status and the text of the reply. No redirect is followed.
    pub async fn post(&self, mut body: Value, signing: Signing) -> Result<(StatusCode, String)> {
        let mut url = Url::parse(self.url.expose_secret())?;
        let client = http::client_for(&url).map_err(|cause| anyhow!(cause))?;
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let mut signature = None;
        match (
            signing,
            self.secret.as_ref().map(ExposeSecret::expose_secret),
        ) {
            (Signing::DingTalk, Some(secret)) => {
                let time = now.as_millis().to_string();
                let sign = STANDARD.encode(hmac(secret, &format!("{time}\n{secret}"))?);
                let pairs = [("timestamp", time), ("sign", sign)];
                url.query_pairs_mut().extend_pairs(pairs);
            }
            (Signing::Feishu, Some(secret)) => {
                let time = now.as_secs().to_string();
                body["sign"] = STANDARD
                    .encode(hmac(&format!("{time}\n{secret}"), "")?)
                    .into();
                body["timestamp"] = time.into();
            }
            (Signing::Header, secret) => signature = secret,
            _ => {}
        }
        let body = output::without_keys(&body.to_string()).into_owned();
        let mut request = client.post(url).timeout(TIMEOUT);
        if let Some(secret) = signature {
            let digest = hex::encode(hmac(secret, &body)?);
            request = request.header("X-Signature-256", format!("sha256={digest}"));
        }
        let request = request.header("Content-Type", "application/json; charset=utf-8");
        let response = request.body(body).send().await;
        let response =
            response.map_err(|error| anyhow!("it cannot be reached: {}", http::cause(error)))?;
        let status = response.status();
        // The status has come, and a service that needs more says that it has not.
        let reply = http::read_body(response, MAX_REPLY_BYTES).await;
        let reply = String::from_utf8_lossy(&reply.unwrap_or_default()).into_owned();
        Ok((status, reply))
    }

    /// A service's words without the secrets that it may have echoed, even those that are too short
    /// for the writers to remove.
    pub fn without_secrets(&self, text: &str) -> String {
        let url = self.url.expose_secret();
        let query = url.split_once('?').map(|(_, query)| query);
        let values = query.into_iter().flat_map(|query| query.split('&'));
        let values = values.filter_map(|pair| Some(pair.split_once('=')?.1));
        let secret = self.secret.iter().map(ExposeSecret::expose_secret);
        let secrets = [url].into_iter().chain(secret).chain(values);
        let secrets = secrets.filter(|secret| !secret.is_empty());
        let text = output::without_keys(text).into_owned();
        secrets.fold(text, |text, secret| {
            text.replace(secret, "[secret removed]")
        })
    }
}

fn tokens_in(url: &Url) -> impl Iterator<Item = &str> {
    let parts = [
        url.path(),
        url.query().unwrap_or_default(),
        url.password().unwrap_or_default(),
    ];
    let parts = parts
        .into_iter()
        .flat_map(|part| part.split(['/', '&', '=', '%']));
    parts.filter(|part| part.len() >= MIN_TOKEN_CHARS)
}

fn hmac(key: &str, message: &str) -> Result<Vec<u8>> {
    let keyed = Hmac::<Sha256>::new_from_slice(key.as_bytes());
    let keyed = keyed.map_err(|_| anyhow!("its secret cannot sign"))?;
    Ok(keyed.chain_update(message).finalize().into_bytes().to_vec())
}
