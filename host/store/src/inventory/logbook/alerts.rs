//! What each destination has been told, and the failures that there are to tell.

use anyhow::Result;

use super::{Logbook, unsigned};
use crate::parameters::params;

/// This many failures are kept for a destination that is down: over three months of daily ones.
const KEPT_FAILURES: u32 = 100;

/// A watch's collect that failed or was cut short.
pub struct FailedWatch {
    /// In Unix time.
    pub at: u64,
    pub kind: String,
    pub message: String,
    /// Under another policy, the message might name what is now barred.
    pub scope_hash: String,
}

impl Logbook {
    pub fn add_failure(&self, failure: &FailedWatch) -> Result<()> {
        let id = self.database.insert(
            "INSERT INTO failures VALUES (NULL, ?, ?, ?, ?)",
            params![
                failure.at,
                failure.kind,
                failure.message,
                failure.scope_hash
            ],
        )?;
        let delete = "DELETE FROM failures WHERE id <= ? - ?";
        self.database.execute(delete, params![id, KEPT_FAILURES])?;
        Ok(())
    }

    /// Each with its id, the oldest first.
    pub fn failures(&self) -> Result<Vec<(u32, FailedWatch)>> {
        let select = "SELECT id, at, kind, message, scope_hash FROM failures ORDER BY id";
        self.database.map_rows(select, &[], |row| {
            let failure = FailedWatch {
                at: unsigned(row, 1)?,
                kind: row.get(2)?,
                message: row.get(3)?,
                scope_hash: row.get(4)?,
            };
            Ok((row.get(0)?, failure))
        })
    }

    /// The guest's own note of what a destination has been told.
    pub fn told(&self, destination: &str) -> Result<Option<String>> {
        let select = "SELECT state FROM told WHERE destination = ?";
        let state = self
            .database
            .first_row(select, params![destination], |row| row.get(0));
        Ok(state?)
    }

    pub fn set_told(&self, destination: &str, state: &str) -> Result<()> {
        let replace = "INSERT OR REPLACE INTO told VALUES (?, ?)";
        self.database
            .execute(replace, params![destination, state])?;
        Ok(())
    }
}
