//! The `FOFA_*` variables as text. No error here shows a value: it might be a key.

use std::cell::RefCell;
use std::collections::HashSet;
use std::fmt::Display;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

use super::accounts::is_key;
use crate::keys::Keys;
use crate::text;

/// Names and values, the winning ones first. A blank value counts as unset.
#[derive(Default)]
pub struct Variables {
    values: Vec<(String, String)>,
    /// The names that have been asked for. Any other is a slip.
    known: RefCell<HashSet<String>>,
}

impl Variables {
    pub fn from_process() -> Self {
        let mut variables = Self::default();
        for (name, value) in std::env::vars_os() {
            variables.add(&name.to_string_lossy(), &value.to_string_lossy());
        }
        variables
    }

    pub fn with_file(mut self, path: &Path) -> Result<Self> {
        let content = match text::read_file(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(self),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        // dotenvy ends a line only at a line feed.
        let content = content.replace("\r\n", "\n").replace('\r', "\n");
        let parsed: Result<Vec<_>, _> = dotenvy::from_read_iter(content.as_bytes()).collect();
        match parsed {
            // As in a shell, a later line wins.
            Ok(lines) => lines.iter().rev().for_each(|(n, v)| self.add(n, v)),
            Err(error) => bail!(
                "{}{} is not NAME=value. Put a value with spaces or backslashes in single quotes.",
                path.display(),
                place_of(&error, &content)
            ),
        }
        Ok(self)
    }

    pub fn with_default(mut self, name: &str, value: &str) -> Self {
        self.add(name, value);
        self
    }

    pub fn without(mut self, is_dropped: impl Fn(&str) -> bool) -> Self {
        self.values.retain(|(name, _)| !is_dropped(name));
        self
    }

    fn add(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if name.starts_with("FOFA_") && !value.is_empty() {
            self.values.push((name.to_owned(), value.to_owned()));
        }
    }

    /// Overridden values too.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.values.iter().map(|(n, v)| (n.as_str(), v.as_str()))
    }

    pub fn other_than_keys_holding(&self, keys: &Keys) -> Option<&str> {
        self.iter()
            .find(|(name, value)| !is_key(name) && keys.occur_in(value))
            .map(|(name, _)| name)
    }

    /// Only meaningful once every setting has been read.
    pub fn unknown_names(&self) -> Vec<String> {
        let known = self.known.borrow();
        let is_unknown = |name: &&str| {
            !known.contains(*name)
                && !is_key(name)
                && !["FOFA_HOME", "FOFA_ENV_FILE"].contains(name)
                && !name.starts_with("FOFA_EMAIL")
        };
        self.iter()
            .map(|(name, _)| name)
            .filter(is_unknown)
            .map(str::to_owned)
            .collect()
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.known.borrow_mut().insert(name.to_owned());
        self.iter().find(|(n, _)| *n == name).map(|(_, v)| v)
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
