//! A snapshot from a file: one of our exports or reports, or FOFA's web export.

mod table;

use std::net::IpAddr;
use std::path::Path;
use std::sync::{Arc, Mutex};

use fofa_base::json::members;
use fofa_base::sync::lock;
use fofa_base::{Answer, ErrorKind, Failure, text};
use fofa_store::inventory::{Draft, Header, LABEL_FIELDS, Label, OWNERSHIPS, Snapshot, Step};
use serde_json::json;

use crate::blocking;
use crate::folder::check_quota;
use crate::screen::{Batcher, Screen};
use crate::session::Session;
use table::Table;

/// Two imports cover each other's assets. An import and a collect do not.
const ROUTE: &str = "import";

/// An asset's row in a report lists each of its values for these.
const LISTED_FIELDS: [&str; 2] = ["ip", "protocol"];

/// Dates are compared as text, so they must be written as FOFA writes them.
const DATED_FIELDS: [&str; 3] = ["cert.not_after", "cert.not_before", "lastupdatetime"];

/// A message names this much of a column's name or of a cell.
const MAX_SHOWN_CHARS: usize = 60;

pub async fn run(session: &Session, inventory: &str, file: &Path) -> Result<Answer, Failure> {
    if session.fofa.policy().requirement().is_some() {
        return Err(ErrorKind::PolicyDenied.because(
            "The operator's `require` is set, and only FOFA can tell whether a row meets it. \
             Collect the inventory, as a file cannot be imported.",
        ));
    }
    let folder = session.folder(inventory)?;
    let path = file.to_owned();
    let unusable = move |error: anyhow::Error| {
        ErrorKind::InvalidArgument.because(format!("Cannot import {}: {error:#}.", path.display()))
    };
    let (path, wrong) = (file.to_owned(), unusable.clone());
    let table = blocking(file, move || Ok(Table::read(&path).map_err(wrong)?)).await?;
    let layout = Layout::of(&table.columns).map_err(unusable.clone())?;

    // The policy makes `url` from the other cells, whether or not the file has it.
    let mut given = table.columns.clone();
    given.extend((!given.iter().any(|column| column == "url")).then(|| "url".to_owned()));
    let screen = Screen::new(&session.fofa, &given, None).await?;
    let mut warnings = left_out(&screen, &table.columns);

    let hold = folder.lock(session.settings.call_timeout).await?;
    let (place, root, quota) = (
        folder.clone(),
        session.root.clone(),
        session.settings.quota_bytes,
    );
    let (scratch, draft) = blocking(&folder.path, move || {
        check_quota(&root, quota)?;
        let scratch = place.scratch()?;
        let draft = Draft::open(&scratch.path().join("draft"))?;
        draft.save(&Step {
            covered: vec![ROUTE.to_owned()],
            ..Step::default()
        })?;
        Ok((scratch, Arc::new(Mutex::new(draft))))
    })
    .await?;
    let source = move |batcher: &mut Batcher| {
        let added = table.each_row(|line, row| layout.add(batcher, line, row));
        Ok(added.map_err(unusable)?)
    };
    let tally = screen.fill(&folder, &draft, source).await?;
    if tally.passed < tally.given {
        let dropped = tally.given - tally.passed;
        warnings.push(format!(
            "The policy left out {dropped} of the file's {} rows.",
            tally.given
        ));
    }

    let header = Header {
        inventory: inventory.to_owned(),
        taken_at: session.settings.now(),
        is_complete: true,
        is_imported: true,
        reach: session.fofa.policy().reach(),
        policy: session.fofa.policy().fingerprint(),
        columns: screen.columns.clone(),
        ..Header::default()
    };
    let (place, kept) = (folder.clone(), session.settings.kept_snapshots);
    let newest: Option<(u32, Snapshot)> = blocking(&folder.path, move || {
        place.add(&hold, &lock(&draft), header, None)?;
        drop((draft, scratch));
        place.prune(&hold, None, kept)?;
        Ok(place.snapshots(1)?.pop())
    })
    .await?;
    Ok(Answer {
        summary: Some(members(json!({
            "name": inventory,
            "assets": newest.map(|(_, snapshot)| snapshot.header.assets),
            "rows_read": tally.given,
            "fields": screen.columns,
        }))),
        warnings,
        ..Answer::default()
    })
}

