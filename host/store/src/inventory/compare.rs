//! What differs between two snapshots. Both are sorted by asset, so they are read side by side.

use std::cmp::Ordering;
use std::iter::Peekable;
use std::net::{IpAddr, Ipv6Addr};

use anyhow::Result;
use rusqlite::{Connection, Row, params_from_iter};

use super::reading::{Values, count_bytes};
use super::snapshot::{label, texts};
use super::{Selection, Snapshot, Window};

/// Under another policy, a cell that has this mark may differ by that alone.
const REDACTED: &str = "[redacted";

#[derive(Clone, Copy)]
pub enum ChangeKind {
    New,
    Gone,
    Changed,
}

pub struct Difference {
    pub field: String,
    pub before: String,
    pub after: String,
}

pub struct Change {
    pub kind: ChangeKind,
    pub name: String,
    pub port: u16,
    pub cells: Vec<String>,
    pub differences: Vec<Difference>,
}

#[derive(Default)]
pub struct Changes {
    pub changes: Vec<Change>,
    /// The counts, by [`ChangeKind`].
    pub counts: [u64; 3],
    pub maybe_new: u64,
    pub maybe_gone: u64,
}

/// A saved row, and once its siblings have been added, an asset.
struct Asset {
    identity: (String, u16),
    label: i64,
    passes_filter: bool,
    addresses: Vec<IpAddr>,
    rows: Vec<Vec<String>>,
}

impl Asset {
    fn read(row: &Row, width: usize) -> rusqlite::Result<Self> {
        let address = row.get::<_, Option<[u8; 16]>>(4)?;
        Ok(Self {
            identity: (row.get(0)?, row.get(1)?),
            label: row.get(2)?,
            passes_filter: row.get(3)?,
            addresses: Vec::from_iter(address.map(|bytes| Ipv6Addr::from(bytes).to_canonical())),
            rows: vec![texts(row, 5, width)?],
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
            asset.rows.extend(row.rows);
        }
        Ok(Some(asset))
    }

    fn values(&self) -> Values {
        let mut values = Values::new(self.rows[0].len());
        self.rows.iter().for_each(|row| values.add(row.clone()));
        values
    }
}

/// Decides what each asset's presence or absence means.
struct Judge<'a> {
    older: &'a Connection,
    newer: &'a Connection,
    has_same_reach: bool,
    is_newer_complete: bool,
    /// The fields to show, and then those to watch.
    fields: &'a [String],
    shown: usize,
    /// Of each kind, this many are kept: enough for the window, whichever kind it falls in.
    most: usize,
    kept: [Vec<Change>; 3],
    bytes: usize,
    changes: Changes,
}

impl Snapshot {
    /// `wit/inventory/inventory.wit` says when an asset is new or gone.
    pub fn compare(
        &self,
        older: &Self,
        selection: &Selection,
        watched: &[String],
        window: Window,
    ) -> Result<Changes> {
        let both = Selection {
            filter: selection.filter.clone(),
            fields: [&selection.fields, watched].concat(),
        };
        let select = |snapshot: &Self| {
            let sql = both.to_sql(&snapshot.header.columns)?;
            let select = format!(
                "SELECT name, port, label, {}, address{} FROM rows ORDER BY rowid",
                sql.condition, sql.fields
            );
            anyhow::Ok((select, params_from_iter(sql.parameters)))
        };
        let ((old_sql, old_parameters), (new_sql, new_parameters)) =
            (select(older)?, select(self)?);
        let (old_file, new_file) = (older.connection(), self.connection());
        let (mut old_select, mut new_select) =
            (old_file.prepare(&old_sql)?, new_file.prepare(&new_sql)?);
        let read = |row: &Row| Asset::read(row, both.fields.len());
        let mut old_rows = old_select.query_map(old_parameters, read)?.peekable();
        let mut new_rows = new_select.query_map(new_parameters, read)?.peekable();

        let mut judge = Judge {
            older: &old_file,
            newer: &new_file,
            has_same_reach: older.header.reach == self.header.reach,
            is_newer_complete: self.header.is_complete,
            fields: &both.fields,
            shown: selection.fields.len(),
            most: window.offset.saturating_add(window.limit),
            kept: Default::default(),
            bytes: 0,
            changes: Changes::default(),
        };
        let (mut old, mut new) = (Asset::next(&mut old_rows)?, Asset::next(&mut new_rows)?);
        loop {
            let order = match (&old, &new) {
                (None, None) => return Ok(judge.finish(window)),
                (Some(old), Some(new)) => old.identity.cmp(&new.identity),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
            };
            judge.weigh(
                old.as_ref().filter(|_| order.is_le()),
                new.as_ref().filter(|_| order.is_ge()),
            )?;
            if order.is_le() {
                old = Asset::next(&mut old_rows)?;
            }
            if order.is_ge() {
                new = Asset::next(&mut new_rows)?;
            }
        }
    }
}

