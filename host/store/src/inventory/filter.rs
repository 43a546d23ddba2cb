//! A typed filter as SQL. Its values are parameters, and its fields are looked up in the snapshot's
//! own list, so nothing of it is written into a statement.

use std::net::IpAddr;

use ipnet::IpNet;
use rusqlite::types::Value;

use super::{LABEL_FIELDS, Snapshot};

/// SQLite takes an expression no deeper than 1,000, and a chain is as deep as it is long.
const MAX_TERMS: usize = 900;

/// As many as a policy may name.
pub(super) const MAX_FIELDS: usize = 256;

/// Escaped, a pattern stays below SQLite's own bound of 50,000 bytes.
const MAX_VALUE_BYTES: usize = 16 << 10;

/// `wit/inventory/inventory.wit` describes each.
#[derive(Clone, Copy)]
pub enum Comparison {
    Equals,
    Contains,
    Wildcard,
    HasItem,
    InNetwork,
    Before,
    NotBefore,
}

/// A filter is a list of these in postfix order.
#[derive(Clone)]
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
}

impl Selection {
    pub(super) fn to_sql(&self, snapshot: &Snapshot) -> Result<Sql, InvalidSelection> {
        if self.filter.len() > MAX_TERMS || self.fields.len() > MAX_FIELDS {
            return Err(InvalidSelection::TooLarge);
        }
        let (mut stack, mut parameters) = (Vec::<String>::new(), Vec::new());
        for term in &self.filter {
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
                    let (sql, values) = test(&expression(field, snapshot)?, *comparison, value)?;
                    parameters.extend(values);
                    sql
                }
            };
            stack.push(format!("({sql})"));
        }
        let condition = stack.pop().unwrap_or_else(|| "1".to_owned());
        let fields = self
            .fields
            .iter()
            .map(|field| Ok(format!(", {}", expression(field, snapshot)?)));
        let sql = Sql {
            fields: fields.collect::<Result<_, _>>()?,
            condition,
            parameters,
        };
        stack
            .is_empty()
            .then_some(sql)
            .ok_or(InvalidSelection::Malformed)
    }
}

pub(super) fn expression(field: &str, snapshot: &Snapshot) -> Result<String, InvalidSelection> {
    let mut derived = snapshot.derived.get().into_iter().flatten();
    if let Some(index) = derived.position(|name| name == field) {
        return Ok(format!(
            "coalesce((SELECT d{index} FROM derived.cells WHERE id = rows.rowid), '')"
        ));
    }
    if let Some(own) = LABEL_FIELDS.iter().find(|&&own| own == field) {
        return Ok(format!("(SELECT {own} FROM labels WHERE id = label)"));
    }
    match snapshot
        .header
        .columns
        .iter()
        .position(|column| column == field)
    {
        Some(index) => Ok(format!("c{index}")),
        None if field == "name" => Ok("name".to_owned()),
        // Every asset has a port, if only 0.
        None if field == "port" => Ok("'0'".to_owned()),
        None => Err(InvalidSelection::UnknownField),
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
    let (sql, parameter) = match comparison {
        Comparison::Equals => (format!("{cell} = ? COLLATE NOCASE"), value.to_owned()),
        Comparison::Contains => (like(cell), format!("%{literal}%")),
        Comparison::Wildcard => (like(cell), literal.replace('*', "%").replace('?', "_")),
        Comparison::HasItem => (
            like(&format!("',' || replace({cell}, ', ', ',') || ','")),
            format!("%,{literal},%"),
        ),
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
