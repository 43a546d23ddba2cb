//! `[[policy.guards]]` and `[[topics.NAME.guards]]`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fofa_sandbox::Aggregate;
use serde::Deserialize;

use super::GuestSection;

/// Each guard costs every call two instances. One component can hold several rules.
const MAX_GUARDS: usize = 8;

/// With eight guards, this still leaves a request room for the caller's own fields.
const MAX_FIELDS: usize = 12;

#[derive(Clone, PartialEq, Deserialize)]
#[serde(from = "Written")]
pub struct GuardSection {
    pub guest: GuestSection,
    /// The columns that the guard needs besides `host`, `ip` and `port`, in lower case and each once.
    pub fields: Vec<String>,
    pub allow: Vec<Aggregate>,
}

/// No guard is built in, and all reload with the policy.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    path: PathBuf,
    sha256: Option<String>,
    #[serde(default)]
    settings: toml::Table,
    #[serde(default)]
    fields: Vec<String>,
    #[serde(default)]
    allow: Vec<Aggregate>,
}

impl From<Written> for GuardSection {
    fn from(written: Written) -> Self {
        let fields = written.fields.iter().map(|name| name.to_lowercase());
        Self {
            guest: GuestSection {
                path: Some(written.path),
                sha256: written.sha256,
                settings: written.settings,
                ..GuestSection::default()
            },
            fields: Vec::from_iter(fields.collect::<BTreeSet<_>>()),
            allow: written.allow,
        }
    }
}

pub(super) fn resolve(guards: &mut [GuardSection], folder: &Path) -> Result<()> {
    ensure!(
        guards.len() <= MAX_GUARDS,
        "there may be {MAX_GUARDS} guards at most"
    );
    for guard in guards {
        ensure!(
            guard.fields.len() <= MAX_FIELDS,
            "a guard may have {MAX_FIELDS} fields at most"
        );
        guard.guest.resolve(folder)?;
    }
    Ok(())
}
