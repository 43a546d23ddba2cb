//! What the processes of one home share about FOFA: whose turn it is, which accounts are cooling,
//! what each has left and has been charged for, and what has been spent.

mod spending;
mod turns;

use std::path::PathBuf;
use std::time::SystemTime;

pub use spending::{Posting, Records, Usage};
pub use turns::Ticket;

use crate::database::Database;
use crate::parameters::params;
use crate::worker::{Queued, Worker};

/// The schema is a stored format: change it only by a new migration. Times are in microseconds.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE spending (
        holder TEXT, day TEXT, requests INTEGER NOT NULL, rows INTEGER NOT NULL,
        saved_rows INTEGER NOT NULL, fpoints INTEGER NOT NULL, charged_fpoints INTEGER NOT NULL,
        overshoots INTEGER NOT NULL, PRIMARY KEY (holder, day)
    ) WITHOUT ROWID;
    CREATE TABLE holds (
        id TEXT, holder TEXT, rows INTEGER NOT NULL, saved_rows INTEGER NOT NULL,
        expires INTEGER NOT NULL, PRIMARY KEY (id, holder)
    ) WITHOUT ROWID;
    CREATE TABLE lanes (
        account TEXT, lane TEXT, ticket TEXT NOT NULL, closed_at INTEGER NOT NULL,
        opens_at INTEGER NOT NULL, PRIMARY KEY (account, lane)
    ) WITHOUT ROWID;
    CREATE TABLE queue (
        place INTEGER PRIMARY KEY, ticket TEXT NOT NULL UNIQUE, account TEXT NOT NULL,
        lane TEXT NOT NULL, expires INTEGER NOT NULL
    );
    CREATE TABLE coolings (
        account TEXT PRIMARY KEY, since INTEGER NOT NULL, until INTEGER NOT NULL, cause TEXT NOT NULL
    ) WITHOUT ROWID;
    CREATE TABLE charges (
        account TEXT, features TEXT, time INTEGER NOT NULL, is_in_doubt INTEGER NOT NULL,
        PRIMARY KEY (account, features)
    ) WITHOUT ROWID;
", "
    CREATE TABLE accounts (account TEXT PRIMARY KEY, state TEXT NOT NULL) WITHOUT ROWID;
    INSERT INTO accounts SELECT account, json_object(
        'surprised_at', max(iif(is_in_doubt, time, NULL)),
        'charges', json_group_array(json_object('time', time, 'features', json((
            SELECT json_group_array(CASE feature.type WHEN 'object'
                THEN (SELECT key || ':' || value FROM json_each(feature.value)) ELSE feature.value END)
            FROM json_each(features) AS feature
        ))))
    ) FROM charges WHERE json_valid(features) GROUP BY account;
    DROP TABLE charges;
    DROP TABLE holds;
    ALTER TABLE spending DROP COLUMN overshoots;
"];

/// An account that is not to be asked for a while. `cause` is its writer's to read.
pub struct Cooling {
    pub account: String,
    pub since: SystemTime,
    pub until: SystemTime,
    pub cause: String,
}

pub struct Ledger(Worker);

impl Ledger {
    /// No file is touched before the first use.
    pub fn new(path: PathBuf) -> Self {
        Self(Worker::new(path, |path| {
            Database::open_unsynced(path, MIGRATIONS)
        }))
    }

    /// Whether any process has written to it, or tried to. If not, there is nothing to read.
    pub fn is_in_use(&self) -> bool {
        self.0.is_in_use()
    }

    pub fn coolings(&self) -> Queued<Vec<Cooling>> {
        self.0.run(|database| coolings(database, SystemTime::now()))
    }

    pub fn record_cooling(&self, cooling: Cooling) -> Queued<usize> {
        self.0.run(move |database| {
            database.execute(
                "INSERT OR REPLACE INTO coolings VALUES (?, ?, ?, ?)",
                params![cooling.account, cooling.since, cooling.until, cooling.cause],
            )
        })
    }
}

/// One that seems to begin in the future was written before the clock was put back.
fn coolings(database: &Database, now: SystemTime) -> rusqlite::Result<Vec<Cooling>> {
    let select = "SELECT * FROM coolings WHERE ? BETWEEN since AND until";
    database.map_rows(select, params![now], |row| {
        Ok(Cooling {
            account: row.get(0)?,
            since: crate::parameters::time(row.get(1)?),
            until: crate::parameters::time(row.get(2)?),
            cause: row.get(3)?,
        })
    })
}
