//! Listing and counting a snapshot's assets. An asset's rows lie together, so one pass does either.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use anyhow::Result;
use rusqlite::{Row, params_from_iter};

use super::snapshot::texts;
use super::{InvalidSelection, Selection, Snapshot};

/// Groups are counted in memory. This much holds a group for each of about 300,000 addresses.
const MAX_GROUP_BYTES: usize = 48 << 20;
const BYTES_A_GROUP: usize = 128;

/// An answer may hold no more than a guest may hand back.
const MAX_TABLE_BYTES: usize = 8 << 20;

/// Wildcard DNS can give one service any number of names. A merged row lists this many.
const MAX_MERGED_VALUES: usize = 100;

/// The values of these say the same thing in different forms, so an asset shows only the fullest.
const SINGLE_VALUED: [&str; 4] = ["host", "lastupdatetime", "link", "url"];

#[derive(Clone, Copy)]
pub struct Window {
    pub offset: usize,
    pub limit: usize,
}

impl Window {
    fn has(self, index: usize) -> bool {
        index >= self.offset && index - self.offset < self.limit
    }
}

pub struct Table {
    pub rows: Vec<Vec<String>>,
    pub total: u64,
}

pub struct Grouping {
    pub groups: Vec<(Vec<String>, u64)>,
    pub group_count: u64,
    pub total: u64,
}

/// For each field, the values that one asset's rows have for it.
#[derive(PartialEq)]
pub(super) struct Values(pub Vec<BTreeSet<String>>);

impl Values {
    pub fn new(width: usize) -> Self {
        Self(vec![BTreeSet::new(); width])
    }

    pub fn add(&mut self, cells: Vec<String>) {
        for (values, cell) in self.0.iter_mut().zip(cells) {
            if !cell.is_empty() {
                values.insert(cell);
            }
        }
    }

    fn cell(&self, index: usize, field: &str) -> String {
        let values = self.0[index].iter().map(String::as_str);
        match SINGLE_VALUED.contains(&field) {
            true => values
                .max_by_key(|value| value.len())
                .unwrap_or_default()
                .to_owned(),
            false => values.collect::<Vec<_>>().join(", "),
        }
    }

    pub fn cells(&self, fields: &[String]) -> Vec<String> {
        let fields = fields.iter().enumerate();
        fields
            .map(|(index, field)| self.cell(index, field))
            .collect()
    }
}

/// Refuses an answer that has grown too large for a guest.
pub(super) fn count_bytes<'a>(
    bytes: &mut usize,
    cells: impl Iterator<Item = &'a String>,
) -> Result<()> {
    *bytes += cells
        .map(|cell| cell.len() + size_of::<String>())
        .sum::<usize>();
    anyhow::ensure!(*bytes <= MAX_TABLE_BYTES, InvalidSelection::TooLarge);
    Ok(())
}

impl Snapshot {
    /// Visits the rows that pass the filter, each with its asset's place among those that do. Gives
    /// the number of those assets. A row's fields start at column 1.
    fn scan(
        &self,
        selection: &Selection,
        mut visit: impl FnMut(usize, &Row) -> Result<()>,
    ) -> Result<u64> {
        let (sql, connection) = (selection.to_sql(self)?, self.connection());
        let select = format!(
            "SELECT asset{} FROM rows WHERE {} ORDER BY rowid",
            sql.fields, sql.condition
        );
        let mut select = connection.prepare(&select)?;
        let mut rows = select.query(params_from_iter(sql.parameters))?;
        let (mut last, mut count) = (0_i64, 0);
        while let Some(row) = rows.next()? {
            let asset = row.get(0)?;
            count += usize::from(asset != std::mem::replace(&mut last, asset));
            visit(count - 1, row)?;
        }
        Ok(count as u64)
    }

    /// Visits each asset of the window as one row. Gives the number that pass the filter.
    pub fn each_asset(
        &self,
        selection: &Selection,
        window: Window,
        mut visit: impl FnMut(Vec<String>) -> Result<()>,
    ) -> Result<u64> {
        let (fields, mut open) = (&selection.fields, None::<(usize, Values)>);
        let total = self.scan(selection, |place, row| {
            if let Some((_, values)) = open.take_if(|(earlier, _)| *earlier != place) {
                visit(values.cells(fields))?;
            }
            if window.has(place) {
                let (_, values) = open.get_or_insert_with(|| (place, Values::new(fields.len())));
                values.add(texts(row, 1, fields.len())?);
            }
            Ok(())
        })?;
        open.map(|(_, values)| visit(values.cells(fields)))
            .transpose()?;
        Ok(total)
    }

