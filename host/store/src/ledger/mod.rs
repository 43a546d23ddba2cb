//! What the processes of one home share about FOFA: whose turn it is, which accounts are cooling,
//! what FOFA has charged for, and what has been spent.

mod spending;
mod turns;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use fofa_base::PeriodBudget;

pub use spending::{Entry, HOLD_RENEWAL, Usage};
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
"];

/// A plan may be upgraded, so what FOFA charged for is forgotten after this long.
pub const CHARGE_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// An account that is not to be asked for a while. `cause` is its writer's to read.
pub struct Cooling {
    pub account: String,
    pub since: SystemTime,
    pub until: SystemTime,
    pub cause: String,
}

/// The last time that FOFA charged an account for requests of one kind.
#[derive(Clone)]
pub struct Charge {
    pub account: String,
    pub features: String,
    pub time: SystemTime,
    /// Nobody has seen since that the account's allowance covers other requests.
    pub is_in_doubt: bool,
}

pub struct Standing {
    pub coolings: Vec<Cooling>,
    pub charges: Vec<Charge>,
    /// What is used or held of each budget that was asked about.
    pub taken: Vec<Usage>,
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

    pub fn standing(&self, budgets: Arc<[PeriodBudget]>) -> Queued<Standing> {
        self.0.run(move |database| {
            let now = SystemTime::now();
            Ok(Standing {
                coolings: coolings(database, now)?,
                charges: charges(database, now)?,
                taken: spending::taken(database, &budgets, now)?,
            })
        })
    }

    pub fn record_cooling(&self, cooling: Cooling) -> Queued<usize> {
        self.0.run(move |database| {
            database.execute(
                "INSERT OR REPLACE INTO coolings VALUES (?, ?, ?, ?)",
                params![cooling.account, cooling.since, cooling.until, cooling.cause],
            )
        })
    }

    pub fn record_charge(&self, charge: Charge) -> Queued<usize> {
        self.0.run(move |database| {
            let forgotten = charge.time - CHARGE_LIFETIME;
            database.execute("DELETE FROM charges WHERE time < ?", params![forgotten])?;
            database.execute(
                "INSERT OR REPLACE INTO charges VALUES (?, ?, ?, ?)",
                params![
                    charge.account,
                    charge.features,
                    charge.time,
                    charge.is_in_doubt
                ],
            )
        })
    }

    /// Ends the doubt that an account's charges up to `time` have raised.
    pub fn dispel_doubt(&self, account: String, time: SystemTime) -> Queued<usize> {
        let update = "UPDATE charges SET is_in_doubt = 0 WHERE account = ? AND time <= ?";
        self.0
            .run(move |database| database.execute(update, params![account, time]))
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

fn charges(database: &Database, now: SystemTime) -> rusqlite::Result<Vec<Charge>> {
    let select = "SELECT * FROM charges WHERE time > ?";
    database.map_rows(select, params![now - CHARGE_LIFETIME], |row| {
        Ok(Charge {
            account: row.get(0)?,
            features: row.get(1)?,
            time: crate::parameters::time(row.get(2)?),
            is_in_doubt: row.get(3)?,
        })
    })
}
