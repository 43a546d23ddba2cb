//! Listing and counting a snapshot's assets. An asset's rows lie together, so one pass does either.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::{Row, params_from_iter};

use super::snapshot::texts;
use super::values::{Values, count_bytes};
use super::{Merging, Selection, Snapshot};

/// Groups are counted in memory. This much holds a group for each of about 300,000 addresses.
const MAX_GROUP_BYTES: usize = 48 << 20;
const BYTES_A_GROUP: usize = 128;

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

/// The assets of each group, while they are counted.
#[derive(Default)]
struct Groups {
    /// A group's count, and the place of the last asset that was counted in it.
    counts: HashMap<Vec<String>, (u64, usize)>,
    bytes: usize,
}

impl Groups {
    /// Counts the row's asset in each group whose key begins with `key[..filled]`.
    fn add(
        &mut self,
        row: &Row,
        asset: usize,
        mergings: &[Merging],
        key: &mut [String],
        filled: usize,
    ) -> Result<()> {
        let Some(merging) = mergings.get(filled) else {
            self.count(key, asset);
            return Ok(());
        };
        for value in merging.split(row.get_ref(filled + 1)?.as_str()?) {
            if self.is_full() {
                break;
            }
            value.clone_into(&mut key[filled]);
            self.add(row, asset, mergings, key, filled + 1)?;
        }
        Ok(())
    }

    fn count(&mut self, key: &[String], asset: usize) {
        if let Some((count, last)) = self.counts.get_mut(key) {
            *count += u64::from(std::mem::replace(last, asset) != asset);
        } else {
            let sizes = key.iter().map(|part| part.len() + BYTES_A_GROUP);
            self.bytes += sizes.sum::<usize>();
            self.counts.insert(key.to_vec(), (1, asset));
        }
    }

    fn is_full(&self) -> bool {
        self.bytes > MAX_GROUP_BYTES
    }
}

impl Snapshot {
    /// Visits the rows that pass the filter, each with its asset's place among those that do. Gives
    /// the number of those assets. A row's fields start at column 1.
    fn scan(
        &self,
        selection: &Selection,
        mut visit: impl FnMut(usize, &Row) -> Result<()>,
    ) -> Result<u64> {
        let sql = selection.to_sql_of_assets(self)?;
        let (first, tables) = sql.tables.joined();
        let select = format!(
            "SELECT {first}.asset{} FROM {tables} WHERE {} ORDER BY {first}.rowid",
            sql.fields, sql.condition
        );
        let connection = self.connection();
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
        let mergings = self.mergings(&selection.fields);
        let mut open = None::<(usize, Values)>;
        let total = self.scan(selection, |place, row| {
            if let Some((_, values)) = open.take_if(|(earlier, _)| *earlier != place) {
                visit(values.into_cells())?;
            }
            if window.has(place) {
                let (_, values) = open.get_or_insert_with(|| (place, Values::new(&mergings)));
                values.add(&texts(row, 1, mergings.len())?);
            }
            Ok(())
        })?;
        open.map(|(_, values)| visit(values.into_cells()))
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

    /// Gives nothing if the groups are too many to count.
    pub fn groups(&self, selection: &Selection, window: Window) -> Result<Option<Grouping>> {
        let mergings = self.mergings(&selection.fields);
        let mut counted = Groups::default();
        let mut key = vec![String::new(); mergings.len()];
        let total = self.scan(selection, |asset, row| {
            counted.add(row, asset, &mergings, &mut key, 0)
        })?;
        if counted.is_full() {
            return Ok(None);
        }
        let mut groups: Vec<_> = counted
            .counts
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
        let sql = selection.to_sql_of_assets(self)?;
        let (_, tables) = sql.tables.joined();
        let select = format!(
            "SELECT 0{} FROM {tables} WHERE {} GROUP BY 2 ORDER BY 2",
            sql.fields, sql.condition
        );
        let connection = self.connection();
        let mut select = connection.prepare(&select)?;
        let mut rows = select.query(params_from_iter(sql.parameters))?;
        while let Some(row) = rows.next()? {
            visit(row.get_ref(1)?.as_str()?)?;
        }
        Ok(())
    }
}