    pub fn table(&self, selection: &Selection, window: Window) -> Result<Table> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        let total = self.each_asset(selection, window, |row| {
            count_bytes(&mut bytes, row.iter())?;
            rows.push(row);
            Ok(())
        })?;
        Ok(Table { rows, total })
    }

    /// The first `limit` rows of the table in which all that has one value of `key` is one row. An
    /// empty key counts as the asset's `name:port`.
    pub fn merged(&self, selection: &Selection, key: &str, limit: usize) -> Result<Table> {
        let width = selection.fields.len();
        let mut keyed = selection.clone();
        keyed.fields.extend([key, "name", "port"].map(String::from));
        // A million keys fit in memory only as hashes.
        let hasher = RandomState::new();
        let mut seen = HashSet::new();
        let mut places = HashMap::new();
        let mut merged: Vec<Values> = Vec::new();
        let mut bytes = 0;
        self.scan(&keyed, |_, row| {
            let part = |offset: usize| anyhow::Ok(row.get_ref(width + offset)?.as_str()?);
            let hash = match part(1)? {
                "" => hasher.hash_one(format!("{}:{}", part(2)?, part(3)?)),
                key => hasher.hash_one(key),
            };
            if seen.insert(hash) && merged.len() < limit {
                places.insert(hash, merged.len());
                merged.push(Values::new(width));
            }
            if let Some(values) = places.get(&hash).map(|&place| &mut merged[place])
                && values.0.iter().all(|field| field.len() < MAX_MERGED_VALUES)
            {
                let cells = texts(row, 1, width)?;
                let fresh = cells.iter().zip(&values.0);
                let fresh =
                    fresh.filter(|(cell, known)| !cell.is_empty() && !known.contains(*cell));
                count_bytes(&mut bytes, fresh.map(|(cell, _)| cell))?;
                values.add(cells);
            }
            Ok(())
        })?;
        let rows = merged.iter().map(|values| values.cells(&selection.fields));
        Ok(Table {
            rows: rows.collect(),
            total: seen.len() as u64,
        })
    }

    /// Gives nothing if the groups are too many to count.
    pub fn groups(&self, selection: &Selection, window: Window) -> Result<Option<Grouping>> {
        // A group's count, and the place of the last asset that was counted in it.
        let mut counts = HashMap::<Vec<String>, (u64, usize)>::new();
        let (mut key, mut bytes) = (vec![String::new(); selection.fields.len()], 0);
        let total = self.scan(selection, |place, row| {
            for (column, part) in (1..).zip(&mut key) {
                row.get_ref(column)?.as_str()?.clone_into(part);
            }
            match counts.get_mut(&key) {
                Some((count, last)) => *count += u64::from(std::mem::replace(last, place) != place),
                None if bytes <= MAX_GROUP_BYTES => {
                    bytes += key
                        .iter()
                        .map(|part| part.len() + BYTES_A_GROUP)
                        .sum::<usize>();
                    counts.insert(key.clone(), (1, place));
                }
                None => {}
            }
            Ok(())
        })?;
        if bytes > MAX_GROUP_BYTES {
            return Ok(None);
        }
        let mut groups: Vec<_> = counts
            .into_iter()
            .map(|(key, (count, _))| (key, count))
            .collect();
        groups.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let group_count = groups.len() as u64;
        let groups: Vec<_> = groups
            .into_iter()
            .skip(window.offset)
            .take(window.limit)
            .collect();
        count_bytes(&mut 0, groups.iter().flat_map(|(key, _)| key))?;
        Ok(Some(Grouping {
            groups,
            group_count,
            total,
        }))
    }

    /// Visits each value of the selection's first field once, in order.
    pub fn each_value(
        &self,
        selection: &Selection,
        mut visit: impl FnMut(&str) -> Result<()>,
    ) -> Result<()> {
        let (sql, connection) = (selection.to_sql(self)?, self.connection());
        let select = format!(
            "SELECT 0{} FROM rows WHERE {} GROUP BY 2 ORDER BY 2",
            sql.fields, sql.condition
        );
        let mut select = connection.prepare(&select)?;
        let mut rows = select.query(params_from_iter(sql.parameters))?;
        while let Some(row) = rows.next()? {
            visit(row.get_ref(1)?.as_str()?)?;
        }
        Ok(())
    }
}
