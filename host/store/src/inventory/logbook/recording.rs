//! Adds a snapshot to the history. Only the assets that differ from their last versions are written.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use fofa_base::text;
use serde::Serialize;
use serde_json::json;

use super::{Asset, Logbook, unsigned};
use crate::inventory::filter::{MAX_FIELDS, SqlWriter};
use crate::inventory::snapshot::texts;
use crate::inventory::{InvalidSelection, Sidecar, Snapshot, Stage};
use crate::parameters::params;

/// `wit/inventory/inventory.wit` describes the last four.
pub struct Recording {
    pub number: u32,
    /// The snapshot has all that its search would find, so what it lacks has gone.
    pub is_complete: bool,
    /// That of the policy which the snapshot's rows have last passed.
    pub scope_hash: String,
    pub fields: Vec<String>,
    pub software: String,
    pub sources: Vec<String>,
    pub search: String,
}

/// What sets one version of an asset apart from another, besides its findings.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
struct Appearance {
    cells: Vec<String>,
    is_candidate: bool,
    software: String,
}

/// The severity of each check and subject.
type Findings = BTreeMap<(String, String), u8>;

/// An asset's rows, with those that look alike as one.
type Sightings = BTreeMap<Appearance, Findings>;

/// The point that is being added.
struct Entry<'a> {
    logbook: &'a Logbook,
    recording: &'a Recording,
    point: i64,
    /// It is part of each digest, so all of a version's cells have passed one policy, and fit one list
    /// of fields.
    layout: String,
    /// The versions that go on.
    unchanged: Vec<i64>,
}

impl Logbook {
    /// Those of `snapshots`, each a number and a time, that are newer than the history.
    pub fn unrecorded(&self, snapshots: impl Iterator<Item = (u32, u64)>) -> Result<Vec<u32>> {
        let last: Option<(u32, u64)> = self.database.first_row(
            "SELECT snapshot, taken_at FROM points ORDER BY id DESC LIMIT 1",
            &[],
            |row| Ok((row.get(0)?, unsigned(row, 1)?)),
        )?;
        // A number is used again once the newest snapshot has been deleted, so the time counts too.
        let newer = snapshots.filter(|&(number, taken_at)| {
            last.is_none_or(|(last_number, last_time)| {
                number > last_number || (number == last_number && taken_at > last_time)
            })
        });
        Ok(newer.map(|(number, _)| number).collect())
    }

    /// Adds the snapshot, whose findings must have been derived, unless the history has it already.
    pub fn record(&self, snapshot: &Snapshot, recording: &Recording) -> Result<()> {
        let header = &snapshot.header;
        self.database.in_transaction(|| {
            let itself = [(recording.number, header.taken_at)].into_iter();
            if self.unrecorded(itself)?.is_empty() {
                return Ok(());
            }
            let fields = json!(recording.fields).to_string();
            let first_version = self.last_version()? + 1;
            let point = self.database.insert(
                "INSERT INTO points VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                params![
                    recording.number,
                    header.taken_at,
                    recording.is_complete,
                    text::fingerprint(&recording.search),
                    recording.scope_hash,
                    header.required,
                    json!(header.guards).to_string(),
                    fields,
                    json!(recording.sources).to_string(),
                    first_version,
                ],
            )?;
            let mut entry = Entry {
                logbook: self,
                recording,
                point,
                layout: json!([recording.scope_hash, fields, recording.sources]).to_string(),
                unchanged: Vec::new(),
            };
            each_asset(snapshot, recording, |asset, seen| entry.add(&asset, &seen))?;
            if recording.is_complete {
                entry.end_the_rest(first_version)?;
            }
            let update = "UPDATE points SET last_version = ? WHERE id = ?";
            self.database
                .execute(update, params![self.last_version()?, point])?;
            Ok(())
        })
    }

    fn last_version(&self) -> Result<i64> {
        let select = "SELECT coalesce(max(id), 0) FROM versions";
        let last = self.database.first_row(select, &[], |row| row.get(0))?;
        Ok(last.unwrap_or(0))
    }
}

