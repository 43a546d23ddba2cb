//! `[http]`: how `serve --http` is reached, and whose tokens it takes besides its own.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fofa_base::ClientLimits;
use fofa_keys::http::is_loopback;
use serde::Deserialize;
use toml::Spanned;
use url::Url;

/// A busy agent makes a call every second or two.
const DEFAULT_FREE_CALLS_PER_MINUTE: u32 = 600;

/// This is about 40,000 records, or a thousand with their content.
const DEFAULT_AUDIT_MIB_PER_DAY: u32 = 16;

/// This holds an export of a million rows.
const DEFAULT_FILES_MIB: u32 = 512;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpSection {
    /// The address that clients use, such as `https://fofa.example.com`.
    url: Option<String>,
    pub cert: Option<PathBuf>,
    pub key: Option<PathBuf>,
    pub behind_proxy: bool,
    pub oidc: Option<OidcSection>,
    free_calls_per_minute: Option<NonZeroU32>,
    audit_mib_per_day: Option<NonZeroU32>,
    files_mib: Option<NonZeroU32>,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OidcSection {
    pub issuer: String,
    pub audience: String,
    #[serde(default = "default_claim")]
    pub claim: String,
    topics: BTreeMap<String, Spanned<String>>,
    /// A token must have all of these, and a client is told to ask for them.
    #[serde(default)]
    pub scopes: Vec<String>,
}

fn default_claim() -> String {
    "groups".to_owned()
}

impl HttpSection {
    /// It ends in a slash.
    pub fn url(&self) -> Option<Url> {
        format!("{}/", self.url.as_deref()?.trim_end_matches('/'))
            .parse()
            .ok()
    }

    pub fn client_limits(&self) -> ClientLimits {
        let or = |set: Option<NonZeroU32>, default| set.map_or(default, NonZeroU32::get);
        ClientLimits {
            free_calls_per_minute: or(self.free_calls_per_minute, DEFAULT_FREE_CALLS_PER_MINUTE),
            audit_bytes_per_day: u64::from(or(self.audit_mib_per_day, DEFAULT_AUDIT_MIB_PER_DAY))
                << 20,
            file_bytes: u64::from(or(self.files_mib, DEFAULT_FILES_MIB)) << 20,
        }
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
            let is_plain = |c: char| c.is_ascii_alphanumeric() || "/-_.".contains(c);
            let is_site = |url: &Url| {
                is_private(url)
                    && url.as_str() == url.origin().ascii_serialization() + url.path()
                    && url.path().chars().all(is_plain)
                    && !url.path().contains("//")
                    && !url.path().ends_with("/mcp/")
            };
            self.url().filter(is_site).context(
                "url must be like https://fofa.example.com or https://example.com/fofa, without /mcp",
            )?;
        }
        if let Some(oidc) = &self.oidc {
            let issuer = oidc.issuer.parse().ok().filter(is_private);
            issuer.context("oidc.issuer must be an https URL")?;
            ensure!(
                !oidc.audience.is_empty() && !oidc.topics.is_empty(),
                "oidc needs an audience, and a topic for some value"
            );
            let is_allowed = |c: char| c.is_ascii_graphic() && !"\"\\".contains(c);
            ensure!(
                oidc.scopes
                    .iter()
                    .all(|scope| !scope.is_empty() && scope.chars().all(is_allowed)),
                "oidc.scopes is a list of words, with no spaces or quotes"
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