fn left_out(screen: &Screen, in_file: &[String]) -> Vec<String> {
    let named = |is_denied: bool| {
        let refused = screen.refused.iter().filter(|(column, kind)| {
            (*kind == ErrorKind::PolicyDenied) == is_denied
                && in_file.contains(column)
                && !column.is_empty()
                && !LABEL_FIELDS.contains(&column.as_str())
        });
        let names: Vec<_> = refused
            .map(|(column, _)| text::one_line(column, MAX_SHOWN_CHARS))
            .collect();
        (!names.is_empty()).then(|| names.join(", "))
    };
    let unknown = named(false).map(|names| format!("Unknown columns are left out: {names}."));
    let denied = named(true).map(|names| format!("The policy bars these columns: {names}."));
    unknown.into_iter().chain(denied).collect()
}

/// Where a row has the cells that the import itself reads.
struct Layout {
    port: usize,
    names: Vec<usize>,
    ownership: Option<usize>,
    target: Option<usize>,
    ip: Option<usize>,
    dates: Vec<usize>,
    listed: Vec<usize>,
}

impl Layout {
    fn of(columns: &[String]) -> anyhow::Result<Self> {
        let place = |name: &str| columns.iter().position(|column| column == name);
        let names: Vec<_> = ["host", "ip"].into_iter().filter_map(place).collect();
        let Some(port) = place("port").filter(|_| !names.is_empty()) else {
            anyhow::bail!(
                "its first line must name the columns, with `port` and either `host` or `ip`"
            );
        };
        Ok(Self {
            port,
            names,
            ownership: place("ownership"),
            target: place("target"),
            ip: place("ip"),
            dates: DATED_FIELDS.into_iter().filter_map(place).collect(),
            listed: LISTED_FIELDS.into_iter().filter_map(place).collect(),
        })
    }

    fn add(&self, batcher: &mut Batcher, line: u64, row: Vec<String>) -> anyhow::Result<()> {
        let shown = |cell: &str| text::one_line(cell, MAX_SHOWN_CHARS);
        let port = &row[self.port];
        anyhow::ensure!(
            port.parse::<u16>().is_ok(),
            "line {line} has `{}` for a port",
            shown(port)
        );
        let is_named = self.names.iter().any(|&place| !row[place].is_empty());
        anyhow::ensure!(is_named, "line {line} has neither a host nor an address");
        let values = |place: &usize| row[*place].split(", ").filter(|value| !value.is_empty());
        if let Some(wrong) = self
            .ip
            .iter()
            .flat_map(values)
            .find(|ip| ip.trim_matches(['[', ']']).parse::<IpAddr>().is_err())
        {
            anyhow::bail!("line {line} has `{}` for an address", shown(wrong));
        }
        if let Some(wrong) = self
            .dates
            .iter()
            .flat_map(values)
            .find(|date| !starts_with_date(date))
        {
            anyhow::bail!(
                "line {line} has `{}` for a date: write it as 2026-12-01",
                shown(wrong)
            );
        }
        let stated = self.ownership.map_or("", |place| &row[place]);
        let ownership = OWNERSHIPS
            .iter()
            .position(|known| stated.is_empty() || known.eq_ignore_ascii_case(stated));
        let Some(ownership) = ownership else {
            anyhow::bail!(
                "line {line} has `{}` for ownership: use {}",
                shown(stated),
                OWNERSHIPS.join(", ")
            );
        };
        let label = Label {
            ownership: ownership as u32,
            evidence: "imported from a file".to_owned(),
            target: self
                .target
                .map(|place| row[place].clone())
                .unwrap_or_default(),
            route: ROUTE.to_owned(),
            ..Label::default()
        };
        let lists: Vec<Vec<_>> = self
            .listed
            .iter()
            .map(|&place| row[place].split(", ").collect())
            .collect();
        for index in 0..lists.iter().map(Vec::len).max().unwrap_or(1) {
            let mut single = row.clone();
            for (&place, values) in self.listed.iter().zip(&lists) {
                single[place] = values[index % values.len()].to_owned();
            }
            batcher.add(&label, single)?;
        }
        Ok(())
    }
}

fn starts_with_date(cell: &str) -> bool {
    const FORM: &str = "0000-00-00";
    let form = cell
        .chars()
        .map(|c| if c.is_ascii_digit() { '0' } else { c });
    form.take(FORM.len()).eq(FORM.chars())
}
