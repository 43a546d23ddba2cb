//! What differs between two snapshots. Both are sorted by asset, so they are read side by side.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::iter::Peekable;
use std::net::{IpAddr, Ipv6Addr};
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use rusqlite::{Connection, Row, Statement, params_from_iter};

use super::filter::MAX_PROBES;
use super::snapshot::{label, texts};
use super::values::{Values, count_bytes};
use super::{InvalidSelection, Merging, Selection, Snapshot, Term};

/// A part of a comparison ends once it holds this much, far below what a guest may be handed.
const PART_BYTES: usize = 1 << 20;

/// Under another policy, a cell that has this mark may differ by that alone.
const REDACTED: &str = "[redacted";

#[derive(Clone, Copy)]
pub enum ChangeKind {
    New,
    Gone,
    Changed,
    MaybeNew,
    MaybeGone,
}

pub struct Difference {
    pub field: String,
    pub before: Vec<String>,
    pub after: Vec<String>,
}

/// `wit/inventory/inventory.wit` describes each part.
pub struct Change {
    pub kind: ChangeKind,
    pub name: String,
    pub port: u16,
    pub cells: Vec<String>,
    pub differences: Vec<Difference>,
    pub passed_before: Vec<u32>,
    pub passed_after: Vec<u32>,
}

/// The rows of each snapshot that have been compared.
#[derive(Clone, Copy)]
pub struct Position {
    pub older: u32,
    pub newer: u32,
}

pub struct Changes {
    pub changes: Vec<Change>,
    pub next: Option<Position>,
}

/// A saved row, and once its siblings have been added, an asset.
struct Asset {
    identity: (String, u16),
    label: i64,
    passes_filter: bool,
    addresses: Vec<IpAddr>,
    row_ids: RangeInclusive<u32>,
    /// The watched cells of each row.
    rows: Vec<Vec<String>>,
}

impl Asset {
    fn read(row: &Row, width: usize) -> rusqlite::Result<Self> {
        let address = row.get::<_, Option<[u8; 16]>>(4)?;
        let row_id = row.get(5)?;
        Ok(Self {
            identity: (row.get(0)?, row.get(1)?),
            label: row.get(2)?,
            passes_filter: row.get(3)?,
            addresses: Vec::from_iter(address.map(|bytes| Ipv6Addr::from(bytes).to_canonical())),
            row_ids: row_id..=row_id,
            rows: vec![texts(row, 6, width)?],
        })
    }

    fn next(
        rows: &mut Peekable<impl Iterator<Item = rusqlite::Result<Self>>>,
    ) -> Result<Option<Self>> {
        let Some(mut asset) = rows.next().transpose()? else {
            return Ok(None);
        };
        while let Some(Ok(row)) =
            rows.next_if(|row| row.as_ref().is_ok_and(|row| row.identity == asset.identity))
        {
            asset.passes_filter |= row.passes_filter;
            asset.addresses.extend(row.addresses);
            asset.row_ids = *asset.row_ids.start()..=*row.row_ids.end();
            asset.rows.extend(row.rows);
        }
        Ok(Some(asset))
    }

    /// The distinct values of each watched field.
    fn values(&self) -> Vec<BTreeSet<String>> {
        let mergings = vec![Merging::Cells; self.rows[0].len()];
        let mut values = Values::new(&mergings);
        self.rows.iter().for_each(|row| values.add(row));
        values.fields
    }
}

/// Reads what a change tells of an asset in one snapshot. Few assets change, so only their rows are
/// read again.
struct Details<'a> {
    mergings: Vec<Merging>,
    cells: Statement<'a>,
    probes: Vec<Statement<'a>>,
}

