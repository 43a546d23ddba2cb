//! The process's environment, less the keys. `clippy.toml` bars every other way to read it.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::accounts::is_credential;
use crate::{occur_in, webhook};

/// Every variable that is no FOFA credential or webhook's secret, and holds no key under another name.
pub fn variables() -> impl Iterator<Item = (OsString, OsString)> {
    everything().filter(|(name, value)| !holds_key(name, value))
}

#[expect(clippy::disallowed_methods, reason = "keys are filtered out here")]
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !holds_key(name.as_ref(), value))
}

/// The path that a variable names. An empty value counts as unset.
pub fn path(name: &str) -> Option<PathBuf> {
    let value = variable(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

#[expect(clippy::disallowed_methods, reason = "this crate may read keys")]
pub(crate) fn everything() -> std::env::VarsOs {
    std::env::vars_os()
}

fn holds_key(name: &OsStr, value: &OsStr) -> bool {
    is_credential(&name.to_string_lossy().to_ascii_uppercase())
        || webhook::is_secret(&name.to_string_lossy())
        || occur_in(&value.to_string_lossy())
}
