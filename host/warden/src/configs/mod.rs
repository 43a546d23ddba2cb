//! The servers that MCP clients are set up to run.

mod dialects;
mod discovery;
pub(crate) mod document;
mod file;
mod layout;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fofa_upstream::entry::Entry;

use super::{Finding, Severity};
use file::{Origin, Source};

#[derive(Default)]
pub struct Configs {
    pub entries: Vec<Entry>,
    /// Entries that are never started, such as those that are switched off. They may hold secrets.
    pub inactive: Vec<Entry>,
    /// A finding for each file, or part of one, that cannot be read.
    pub unread: Vec<Finding>,
    /// A finding for each token that is in no value, as in an entry that is commented out.
    pub(crate) loose_secrets: Vec<Finding>,
    pub files: usize,
}

impl Configs {
    pub fn discover() -> Self {
        let (mut configs, mut paths) = (Self::default(), Vec::new());
        for found in discovery::existing_files() {
            match found {
                Ok(path) => paths.push(path),
                Err(error) => configs
                    .unread
                    .push(parse_error(error.path(), &error.error().to_string())),
            }
        }
        configs.read(&paths, &Origin::Discovered);
        configs
    }

    pub fn of_files(paths: &[PathBuf]) -> Result<Self> {
        for path in paths {
            ensure!(
                path.exists(),
                "the config {} does not exist",
                path.display()
            );
        }
        let mut configs = Self::default();
        configs.read(paths, &Origin::Named);
        Ok(configs)
    }

    /// Leaves out the other servers, and the findings that are about one of them.
    pub fn retain_servers(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.entries.retain(|entry| is_kept(&entry.name));
        self.inactive.retain(|entry| is_kept(&entry.name));
        self.unread
            .retain(|finding| finding.server.as_deref().is_none_or(&is_kept));
    }

    /// Reads each file once. One of `paths` keeps its turn even if a manifest names it sooner, since
    /// the order decides which server has a shared name in a lockfile.
    fn read(&mut self, paths: &[PathBuf], origin: &Origin) {
        let mut seen = HashSet::new();
        let mut is_new = |source: &Source| {
            let path = &source.path;
            seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))
        };
        let sources = paths.iter().map(|path| Source {
            path: path.clone(),
            origin: origin.clone(),
        });
        let mut pending: Vec<_> = sources.filter(&mut is_new).collect();
        pending.reverse();
        while let Some(source) = pending.pop() {
            self.files += 1;
            match file::read(&source, self) {
                Ok(named_files) => pending.extend(named_files.into_iter().filter(&mut is_new)),
                Err(error) => self
                    .unread
                    .push(parse_error(&source.path, &format!("{error:#}"))),
            }
        }
    }
}

fn parse_error(path: &Path, cause: &str) -> Finding {
    Finding::new(
        "config.parse-error",
        Severity::Medium,
        "a config cannot be read",
        format!("Its servers were not checked: {cause}"),
    )
    .at(path.display().to_string())
    .in_file(path)
}
