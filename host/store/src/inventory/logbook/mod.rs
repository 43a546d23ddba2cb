//! What an inventory keeps from week to week: its marks, its history, and what each destination of
//! its alerts has been told. It is one database, which outlives every snapshot.
//!
//! The history has a *point* for each snapshot, and a *version* for each state that an asset has had
//! on an address. A version lasts from one point to another, so a day with no change adds no version.

mod alerts;
mod history;
mod marks;
mod recording;
mod screening;

use std::path::Path;

use anyhow::Result;

pub use alerts::FailedWatch;
pub use history::{Counts, PastFinding, Point, Standing, Version, VersionsOf};
pub use marks::{Act, Effect, Mark, NewMark, OwnerRule, State};
pub use recording::Recording;
pub use screening::{Exposure, Lens};

use crate::database::Database;

/// A host name or an address, and a port.
pub type Asset = (String, u16);

const MIGRATIONS: &[&str] = &["
    CREATE TABLE marks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        effect TEXT NOT NULL,
        -- The check of an acceptance, or the owner of a rule.
        value TEXT NOT NULL,
        until INTEGER,
        condition TEXT NOT NULL,
        reason TEXT NOT NULL,
        scope_hash TEXT NOT NULL,
        -- Stands for the effect and the assets.
        digest TEXT NOT NULL,
        made_by TEXT NOT NULL, made_at INTEGER NOT NULL,
        confirmed_by TEXT, confirmed_at INTEGER,
        ended_by TEXT, ended_at INTEGER,
        is_by_agent INTEGER NOT NULL
    );
    CREATE TABLE marked_assets (mark INTEGER, name TEXT, port INTEGER, PRIMARY KEY (mark, name, port))
        WITHOUT ROWID;
    CREATE TABLE records (mark INTEGER PRIMARY KEY, json TEXT NOT NULL);

    CREATE TABLE points (
        id INTEGER PRIMARY KEY,
        snapshot INTEGER NOT NULL,
        taken_at INTEGER NOT NULL,
        is_complete INTEGER NOT NULL,
        search TEXT NOT NULL,
        scope_hash TEXT NOT NULL,
        required TEXT,
        -- JSON lists: the guards that its versions have passed, the fields of their cells, and those
        -- that their findings were drawn from.
        guards TEXT NOT NULL,
        fields TEXT NOT NULL,
        sources TEXT NOT NULL,
        -- The versions that begin at this point have the ids between these.
        first_version INTEGER NOT NULL,
        last_version INTEGER NOT NULL
    );
    CREATE TABLE versions (
        id INTEGER PRIMARY KEY,
        name TEXT NOT NULL,
        port INTEGER NOT NULL,
        ip TEXT NOT NULL,
        is_candidate INTEGER NOT NULL,
        software TEXT NOT NULL,
        cells TEXT NOT NULL,
        digest TEXT NOT NULL,
        since INTEGER NOT NULL,
        until INTEGER
    );
    CREATE INDEX versions_by_asset ON versions (name, port, until, since);
    CREATE INDEX versions_by_end ON versions (until) WHERE until IS NOT NULL;
    CREATE TABLE findings (
        version INTEGER, check_id TEXT, subject TEXT, severity INTEGER NOT NULL,
        PRIMARY KEY (version, check_id, subject)
    ) WITHOUT ROWID;
    CREATE INDEX findings_by_subject ON findings (check_id, subject);

    -- What later policies have said of the versions of each point.
    CREATE TABLE screened (
        scope_hash TEXT, point INTEGER, is_withheld INTEGER NOT NULL, PRIMARY KEY (scope_hash, point)
    ) WITHOUT ROWID;
    CREATE TABLE restricted (
        scope_hash TEXT, version INTEGER, is_barred INTEGER NOT NULL, PRIMARY KEY (scope_hash, version)
    ) WITHOUT ROWID;

    CREATE TABLE failures (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at INTEGER NOT NULL, kind TEXT NOT NULL, message TEXT NOT NULL, scope_hash TEXT NOT NULL
    );
    CREATE TABLE told (destination TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
"];

pub struct Logbook {
    database: Database,
}

impl Logbook {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self {
            database: Database::open(path, MIGRATIONS)?,
        })
    }
}

/// A count or a time from a row. SQLite has only signed numbers.
fn unsigned(row: &rusqlite::Row, column: usize) -> rusqlite::Result<u64> {
    Ok(row.get::<_, i64>(column)?.unsigned_abs())
}