impl<'a> Details<'a> {
    fn new(
        snapshot: &Snapshot,
        file: &'a Connection,
        fields: &[String],
        probes: &[Vec<Term>],
    ) -> Result<Self> {
        let prepare = |filter: &[Term], fields: &[String]| {
            let selection = Selection {
                filter: filter.to_vec(),
                fields: fields.to_vec(),
            };
            let sql = selection.to_sql(snapshot)?;
            let (first, tables) = sql.tables.joined();
            let mut statement = file.prepare(&format!(
                "SELECT 0{} FROM {tables} WHERE {} AND {first}.rowid BETWEEN :first AND :last",
                sql.fields, sql.condition
            ))?;
            for (place, value) in (1_usize..).zip(sql.parameters) {
                statement.raw_bind_parameter(place, value)?;
            }
            anyhow::Ok(statement)
        };
        let probes = probes.iter().map(|probe| prepare(probe, &[]));
        Ok(Self {
            mergings: snapshot.mergings(fields),
            cells: prepare(&[], fields)?,
            probes: probes.collect::<Result<_>>()?,
        })
    }

    fn cells(&mut self, asset: &Asset) -> Result<Vec<String>> {
        let mut values = Values::new(&self.mergings);
        let mut rows = rows_of(asset, &mut self.cells)?;
        while let Some(row) = rows.next()? {
            values.add(&texts(row, 1, self.mergings.len())?);
        }
        Ok(values.into_cells())
    }

    fn passed(&mut self, asset: Option<&Asset>) -> Result<Vec<u32>> {
        let mut passed = Vec::new();
        if let Some(asset) = asset {
            for (place, probe) in (0..).zip(&mut self.probes) {
                passed.extend(rows_of(asset, probe)?.next()?.map(|_| place));
            }
        }
        Ok(passed)
    }
}

fn rows_of<'a>(asset: &Asset, select: &'a mut Statement) -> Result<rusqlite::Rows<'a>> {
    select.raw_bind_parameter(":first", asset.row_ids.start())?;
    select.raw_bind_parameter(":last", asset.row_ids.end())?;
    Ok(select.raw_query())
}

/// Decides what each asset's presence or absence means.
struct Judge<'a> {
    older: &'a Connection,
    newer: &'a Connection,
    has_same_scope: bool,
    is_newer_complete: bool,
    watched: &'a [String],
    before: Details<'a>,
    after: Details<'a>,
}

impl Snapshot {
    /// The changes from `start` on. `wit/inventory/inventory.wit` says when an asset is new or gone.
    pub fn compare(
        &self,
        older: &Self,
        selection: &Selection,
        watched: &[String],
        probes: &[Vec<Term>],
        start: Position,
    ) -> Result<Changes> {
        ensure!(probes.len() <= MAX_PROBES, InvalidSelection::TooLarge);
        let watching = Selection {
            filter: selection.filter.clone(),
            fields: watched.to_vec(),
        };
        let select = |snapshot: &Self, compared: u32| {
            let sql = watching.to_sql_of_assets(snapshot)?;
            let (first, tables) = sql.tables.with_rows().joined();
            let select = format!(
                "SELECT name, port, label, {}, address, rows.rowid{} FROM {tables}
                 WHERE {first}.rowid > {compared} ORDER BY {first}.rowid",
                sql.condition, sql.fields
            );
            anyhow::Ok((select, params_from_iter(sql.parameters)))
        };
        let (old_sql, old_parameters) = select(older, start.older)?;
        let (new_sql, new_parameters) = select(self, start.newer)?;
        let old_file = older.connection();
        let new_file = self.connection();
        let mut old_select = old_file.prepare(&old_sql)?;
        let mut new_select = new_file.prepare(&new_sql)?;
        let read = |row: &Row| Asset::read(row, watched.len());
        let mut old_rows = old_select.query_map(old_parameters, read)?.peekable();
        let mut new_rows = new_select.query_map(new_parameters, read)?.peekable();

        let mut judge = Judge {
            older: &old_file,
            newer: &new_file,
            has_same_scope: older.header.scope_hash == self.header.scope_hash,
            is_newer_complete: self.header.is_complete,
            watched,
            before: Details::new(older, &old_file, &selection.fields, probes)?,
            after: Details::new(self, &new_file, &selection.fields, probes)?,
        };
        let mut old = Asset::next(&mut old_rows)?;
        let mut new = Asset::next(&mut new_rows)?;
        let mut position = start;
        let mut changes = Vec::new();
        let mut bytes = 0;
        let next = loop {
            let order = match (&old, &new) {
                (None, None) => break None,
                _ if bytes >= PART_BYTES => break Some(position),
                (Some(old), Some(new)) => old.identity.cmp(&new.identity),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            let before = old.take_if(|_| order.is_le());
            let after = new.take_if(|_| order.is_ge());
            if let Some(change) = judge.change(before.as_ref(), after.as_ref())? {
                let sides = change.differences.iter();
                let sides = sides.flat_map(|found| found.before.iter().chain(&found.after));
                let texts = change.cells.iter().chain([&change.name]).chain(sides);
                count_bytes(&mut bytes, texts)?;
                changes.push(change);
            }
            if let Some(asset) = before {
                position.older = *asset.row_ids.end();
                old = Asset::next(&mut old_rows)?;
            }
            if let Some(asset) = after {
                position.newer = *asset.row_ids.end();
                new = Asset::next(&mut new_rows)?;
            }
        };
        Ok(Changes { changes, next })
    }
}

impl Judge<'_> {
    fn change(&mut self, old: Option<&Asset>, new: Option<&Asset>) -> Result<Option<Change>> {
        if !old.iter().chain(&new).any(|asset| asset.passes_filter) {
            return Ok(None);
        }
        let mut differences = Vec::new();
        let (kind, asset) = match (old, new) {
            (None, Some(new)) if self.is_new(new)? => (ChangeKind::New, new),
            (None, Some(new)) => (ChangeKind::MaybeNew, new),
            (Some(old), None) if self.is_gone(old)? => (ChangeKind::Gone, old),
            (Some(old), None) => (ChangeKind::MaybeGone, old),
            (Some(old), Some(new)) if old.rows != new.rows => {
                differences = self.differences(old.values(), new.values());
                if differences.is_empty() || !self.is_whole_in_both(old, new)? {
                    return Ok(None);
                }
                (ChangeKind::Changed, new)
            }
            _ => return Ok(None),
        };
        let details = match new {
            Some(_) => &mut self.after,
            None => &mut self.before,
        };
        let (name, port) = asset.identity.clone();
        Ok(Some(Change {
            kind,
            name,
            port,
            cells: details.cells(asset)?,
            differences,
            passed_before: self.before.passed(old)?,
            passed_after: self.after.passed(new)?,
        }))
    }

