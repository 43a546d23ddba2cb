//! The servers that MCP clients are set up to run.

mod dialects;
mod discovery;
mod file;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use fofa_upstream::entry::Entry;

use super::{Finding, Severity};

#[derive(Default)]
pub struct Configs {
    pub entries: Vec<Entry>,
    /// A finding for each file that cannot be read.
    pub unreadable: Vec<Finding>,
    pub files: usize,
}

impl Configs {
    pub fn discover() -> Self {
        Self::read(discovery::existing_files())
    }

    pub fn of_files(paths: &[PathBuf]) -> Result<Self> {
        for path in paths {
            ensure!(
                path.exists(),
                "the config {} does not exist",
                path.display()
            );
        }
        Ok(Self::read(paths.to_vec()))
    }

    fn read(mut paths: Vec<PathBuf>) -> Self {
        let mut seen = HashSet::new();
        paths.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
        let mut configs = Self {
            files: paths.len(),
            ..Self::default()
        };
        for path in &paths {
            match file::entries(path) {
                Ok(entries) => configs.entries.extend(entries),
                Err(error) => configs.unreadable.push(parse_error(path, &error)),
            }
        }
        configs
    }
}

fn parse_error(path: &Path, error: &anyhow::Error) -> Finding {
    let detail = format!("Its servers were not checked: {error:#}");
    Finding::new(
        "config.parse-error",
        Severity::Low,
        "a config cannot be read",
        detail,
    )
    .at(path.display().to_string())
    .in_file(path)
}
