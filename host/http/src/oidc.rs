//! Access tokens from an OpenID Connect provider, and the keys that sign them.

use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, anyhow, ensure};
use fofa_base::sync::lock;
use fofa_base::text;
use fofa_gate::config::{OidcSection, is_private};
use fofa_keys::http;
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::jwk::{Jwk, PublicKeyUse};
use jsonwebtoken::{AlgorithmFamily, DecodingKey, Header, Validation};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};
use url::Url;

use crate::roster::is_plain;

/// A key that the issuer has withdrawn stays good for at most this long.
const KEY_LIFETIME: Duration = Duration::from_secs(300);

/// A token with an unknown key has the keys fetched again, but no more often than this.
const FETCH_GAP: Duration = Duration::from_secs(1);

const FETCH_TIMEOUT: Duration = Duration::from_secs(10);

/// The largest providers' documents are a few dozen kilobytes.
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

/// The issuer's clock may be ahead of ours by this much. Expiry gets no such leeway.
const CLOCK_SKEW_SEC: u64 = 60;

/// OpenID Connect's own bound.
const MAX_SUBJECT_CHARS: usize = 255;

/// No token lives until the year 10000, past which a time cannot be printed.
const LATEST_EXPIRY_SEC: f64 = 2.5e11;

pub struct Subject {
    pub id: String,
    pub topic: String,
    /// The time may have passed.
    pub expires_at: SystemTime,
}

pub enum Rejected {
    Invalid(&'static str),
    Unmapped,
    NoKeys,
}

pub struct Oidc {
    section: OidcSection,
    keys: Mutex<Arc<[Jwk]>>,
    /// When the last fetch began, and whether it worked. The lock is held during one.
    fetched: tokio::sync::Mutex<Option<(Instant, bool)>>,
}

impl Oidc {
    pub fn new(section: OidcSection) -> Self {
        Self {
            section,
            keys: Mutex::default(),
            fetched: Default::default(),
        }
    }

    /// The document of RFC 9728, which tells a client where to get a token for `resource`.
    pub fn metadata(&self, resource: &str) -> Value {
        let mut metadata = json!({
            "resource": resource,
            "authorization_servers": [self.section.issuer],
            "bearer_methods_supported": ["header"],
        });
        if !self.section.scopes.is_empty() {
            metadata["scopes_supported"] = json!(self.section.scopes);
        }
        metadata
    }

    pub async fn verify(&self, token: &str) -> Result<Subject, Rejected> {
        let header = jsonwebtoken::decode_header(token)
            .map_err(|_| Rejected::Invalid("The token is not known, and is no signed JWT."))?;
        let claims = match self.claims(token, &header) {
            Some(claims) => claims?,
            None if self.refresh().await => {
                self.claims(token, &header)
                    .unwrap_or(Err(Rejected::Invalid(
                        "No key of the issuer's has signed the token.",
                    )))?
            }
            None => return Err(Rejected::NoKeys),
        };
        let id = claims["sub"]
            .as_str()
            .filter(|id| is_plain(id, MAX_SUBJECT_CHARS));
        let expiry = claims["exp"]
            .as_f64()
            .map(|seconds| Duration::from_secs_f64(seconds.clamp(0.0, LATEST_EXPIRY_SEC)));
        let (id, expiry) = id.zip(expiry).ok_or(Rejected::Invalid(
            "The token needs a subject and an expiry.",
        ))?;
        Ok(Subject {
            id: id.to_owned(),
            topic: self
                .section
                .topic_for(values_of(&claims, &self.section.claim).into_iter())
                .ok_or(Rejected::Unmapped)?
                .to_owned(),
            expires_at: SystemTime::UNIX_EPOCH + expiry,
        })
    }

