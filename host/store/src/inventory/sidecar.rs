//! The files that lie beside a snapshot, and that its statements can read once they are attached.
//! Each can be made again.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::Connection;

use super::{Snapshot, Stage};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sidecar {
    /// What a guest has derived. For [`Stage::Addresses`], that is as if there were no marks.
    Derived(Stage),
    /// The snapshot's assets that the marks in force name.
    Marks,
    /// A copy of [`Stage::Addresses`], in which the addresses of those assets are judged again.
    Revised,
}

impl Sidecar {
    /// The name of the attached database, and a part of the file's.
    pub fn name(self) -> &'static str {
        match self {
            Self::Derived(stage) => stage.table(),
            Self::Marks => "marks",
            Self::Revised => "revised",
        }
    }
}

impl Snapshot {
    /// Lets statements read the file. One that is missing or has been cut is refused.
    pub fn attach(&self, sidecar: Sidecar, path: &Path) -> Result<()> {
        let connection = self.connection();
        let length = fs::metadata(path)?.len();
        let name = sidecar.name();
        let file = path.to_str().context("the path is not UTF-8")?;
        connection.execute("ATTACH ? AS ?", [file, name])?;
        let pragma = |key| connection.pragma_query_value(Some(name), key, |row| row.get(0));
        let is_whole = matches!(
            (pragma("page_count"), pragma("page_size")),
            (Ok::<u32, _>(pages @ 1..), Ok(size)) if u64::from(pages) * u64::from(size) == length
        );
        if !is_whole {
            connection.execute("DETACH ?", [name])?;
        }
        ensure!(is_whole, "a file beside the snapshot has been cut");
        self.sidecars().insert(sidecar, path.to_owned());
        Ok(())
    }

    pub fn has(&self, sidecar: Sidecar) -> bool {
        self.sidecars().contains_key(&sidecar)
    }

    /// The name of an attached file, which stands for what it holds.
    pub fn file_name(&self, sidecar: Sidecar) -> Option<String> {
        let sidecars = self.sidecars();
        let name = sidecars.get(&sidecar)?.file_name()?;
        Some(name.to_string_lossy().into_owned())
    }
}

/// Writes a sidecar in one transaction. Nobody reads it until it is renamed, so it needs no journal.
pub(super) fn write(path: &Path, fill: impl FnOnce(&Connection) -> Result<()>) -> Result<()> {
    let file = Connection::open(path)?;
    file.execute_batch(
        "PRAGMA page_size = 32768;
         PRAGMA journal_mode = OFF;
         PRAGMA synchronous = OFF;
         BEGIN;",
    )?;
    fill(&file)?;
    file.execute_batch("COMMIT")?;
    Ok(File::options().write(true).open(path)?.sync_all()?)
}
