//! `[[policy.guards]]` and `[[topics.NAME.guards]]`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::GuestSection;

/// Each guard costs every call two instances. One component can hold several rules.
const MAX_GUARDS: usize = 8;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(from = "Written")]
pub struct GuardSection(pub GuestSection);

/// No guard is built in, and all reload with the policy.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    path: PathBuf,
    sha256: Option<String>,
    #[serde(default)]
    settings: toml::Table,
}

impl From<Written> for GuardSection {
    fn from(written: Written) -> Self {
        Self(GuestSection {
            path: Some(written.path),
            sha256: written.sha256,
            settings: written.settings,
            ..GuestSection::default()
        })
    }
}

pub(super) fn resolve(guards: &mut [GuardSection], folder: &Path) -> Result<()> {
    ensure!(
        guards.len() <= MAX_GUARDS,
        "there may be {MAX_GUARDS} guards at most"
    );
    guards
        .iter_mut()
        .try_for_each(|guard| guard.0.resolve(folder))
}