impl Entry<'_> {
    fn add(&mut self, (name, port): &Asset, sightings: &Sightings) -> Result<()> {
        let database = &self.logbook.database;
        let port = u32::from(*port);
        let open: Vec<(i64, String)> = database.map_rows(
            "SELECT id, digest FROM versions WHERE name = ? AND port = ? AND until IS NULL",
            params![*name, port],
            |row| anyhow::Ok((row.get(0)?, row.get(1)?)),
        )?;
        // A search that was cut off may have given only some of the asset's rows.
        if !self.recording.is_complete
            && !open.is_empty()
            && !self.has_new_check(&open, sightings)?
        {
            return Ok(());
        }
        let ip = self.recording.fields.iter().position(|field| field == "ip");
        for (appearance, findings) in sightings {
            let state =
                serde_json::to_string(&(&self.layout, appearance, Vec::from_iter(findings)))?;
            let digest = text::fingerprint(&state);
            if let Some((id, _)) = open.iter().find(|(_, known)| *known == digest) {
                self.unchanged.push(*id);
                continue;
            }
            let version = database.insert(
                "INSERT INTO versions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, NULL)",
                params![
                    *name,
                    port,
                    ip.map_or("", |place| &appearance.cells[place]),
                    appearance.is_candidate,
                    appearance.software,
                    serde_json::to_string(&appearance.cells)?,
                    digest,
                    self.point,
                ],
            )?;
            for ((check, subject), severity) in findings {
                database.execute(
                    "INSERT INTO findings VALUES (?, ?, ?, ?)",
                    params![version, *check, *subject, u32::from(*severity)],
                )?;
            }
        }
        Ok(())
    }

    fn has_new_check(&self, open: &[(i64, String)], sightings: &Sightings) -> Result<bool> {
        let mut known = BTreeSet::<String>::new();
        for (version, _) in open {
            let select = "SELECT check_id FROM findings WHERE version = ?";
            let database = &self.logbook.database;
            known.extend(database.map_rows(select, params![*version], |row| row.get(0))?);
        }
        let mut found = sightings.values().flat_map(Findings::keys);
        Ok(found.any(|(check, _)| !known.contains(check)))
    }

    /// Ends the earlier versions that the snapshot no longer has.
    fn end_the_rest(mut self, first_new: i64) -> Result<()> {
        let database = &self.logbook.database;
        self.unchanged.sort_unstable();
        let mut ended = Vec::new();
        let select = "SELECT id FROM versions WHERE until IS NULL AND id < ?";
        database.map_rows(select, params![first_new], |row| {
            let id = row.get(0)?;
            ended.extend(self.unchanged.binary_search(&id).is_err().then_some(id));
            anyhow::Ok(())
        })?;
        for id in ended {
            let update = "UPDATE versions SET until = ? WHERE id = ?";
            database.execute(update, params![self.point, id])?;
        }
        Ok(())
    }
}

/// Visits each asset as it is with no marks.
fn each_asset(
    snapshot: &Snapshot,
    recording: &Recording,
    mut visit: impl FnMut(Asset, Sightings) -> Result<()>,
) -> Result<()> {
    let judged = Sidecar::Derived(Stage::Addresses);
    ensure!(snapshot.has(judged), InvalidSelection::NotDerived);
    ensure!(
        recording.fields.len() <= MAX_FIELDS,
        InvalidSelection::TooLarge
    );
    let mut writer = SqlWriter::without_marks(snapshot);
    let ownership = writer.expression("ownership")?;
    let software = writer.expression(&recording.software)?;
    let mut cells = String::new();
    for field in &recording.fields {
        cells += &format!(", {}", writer.expression(field)?);
    }
    let (first, tables) = writer.tables.joined();
    let connection = snapshot.connection();
    let mut select_rows = connection.prepare(&format!(
        "SELECT {first}.rowid, name, port, {ownership} = 'candidate', {software}{cells}
         FROM {tables} ORDER BY 1"
    ))?;
    let mut select_findings = connection.prepare(&format!(
        "SELECT row, check_id, subject, severity FROM {}.findings ORDER BY row",
        judged.name()
    ))?;
    let read = |row: &rusqlite::Row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?), row.get(3)?));
    let mut findings = select_findings.query_map([], read)?.peekable();

    let mut rows = select_rows.query([])?;
    let mut open = None::<(Asset, Sightings)>;
    while let Some(row) = rows.next()? {
        let id: i64 = row.get(0)?;
        let asset = (row.get(1)?, row.get(2)?);
        if let Some((earlier, sightings)) = open.take_if(|(earlier, _)| *earlier != asset) {
            visit(earlier, sightings)?;
        }
        let appearance = Appearance {
            is_candidate: row.get(3)?,
            software: row.get(4)?,
            cells: texts(row, 5, recording.fields.len())?,
        };
        let (_, sightings) = open.get_or_insert_with(|| (asset, Sightings::new()));
        let own = sightings.entry(appearance).or_default();
        while let Some(found) = findings.next_if(|it| !matches!(it, Ok((row, ..)) if *row > id)) {
            let (_, key, severity): (i64, _, u8) = found?;
            let gravest = own.entry(key).or_default();
            *gravest = severity.max(*gravest);
        }
    }
    open.map_or(Ok(()), |(asset, sightings)| visit(asset, sightings))
}
