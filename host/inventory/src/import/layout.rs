//! From a file's row to the rows that FOFA would have given.

use std::net::{IpAddr, SocketAddr};

use anyhow::{Context, Result, bail, ensure};
use fofa_dsl::names;
use fofa_store::inventory::{LABEL_FIELDS, OWNERSHIPS};
use fofa_table::{Row, Table};
use unicode_normalization::UnicodeNormalization;

use super::dates::{self, Order, Unreadable};
use super::{columns, shown};

/// A report has these, and they are worked out again from its other columns, or come from marks.
const DERIVED_COLUMNS: [&str; 8] = [
    "software",
    "check",
    "severity",
    "last_seen",
    "first_seen",
    "accepted",
    "owner",
    "on_record",
];

/// Where an asset's rows differ, a report's cell lists each value with this between them.
const LIST_SEPARATOR: &str = ", ";

/// The most values in one cell. Each becomes a row, so more would multiply the file's size.
const MAX_LISTED_VALUES: usize = 1000;

/// The fields whose values never hold [`LIST_SEPARATOR`], so that it always parts two of them.
const CODES: &str = "asn banner_fid banner_hash base_protocol cert.domain cert.is_equal \
    cert.is_expired cert.is_match cert.is_valid cert.not_after cert.not_before cert.sn cname \
    cname_domain country domain fid header_hash icon_hash icp ip jarm lastupdatetime latitude \
    longitude product product.version product_category protocol status_code tls.ja3s tls.version type";

/// The fields whose values seldom hold it. They are parted only in our own reports, which sort them.
const NAMES: &str = "cert.issuer.cn cert.subject.cn city os region server";

const DATES: [&str; 3] = ["cert.not_after", "cert.not_before", "lastupdatetime"];

/// The whole numbers besides the port, which a table with gaps saves as `200.0`.
const INTEGERS: [&str; 5] = [
    "asn",
    "banner_hash",
    "header_hash",
    "icon_hash",
    "status_code",
];

/// What people and programs write where they have no address, port or date.
const NO_VALUE: [&str; 7] = ["-", "n/a", "na", "nan", "nat", "none", "null"];

/// The fields of a file's rows, and where each comes from.
pub struct Layout {
    /// The fields of the rows that come out.
    pub fields: Vec<String>,
    /// The headings of the columns that repeat another's field.
    pub repeated: Vec<String>,
    /// The order of day and month, if the file's dates show it.
    pub date_order: Option<Order>,
    columns: Vec<Column>,
    ownership: Option<usize>,
    target: Option<usize>,
    has_port: bool,
    /// The file names sites in its column of domains, beside their addresses.
    is_host_from_domain: bool,
    is_csv: bool,
}

struct Column {
    /// Its place in the file's row. The policy or the import fills a column that has none.
    place: Option<usize>,
    kind: Kind,
    is_code: bool,
    is_name: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Address,
    Date,
    Integer,
    Flag,
    Protocol,
    Text,
}

/// One row of the file.
pub struct Asset {
    /// An index of [`OWNERSHIPS`].
    pub ownership: u32,
    pub target: String,
    /// One row, or as many as its longest list has values.
    pub rows: Vec<Vec<String>>,
    /// Whether the row has only a bare host, which is how FOFA writes port 80.
    pub has_implied_port: bool,
}

impl Layout {
    pub fn of(table: &Table) -> Result<Self> {
        let in_file = columns::fields(&table.columns)?;
        let place = |name: &str| in_file.iter().position(|it| it.as_deref() == Some(name));
        let is_report = place("ownership").is_some();
        let mut sources: Vec<_> = (in_file.iter().enumerate())
            .filter_map(|(place, field)| Some((field.clone()?, Some(place))))
            .filter(|(field, _)| !LABEL_FIELDS.contains(&field.as_str()))
            .filter(|(field, _)| !(is_report && DERIVED_COLUMNS.contains(&field.as_str())))
            .collect();
        let naming = columns::NAMING
            .into_iter()
            .find(|name| place(name).is_some());
        if let Some(stand_in @ ("link" | "url" | "domain")) = naming {
            sources.insert(0, ("host".to_owned(), place(stand_in)));
        }
        let is_host_from_domain = naming == Some("ip") && place("domain").is_some();
        if is_host_from_domain {
            sources.insert(0, ("host".to_owned(), place("domain")));
        }
        for made in ["port", "url"] {
            sources.extend(place(made).is_none().then(|| (made.to_owned(), None)));
        }
        let column = |(field, place): &(String, Option<usize>)| Column {
            place: *place,
            kind: Kind::of(field),
            is_code: CODES.split(' ').any(|code| code == field),
            is_name: is_report && NAMES.split(' ').any(|name| name == field),
        };
        let repeated = (table.columns.iter().zip(&in_file))
            .filter(|(heading, field)| field.is_none() && !heading.is_empty());
        Ok(Self {
            columns: sources.iter().map(column).collect(),
            fields: sources.into_iter().map(|(field, _)| field).collect(),
            repeated: repeated.map(|(heading, _)| heading.clone()).collect(),
            date_order: None,
            ownership: place("ownership"),
            target: place("target"),
            has_port: place("port").is_some(),
            is_host_from_domain,
            is_csv: table.is_csv(),
        })
    }

