//! The `FOFA_*` variables as text. No error here shows a value: it might be a key.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};
use fofa_base::text;
use secrecy::ExposeSecret;

use crate::accounts::{is_credential, is_key};
use crate::key::{ApiKey, occur_in};
use crate::login::{self, TypedKey};
use crate::token;

/// Names and values, the winning ones first. A blank value counts as unset.
#[derive(Default)]
pub struct Variables {
    values: Vec<(String, String)>,
    /// The names that have been asked for. Any other is a typo.
    known: RefCell<HashSet<String>>,
}

impl Variables {
    /// Reads the environment, then `env_file` if it exists.
    pub fn load(env_file: &Path) -> Result<Self> {
        Self::load_lines(env_file, |_| true)
    }

    /// As [`Self::load`], with `key` as the only account. The lines that it is to replace may be broken.
    pub fn load_with_only(env_file: &Path, key: &TypedKey) -> Result<Self> {
        let mut variables = Self::load_lines(env_file, |line| !login::sets_key(line))?;
        variables.values.retain(|(name, _)| !is_key(name));
        variables.add(login::VARIABLE, key.0.expose_secret());
        Ok(variables)
    }

    fn load_lines(env_file: &Path, is_read: fn(&str) -> bool) -> Result<Self> {
        let variables = Self::from_process(|_| true).with_file(env_file, is_read)?;
        let misplaced = |(name, value): &(&str, &str)| !is_key(name) && occur_in(value);
        if let Some((name, _)) = variables.iter().find(misplaced) {
            bail!("{name} holds a FOFA key. A key belongs in FOFA_KEY and nowhere else.");
        }
        Ok(variables)
    }

    /// Reads the environment alone, less the accounts and their API base.
    pub fn load_without_accounts() -> Self {
        Self::from_process(|name| !is_credential(name) && name != "FOFA_API_BASE")
    }

    /// Makes whatever keys can be found known to the writers, for a command that uses no key and
    /// must work whatever state the settings are in.
    pub fn learn_keys(env_file: Option<&Path>) {
        let variables = Self::from_process(|_| true);
        drop(env_file.map(|path| variables.with_file(path, |_| true)));
    }

    fn from_process(is_wanted: impl Fn(&str) -> bool) -> Self {
        // A process that has no key may still be shown a client's token.
        fofa_base::output::set_key_filter(crate::key::remove_known);
        let mut variables = Self::default();
        for (name, value) in crate::environment::everything() {
            let name = name.to_string_lossy();
            if is_wanted(&name) {
                variables.add(&name, &value.to_string_lossy());
            }
        }
        variables
    }

    fn with_file(mut self, path: &Path, is_read: fn(&str) -> bool) -> Result<Self> {
        let content = read_env_file(path, is_read)?;
        let lines: Vec<_> = dotenvy::from_read_iter(content.as_bytes()).collect();
        // As in a shell, a later line wins. A bad line must not keep the others' keys unknown.
        for (name, value) in lines.iter().rev().flatten() {
            self.add(name, value);
        }
        if let Some(error) = lines.iter().find_map(|line| line.as_ref().err()) {
            bail!(
                "{}{} is not NAME=value. Put a value with spaces or backslashes in single quotes, or \
                 delete the line. `fofa-mcp login` writes the one for the key.",
                path.display(),
                place_of(error, &content)
            );
        }
        Ok(self)
    }

    fn add(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if is_key(name) {
            // A key that another overrides is no less secret. A bad one is reported if it is used.
            drop(ApiKey::new(value));
        }
        if name.starts_with("FOFA_") && name != token::VARIABLE && !value.is_empty() {
            self.values.push((name.to_owned(), value.to_owned()));
        }
    }

    /// Every variable, with the keys and with values that others override.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(n, v)| (n.as_str(), v.as_str()))
    }

    /// The variables that nobody has asked for. Call this once every setting has been read.
    pub fn unknown_names(&self) -> Vec<String> {
        let known = self.known.borrow();
        // Only the process's own environment can set these.
        let is_from_process = |name: &str| {
            ["FOFA_MCP_LANDLOCK_ABI", token::URL_VARIABLE].contains(&name)
                && crate::environment::variable(name).is_some()
        };
        let is_unknown = |name: &&str| {
            !known.contains(*name)
                && !is_key(name)
                && !["FOFA_HOME", "FOFA_ENV_FILE"].contains(name)
                && !name.starts_with("FOFA_EMAIL")
                && !is_from_process(name)
        };
        self.iter()
            .map(|(name, _)| name)
            .filter(is_unknown)
            .map(str::to_owned)
            .collect()
    }

    /// A key reads as unset.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.known.borrow_mut().insert(name.to_owned());
        let (_, value) = self.iter().find(|(n, _)| *n == name && !is_key(n))?;
        Some(value)
    }

    pub fn number<T>(&self, name: &str, default: T, range: RangeInclusive<T>) -> Result<T>
    where
        T: FromStr + PartialOrd + Display,
    {
        let Some(value) = self.text(name) else {
            return Ok(default);
        };
        let number = value.parse().ok().filter(|number| range.contains(number));
        number.with_context(|| {
            let (low, high) = (range.start(), range.end());
            let kind = if "0.5".parse::<T>().is_ok() {
                "number"
            } else {
                "whole number"
            };
            format!("{name} must be a {kind} from {low} to {high}, such as {default}")
        })
    }

    pub fn flag(&self, name: &str) -> Result<bool> {
        match self.text(name).map(str::to_ascii_lowercase).as_deref() {
            Some("true" | "1" | "yes" | "on") => Ok(true),
            Some("false" | "0" | "no" | "off") | None => Ok(false),
            Some(_) => bail!("{name} must be true or false"),
        }
    }
}

/// The text of `.env`, which is empty if there is none. A line that is not read stays as an empty one,
/// so the others keep their numbers.
pub(crate) fn read_env_file(path: &Path, is_read: fn(&str) -> bool) -> Result<String> {
    let content = match text::read_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        other => other.with_context(|| format!("cannot read {}", path.display()))?,
    };
    let lines = content.lines().flat_map(|line| line.split('\r'));
    let lines = lines.map(|line| if is_read(line) { line } else { "" });
    Ok(Vec::from_iter(lines).join("\n"))
}

/// dotenvy quotes the offending text, so only its position is passed on.
fn place_of(error: &dotenvy::Error, content: &str) -> String {
    let index = match error {
        dotenvy::Error::LineParse(quoted, _) => {
            // It is the line, or the value after its `=`.
            let quoted = quoted.lines().next().unwrap_or_default().trim();
            content.lines().map(str::trim).position(|line| {
                let value = line.split_once('=').map(|(_, value)| value.trim());
                !line.starts_with('#') && (line == quoted || value == Some(quoted))
            })
        }
        _ => None,
    };
    match index {
        Some(index) => format!(", line {},", index + 1),
        None => " has a line that".to_owned(),
    }
}