    /// Gives nothing if none of the keys that we have has signed the token.
    fn claims(&self, token: &str, header: &Header) -> Option<Result<Value, Rejected>> {
        let mut validation = Validation::new(header.alg);
        validation.set_issuer(&[&self.section.issuer]);
        validation.set_audience(&[&self.section.audience]);
        validation.set_required_spec_claims(&["iss", "aud", "sub", "exp"]);
        (validation.validate_nbf, validation.leeway) = (true, CLOCK_SKEW_SEC);
        // The expiry is judged with the client's, so that it is never counted as a failed login.
        validation.validate_exp = false;
        let keys = lock(&self.keys).clone();
        let named = keys
            .iter()
            .filter(|key| header.kid.is_none() || key.common.key_id == header.kid);
        // A published secret would let anyone sign.
        let usable = named
            .filter_map(|key| DecodingKey::from_jwk(key).ok())
            .filter(|key| key.family() != AlgorithmFamily::Hmac);
        usable.into_iter().find_map(|key| {
            match jsonwebtoken::decode::<Value>(token, &key, &validation) {
                Ok(decoded) => Some(Ok(decoded.claims)),
                Err(error) => Some(Err(Rejected::Invalid(match error.kind() {
                    ErrorKind::InvalidIssuer => "The token is from another issuer.",
                    ErrorKind::InvalidAudience => "The token is for another audience.",
                    ErrorKind::ImmatureSignature => "The token is not valid yet.",
                    ErrorKind::MissingRequiredClaim(_) => {
                        "The token needs an issuer, an audience, a subject and an expiry."
                    }
                    _ => return None,
                }))),
            }
        })
    }

    pub async fn keep_fresh(&self) {
        loop {
            self.refresh().await;
            sleep(KEY_LIFETIME).await;
        }
    }

    /// Gives whether a fetch that began after this call has worked. All who wait share one.
    async fn refresh(&self) -> bool {
        let (asked, mut fetched) = (Instant::now(), self.fetched.lock().await);
        match *fetched {
            Some((began, has_worked)) if began > asked => return has_worked,
            Some((began, _)) => sleep_until(began + FETCH_GAP).await,
            None => {}
        }
        // A request that is given up in mid-fetch must not let the next one start at once.
        let had_worked = fetched
            .replace((Instant::now(), false))
            .is_none_or(|(_, has_worked)| has_worked);
        match self.fetch_keys().await {
            Ok(keys) => *lock(&self.keys) = keys,
            Err(error) => {
                if had_worked {
                    tracing::warn!(
                        cause = text::one_line(&format!("{error:#}"), MAX_SUBJECT_CHARS),
                        "cannot fetch the issuer's keys"
                    );
                }
                return false;
            }
        }
        fetched
            .iter_mut()
            .for_each(|(_, has_worked)| *has_worked = true);
        true
    }

    async fn fetch_keys(&self) -> Result<Arc<[Jwk]>> {
        let issuer = &self.section.issuer;
        let configuration = fetch(&format!(
            "{}/.well-known/openid-configuration",
            issuer.trim_end_matches('/')
        ))
        .await?;
        ensure!(
            configuration["issuer"] == *issuer,
            "it calls itself {}, and [http.oidc] issuer must be the same",
            configuration["issuer"]
        );
        let mut set = fetch(
            configuration["jwks_uri"]
                .as_str()
                .context("it names no jwks_uri")?,
        )
        .await?;
        let listed = set
            .get_mut("keys")
            .and_then(Value::as_array_mut)
            .context("its key set has no keys")?;
        // A key of a kind that we do not know must not spoil the others.
        let keys = listed
            .drain(..)
            .filter_map(|key| serde_json::from_value::<Jwk>(key).ok());
        Ok(keys
            .filter(|key| key.common.public_key_use != Some(PublicKeyUse::Encryption))
            .collect())
    }
}

async fn fetch(url: &str) -> Result<Value> {
    let url = Url::parse(url)
        .ok()
        .filter(is_private)
        .context("it names a URL that is not https")?;
    let client = http::client_for(&url).map_err(|cause| anyhow!(cause))?;
    let sent = client.get(url.clone()).timeout(FETCH_TIMEOUT).send().await;
    let response = sent.map_err(|error| anyhow!("{url}: {}", http::cause(error)))?;
    ensure!(
        response.status().is_success(),
        "{url} answers {}",
        response.status()
    );
    let body = http::read_body(response, MAX_DOCUMENT_BYTES).await.ok();
    body.and_then(|body| serde_json::from_slice(&body).ok())
        .with_context(|| format!("{url} gives no JSON"))
}

/// A claim is a string or a list of them, and may lie deeper, as in `realm_access.roles`.
fn values_of<'a>(claims: &'a Value, name: &str) -> Vec<&'a str> {
    let nested = || {
        name.split('.')
            .try_fold(claims, |value, part| value.get(part))
    };
    match claims.get(name).or_else(nested) {
        Some(Value::String(scopes)) if ["scope", "scp"].contains(&name) => {
            scopes.split(' ').collect()
        }
        Some(Value::String(value)) => vec![value],
        Some(Value::Array(values)) => values.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    }
}
