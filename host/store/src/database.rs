//! Opening a database that several processes may share, and bringing its schema up to date.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use fofa_base::{ErrorKind, Failure};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Row, TransactionBehavior};

use crate::parameters::Parameters;

/// Another process holds a lock for milliseconds, unless it has hung.
const LOCK_TIMEOUT: Duration = Duration::from_secs(8);
const LOCK_RETRY: Duration = Duration::from_millis(10);

#[derive(Debug, thiserror::Error)]
#[error("it is from a later fofa-mcp (schema version {0})")]
struct LaterSchema(usize);

/// The one way to an open database. No key passes it in a statement's parameters.
pub struct Database(Connection);

impl Database {
    /// `migrations[n]` leads from schema version `n` to `n + 1`. A released one is never edited.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self> {
        open(path, migrations).map(Self)
    }

    /// Runs statements that take no parameters.
    pub fn run(&self, sql: &'static str) -> rusqlite::Result<()> {
        self.0.execute_batch(sql)
    }

    pub fn is_in_transaction(&self) -> bool {
        !self.0.is_autocommit()
    }

    /// Gives the number of rows that changed.
    pub fn execute(&self, sql: &'static str, parameters: Parameters) -> rusqlite::Result<usize> {
        self.0.prepare_cached(sql)?.execute(values(parameters))
    }

    /// Gives the new row's id.
    pub fn insert(&self, sql: &'static str, parameters: Parameters) -> rusqlite::Result<i64> {
        self.0.prepare_cached(sql)?.insert(values(parameters))
    }

    pub fn first_row<T>(
        &self,
        sql: &'static str,
        parameters: Parameters,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> rusqlite::Result<Option<T>> {
        let mut select = self.0.prepare_cached(sql)?;
        select.query_row(values(parameters), read).optional()
    }

    pub fn map_rows<T, E: From<rusqlite::Error>>(
        &self,
        sql: &'static str,
        parameters: Parameters,
        read: impl FnMut(&Row) -> Result<T, E>,
    ) -> Result<Vec<T>, E> {
        let mut select = self.0.prepare_cached(sql)?;
        select.query_and_then(values(parameters), read)?.collect()
    }
}

fn values(parameters: Parameters) -> impl rusqlite::Params {
    rusqlite::params_from_iter(parameters.iter().map(|parameter| parameter.value()))
}

fn open(path: &Path, migrations: &[&str]) -> Result<Connection> {
    create_private(path)?;
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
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

/// Notes and the audit are the analyst's own, also in a folder that others may read.
fn create_private(path: &Path) -> Result<()> {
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
    // Only a new file is opened: closing one that is in use would drop SQLite's locks on it.
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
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

pub fn failure(path: &Path, error: &anyhow::Error) -> Failure {
    let sqlite = error.downcast_ref::<rusqlite::Error>();
    let advice = match sqlite.and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DatabaseBusy) => "Another process holds it; try again.",
        Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => {
            "Restore it, or move it away."
        }
        _ if error.is::<LaterSchema>() => "Upgrade fofa-mcp, or move the file away.",
        _ => "Check that the disk has room, and that the file and its folder can be written.",
    };
    // SQLite's errors repeat themselves as their own cause.
    let cause = sqlite.map_or_else(|| format!("{error:#}"), ToString::to_string);
    ErrorKind::Storage.because(format!("Cannot use {}: {cause}. {advice}", path.display()))
}