    /// The place of `field` in the rows that come out.
    pub fn place(&self, field: &str) -> Option<usize> {
        self.fields.iter().position(|known| known == field)
    }

    pub fn has_dates(&self) -> bool {
        self.columns.iter().any(|column| column.kind == Kind::Date)
    }

    /// The dates in `row`, as they are written.
    pub fn dates<'a>(&self, row: &'a Row) -> impl Iterator<Item = &'a str> {
        let dated = self.columns.iter().filter(|it| it.kind == Kind::Date);
        let cells = dated.filter_map(|column| row.cells.get(column.place?));
        cells.map(String::as_str).filter(|cell| !cell.is_empty())
    }

    pub fn read(&self, row: &Row) -> Result<Asset> {
        let line = row.line;
        let mut lists = Vec::with_capacity(self.columns.len());
        for column in &self.columns {
            lists.push(self.values(column, self.cell(row, column.place), line)?);
        }
        // FOFA's own `domain` is the root of the site's name, which then stays unknown.
        if self.is_host_from_domain && names::is_root(&lists[0][0]) {
            lists[0] = vec![String::new()];
        }
        let first = |field| self.place(field).map_or("", |place| &lists[place][0]);
        let host = first("host");
        ensure!(
            !host.is_empty() || !first("ip").is_empty(),
            "line {line} has neither a host nor an address"
        );
        ensure!(
            !names::in_cell(host).contains(char::is_whitespace),
            "line {line} has `{}` for a host",
            shown(host)
        );
        let (port, has_implied_port) = self.port(row, host, first("port"), first("protocol"))?;
        if let Some(place) = self.place("port") {
            lists[place] = vec![port.to_string()];
        }
        let count = lists.iter().map(Vec::len).max().unwrap_or(1);
        let nth = |n: usize| {
            lists
                .iter()
                .map(|list| list[n % list.len()].clone())
                .collect()
        };
        Ok(Asset {
            ownership: ownership(&self.cell(row, self.ownership), line)?,
            target: self.cell(row, self.target),
            rows: (0..count).map(nth).collect(),
            has_implied_port,
        })
    }

    fn cell(&self, row: &Row, place: Option<usize>) -> String {
        match place.and_then(|place| row.cells.get(place)) {
            Some(cell) if self.is_csv && cell.contains('\'') => fofa_table::unescape_formula(cell),
            cell => cell.cloned().unwrap_or_default(),
        }
    }

    /// The values that `cell` lists, as FOFA writes them. There is at least one.
    fn values(&self, column: &Column, cell: String, line: u64) -> Result<Vec<String>> {
        let parts = || cell.split(LIST_SEPARATOR);
        // One date may hold the separator, as in `Jan 31, 2027`.
        let is_list = if column.kind == Kind::Date {
            parts().all(|part| part.contains('-'))
        } else {
            column.is_code || (column.is_name && parts().is_sorted_by(|a, b| a < b))
        };
        if !is_list || !cell.contains(LIST_SEPARATOR) {
            return Ok(vec![self.value(column.kind, cell, line)?]);
        }
        ensure!(
            parts().count() <= MAX_LISTED_VALUES,
            "line {line} lists more than {MAX_LISTED_VALUES} values in one cell"
        );
        let value = |part: &str| self.value(column.kind, part.to_owned(), line);
        parts().map(value).collect()
    }

    fn value(&self, kind: Kind, text: String, line: u64) -> Result<String> {
        Ok(match kind {
            Kind::Text => text,
            Kind::Protocol => text
                .nfkc()
                .collect::<String>()
                .trim_end_matches('.')
                .to_owned(),
            Kind::Flag => text.to_lowercase(),
            Kind::Integer => without_decimals(&text).to_owned(),
            Kind::Address | Kind::Date if is_no_value(&text) => String::new(),
            Kind::Address => {
                let with_port = text.parse::<SocketAddr>().ok().map(|it| it.ip());
                let address = with_port.or(text.trim_matches(['[', ']']).parse::<IpAddr>().ok());
                let wrong = || format!("line {line} has `{}` for an address", shown(&text));
                address.with_context(wrong)?.to_string()
            }
            Kind::Date => match dates::read(&text, self.date_order) {
                // Our own report has the date as FOFA gave it, and another form would be a change.
                Ok(date) if self.ownership.is_some() && text.get(..10) == date.get(..10) => text,
                Ok(date) => date,
                Err(Unreadable::NoDate) => bail!(
                    "line {line} has `{}` for a date. Write it as 2026-12-01",
                    shown(&text)
                ),
                Err(Unreadable::Ambiguous) => bail!(
                    "line {line} has the date `{}`, and the file does not show whether the day or \
                     the month comes first. Write it as 2026-12-01",
                    shown(&text)
                ),
            },
        })
    }

    /// The port that the row states in any of its cells, or else the one that it implies.
    fn port(&self, row: &Row, host: &str, port: &str, protocol: &str) -> Result<(u16, bool)> {
        let line = row.line;
        let wrong = |text: &str| format!("line {line} has `{}` for a port", shown(text));
        if !is_no_value(port) {
            let bare = port.trim_end_matches("/tcp").trim_end_matches("/udp");
            let number = without_decimals(bare).parse().ok();
            return Ok((number.with_context(|| wrong(port))?, false));
        }
        let as_written = |field| {
            self.cell(row, self.columns[self.place(field)?].place)
                .into()
        };
        let others: Vec<String> = ["ip", "link", "url"]
            .into_iter()
            .filter_map(as_written)
            .collect();
        let cells = || [host].into_iter().chain(others.iter().map(String::as_str));
        if let Some(port) = cells().find_map(port_in) {
            return Ok((port.parse().ok().with_context(|| wrong(port))?, false));
        }
        let scheme = cells().find_map(|cell| Some(cell.split_once("://")?.0));
        match scheme.unwrap_or(protocol).to_lowercase().as_str() {
            "https" if !host.is_empty() => Ok((443, false)),
            "http" if !host.is_empty() => Ok((80, false)),
            "" if !self.has_port && host.contains('.') => Ok((80, true)),
            _ => bail!("line {line} has no port, in a column `port` or after its host"),
        }
    }
}

