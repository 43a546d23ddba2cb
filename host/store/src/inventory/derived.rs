//! Derived fields and findings: what a guest works out from a snapshot's rows. Each stage lies in a
//! file of its own, so the snapshot never changes and a newer guest judges it anew.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::types::Value;
use rusqlite::{Connection, Row, params, params_from_iter};
use serde::Serialize;

use super::filter::{MAX_FIELDS, SqlWriter};
use super::snapshot::texts;
use super::{InvalidSelection, Merging, Sidecar, Snapshot, Term, sidecar};

/// The built-in guest has a probe for each rule about owners.
const MAX_PROBES: usize = 2000;

/// This many probes are the bits of one column, since reading a column costs more than most probes.
const PROBES_A_COLUMN: usize = 60;

/// A batch ends with the asset or address that takes it to this many rows.
const BATCH_ROWS: usize = 5000;

/// One with more than this is split, so that a batch stays small beside a guest's memory.
const MAX_BATCH_ROWS: usize = 20_000;
const MAX_BATCH_BYTES: usize = 8 << 20;

/// `wit/inventory/inventory.wit` describes this and the following types.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Stage {
    Assets,
    Addresses,
    Owners,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Assets, Self::Addresses, Self::Owners];

    /// The name of the stage's table, and of the database that holds it.
    pub fn table(self) -> &'static str {
        match self {
            Self::Assets => "by_asset",
            Self::Addresses => "by_address",
            Self::Owners => "by_owner",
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
    pub severity: u8,
}

pub struct DerivedRow {
    pub cells: Vec<String>,
    pub findings: Vec<RowFinding>,
}

/// A saved row's `rowid`, and the number of its asset.
type RowIds = [i64; 2];

/// What the guest makes of a batch of rows.
pub type Derive<'a> = &'a mut dyn FnMut(Vec<SavedRow>) -> Result<Vec<DerivedRow>>;

/// A statement for each row's ids, its group, whether it is left out, its inputs and its probes.
struct Inputs {
    select: String,
    parameters: Vec<Value>,
    /// The files that the statement reads, besides the snapshot.
    sources: Vec<Sidecar>,
}

/// The place of the first input among the columns of [`Inputs`].
const FIRST_INPUT: usize = 4;

impl Snapshot {
    /// The names of the files that `sidecar` would be derived from, besides the snapshot.
    pub fn sources(&self, sidecar: Sidecar, derivation: &Derivation) -> Result<Vec<String>> {
        let sources = self.select_inputs(sidecar, derivation)?.sources.into_iter();
        Ok(sources.filter_map(|it| self.file_name(it)).collect())
    }

    /// Writes the file of [`Sidecar::Derived`] or [`Sidecar::Revised`].
    pub fn write_derived(
        &self,
        path: &Path,
        sidecar: Sidecar,
        derivation: &Derivation,
        derive: Derive,
    ) -> Result<()> {
        let table = derivation.stage.table();
        let columns = (0..derivation.outputs.len()).map(|n| format!(", d{n} TEXT"));
        let columns: String = columns.collect();
        if sidecar == Sidecar::Revised {
            let unmarked = Sidecar::Derived(Stage::Addresses);
            let unmarked = self.sidecars().get(&unmarked).cloned();
            fs::copy(unmarked.context("there is nothing to revise")?, path)?;
        }
        sidecar::write(path, |file| {
            // Sorting rows afterwards is far quicker than inserting them at random.
            file.execute_batch(&format!(
                "CREATE TABLE IF NOT EXISTS {table} (row INTEGER PRIMARY KEY, asset INTEGER{columns});
                 CREATE TEMP TABLE unsorted (row INTEGER, asset INTEGER{columns});
                 CREATE TABLE IF NOT EXISTS findings (
                     check_id TEXT, subject TEXT, rank INTEGER, row INTEGER, severity INTEGER,
                     PRIMARY KEY (check_id, subject, rank, row)
                 ) WITHOUT ROWID;
                 CREATE TEMP TABLE unsorted_findings (check_id, subject, rank, row, severity);
                 CREATE TEMP TABLE left_out (row INTEGER);"
            ))?;
            self.fill_derived(file, sidecar, derivation, derive)?;
            if sidecar == Sidecar::Revised {
                file.execute_batch(
                    "DELETE FROM findings
                     WHERE row IN (SELECT row FROM unsorted UNION ALL SELECT row FROM left_out)",
                )?;
            }
            Ok(file.execute_batch(&format!(
                "INSERT OR REPLACE INTO {table} SELECT * FROM unsorted ORDER BY row;
                 INSERT OR IGNORE INTO findings SELECT * FROM unsorted_findings ORDER BY 1, 2, 3, 4;"
            ))?)
        })
    }

    fn fill_derived(
        &self,
        file: &Connection,
        sidecar: Sidecar,
        derivation: &Derivation,
        derive: Derive,
    ) -> Result<()> {
        let slots = ", ?".repeat(derivation.outputs.len());
        let table = match derivation.stage {
            Stage::Addresses => "unsorted",
            in_order => in_order.table(),
        };
        let mut insert = file.prepare(&format!("INSERT INTO {table} VALUES (?, ?{slots})"))?;
        let mut insert_finding =
            file.prepare("INSERT INTO unsorted_findings VALUES (?, ?, ?, ?, ?)")?;
        let left_out = self.each_batch(sidecar, derivation, |ids, rows| {
            for ([id, asset], row) in ids.into_iter().zip(derive(rows)?) {
                let cells = row.cells.into_iter().map(Value::Text);
                let ids = [id, asset].map(Value::Integer).into_iter();
                insert.execute(params_from_iter(ids.chain(cells)))?;
                for it in row.findings {
                    insert_finding.execute(params![
                        it.check,
                        it.subject,
                        it.rank,
                        id,
                        it.severity
                    ])?;
                }
            }
            Ok(())
        })?;
        let mut insert_left_out = file.prepare("INSERT INTO left_out VALUES (?)")?;
        for id in left_out {
            insert_left_out.execute([id])?;
        }
        Ok(())
    }

