//! Listing and counting the findings that a guest has derived. Their rows are sorted by check and
//! subject, so one pass does either.

use anyhow::{Result, ensure};
use rusqlite::types::Value;
use rusqlite::{Row, params_from_iter};

use super::filter::Tables;
use super::snapshot::texts;
use super::values::{Values, count_bytes};
use super::{InvalidSelection, Selection, Sidecar, Snapshot, Stage, Term, Window};

/// Wildcard DNS can give one service any number of names. A finding lists this many.
const MAX_VALUES: usize = 100;

/// `wit/inventory/inventory.wit` describes this and the following type.
pub struct Finding {
    pub check: String,
    pub subject: String,
    pub rank: u32,
    pub values: Vec<Vec<String>>,
}

pub struct FindingCount {
    pub check: String,
    pub rank: u32,
    pub count: u64,
}

impl Snapshot {
    pub fn count_findings(&self, filter: &[Term]) -> Result<Vec<FindingCount>> {
        let (distinct, parameters) = self.select_distinct(filter, None, None)?;
        let select = format!("SELECT check_id, least, count(*) FROM ({distinct}) GROUP BY 1, 2");
        let connection = self.connection();
        let mut select = connection.prepare(&select)?;
        let mut rows = select.query(params_from_iter(parameters))?;
        let mut counts = Vec::new();
        let mut bytes = 0;
        while let Some(row) = rows.next()? {
            let check = row.get(0)?;
            count_bytes(&mut bytes, [&check].into_iter())?;
            counts.push(FindingCount {
                check,
                rank: row.get(1)?,
                count: row.get::<_, i64>(2)?.unsigned_abs(),
            });
        }
        Ok(counts)
    }

    pub fn findings(
        &self,
        selection: &Selection,
        check: Option<&str>,
        subject: Option<&str>,
        window: Window,
    ) -> Result<Vec<Finding>> {
        let (distinct, parameters) = self.select_distinct(&selection.filter, check, subject)?;
        let Window { offset, limit } = window;
        let sql = selection.to_sql(self)?;
        let mergings = self.mergings(&selection.fields);
        let connection = self.connection();
        let mut select = connection.prepare(&format!(
            "{distinct} ORDER BY least, subject, check_id LIMIT {limit} OFFSET {offset}"
        ))?;
        let mut select_rows = connection.prepare(&format!(
            "SELECT 0{} FROM {} WHERE {} AND check_id = ? AND subject = ?",
            sql.fields,
            with_findings(sql.tables),
            sql.condition
        ))?;
        let mut bytes = 0;
        let read = |found: &Row| {
            let check: String = found.get(0)?;
            let subject: String = found.get(1)?;
            let identity = [&check, &subject].map(|text| Value::Text(text.clone()));
            let parameters = sql.parameters.iter().chain(&identity);
            let mut rows = select_rows.query(params_from_iter(parameters))?;
            let mut values = Values::up_to(MAX_VALUES, &mergings);
            while let Some(row) = rows.next()? {
                values.add(&texts(row, 1, mergings.len())?);
            }
            let texts = values.fields.iter().flatten().chain([&check, &subject]);
            count_bytes(&mut bytes, texts)?;
            Ok(Finding {
                check,
                subject,
                rank: found.get(2)?,
                values: values.fields.into_iter().map(Vec::from_iter).collect(),
            })
        };
        select
            .query_and_then(params_from_iter(parameters), read)?
            .collect()
    }

    /// A statement for each finding's check, subject and least rank, over the rows that pass.
    fn select_distinct(
        &self,
        filter: &[Term],
        check: Option<&str>,
        subject: Option<&str>,
    ) -> Result<(String, Vec<Value>)> {
        ensure!(
            self.has(Sidecar::Derived(Stage::Addresses)),
            InvalidSelection::NotDerived
        );
        let selection = Selection {
            filter: filter.to_vec(),
            fields: Vec::new(),
        };
        let mut sql = selection.to_sql(self)?;
        for (column, wanted) in [("check_id", check), ("subject", subject)] {
            if let Some(wanted) = wanted {
                sql.condition += &format!(" AND {column} = ?");
                sql.parameters.push(Value::Text(wanted.to_owned()));
            }
        }
        let select = format!(
            "SELECT check_id, subject, min(rank) AS least FROM {} WHERE {}
             GROUP BY check_id, subject",
            with_findings(sql.tables),
            sql.condition
        );
        Ok((select, sql.parameters))
    }
}

/// The findings' rows, joined to `tables`, as they stand after `FROM`.
fn with_findings(tables: Tables) -> String {
    let database = tables.sidecar(Stage::Addresses).name();
    format!(
        "{database}.findings AS found{}",
        tables.joined_to("found.row")
    )
}