impl Judge<'_> {
    fn weigh(&mut self, old: Option<&Asset>, new: Option<&Asset>) -> Result<()> {
        match (old, new) {
            _ if !old.iter().chain(&new).any(|asset| asset.passes_filter) => {}
            (None, Some(new))
                if self.has_same_reach && covers(self.older, &route(self.newer, new)?)? =>
            {
                self.add(ChangeKind::New, new, Vec::new())?;
            }
            (Some(old), None) if self.is_gone(old)? => {
                self.add(ChangeKind::Gone, old, Vec::new())?
            }
            (None, _) => self.changes.maybe_new += 1,
            (_, None) => self.changes.maybe_gone += 1,
            (Some(old), Some(new)) if old.rows == new.rows => {}
            (Some(old), Some(new)) => {
                let differences = self.differences(&old.values(), &new.values());
                if !differences.is_empty() && self.is_whole_in_both(old, new)? {
                    self.add(ChangeKind::Changed, new, differences)?;
                }
            }
        }
        Ok(())
    }

    fn is_gone(&self, old: &Asset) -> Result<bool> {
        let label = label(self.older, old.label)?;
        let needed = match label.is_by_address {
            true => old.addresses.iter().map(ToString::to_string).collect(),
            false => vec![label.route],
        };
        let mut is_gone = self.has_same_reach && self.is_newer_complete && !needed.is_empty();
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

    fn differences(&self, old: &Values, new: &Values) -> Vec<Difference> {
        let watched = self.fields.iter().enumerate().skip(self.shown);
        let differing = watched.filter(|&(index, _)| old.0[index] != new.0[index]);
        let difference = |(index, field): (usize, &String)| Difference {
            field: field.clone(),
            before: old.cell(index, field),
            after: new.cell(index, field),
        };
        let is_real = |found: &Difference| {
            self.has_same_reach
                || ![&found.before, &found.after]
                    .iter()
                    .any(|side| side.contains(REDACTED))
        };
        differing.map(difference).filter(is_real).collect()
    }

    fn add(&mut self, kind: ChangeKind, asset: &Asset, differences: Vec<Difference>) -> Result<()> {
        self.changes.counts[kind as usize] += 1;
        let kept = &mut self.kept[kind as usize];
        if kept.len() < self.most {
            let cells = asset.values().cells(&self.fields[..self.shown]);
            let sides = differences.iter().flat_map(|d| [&d.before, &d.after]);
            count_bytes(&mut self.bytes, cells.iter().chain(sides))?;
            let (name, port) = asset.identity.clone();
            kept.push(Change {
                kind,
                name,
                port,
                cells,
                differences,
            });
        }
        Ok(())
    }

    fn finish(self, window: Window) -> Changes {
        let in_order = self.kept.into_iter().flatten();
        Changes {
            changes: in_order.skip(window.offset).take(window.limit).collect(),
            ..self.changes
        }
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
