//! The history under a policy other than the one that recorded it. Each version passes such a policy
//! once, and every later read goes through a [`Lens`] that leaves out what did not pass.

use anyhow::Result;

use super::{Logbook, Point};
use crate::database::Database;
use crate::parameters::params;

/// A batch is at most a page, and far from what a policy's memory holds.
const BATCH_VERSIONS: u32 = 2000;

/// How much of a version a policy does not let be seen.
#[derive(Clone, Copy, PartialEq)]
pub enum Exposure {
    /// Its name, port and address can be seen, and nothing else.
    Withheld,
    Barred,
}

/// The logbook as one policy lets it be seen, with the marks that are in force at one time.
///
/// Its statements read these temporary tables: `shown`, the versions that are not barred;
/// `barred_assets`, which have no such version; and `decisions`, the marked assets.
pub struct Lens<'a> {
    pub(super) database: &'a Database,
    pub(super) scope_hash: &'a str,
    pub(super) now: u64,
}

impl Logbook {
    /// The points of other policies whose versions have not yet passed this one.
    pub fn unscreened(&self, scope_hash: &str) -> Result<Vec<Point>> {
        let select = "SELECT *, 0 AS is_withheld FROM points WHERE scope_hash != ?1
                      AND id NOT IN (SELECT point FROM screened WHERE scope_hash = ?1)";
        self.database
            .map_rows(select, params![scope_hash], Point::read)
    }

    /// Some of the versions that began at a point, each as its id and its cells, from the id `first` on.
    pub fn cells_of(&self, point: u32, first: i64) -> Result<Vec<(i64, Vec<String>)>> {
        self.database.map_rows(
            "SELECT v.id, cells FROM points AS p JOIN versions AS v
             ON v.id BETWEEN max(first_version, ?) AND last_version
             WHERE p.id = ? ORDER BY v.id LIMIT ?",
            params![first, point, BATCH_VERSIONS],
            |row| {
                Ok((
                    row.get(0)?,
                    serde_json::from_str(row.get_ref(1)?.as_str()?)?,
                ))
            },
        )
    }

    pub fn restrict(&self, scope_hash: &str, versions: &[(i64, Exposure)]) -> Result<()> {
        self.database.in_transaction(|| {
            for (version, exposure) in versions {
                self.database.execute(
                    "INSERT OR REPLACE INTO restricted VALUES (?, ?, ?)",
                    params![scope_hash, *version, *exposure == Exposure::Barred],
                )?;
            }
            Ok(())
        })
    }

    /// Notes that all of a point's versions have passed. With `is_withheld`, that holds for each.
    pub fn finish_screening(&self, scope_hash: &str, point: u32, is_withheld: bool) -> Result<()> {
        let replace = "INSERT OR REPLACE INTO screened VALUES (?, ?, ?)";
        self.database
            .execute(replace, params![scope_hash, point, is_withheld])?;
        Ok(())
    }

    /// Sets up the tables of a [`Lens`]. A point that has not been screened shows nothing.
    pub fn focus(&self, scope_hash: &str, now: u64) -> Result<()> {
        let database = &self.database;
        database.run(
            "DROP VIEW IF EXISTS temp.shown;
             DROP TABLE IF EXISTS temp.passed;
             DROP TABLE IF EXISTS temp.limited;
             DROP TABLE IF EXISTS temp.barred_assets;
             DROP TABLE IF EXISTS temp.decisions;
             CREATE TEMP TABLE passed (point INTEGER PRIMARY KEY, is_withheld INTEGER);
             CREATE TEMP TABLE limited (version INTEGER PRIMARY KEY, is_barred INTEGER);
             CREATE TEMP TABLE barred_assets (name TEXT, port INTEGER, PRIMARY KEY (name, port))
                 WITHOUT ROWID;
             CREATE TEMP TABLE decisions (
                 name TEXT, port INTEGER, effect TEXT, value TEXT, mark INTEGER,
                 PRIMARY KEY (name, port, effect, value, mark)
             ) WITHOUT ROWID;
             CREATE TEMP VIEW shown AS
                 SELECT v.*, passed.is_withheld OR limited.version IS NOT NULL AS is_withheld
                 FROM versions AS v CROSS JOIN passed ON passed.point = v.since
                 LEFT JOIN limited ON limited.version = v.id
                 WHERE limited.is_barred IS NOT 1;",
        )?;
        database.execute(
            "INSERT INTO passed SELECT id, 0 FROM points WHERE scope_hash = ?1
             UNION ALL SELECT point, is_withheld FROM screened WHERE scope_hash = ?1",
            params![scope_hash],
        )?;
        database.execute(
            "INSERT INTO limited SELECT version, is_barred FROM restricted WHERE scope_hash = ?",
            params![scope_hash],
        )?;
        database.execute(
            "INSERT OR IGNORE INTO barred_assets
             SELECT name, port FROM marks AS m JOIN marked_assets AS a ON a.mark = m.id
             WHERE m.scope_hash != ?
               AND NOT EXISTS (SELECT 1 FROM shown WHERE (shown.name, shown.port) = (a.name, a.port))",
            params![scope_hash],
        )?;
        database.execute(
            "INSERT INTO decisions
             SELECT name, port, effect, value, id FROM marks JOIN marked_assets ON mark = id
             WHERE confirmed_at IS NOT NULL AND ended_at IS NULL AND (until IS NULL OR until > ?)",
            params![now],
        )?;
        Ok(())
    }

    /// Call [`Self::focus`] first, with the same arguments.
    pub fn lens<'a>(&'a self, scope_hash: &'a str, now: u64) -> Lens<'a> {
        Lens {
            database: &self.database,
            scope_hash,
            now,
        }
    }
}
