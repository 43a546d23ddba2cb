//! Derived fields: what a guest works out from a snapshot's rows, such as the checks that they meet.
//! They lie in a file of their own, so the snapshot never changes and a newer guest judges it anew.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::filter::{MAX_FIELDS, expression};
use super::snapshot::texts;
use super::{InvalidSelection, Snapshot};

/// A batch ends with the address that takes it to this many rows.
const BATCH_ROWS: usize = 2000;

/// An address with more than this is split, so that a batch stays small beside a guest's memory.
const MAX_BATCH_ROWS: usize = 20_000;
const MAX_BATCH_BYTES: usize = 8 << 20;

type Rows = Vec<Vec<String>>;

impl Snapshot {
    /// Writes a new file with `width` derived cells for each row. `derive` gets the rows' `inputs`,
    /// an address at a time or several, and gives no cell for a row that has nothing to say.
    pub fn write_derived(
        &self,
        path: &Path,
        inputs: &[String],
        width: usize,
        mut derive: impl FnMut(Rows) -> Result<Rows>,
    ) -> Result<()> {
        ensure!(
            inputs.len().max(width) <= MAX_FIELDS,
            InvalidSelection::TooLarge
        );
        let file = Connection::open(path)?;
        let columns: String = (0..width).map(|n| format!(", d{n} TEXT")).collect();
        // The rows come by address. Sorting them afterwards is far quicker than inserting at random.
        file.execute_batch(&format!(
            "PRAGMA journal_mode = OFF;
             PRAGMA synchronous = OFF;
             BEGIN;
             CREATE TABLE cells (id INTEGER PRIMARY KEY{columns});
             CREATE TEMP TABLE unsorted (id INTEGER{columns});"
        ))?;
        let slots = ", ?".repeat(width);
        let mut insert = file.prepare(&format!("INSERT INTO unsorted VALUES (?{slots})"))?;
        self.each_batch(inputs, |ids, rows| {
            let derived = ids.into_iter().zip(derive(rows)?);
            for (id, cells) in derived.filter(|(_, cells)| !cells.is_empty()) {
                let cells = cells.into_iter().map(Value::Text);
                insert.execute(params_from_iter([id.into()].into_iter().chain(cells)))?;
            }
            Ok(())
        })?;
        file.execute_batch("INSERT INTO cells SELECT * FROM unsorted ORDER BY id; COMMIT")?;
        Ok(File::options().write(true).open(path)?.sync_all()?)
    }

    fn each_batch(
        &self,
        inputs: &[String],
        mut visit: impl FnMut(Vec<i64>, Rows) -> Result<()>,
    ) -> Result<()> {
        let cell = |field: &String| expression(field, self).unwrap_or_else(|_| "''".to_owned());
        let cells: String = inputs.iter().map(|f| format!(", {}", cell(f))).collect();
        let connection = self.connection();
        let mut select = connection.prepare(&format!(
            "SELECT rowid, coalesce(address, name){cells} FROM rows ORDER BY 2, 1"
        ))?;
        let mut found = select.query([])?;
        let mut ids = Vec::new();
        let mut rows = Vec::new();
        let mut bytes = 0;
        let mut last_machine = Value::Null;
        while let Some(row) = found.next()? {
            let machine: Value = row.get(1)?;
            let is_full = rows.len() >= MAX_BATCH_ROWS || bytes >= MAX_BATCH_BYTES;
            if is_full || (rows.len() >= BATCH_ROWS && machine != last_machine) {
                visit(std::mem::take(&mut ids), std::mem::take(&mut rows))?;
                bytes = 0;
            }
            last_machine = machine;
            let cells = texts(row, 2, inputs.len())?;
            bytes += cells.iter().map(String::len).sum::<usize>();
            ids.push(row.get(0)?);
            rows.push(cells);
        }
        visit(ids, rows)
    }

    /// Lets selections name the fields in a file that [`Self::write_derived`] wrote. A file that is
    /// missing or has been cut is refused.
    pub fn attach_derived(&self, path: &Path, names: &[String]) -> Result<()> {
        let connection = self.connection();
        let length = fs::metadata(path)?.len();
        let path = path.to_str().context("the path is not UTF-8")?;
        connection.execute("ATTACH ? AS derived", [path])?;
        let pragma = |name| connection.pragma_query_value(Some("derived"), name, |row| row.get(0));
        let is_whole = matches!(
            (pragma("page_count"), pragma("page_size")),
            (Ok::<u32, _>(pages @ 1..), Ok(size)) if u64::from(pages) * u64::from(size) == length
        );
        if !is_whole {
            connection.execute("DETACH derived", [])?;
        }
        ensure!(is_whole, "the file of derived fields has been cut");
        self.derived.get_or_init(|| names.to_vec());
        Ok(())
    }

    pub fn has_derived(&self) -> bool {
        self.derived.get().is_some()
    }
}
