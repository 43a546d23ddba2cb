//! Accounts, from `FOFA_KEY`, `FOFA_KEY_BACKUP`, `FOFA_KEY_BACKUP2` and so on.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};

use super::variables::Variables;
use crate::keys::{ApiKey, Keys};

#[derive(Clone, Debug)]
pub struct Credentials {
    pub label: String,
    pub key: ApiKey,
    /// Only for people to tell accounts apart: FOFA no longer asks for it.
    pub masked_email: Option<String>,
}

pub fn is_credential(name: &str) -> bool {
    name.starts_with("FOFA_KEY") || name.starts_with("FOFA_EMAIL")
}

pub fn is_key(name: &str) -> bool {
    rank_and_suffix(name).is_some()
}

/// In the order in which they are tried.
pub fn parse(variables: &Variables) -> Result<Vec<Credentials>> {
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
            key: ApiKey::new(value).map_err(|fault| anyhow!("{name} {fault}"))?,
            masked_email: variables.text(&format!("FOFA_EMAIL{suffix}")).map(mask),
        };
        ranked.insert((rank, suffix), credentials);
    }
    Ok(ranked.into_values().collect())
}

/// Overridden keys too: they are no less secret for being unused.
pub fn every_key(variables: &Variables) -> Keys {
    variables
        .iter()
        .filter(|(name, _)| is_key(name))
        .filter_map(|(_, value)| ApiKey::new(value).ok())
        .collect()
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
