//! A typed filter as SQL. Its values are parameters, and its fields are looked up in the snapshot's
//! own list, so nothing of it is written into a statement.

use std::net::IpAddr;

use ipnet::IpNet;
use rusqlite::types::Value;
use serde::Serialize;

use super::marked::{ACCEPTED, ACCEPTED_SQL, FIRST_SEEN, FIRST_SEEN_SQL};
use super::{LABEL_FIELDS, Sidecar, Snapshot, Stage};

/// SQLite takes an expression no deeper than 1,000, and a chain is as deep as it is long.
const MAX_TERMS: usize = 900;

/// As many as a policy may name.
pub(super) const MAX_FIELDS: usize = 256;

/// Each probe of a comparison is a statement. The built-in guest has one or two for each check.
pub(super) const MAX_PROBES: usize = 200;

/// Escaped, a pattern stays below SQLite's own bound of 50,000 bytes.
const MAX_VALUE_BYTES: usize = 16 << 10;

/// `wit/inventory/inventory.wit` describes each.
#[derive(Clone, Copy, Serialize)]
pub enum Comparison {
    Equals,
    Contains,
    Wildcard,
    HasItem,
    HasItemBefore,
    InNetwork,
    Before,
    NotBefore,
}

/// A filter is a list of these in postfix order.
#[derive(Clone, Serialize)]
pub enum Term {
    Test {
        field: String,
        comparison: Comparison,
        value: String,
    },
    All(u32),
    Any(u32),
    Not,
}

#[derive(Clone, Default)]
pub struct Selection {
    pub filter: Vec<Term>,
    pub fields: Vec<String>,
}

/// The fault lies with whoever made the selection, and not with the file.
#[derive(Debug, thiserror::Error)]
pub enum InvalidSelection {
    #[error("its filter is malformed")]
    Malformed,
    #[error("it named a field that the snapshot does not have")]
    UnknownField,
    #[error("it asked for findings that it has not derived")]
    NotDerived,
    #[error(
        "The filter or its answer is too large. Ask for less: fewer rows, fields or conditions."
    )]
    TooLarge,
}

pub(super) struct Sql {
    /// The expressions of the fields, each after a comma.
    pub fields: String,
    pub condition: String,
    pub parameters: Vec<Value>,
    pub tables: Tables,
}

/// The tables that a statement reads. Each has a row for every saved row, with the same `rowid`
/// and `asset`. The derived ones are narrow, so they come first, and may be enough.
#[derive(Clone, Copy, Default)]
pub(super) struct Tables {
    stages: [bool; Stage::ALL.len()],
    has_rows: bool,
    /// [`Sidecar::Revised`] takes the place of [`Stage::Addresses`].
    is_revised: bool,
    pub reads_marks: bool,
}

impl Tables {
    pub fn with_rows(self) -> Self {
        Self {
            has_rows: true,
            ..self
        }
    }

    pub fn stages(self) -> impl Iterator<Item = Stage> {
        let stages = Stage::ALL.into_iter();
        stages.filter(move |stage| self.stages[*stage as usize])
    }

    /// The database that holds a stage's tables.
    pub fn sidecar(self, stage: Stage) -> Sidecar {
        if stage == Stage::Addresses && self.is_revised {
            Sidecar::Revised
        } else {
            Sidecar::Derived(stage)
        }
    }

    /// Each table's database and name.
    fn names(self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let derived = self.stages();
        let derived = derived.map(move |stage| (self.sidecar(stage).name(), stage.table()));
        derived.chain(self.has_rows.then_some(ROWS))
    }

    /// The first table, and all of them as they stand after `FROM`.
    pub fn joined(self) -> (&'static str, String) {
        let mut names = self.names();
        let (database, first) = names.next().unwrap_or(ROWS);
        let others = joins(names, &format!("{first}.rowid"));
        (first, format!("{database}.{first}{others}"))
    }

