//! Opening a database that several processes may share, and bringing its schema up to date.

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use fofa_base::files::{LOCK_RETRY, LOCK_TIMEOUT};
use fofa_base::{ErrorKind, Failure};
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Row, TransactionBehavior};

use crate::database_files::{DatabaseFiles, OpenFile, Truncated};
use crate::parameters::Parameters;

/// No database of ours has more statements in regular use.
const CACHED_STATEMENTS: usize = 32;

#[derive(Debug, thiserror::Error)]
#[error("it is from a later fofa-mcp (schema version {0})")]
pub struct LaterSchema(pub usize);

/// The one way to an open database. No key passes it in a statement's parameters.
pub struct Database {
    connection: Connection,
    files: DatabaseFiles,
}

impl Database {
    /// `migrations[n]` leads from schema version `n` to `n + 1`. A released one is never edited.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        let main = OpenFile::main(path)?;
        Ok(Self {
            connection: connect(main.path(), migrations)?,
            files: DatabaseFiles::around(main),
        })
    }

    /// A write then outlives the process, though perhaps not a power cut. This is for what is written
    /// at every call, where a sync would cost too much.
    pub fn open_unsynced(path: &Path, migrations: &[&str]) -> Result<Self> {
        let database = Self::open(path, migrations)?;
        database.run("PRAGMA synchronous = NORMAL")?;
        Ok(database)
    }

    /// Does all of `work`, or none of it. The lock is taken first, so what it reads stays true.
    pub fn in_transaction<T, E: From<rusqlite::Error>>(
        &self,
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        self.execute("BEGIN IMMEDIATE", &[])?;
        let done = work().and_then(|value| Ok(self.execute("COMMIT", &[]).map(|_| value)?));
        if self.is_in_transaction() {
            self.run("ROLLBACK")?;
        }
        done
    }

    /// Once the file has been deleted, moved or replaced, writes would succeed and reach nobody.
    /// Ask before each use, and if it is not in place, drop this and open the path again.
    pub fn is_in_place(&self) -> bool {
        self.files.are_in_place()
    }

    /// Runs statements that take no parameters.
    pub fn run(&self, sql: &'static str) -> rusqlite::Result<()> {
        self.connection.execute_batch(sql)
    }

    pub fn is_in_transaction(&self) -> bool {
        !self.connection.is_autocommit()
    }

    /// Gives the number of rows that changed.
    pub fn execute(&self, sql: &'static str, parameters: Parameters) -> rusqlite::Result<usize> {
        self.connection
            .prepare_cached(sql)?
            .execute(values(parameters))
    }

    /// Gives the new row's id.
    pub fn insert(&self, sql: &'static str, parameters: Parameters) -> rusqlite::Result<i64> {
        self.connection
            .prepare_cached(sql)?
            .insert(values(parameters))
    }

    pub fn first_row<T>(
        &self,
        sql: &'static str,
        parameters: Parameters,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Option<T>> {
        let mut select = self.connection.prepare_cached(sql)?;
        select.query_row(values(parameters), read).optional()
    }

    pub fn map_rows<T, E: From<rusqlite::Error>>(
        &self,
        sql: &'static str,
        parameters: Parameters,
        read: impl FnMut(&Row) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let mut select = self.connection.prepare_cached(sql)?;
        select.query_and_then(values(parameters), read)?.collect()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if !self.is_in_place() {
            self.files.abandon(&self.connection);
        }
    }
}

fn values(parameters: Parameters) -> impl rusqlite::Params {
    rusqlite::params_from_iter(parameters.iter().map(|parameter| parameter.value()))
}

fn connect(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    // On macOS, a plain fsync leaves the data in the drive's cache.
    connection.pragma_update(None, "fullfsync", "ON")?;
    use_write_ahead_log(&connection)?;
    connection.pragma_update(None, "secure_delete", "ON")?;
    if version(&connection)? != migrations.len() {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        // Again, under the lock: another process may have got here first.
        let found = version(&transaction)?;
        ensure!(found <= migrations.len(), LaterSchema(found));
        for migration in &migrations[found..] {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "user_version", migrations.len() as i64)?;
        transaction.commit()?;
    }
    Ok(connection)
}

fn version(connection: &Connection) -> Result<usize> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    Ok(version as usize)
}

/// SQLite's own waiting does not cover two processes making this switch at once.
fn use_write_ahead_log(connection: &Connection) -> rusqlite::Result<()> {
    let started = Instant::now();
    loop {
        match connection.pragma_update(None, "journal_mode", "wal") {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < LOCK_TIMEOUT =>
            {
                std::thread::sleep(LOCK_RETRY);
            }
            other => return other,
        }
    }
}

/// Writes a database as it is at one moment into a new file, while other processes go on using it.
pub fn copy_database(path: &Path, copy: &Path) -> Result<()> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    let copy = copy.to_str().context("the path is not UTF-8")?;
    connection.execute("VACUUM INTO ?", [copy])?;
    Ok(())
}

pub fn failure(path: &Path, error: &anyhow::Error) -> Failure {
    let sqlite = error.downcast_ref::<rusqlite::Error>();
    let advice = match sqlite.and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DatabaseBusy) => "Another process holds it; try again.",
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            "Restore it, or move it away."
        }
        _ if error.is::<Truncated>() => "Restore it, or move it away.",
        _ if error.is::<LaterSchema>() => "Upgrade fofa-mcp, or move the file away.",
        _ => "Check that the disk has room, and that the file and its folder can be written.",
    };
    // SQLite's errors repeat themselves as their own cause.
    let cause = sqlite.map_or_else(|| format!("{error:#}"), ToString::to_string);
    ErrorKind::Storage.because(format!("Cannot use {}: {cause}. {advice}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sync_reaches_the_drive_on_macos() {
        let folder = tempfile::tempdir().unwrap();
        let database = Database::open(&folder.path().join("new"), &[]).unwrap();
        let is_on = database.first_row("PRAGMA fullfsync", &[], |row| row.get(0));
        assert_eq!(is_on, Ok(Some(true)));
    }
}
