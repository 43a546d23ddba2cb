//! From a draft to a snapshot. The rows are sorted by asset and rid of repeats, so the order in
//! which FOFA gave them leaves no trace, and each question is one pass over the file.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use anyhow::Result;
use fofa_base::text::MASK;
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};
use serde_json::json;

use super::filter::address_bytes;
use super::snapshot::FORMAT_VERSION;
use super::{Draft, Header, OWNERSHIPS, checksum};
use crate::parameters::Parameter;

/// Nobody reads the file until it has its final name, so it needs no journal.
const SCHEMA: &str = "
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    BEGIN;
    CREATE TABLE header (json TEXT NOT NULL);
    CREATE TABLE notes (json TEXT);
    CREATE TABLE labels (
        id INTEGER PRIMARY KEY, ownership TEXT, evidence TEXT, target TEXT, route TEXT,
        is_by_address INTEGER
    );
    CREATE TABLE covered (route TEXT PRIMARY KEY) WITHOUT ROWID;
";

/// Labels are numbered anew, so that of two the lesser number is the stronger claim.
const RANK_LABELS: &str = "
    DROP TABLE IF EXISTS temp.ranks;
    CREATE TEMP TABLE ranks (id INTEGER PRIMARY KEY, rank INTEGER);
    INSERT INTO ranks
        SELECT id, row_number() OVER (ORDER BY ownership, evidence, target, route) FROM labels;
";

impl Draft {
    /// Writes a snapshot into the empty file at `path`, and syncs it.
    pub fn seal(&self, path: &Path, mut header: Header, notes: Option<String>) -> Result<Header> {
        let sealed = Connection::open(path)?;
        sealed.pragma_update(None, "page_size", checksum::PAGE_BYTES as u32)?;
        sealed.execute_batch(SCHEMA)?;
        self.database.run(RANK_LABELS)?;
        self.copy_labels(&sealed)?;
        let mut insert = sealed.prepare("INSERT INTO covered VALUES (?)")?;
        let copy = |row: &Row| insert.execute([row.get::<_, String>(0)?]).map(drop);
        self.database
            .map_rows("SELECT route FROM covered", &[], copy)?;
        (header.assets, header.masked) = self.copy_rows(&sealed, &header.columns)?;

        sealed.execute(
            "INSERT INTO header VALUES (?)",
            [json!(header).to_string().value()],
        )?;
        sealed.execute("INSERT INTO notes VALUES (?)", [notes.value()])?;
        sealed.pragma_update(None, "user_version", FORMAT_VERSION)?;
        sealed.execute_batch("COMMIT")?;
        sealed.pragma_update(None, checksum::PRAGMA, checksum::of(File::open(path)?)?)?;
        File::options().write(true).open(path)?.sync_all()?;
        Ok(header)
    }

    fn copy_labels(&self, sealed: &Connection) -> rusqlite::Result<()> {
        let mut insert = sealed.prepare("INSERT INTO labels VALUES (?, ?, ?, ?, ?, ?)")?;
        let select = "SELECT rank, ownership, evidence, target, route, is_by_address
                      FROM labels JOIN ranks USING (id)";
        let copy = |row: &Row| {
            let values = (0..6).map(|column| row.get(column));
            let mut values = values.collect::<Result<Vec<Value>, _>>()?;
            let ownership = OWNERSHIPS.get(row.get::<_, u32>(1)? as usize);
            values[1] = ownership.copied().value();
            insert.execute(params_from_iter(values)).map(drop)
        };
        self.database.map_rows(select, &[], copy).map(drop)
    }

    /// Gives the number of assets, and the masked columns. Column `n` is called `cn`, so no outside
    /// text is ever SQL.
    fn copy_rows(&self, sealed: &Connection, columns: &[String]) -> Result<(u64, Vec<String>)> {
        let names: String = (0..columns.len()).map(|n| format!(", c{n} TEXT")).collect();
        sealed.execute_batch(&format!(
            "CREATE TABLE rows (asset INTEGER, label INTEGER, name TEXT, port INTEGER, \
             address BLOB{names})"
        ))?;
        let slots = ", ?".repeat(columns.len());
        let mut insert =
            sealed.prepare(&format!("INSERT INTO rows VALUES (?, ?, ?, ?, ?{slots})"))?;
        let mut relabel = sealed.prepare("UPDATE rows SET label = ? WHERE rowid > ?")?;
        let ip_column = columns.iter().position(|column| column == "ip");

        let (mut identity, mut asset, mut label) = (None, 0_i64, 0_i64);
        let (mut rows_before_asset, mut masked) = (0, BTreeSet::new());
        let select = "SELECT name, port, min(rank), cells FROM rows JOIN ranks ON ranks.id = label
                      GROUP BY name, port, cells ORDER BY name, port, cells";
        self.database.map_rows(select, &[], |row| {
            let (name, port, rank): (String, i64, i64) = (row.get(0)?, row.get(1)?, row.get(2)?);
            let mut cells: Vec<String> = serde_json::from_str(row.get_ref(3)?.as_str()?)?;
            cells.resize(columns.len(), String::new());
            masked.extend(
                columns
                    .iter()
                    .zip(&cells)
                    .filter(|(_, cell)| *cell == MASK)
                    .map(|(column, _)| column),
            );
            if identity.replace((name.clone(), port)) != identity {
                (asset, label) = (asset + 1, rank);
                rows_before_asset = if asset == 1 {
                    0
                } else {
                    sealed.last_insert_rowid()
                };
            } else if rank < label {
                label = rank;
                relabel.execute([label, rows_before_asset])?;
            }
            let address =
                ip_column.and_then(|column| cells[column].trim_matches(['[', ']']).parse().ok());
            let address = address.map(|address| address_bytes(address).to_vec());
            let own = [
                asset.into(),
                label.into(),
                name.into(),
                port.into(),
                address.into(),
            ];
            insert.execute(params_from_iter(
                own.into_iter().chain(cells.into_iter().map(Value::Text)),
            ))?;
            anyhow::Ok(())
        })?;
        Ok((asset.unsigned_abs(), masked.into_iter().cloned().collect()))
    }
}