    /// Joins the tables to one whose column `id` names a saved row.
    pub fn joined_to(self, id: &str) -> String {
        joins(self.names(), id)
    }
}

const ROWS: (&str, &str) = ("main", "rows");

/// `CROSS` keeps SQLite to this order.
fn joins<'a>(tables: impl Iterator<Item = (&'a str, &'a str)>, id: &str) -> String {
    let join =
        |(database, table)| format!(" CROSS JOIN {database}.{table} ON {table}.rowid = {id}");
    tables.map(join).collect()
}

impl Selection {
    /// Whether the filter or the fields have this field.
    pub fn names(&self, name: &str) -> bool {
        let is_tested = |term: &Term| matches!(term, Term::Test { field, .. } if field == name);
        self.fields.iter().any(|field| field == name) || self.filter.iter().any(is_tested)
    }

    /// As [`Self::to_sql`], less the assets that are marked as not ours. Those have no findings, so
    /// only a statement about assets needs this.
    pub(super) fn to_sql_of_assets(&self, snapshot: &Snapshot) -> Result<Sql, InvalidSelection> {
        let mut sql = self.to_sql(snapshot)?;
        if snapshot.has(Sidecar::Marks) {
            let (first, _) = sql.tables.joined();
            sql.condition += &format!(" AND {first}.asset NOT IN marks.not_ours");
        }
        Ok(sql)
    }

    pub(super) fn to_sql(&self, snapshot: &Snapshot) -> Result<Sql, InvalidSelection> {
        if self.fields.len() > MAX_FIELDS {
            return Err(InvalidSelection::TooLarge);
        }
        let mut writer = SqlWriter::new(snapshot);
        let condition = writer.condition(&self.filter)?;
        let fields = self.fields.iter();
        let fields = fields.map(|field| Ok(format!(", {}", writer.expression(field)?)));
        Ok(Sql {
            fields: fields.collect::<Result<_, _>>()?,
            condition,
            parameters: writer.parameters,
            tables: writer.tables,
        })
    }
}

/// Writes the parts of one statement, and notes what they need.
pub(super) struct SqlWriter<'a> {
    snapshot: &'a Snapshot,
    has_marks: bool,
    pub parameters: Vec<Value>,
    pub tables: Tables,
}

impl<'a> SqlWriter<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            has_marks: snapshot.has(Sidecar::Marks),
            tables: Tables {
                is_revised: snapshot.has(Sidecar::Revised),
                ..Tables::default()
            },
            ..Self::without_marks(snapshot)
        }
    }

    pub fn without_marks(snapshot: &'a Snapshot) -> Self {
        Self {
            snapshot,
            has_marks: false,
            parameters: Vec::new(),
            tables: Tables::default(),
        }
    }

    pub fn condition(&mut self, filter: &[Term]) -> Result<String, InvalidSelection> {
        if filter.len() > MAX_TERMS {
            return Err(InvalidSelection::TooLarge);
        }
        let mut stack = Vec::<String>::new();
        for term in filter {
            let mut join = |count: u32, joint| {
                let first = stack
                    .len()
                    .checked_sub(count as usize)
                    .filter(|_| count > 0);
                Ok(stack
                    .split_off(first.ok_or(InvalidSelection::Malformed)?)
                    .join(joint))
            };
            let sql = match term {
                Term::All(count) => join(*count, " AND ")?,
                Term::Any(count) => join(*count, " OR ")?,
                Term::Not => format!("NOT {}", join(1, "")?),
                Term::Test {
                    field,
                    comparison,
                    value,
                } => {
                    self.tables.has_rows |= matches!(comparison, Comparison::InNetwork);
                    let (sql, values) = test(&self.expression(field)?, *comparison, value)?;
                    self.parameters.extend(values);
                    sql
                }
            };
            stack.push(format!("({sql})"));
        }
        let condition = stack.pop().unwrap_or_else(|| "1".to_owned());
        stack
            .is_empty()
            .then_some(condition)
            .ok_or(InvalidSelection::Malformed)
    }

    pub fn expression(&mut self, field: &str) -> Result<String, InvalidSelection> {
        if let Some((stage, index, _)) = self.snapshot.derived_field(field) {
            self.tables.stages[stage as usize] = true;
            return Ok(format!("{}.d{index}", stage.table()));
        }
        self.tables.has_rows = true;
        if let Some(own) = LABEL_FIELDS.iter().find(|&&own| own == field) {
            return Ok(self.label(own));
        }
        let columns = &self.snapshot.header.columns;
        match columns.iter().position(|column| column == field) {
            Some(index) => Ok(format!("c{index}")),
            None if field == "name" => Ok("name".to_owned()),
            // Every asset has a port, if only 0.
            None if field == "port" => Ok("'0'".to_owned()),
            None if field == ACCEPTED && self.has_marks => {
                self.tables.reads_marks = true;
                Ok(ACCEPTED_SQL.to_owned())
            }
            None if field == FIRST_SEEN && self.snapshot.logbook.get().is_some() => {
                Ok(FIRST_SEEN_SQL.to_owned())
            }
            None if field == ACCEPTED || field == FIRST_SEEN => Ok("''".to_owned()),
            None => Err(InvalidSelection::UnknownField),
        }
    }

    fn label(&mut self, field: &str) -> String {
        let saved = format!("(SELECT {field} FROM labels WHERE id = label)");
        let if_ours = match field {
            "ownership" if self.has_marks => "confirmed",
            "evidence" if self.has_marks => "marked as ours",
            _ => return saved,
        };
        self.tables.reads_marks = true;
        format!("iif(rows.asset IN marks.ours, '{if_ours}', {saved})")
    }
}