impl Kind {
    fn of(field: &str) -> Self {
        match field {
            "ip" => Self::Address,
            "protocol" => Self::Protocol,
            _ if DATES.contains(&field) => Self::Date,
            _ if INTEGERS.contains(&field) => Self::Integer,
            _ if field.starts_with("cert.is_") => Self::Flag,
            _ => Self::Text,
        }
    }
}

fn is_no_value(text: &str) -> bool {
    text.is_empty() || NO_VALUE.iter().any(|it| it.eq_ignore_ascii_case(text))
}

/// `443.0` as `443`. `8.000` stays, since it may be eight thousand.
fn without_decimals(number: &str) -> &str {
    match number.split_once(['.', ',']) {
        Some((whole, "0" | "00")) => whole,
        _ => number,
    }
}

/// What follows the colon in a host or a URL. An IPv6 address has a port only after its bracket.
fn port_in(cell: &str) -> Option<&str> {
    let rest = cell.split_once("://").map_or(cell, |(_, rest)| rest);
    let (name, port) = rest.split(['/', '?', '#']).next()?.rsplit_once(':')?;
    (!name.contains(':') || name.ends_with(']')).then_some(port)
}

fn ownership(stated: &str, line: u64) -> Result<u32> {
    let found = (0..)
        .zip(OWNERSHIPS)
        .find(|(_, known)| stated.is_empty() || known.eq_ignore_ascii_case(stated));
    found.map(|(index, _)| index).with_context(|| {
        let known = OWNERSHIPS.join(", ");
        format!(
            "line {line} has `{}` for ownership. Use {known}",
            shown(stated)
        )
    })
}
