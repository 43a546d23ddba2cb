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
    /// The token is good, and gives its holder no topic.
    Forbidden(String),
    LacksScope,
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

    pub fn scopes(&self) -> &[String] {
        &self.section.scopes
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
        if is_id_token(&header, &claims) {
            return Err(Rejected::Invalid(
                "This is an ID token. Send an access token.",
            ));
        }
        let granted = scopes_of(&claims);
        if !self
            .scopes()
            .iter()
            .all(|scope| granted.contains(&scope.as_str()))
        {
            return Err(Rejected::LacksScope);
        }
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
                .topic_of(&claims)
                .map_err(Rejected::Forbidden)?
                .to_owned(),
            expires_at: SystemTime::UNIX_EPOCH + expiry,
        })
    }

    fn topic_of(&self, claims: &Value) -> Result<&str, String> {
        let claim = &self.section.claim;
        let Some(values) = values_of(claims, claim) else {
            // This is how Entra says that it has left the groups out.
            let has_too_many =
                claims["_claim_names"].get(claim).is_some() || claims["hasgroups"] == true;
            return Err(if has_too_many {
                format!(
                    "The issuer has left `{claim}` out of the token, since this account has too many. The operator can map roles instead."
                )
            } else {
                format!(
                    "The token has no claim `{claim}`. The operator must have the issuer add it to access tokens."
                )
            });
        };
        let topic = self.section.topic_for(values.into_iter());
        topic.ok_or_else(|| {
            format!("The operator has given none of this account's `{claim}` a topic.")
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
        let configuration = discover(issuer).await?;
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

/// The issuer's metadata, from where OpenID Connect puts it, or else from where RFC 8414 does.
async fn discover(issuer: &str) -> Result<Value> {
    let url = Url::parse(issuer)?;
    let (origin, path) = (
        url.origin().ascii_serialization(),
        url.path().trim_end_matches('/'),
    );
    let of_openid = match fetch(&format!("{origin}{path}/.well-known/openid-configuration")).await {
        Ok(metadata) => return Ok(metadata),
        Err(error) => error,
    };
    let of_oauth = fetch(&format!(
        "{origin}/.well-known/oauth-authorization-server{path}"
    ))
    .await;
    of_oauth.map_err(|error| anyhow!("{of_openid}, and {error}"))
}

/// Whether the token shows itself to be an ID token, which proves a sign-in to some client and grants
/// nothing. Some issuers put `nonce` into access tokens too, but those have scopes or say what they are.
fn is_id_token(header: &Header, claims: &Value) -> bool {
    let has = |claim: &str| claims.get(claim).is_some();
    let kind = header
        .typ
        .as_deref()
        .unwrap_or_default()
        .to_ascii_lowercase();
    let is_for_access =
        kind.ends_with("at+jwt") || claims["typ"] == "Bearer" || !scopes_of(claims).is_empty();
    kind.starts_with("id_token")
        || claims["typ"] == "ID"
        || claims["token_use"] == "id"
        || has("at_hash")
        || has("c_hash")
        || (has("nonce") && !is_for_access)
}

fn scopes_of(claims: &Value) -> Vec<&str> {
    let lists = ["scope", "scp"]
        .into_iter()
        .filter_map(|name| values_of(claims, name));
    lists.flatten().collect()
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
fn values_of<'a>(claims: &'a Value, name: &str) -> Option<Vec<&'a str>> {
    let nested = || {
        name.split('.')
            .try_fold(claims, |value, part| value.get(part))
    };
    Some(match claims.get(name).or_else(nested)? {
        Value::String(scopes) if ["scope", "scp"].contains(&name) => scopes.split(' ').collect(),
        Value::String(value) => vec![value],
        Value::Array(values) => values.iter().filter_map(Value::as_str).collect(),
        _ => Vec::new(),
    })
}