fn test(
    cell: &str,
    comparison: Comparison,
    value: &str,
) -> Result<(String, Vec<Value>), InvalidSelection> {
    if value.len() > MAX_VALUE_BYTES {
        return Err(InvalidSelection::TooLarge);
    }
    let literal = value
        .replace('\\', r"\\")
        .replace('%', r"\%")
        .replace('_', r"\_");
    let like = |cell: &str| format!(r"{cell} LIKE ? ESCAPE '\'");
    let items = format!("',' || replace({cell}, ', ', ',') || ','");
    let (sql, parameter) = match comparison {
        Comparison::Equals => (format!("{cell} = ? COLLATE NOCASE"), value.to_owned()),
        Comparison::Contains => (like(cell), format!("%{literal}%")),
        Comparison::Wildcard => (like(cell), literal.replace('*', "%").replace('?', "_")),
        Comparison::HasItem => (like(&items), format!("%,{literal},%")),
        Comparison::HasItemBefore => {
            let item = format!(",{}", value.to_ascii_lowercase());
            let (name, _) = item.split_once('=').ok_or(InvalidSelection::Malformed)?;
            let name = format!("{name}=");
            let place = format!("instr(lower({items}), ?)");
            let sql = format!("{place} > 0 AND substr(lower({items}), {place}) < ?");
            return Ok((sql, [name.clone(), name, item].map(Value::Text).into()));
        }
        Comparison::Before => (format!("{cell} != '' AND {cell} < ?"), value.to_owned()),
        Comparison::NotBefore => (format!("{cell} != '' AND {cell} >= ?"), value.to_owned()),
        Comparison::InNetwork => {
            let block: IpNet = value.parse().map_err(|_| InvalidSelection::Malformed)?;
            let ends = [block.network(), block.broadcast()].map(address_bytes);
            let sql = "address IS NOT NULL AND address BETWEEN ? AND ?".to_owned();
            return Ok((sql, ends.map(|end| Value::Blob(end.into())).into()));
        }
    };
    Ok((sql, vec![Value::Text(parameter)]))
}

/// An address in a form that sorts, for either family.
pub(super) fn address_bytes(address: IpAddr) -> [u8; 16] {
    match address {
        IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
        IpAddr::V6(address) => address.octets(),
    }
}