    /// Gives the ids of the rows that were left out, since their assets are not ours.
    fn each_batch(
        &self,
        sidecar: Sidecar,
        derivation: &Derivation,
        mut visit: impl FnMut(Vec<RowIds>, Vec<SavedRow>) -> Result<()>,
    ) -> Result<Vec<i64>> {
        let inputs = self.select_inputs(sidecar, derivation)?;
        let connection = self.connection();
        let mut select = connection.prepare(&inputs.select)?;
        let mut found = select.query(params_from_iter(inputs.parameters))?;
        let mut left_out = Vec::new();
        let mut ids = Vec::new();
        let mut rows = Vec::new();
        let mut bytes = 0;
        let mut last_group = Value::Null;
        while let Some(row) = found.next()? {
            if row.get(3)? {
                left_out.push(row.get(0)?);
                continue;
            }
            let group: Value = row.get(2)?;
            let is_full = rows.len() >= MAX_BATCH_ROWS || bytes >= MAX_BATCH_BYTES;
            let is_enough = rows.len() >= BATCH_ROWS || bytes >= MAX_BATCH_BYTES / 2;
            if is_full || (is_enough && group != last_group) {
                visit(std::mem::take(&mut ids), std::mem::take(&mut rows))?;
                bytes = 0;
            }
            last_group = group;
            let saved = read_inputs(row, derivation)?;
            bytes += saved.cells.iter().map(String::len).sum::<usize>();
            bytes += size_of_val(saved.passed.as_slice());
            ids.push([row.get(0)?, row.get(1)?]);
            rows.push(saved);
        }
        visit(ids, rows)?;
        Ok(left_out)
    }

    fn select_inputs(&self, sidecar: Sidecar, derivation: &Derivation) -> Result<Inputs> {
        ensure!(
            derivation.inputs.len().max(derivation.outputs.len()) <= MAX_FIELDS
                && derivation.probes.len() <= MAX_PROBES,
            InvalidSelection::TooLarge
        );
        let mut writer = match sidecar {
            Sidecar::Derived(Stage::Assets | Stage::Addresses) => SqlWriter::without_marks(self),
            _ => SqlWriter::new(self),
        };
        let mut columns = String::new();
        for field in &derivation.inputs {
            let cell = writer.expression(field);
            columns += &format!(", {}", cell.as_deref().unwrap_or("''"));
        }
        for probes in derivation.probes.chunks(PROBES_A_COLUMN) {
            columns += ", 0";
            for (bit, probe) in probes.iter().enumerate() {
                columns += &format!(" + iif({}, {}, 0)", writer.condition(probe)?, 1_i64 << bit);
            }
        }
        let (first, tables) = writer.tables.with_rows().joined();
        let (group, order) = match derivation.stage {
            Stage::Addresses => ("coalesce(address, name)", "3, 1"),
            Stage::Assets | Stage::Owners => ("rows.asset", "1"),
        };
        let mut sources =
            Vec::from_iter(writer.tables.stages().map(|it| writer.tables.sidecar(it)));
        sources.extend(writer.tables.reads_marks.then_some(Sidecar::Marks));
        let (is_left_out, condition) = if sidecar == Sidecar::Revised {
            sources.extend([Sidecar::Marks, Sidecar::Derived(Stage::Addresses)]);
            (
                "rows.asset IN marks.not_ours",
                format!("{group} IN (SELECT {group} FROM main.rows WHERE asset IN marks.marked)"),
            )
        } else {
            ("0", "1".to_owned())
        };
        Ok(Inputs {
            select: format!(
                "SELECT {first}.rowid, rows.asset, {group}, {is_left_out}{columns} FROM {tables}
                 WHERE {condition} ORDER BY {order}"
            ),
            parameters: writer.parameters,
            sources,
        })
    }

    /// Lets selections name a derivation's outputs, once its files are attached.
    pub fn offer(&self, derivation: &Derivation) {
        self.derived[derivation.stage as usize].get_or_init(|| derivation.outputs.clone());
    }

    /// The derived field of this name, with its stage and its place among that stage's.
    pub(super) fn derived_field(&self, name: &str) -> Option<(Stage, usize, &DerivedField)> {
        Stage::ALL.into_iter().find_map(|stage| {
            let mut fields = self.derived[stage as usize].get()?.iter().enumerate();
            let (index, field) = fields.find(|(_, field)| field.name == name)?;
            Some((stage, index, field))
        })
    }
}

fn read_inputs(row: &Row, derivation: &Derivation) -> rusqlite::Result<SavedRow> {
    let width = derivation.inputs.len();
    let mut passed = Vec::new();
    for column in 0..derivation.probes.len().div_ceil(PROBES_A_COLUMN) {
        let mut bits: i64 = row.get(FIRST_INPUT + width + column)?;
        while bits != 0 {
            passed.push((column * PROBES_A_COLUMN) as u32 + bits.trailing_zeros());
            bits &= bits - 1;
        }
    }
    Ok(SavedRow {
        cells: texts(row, FIRST_INPUT, width)?,
        passed,
    })
}
