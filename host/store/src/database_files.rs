//! The three files of an open database, any of which a user may delete or move at any time.
//!
//! SQLite does not notice: it writes on to a file that has no name, and it takes the write-ahead
//! log and its index that a deleted database left behind for those of a new one.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use fofa_base::files::{self, FileId};
use rusqlite::Connection;
use rusqlite::config::DbConfig;

const LOG_SUFFIX: &str = "-wal";
const INDEX_SUFFIX: &str = "-shm";
const DRAFT_SUFFIX: &str = "-new";

/// SQLite's smallest page. No database is shorter.
const MIN_DATABASE_BYTES: u64 = 512;

/// SQLite would take an emptied file for a new database, and so reset budgets or forget revocations.
#[derive(Debug, thiserror::Error)]
#[error("it is damaged: the file has been cut to {0} bytes")]
pub struct Truncated(u64);

/// A name, and the file that had it when the database was opened.
pub struct OpenFile {
    path: PathBuf,
    id: Option<FileId>,
}

impl OpenFile {
    fn at(path: PathBuf) -> Self {
        let id = FileId::at(&path);
        Self { path, id }
    }

    /// The database's main file, which is made if there is none.
    pub fn main(path: &Path) -> Result<Self> {
        // SQLite puts the other two files beside a link's target.
        let path = files::follow_links(path)?;
        if !path.exists() {
            create(&path)?;
        }
        if let Ok(file) = fs::metadata(&path) {
            let is_truncated = file.is_file() && file.len() < MIN_DATABASE_BYTES;
            ensure!(!is_truncated, Truncated(file.len()));
        }
        Ok(Self::at(path))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    fn is_in_place(&self) -> bool {
        FileId::at(&self.path) == self.id
    }
}

pub struct DatabaseFiles {
    main: OpenFile,
    log: OpenFile,
    index: OpenFile,
}

impl DatabaseFiles {
    /// Call this once the connection has read from `main`, which makes the other two files.
    pub fn around(main: OpenFile) -> Self {
        Self {
            log: OpenFile::at(with_suffix(&main.path, LOG_SUFFIX)),
            index: OpenFile::at(with_suffix(&main.path, INDEX_SUFFIX)),
            main,
        }
    }

    /// Whether a process that opened the database now would see what this one writes.
    pub fn are_in_place(&self) -> bool {
        self.main.is_in_place() && self.log.is_in_place() && self.index.is_in_place()
    }

    /// Saves what can be saved from files that are not in place, and clears the way for new ones.
    /// Every step may fail, since the whole folder may be gone.
    pub fn abandon(&self, connection: &Connection) {
        let _lock = files::lock(&self.main.path);
        // In closing, SQLite would delete the log by its name, which may be a new log's by now.
        let _ = connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        // Only the index is gone, and SQLite builds another from the log.
        if self.main.is_in_place() && self.log.is_in_place() {
            return;
        }
        // The newest writes are only in the log. They go into the file, wherever it was moved to,
        // unless another process has begun a new log on top of that file.
        let has_new_log =
            self.main.is_in_place() && fs::metadata(&self.log.path).is_ok_and(|log| log.len() > 0);
        if !has_new_log {
            let _ = connection.execute_batch("PRAGMA wal_checkpoint(FULL)");
        }
        for file in [&self.index, &self.log] {
            if file.is_in_place() {
                let _ = fs::remove_file(&file.path);
            }
        }
    }
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// Deletes whichever of a database's three files there are.
pub fn remove_all(path: &Path) -> io::Result<()> {
    for suffix in ["", INDEX_SUFFIX, LOG_SUFFIX] {
        match fs::remove_file(with_suffix(path, suffix)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(())
}

/// Makes a database with no tables. It gets its name only once it has its first page, so that no
/// other process, and no kill, can leave or find an empty file there.
///
/// Notes and the audit are the analyst's own, also in a folder that others may read.
fn create(path: &Path) -> Result<()> {
    let (mut folders, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folders.mode(0o700);
        file.mode(0o600);
    }
    if let Some(folder) = path.parent() {
        let made = folders.recursive(true).create(folder);
        made.context("its folder cannot be made")?;
    }
    let _lock = files::lock(path)?;
    // Again, under the lock: another process may have got here first.
    if path.exists() {
        return Ok(());
    }
    remove_all(path)?;
    let draft = with_suffix(path, DRAFT_SUFFIX);
    remove_all(&draft)?;
    file.write(true).create_new(true).open(&draft)?;
    // The change of mode writes the first page, and syncs it.
    Connection::open(&draft)?.pragma_update(None, "journal_mode", "wal")?;
    fs::rename(&draft, path)?;
    files::sync_folder_of(path);
    Ok(())
}
