//! An open snapshot, and what it holds besides its rows.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, OnceLock};

use anyhow::{Result, ensure};
use fofa_base::sync::lock;
use rusqlite::{Connection, ErrorCode, InterruptHandle, OpenFlags, Row};

use super::{DerivedField, Header, Label, OWNERSHIPS, Sidecar, Stage, checksum};
use crate::database::LaterSchema;

/// A change to `sealing.rs`'s tables or to [`Header`] raises this and keeps a way to read the old,
/// unless it only adds an optional key.
pub(super) const FORMAT_VERSION: u32 = 1;

pub struct Snapshot {
    pub header: Header,
    /// For each stage, the derived fields, once their file is attached.
    pub(super) derived: [OnceLock<Vec<DerivedField>>; Stage::ALL.len()],
    /// This is set once the logbook is attached.
    pub(super) logbook: OnceLock<()>,
    sidecars: Mutex<BTreeMap<Sidecar, PathBuf>>,
    connection: Mutex<Connection>,
    interrupt: InterruptHandle,
    path: PathBuf,
    verified: OnceLock<()>,
}

/// SQLite's own error for a damaged file, so that damage that we find is reported alike.
fn damaged(how: &str) -> rusqlite::Error {
    let code = rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_CORRUPT);
    rusqlite::Error::SqliteFailure(code, Some(format!("it is damaged ({how})")))
}

/// Why a snapshot could not be opened or verified, as a clause that names no path.
pub fn fault_in(error: &anyhow::Error) -> String {
    let sqlite = error.downcast_ref::<rusqlite::Error>();
    match sqlite.and_then(rusqlite::Error::sqlite_error_code) {
        _ if error.is::<LaterSchema>() => "a later fofa-mcp saved it",
        Some(ErrorCode::CannotOpen | ErrorCode::SystemIoFailure) => "it cannot be read",
        _ => "it is damaged",
    }
    .to_owned()
}

impl Snapshot {
    pub fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(path, flags)?;
        let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
        ensure!(version <= FORMAT_VERSION, LaterSchema(version as usize));
        // SQLite notices missing pages, but fills up a last page that is cut short with zeros.
        let is_whole = path
            .metadata()?
            .len()
            .is_multiple_of(checksum::PAGE_BYTES as u64);
        ensure!(is_whole, damaged("its end is missing"));
        let header: String =
            connection.query_row("SELECT json FROM header", [], |row| row.get(0))?;
        Ok(Self {
            header: serde_json::from_str(&header)?,
            derived: Default::default(),
            logbook: OnceLock::new(),
            sidecars: Mutex::default(),
            interrupt: connection.get_interrupt_handle(),
            connection: connection.into(),
            path: path.to_owned(),
            verified: OnceLock::new(),
        })
    }

    pub fn is_verified(&self) -> bool {
        self.verified.get().is_some()
    }

    /// Reads the whole file, once, and fails if it is not as it was sealed.
    pub fn verify(&self) -> Result<()> {
        if self.is_verified() {
            return Ok(());
        }
        let connection = self.connection();
        let sealed: i32 =
            connection.pragma_query_value(None, checksum::PRAGMA, |row| row.get(0))?;
        match File::open(&self.path) {
            Ok(file) if sealed != 0 => {
                ensure!(
                    checksum::of(file)? == sealed,
                    damaged("its checksum is wrong")
                );
            }
            // It has no checksum, or has been pruned since it was opened.
            _ => {
                let check = "PRAGMA quick_check(1)";
                let verdict: String = connection.query_row(check, [], |row| row.get(0))?;
                ensure!(verdict == "ok", damaged("a page is malformed"));
            }
        }
        self.verified.get_or_init(|| ());
        Ok(())
    }

    /// The number of assets that each route found.
    pub fn assets_by_route(&self) -> Result<Vec<(String, u64)>> {
        let connection = self.connection();
        let mut select = connection.prepare(
            "SELECT route, count(DISTINCT asset) FROM rows JOIN labels ON labels.id = rows.label
             GROUP BY route",
        )?;
        let count = |row: &Row| Ok((row.get(0)?, row.get::<_, i64>(1)?.unsigned_abs()));
        Ok(select.query_map([], count)?.collect::<Result<_, _>>()?)
    }

    /// Ends a pass whose answer nobody waits for any more.
    pub fn interrupt(&self) {
        self.interrupt.interrupt();
    }

    pub(super) fn connection(&self) -> MutexGuard<'_, Connection> {
        lock(&self.connection)
    }

    pub(super) fn sidecars(&self) -> MutexGuard<'_, BTreeMap<Sidecar, PathBuf>> {
        lock(&self.sidecars)
    }

    pub fn notes(&self) -> Result<Option<String>> {
        let select = "SELECT json FROM notes";
        Ok(self.connection().query_row(select, [], |row| row.get(0))?)
    }

    pub fn covered(&self) -> Result<Vec<String>> {
        let connection = self.connection();
        let mut select = connection.prepare("SELECT route FROM covered")?;
        Ok(select
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    /// Visits every row as it was saved, those with the same label together.
    pub fn each_row(&self, mut visit: impl FnMut(&Label, Vec<String>) -> Result<()>) -> Result<()> {
        let (connection, width) = (self.connection(), self.header.columns.len());
        let columns: String = (0..width).map(|n| format!(", c{n}")).collect();
        let mut select =
            connection.prepare(&format!("SELECT label{columns} FROM rows ORDER BY label"))?;
        let (mut rows, mut current) = (select.query([])?, (0, Label::default()));
        while let Some(row) = rows.next()? {
            let id = row.get(0)?;
            if id != current.0 {
                current = (id, label(&connection, id)?);
            }
            visit(&current.1, texts(row, 1, width)?)?;
        }
        Ok(())
    }
}

pub(super) fn label(connection: &Connection, id: i64) -> rusqlite::Result<Label> {
    let select =
        "SELECT ownership, evidence, target, route, is_by_address FROM labels WHERE id = ?";
    connection.prepare_cached(select)?.query_row([id], |row| {
        let ownership: String = row.get(0)?;
        let stronger = OWNERSHIPS.iter().take_while(|&&known| known != ownership);
        Ok(Label {
            ownership: stronger.count() as u32,
            evidence: row.get(1)?,
            target: row.get(2)?,
            route: row.get(3)?,
            is_by_address: row.get(4)?,
        })
    })
}

/// `count` cells of a row, from the column `first` on.
pub(super) fn texts(row: &Row, first: usize, count: usize) -> rusqlite::Result<Vec<String>> {
    (first..first + count)
        .map(|column| row.get(column))
        .collect()
}