    fn is_new(&self, new: &Asset) -> Result<bool> {
        Ok(self.has_same_scope && covers(self.older, &route(self.newer, new)?)?)
    }

    fn is_gone(&self, old: &Asset) -> Result<bool> {
        let label = label(self.older, old.label)?;
        let needed = if label.is_by_address {
            old.addresses.iter().map(ToString::to_string).collect()
        } else {
            vec![label.route]
        };
        let mut is_gone = self.has_same_scope && self.is_newer_complete && !needed.is_empty();
        for route in needed {
            is_gone = is_gone && covers(self.newer, &route)?;
        }
        Ok(is_gone)
    }

    /// A search that was cut off may have given only some of an asset's rows.
    fn is_whole_in_both(&self, old: &Asset, new: &Asset) -> Result<bool> {
        let (old_route, new_route) = (route(self.older, old)?, route(self.newer, new)?);
        Ok(covers(self.older, &old_route)?
            && covers(self.newer, &new_route)?
            && (self.is_newer_complete || covers(self.newer, &old_route)?))
    }

    fn differences(
        &self,
        old: Vec<BTreeSet<String>>,
        new: Vec<BTreeSet<String>>,
    ) -> Vec<Difference> {
        let sides = self.watched.iter().zip(old.into_iter().zip(new));
        let differing = sides.filter(|(_, (before, after))| {
            let mut values = before.iter().chain(after);
            before != after && (self.has_same_scope || !values.any(|v| v.contains(REDACTED)))
        });
        let differences = differing.map(|(field, (before, after))| Difference {
            field: field.clone(),
            before: before.into_iter().collect(),
            after: after.into_iter().collect(),
        });
        differences.collect()
    }
}

fn route(snapshot: &Connection, asset: &Asset) -> Result<String> {
    Ok(label(snapshot, asset.label)?.route)
}

fn covers(snapshot: &Connection, route: &str) -> Result<bool> {
    Ok(snapshot
        .prepare_cached("SELECT 1 FROM covered WHERE route = ?")?
        .exists([route])?)
}
