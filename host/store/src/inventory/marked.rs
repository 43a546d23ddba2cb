//! What the logbook says of one snapshot's assets: their marks, and when each was first seen.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::params;

use super::logbook::{Asset, Effect};
use super::{Selection, Sidecar, Snapshot, sidecar};

/// The field that needs [`Snapshot::attach_logbook`].
pub const FIRST_SEEN: &str = "first_seen";

/// The field with the checks that are accepted on an asset.
pub(super) const ACCEPTED: &str = "accepted";

pub(super) const FIRST_SEEN_SQL: &str = "coalesce((
    SELECT date(taken_at, 'unixepoch') FROM logbook.points WHERE id = (
        SELECT min(since) FROM logbook.versions AS v WHERE v.name = rows.name AND v.port = rows.port
    )), '')";

pub(super) const ACCEPTED_SQL: &str =
    "coalesce((SELECT checks FROM marks.accepted AS a WHERE a.asset = rows.asset), '')";

/// What the marks in force say of one asset.
#[derive(Default)]
struct Decisions {
    is_not_ours: bool,
    is_ours: bool,
    accepted: BTreeSet<String>,
}

impl Snapshot {
    /// Writes the file of [`Sidecar::Marks`].
    pub fn write_marks(&self, path: &Path, marked: &[(Asset, Effect)]) -> Result<()> {
        let mut by_asset = HashMap::<_, Decisions>::new();
        for (asset, effect) in marked {
            let decisions = by_asset.entry(asset.clone()).or_default();
            match effect {
                Effect::NotOurs => decisions.is_not_ours = true,
                Effect::Ours => decisions.is_ours = true,
                Effect::Accept { check, .. } => _ = decisions.accepted.insert(check.clone()),
                Effect::Owner(_) | Effect::Records => {}
            }
        }
        sidecar::write(path, |file| {
            file.execute_batch(
                "CREATE TABLE marked (asset INTEGER PRIMARY KEY);
                 CREATE TABLE not_ours (asset INTEGER PRIMARY KEY);
                 CREATE TABLE ours (asset INTEGER PRIMARY KEY);
                 CREATE TABLE accepted (asset INTEGER PRIMARY KEY, checks TEXT);",
            )?;
            let connection = self.connection();
            let mut select = connection.prepare("SELECT asset, name, port FROM rows")?;
            let mut rows = select.query([])?;
            while let Some(row) = rows.next()? {
                let Some(decisions) = by_asset.remove(&(row.get(1)?, row.get(2)?)) else {
                    continue;
                };
                let asset: i64 = row.get(0)?;
                let insert = |sql| file.prepare_cached(sql)?.execute([asset]);
                insert("INSERT INTO marked VALUES (?)")?;
                if decisions.is_not_ours {
                    insert("INSERT INTO not_ours VALUES (?)")?;
                }
                if decisions.is_ours {
                    insert("INSERT INTO ours VALUES (?)")?;
                }
                let checks = Vec::from_iter(decisions.accepted).join(", ");
                file.prepare_cached("INSERT INTO accepted VALUES (?, ?)")?
                    .execute(params![asset, checks])?;
            }
            Ok(())
        })
    }

    /// The number of assets that are marked as not ours.
    pub fn count_not_ours(&self) -> Result<u64> {
        if !self.has(Sidecar::Marks) {
            return Ok(0);
        }
        let select = "SELECT count(*) FROM marks.not_ours";
        let count: i64 = self.connection().query_row(select, [], |row| row.get(0))?;
        Ok(count.unsigned_abs())
    }

    /// Up to `most` of the assets that pass the selection's filter.
    pub fn assets(&self, selection: &Selection, most: usize) -> Result<Vec<Asset>> {
        let selection = Selection {
            filter: selection.filter.clone(),
            fields: Vec::new(),
        };
        let sql = selection.to_sql_of_assets(self)?;
        let (_, tables) = sql.tables.with_rows().joined();
        let connection = self.connection();
        let mut select = connection.prepare(&format!(
            "SELECT DISTINCT name, port FROM {tables} WHERE {} LIMIT {most}",
            sql.condition
        ))?;
        let parameters = rusqlite::params_from_iter(sql.parameters);
        let assets = select.query_map(parameters, |row| Ok((row.get(0)?, row.get(1)?)))?;
        Ok(assets.collect::<Result<_, _>>()?)
    }

    /// Lets selections name [`FIRST_SEEN`]. Without a logbook, that field is empty.
    pub fn attach_logbook(&self, path: &Path) -> Result<()> {
        if self.logbook.get().is_none() && path.exists() {
            let file = path.to_str().context("the path is not UTF-8")?;
            self.connection().execute("ATTACH ? AS logbook", [file])?;
            self.logbook.get_or_init(|| ());
        }
        Ok(())
    }
}
