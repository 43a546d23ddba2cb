//! A snapshot in the making, with all that a collect needs in order to go on.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::Label;
use crate::database::Database;
use crate::database_files;
use crate::parameters::params;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE checkpoint (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
    CREATE TABLE labels (
        id INTEGER PRIMARY KEY,
        ownership INTEGER NOT NULL,
        evidence TEXT NOT NULL,
        target TEXT NOT NULL,
        route TEXT NOT NULL,
        is_by_address INTEGER NOT NULL,
        UNIQUE (ownership, evidence, target, route, is_by_address)
    );
    CREATE TABLE rows (
        name TEXT NOT NULL, port INTEGER NOT NULL, label INTEGER NOT NULL, cells TEXT NOT NULL
    );
    CREATE TABLE leads (kind TEXT, value TEXT, note TEXT NOT NULL, PRIMARY KEY (kind, value))
        WITHOUT ROWID;
    CREATE TABLE covered (route TEXT PRIMARY KEY) WITHOUT ROWID;
"];

/// One of FOFA's rows. Those with the same name and port are one asset.
pub struct Sighting {
    pub name: String,
    /// The port is 0 where it is not known.
    pub port: u16,
    pub cells: Vec<String>,
}

pub struct Lead {
    pub kind: String,
    pub value: String,
    pub note: String,
}

#[derive(Default)]
pub struct Step {
    pub checkpoint: String,
    pub kept: Vec<(Label, Vec<Sighting>)>,
    pub leads: Vec<Lead>,
    pub covered: Vec<String>,
}

pub struct Draft {
    pub(super) database: Database,
}

impl Draft {
    pub fn open(path: &Path) -> Result<Self> {
        // A power cut may then cost the last steps, which are fetched again, but never the draft.
        let database = Database::open_unsynced(path, MIGRATIONS)?;
        Ok(Self { database })
    }

    /// Deletes the draft at `path`, which nobody may have open. It need not exist.
    pub fn delete(path: &Path) -> Result<()> {
        Ok(database_files::remove_all(path)?)
    }

    pub fn checkpoint(&self) -> Result<Option<String>> {
        let select = "SELECT json FROM checkpoint";
        Ok(self.database.first_row(select, &[], |row| row.get(0))?)
    }

    /// Saves the whole step, or none of it.
    pub fn save(&self, step: &Step) -> Result<()> {
        Ok(self.database.in_transaction(|| self.write(step))?)
    }

    fn write(&self, step: &Step) -> rusqlite::Result<()> {
        let database = &self.database;
        let replace = "INSERT OR REPLACE INTO checkpoint VALUES (1, ?)";
        database.execute(replace, params![step.checkpoint])?;
        for (label, sightings) in &step.kept {
            let label: Option<i64> = database.first_row(
                "INSERT INTO labels VALUES (NULL, ?, ?, ?, ?, ?)
                 ON CONFLICT DO UPDATE SET ownership = ownership RETURNING id",
                params![
                    label.ownership,
                    label.evidence,
                    label.target,
                    label.route,
                    label.is_by_address
                ],
                |row| row.get(0),
            )?;
            for Sighting { name, port, cells } in sightings {
                database.execute(
                    "INSERT INTO rows VALUES (?, ?, ?, ?)",
                    params![*name, u32::from(*port), label, json!(cells).to_string()],
                )?;
            }
        }
        for lead in &step.leads {
            database.execute(
                "INSERT INTO leads VALUES (?, ?, ?)
                 ON CONFLICT DO UPDATE SET note = excluded.note WHERE excluded.note < note",
                params![lead.kind, lead.value, lead.note],
            )?;
        }
        for route in &step.covered {
            database.execute("INSERT OR IGNORE INTO covered VALUES (?)", params![*route])?;
        }
        Ok(())
    }

    pub fn count_assets(&self) -> Result<u64> {
        let select = "SELECT count(*) FROM (SELECT DISTINCT name, port FROM rows)";
        let count: Option<i64> = self.database.first_row(select, &[], |row| row.get(0))?;
        Ok(count.unwrap_or(0).unsigned_abs())
    }

    /// The routes and addresses that have been searched to their end.
    pub fn covered(&self) -> Result<Vec<String>> {
        let select = "SELECT route FROM covered";
        self.database.map_rows(select, &[], |row| Ok(row.get(0)?))
    }

    /// The leads of one kind, in the order of their values, from `first` on.
    pub fn leads(&self, kind: &str, first: &str, limit: u32) -> Result<Vec<Lead>> {
        self.database.map_rows(
            "SELECT value, note FROM leads WHERE kind = ? AND value >= ? ORDER BY value LIMIT ?",
            params![kind, first, limit],
            |row| {
                Ok(Lead {
                    kind: kind.to_owned(),
                    value: row.get(0)?,
                    note: row.get(1)?,
                })
            },
        )
    }
}
