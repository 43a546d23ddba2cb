//! Derived fields and findings: what a guest works out from a snapshot's rows. Each stage lies in a
//! file of its own, so the snapshot never changes and a newer guest judges it anew.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::types::Value;
use rusqlite::{Connection, params, params_from_iter};
use serde::Serialize;

use super::filter::{MAX_FIELDS, MAX_PROBES, SqlWriter};
use super::snapshot::texts;
use super::{InvalidSelection, Merging, Snapshot, Term};

/// A batch ends with the asset or address that takes it to this many rows.
const BATCH_ROWS: usize = 5000;

/// One with more than this is split, so that a batch stays small beside a guest's memory.
const MAX_BATCH_ROWS: usize = 20_000;
const MAX_BATCH_BYTES: usize = 8 << 20;

/// `wit/inventory/inventory.wit` describes this and the following types.
#[derive(Clone, Copy, PartialEq, Serialize)]
pub enum Stage {
    Assets,
    Addresses,
}

impl Stage {
    pub const ALL: [Self; 2] = [Self::Assets, Self::Addresses];

    /// The name of the stage's table, and of the database that holds it.
    pub fn table(self) -> &'static str {
        match self {
            Self::Assets => "by_asset",
            Self::Addresses => "by_address",
        }
    }
}

#[derive(Clone, Serialize)]
pub struct DerivedField {
    pub name: String,
    pub merging: Merging,
}

#[derive(Serialize)]
pub struct Derivation {
    pub stage: Stage,
    pub inputs: Vec<String>,
    pub probes: Vec<Vec<Term>>,
    pub outputs: Vec<DerivedField>,
}

pub struct SavedRow {
    pub cells: Vec<String>,
    pub passed: Vec<u32>,
}

pub struct RowFinding {
    pub check: String,
    pub subject: String,
    pub rank: u32,
}

pub struct DerivedRow {
    pub cells: Vec<String>,
    pub findings: Vec<RowFinding>,
}

/// A stage's file, once a snapshot's statements can read it.
pub(super) struct Attached {
    path: PathBuf,
    fields: Vec<DerivedField>,
}

/// A saved row's `rowid`, and the number of its asset.
type RowIds = [i64; 2];

impl Snapshot {
    /// Writes a new file with what `derive` makes of the rows, which it gets a batch at a time.
    pub fn write_derived(
        &self,
        path: &Path,
        derivation: &Derivation,
        mut derive: impl FnMut(Vec<SavedRow>) -> Result<Vec<DerivedRow>>,
    ) -> Result<()> {
        let width = derivation.outputs.len();
        ensure!(
            derivation.inputs.len().max(width) <= MAX_FIELDS
                && derivation.probes.len() <= MAX_PROBES,
            InvalidSelection::TooLarge
        );
        let file = Connection::open(path)?;
        let table = derivation.stage.table();
        let columns: String = (0..width).map(|n| format!(", d{n} TEXT")).collect();
        // Sorting rows afterwards is far quicker than inserting them at random.
        file.execute_batch(&format!(
            "PRAGMA page_size = 32768;
             PRAGMA journal_mode = OFF;
             PRAGMA synchronous = OFF;
             BEGIN;
             CREATE TABLE {table} (row INTEGER PRIMARY KEY, asset INTEGER{columns});
             CREATE TEMP TABLE unsorted (row INTEGER, asset INTEGER{columns});
             CREATE TABLE findings (
                 check_id TEXT, subject TEXT, rank INTEGER, row INTEGER,
                 PRIMARY KEY (check_id, subject, rank, row)
             ) WITHOUT ROWID;
             CREATE TEMP TABLE unsorted_findings (check_id, subject, rank, row);"
        ))?;
        let slots = ", ?".repeat(width);
        let first_table = match derivation.stage {
            Stage::Assets => table,
            Stage::Addresses => "unsorted",
        };
        let mut insert =
            file.prepare(&format!("INSERT INTO {first_table} VALUES (?, ?{slots})"))?;
        let mut insert_finding =
            file.prepare("INSERT INTO unsorted_findings VALUES (?, ?, ?, ?)")?;
        self.each_batch(derivation, |ids, rows| {
            for ([id, asset], row) in ids.into_iter().zip(derive(rows)?) {
                let cells = row.cells.into_iter().map(Value::Text);
                let ids = [id, asset].map(Value::Integer).into_iter();
                insert.execute(params_from_iter(ids.chain(cells)))?;
                for found in row.findings {
                    insert_finding.execute(params![found.check, found.subject, found.rank, id])?;
                }
            }
            Ok(())
        })?;
        file.execute_batch(&format!(
            "INSERT INTO {table} SELECT * FROM unsorted ORDER BY row;
             INSERT OR IGNORE INTO findings SELECT * FROM unsorted_findings ORDER BY 1, 2, 3, 4;
             COMMIT"
        ))?;
        Ok(File::options().write(true).open(path)?.sync_all()?)
    }

