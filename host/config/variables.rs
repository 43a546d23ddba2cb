//! The `FOFA_*` variables as text. No error here shows a value: it might be a key.

use std::fmt::Display;
use std::io::ErrorKind;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, bail};

use super::accounts::is_credential;
use crate::keys::Keys;
use crate::text;

/// Names and values, the winning ones first. A blank value counts as unset.
pub struct Variables(Vec<(String, String)>);

impl Variables {
    pub fn from_process() -> Self {
        let mut variables = Self(Vec::new());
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
        self.0.retain(|(name, _)| !is_dropped(name));
        self
    }

    fn add(&mut self, name: &str, value: &str) {
        let value = value.trim();
        if name.starts_with("FOFA_") && !value.is_empty() {
            self.0.push((name.to_owned(), value.to_owned()));
        }
    }

    /// Overridden values too.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(n, v)| (n.as_str(), v.as_str()))
    }

    pub fn other_than_keys_holding(&self, keys: &Keys) -> Option<&str> {
        self.iter()
            .find(|(name, value)| !is_credential(name) && keys.occur_in(value))
            .map(|(name, _)| name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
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
            format!("{name} must be a number from {low} to {high}, such as {default}")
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
    let offset = match error {
        dotenvy::Error::LineParse(quoted, _) => content.find(quoted.trim_end()),
        _ => None,
    };
    match offset {
        Some(offset) => format!(", line {},", text::line_number(content, offset)),
        None => " has a line that".to_owned(),
    }
}
