//! `[http]`: how `serve --http` is reached, and whose tokens it takes besides its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fofa_keys::http::is_loopback;
use serde::Deserialize;
use toml::Spanned;
use url::Url;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSection {
    /// The address that clients use, such as `https://fofa.example.com`.
    url: Option<String>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub behind_proxy: bool,
    pub oidc: Option<OidcSection>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OidcSection {
    pub issuer: String,
    pub audience: String,
    #[serde(default = "default_claim")]
    pub claim: String,
    topics: BTreeMap<String, Spanned<String>>,
    /// The scopes that a client should ask the issuer for.
    #[serde(default)]
    pub scopes: Vec<String>,
}

fn default_claim() -> String {
    "groups".to_owned()
}

impl HttpSection {
    pub fn url(&self) -> Option<Url> {
        self.url.as_deref()?.parse().ok()
    }

    pub(super) fn resolve(
        &mut self,
        folder: &Path,
        has_topic: impl Fn(&str) -> bool,
    ) -> Result<()> {
        ensure!(
            self.cert.is_some() == self.key.is_some(),
            "give both cert and key"
        );
        for path in [&mut self.cert, &mut self.key].into_iter().flatten() {
            *path = folder.join(&path);
        }
        if self.url.is_some() {
            let is_origin = |url: &Url| {
                is_private(url) && url.as_str() == url.origin().ascii_serialization() + "/"
            };
            self.url()
                .filter(is_origin)
                .context("url must be like https://fofa.example.com, with no path")?;
        }
        if let Some(oidc) = &self.oidc {
            let issuer = oidc.issuer.parse().ok().filter(is_private);
            issuer.context("oidc.issuer must be an https URL")?;
            ensure!(
                !oidc.audience.is_empty() && !oidc.topics.is_empty(),
                "oidc needs an audience, and a topic for some value"
            );
            for topic in oidc.topics.values().map(Spanned::get_ref) {
                ensure!(
                    has_topic(topic),
                    "oidc.topics names `{topic}`, and there is no [topics.{topic}]"
                );
            }
        }
        Ok(())
    }
}

impl OidcSection {
    /// Of several values that have a topic, the first in the file counts.
    pub fn topic_for<'a>(&self, values: impl Iterator<Item = &'a str>) -> Option<&str> {
        let mapped = values.filter_map(|value| self.topics.get(value));
        Some(mapped.min_by_key(|topic| topic.span().start)?.get_ref())
    }
}

/// Whether nobody on the network can read or change what is sent to `url`.
pub fn is_private(url: &Url) -> bool {
    url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url))
}