    fn each_batch(
        &self,
        derivation: &Derivation,
        mut visit: impl FnMut(Vec<RowIds>, Vec<SavedRow>) -> Result<()>,
    ) -> Result<()> {
        let (select, parameters) = self.select_inputs(derivation)?;
        let width = derivation.inputs.len();
        let connection = self.connection();
        let mut select = connection.prepare(&select)?;
        let mut found = select.query(params_from_iter(parameters))?;
        let mut ids = Vec::new();
        let mut rows = Vec::new();
        let mut bytes = 0;
        let mut last_group = Value::Null;
        while let Some(row) = found.next()? {
            let group: Value = row.get(2)?;
            let is_full = rows.len() >= MAX_BATCH_ROWS || bytes >= MAX_BATCH_BYTES;
            let is_enough = rows.len() >= BATCH_ROWS || bytes >= MAX_BATCH_BYTES / 2;
            if is_full || (is_enough && group != last_group) {
                visit(std::mem::take(&mut ids), std::mem::take(&mut rows))?;
                bytes = 0;
            }
            last_group = group;
            let cells = texts(row, 3, width)?;
            bytes += cells.iter().map(String::len).sum::<usize>();
            let mut passed = Vec::new();
            for probe in 0..derivation.probes.len() {
                passed.extend(
                    row.get::<_, bool>(3 + width + probe)?
                        .then_some(probe as u32),
                );
            }
            ids.push([row.get(0)?, row.get(1)?]);
            rows.push(SavedRow { cells, passed });
        }
        visit(ids, rows)
    }

    /// A statement for each row's ids, its group, its inputs and its probes, group by group.
    fn select_inputs(&self, derivation: &Derivation) -> Result<(String, Vec<Value>)> {
        let mut writer = SqlWriter::new(self);
        let mut columns = String::new();
        for field in &derivation.inputs {
            let cell = writer.expression(field);
            columns += &format!(", {}", cell.as_deref().unwrap_or("''"));
        }
        for probe in &derivation.probes {
            columns += &format!(", {}", writer.condition(probe)?);
        }
        let (first, tables) = writer.tables.with_rows().joined();
        let (group, order) = match derivation.stage {
            Stage::Assets => ("rows.asset", "1"),
            Stage::Addresses => ("coalesce(address, name)", "3, 1"),
        };
        let select = format!(
            "SELECT {first}.rowid, rows.asset, {group}{columns} FROM {tables} ORDER BY {order}"
        );
        Ok((select, writer.parameters))
    }

    /// Lets selections name the fields in a file that [`Self::write_derived`] wrote. A file that is
    /// missing or has been cut is refused.
    pub fn attach_derived(&self, path: &Path, derivation: &Derivation) -> Result<()> {
        let connection = self.connection();
        let length = fs::metadata(path)?.len();
        let name = derivation.stage.table();
        let file = path.to_str().context("the path is not UTF-8")?;
        connection.execute("ATTACH ? AS ?", [file, name])?;
        let pragma = |key| connection.pragma_query_value(Some(name), key, |row| row.get(0));
        let is_whole = matches!(
            (pragma("page_count"), pragma("page_size")),
            (Ok::<u32, _>(pages @ 1..), Ok(size)) if u64::from(pages) * u64::from(size) == length
        );
        if !is_whole {
            connection.execute("DETACH ?", [name])?;
        }
        ensure!(is_whole, "the file of derived fields has been cut");
        self.derived[derivation.stage as usize].get_or_init(|| Attached {
            path: path.to_owned(),
            fields: derivation.outputs.clone(),
        });
        Ok(())
    }

    /// The file that is attached for a stage.
    pub fn derived_file(&self, stage: Stage) -> Option<&Path> {
        Some(&self.derived[stage as usize].get()?.path)
    }

    /// The derived field of this name, with its stage and its place among that stage's.
    pub(super) fn derived_field(&self, name: &str) -> Option<(Stage, usize, &DerivedField)> {
        Stage::ALL.into_iter().find_map(|stage| {
            let mut fields = self.derived[stage as usize]
                .get()?
                .fields
                .iter()
                .enumerate();
            let (index, field) = fields.find(|(_, field)| field.name == name)?;
            Some((stage, index, field))
        })
    }
}
