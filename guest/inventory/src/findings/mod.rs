//! `inventory_findings`: a row for each check, or with `top`, for each thing to fix. A finding says
//! what is exposed, never that it is vulnerable.

mod audit;
mod example;
pub mod fix_list;
mod reason;

use std::collections::BTreeMap;

use fofa_arguments::ArgumentError;
use serde_json::{Value, json};

pub use audit::{Audit, Finding, Tally, audit};

use crate::checks::Severity;
use crate::listing::Listing;
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::{Answer, Result, Window};

/// A few examples show what a finding is about. Its `where` lists the rest.
const EXAMPLES: u32 = 3;

const CHECK_COLUMNS: [&str; 9] = [
    "check",
    "severity",
    "title",
    "count",
    "candidates",
    "examples",
    "names",
    "note",
    "where",
];

pub fn answer(request: &Request) -> Result<Answer> {
    let least = match request.word("severity")? {
        Some(word) => Severity::named(&word)
            .ok_or_else(|| ArgumentError::new("severity", "low, medium or high"))?,
        None => Severity::Low,
    };
    let top = request.row_count("top")?;
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let examples = if top.is_some() { 0 } else { EXAMPLES };
    let audit = audit(&snapshot, &[], least, examples)?;

    let mut listing = Listing {
        columns: Vec::new(),
        rows: Vec::new(),
        summary: summary(&snapshot, &audit),
        warnings: snapshot.warnings(),
    };
    listing.warnings.extend(request.rules.warning());
    let Some(top) = top else {
        listing.columns = CHECK_COLUMNS.map(String::from).into();
        let rows = audit.findings.iter();
        listing.rows = rows
            .map(|found| check_row(found, least, snapshot.now))
            .collect();
        return Ok(listing.into_answer());
    };
    let mut fixes = fix_list::list(&snapshot, &[], None, Window::first(top as u32))?;
    fixes.retain(|fix| fix.rank.severity >= least);
    let advised = fixes.iter().filter(|fix| !fix.check.advice.is_empty());
    let advice: BTreeMap<_, _> = advised
        .map(|fix| (&fix.check.id, &fix.check.advice))
        .collect();
    let counts = audit.findings.iter().map(|it| it.count() + it.candidates());
    listing.summary["total"] = counts.sum::<u64>().into();
    let by_check = audit.findings.iter().filter(|found| found.count() > 0);
    listing.summary["by_check"] = by_check
        .map(|found| (&*found.check.id, found.count()))
        .collect();
    listing.summary["advice"] = json!(advice);
    listing.columns = fix_list::columns(&snapshot).map(String::from).collect();
    listing.rows = fixes.iter().map(|fix| fix.cells(&snapshot)).collect();
    listing.warnings.extend(snapshot.owners().warning());
    Ok(listing
        .fitted(request.context.max_result_bytes)
        .into_answer())
}

fn summary(snapshot: &Snapshot, audit: &Audit) -> Value {
    let mut summary = audit.summary(snapshot);
    summary["clean"] = audit.clean.iter().map(|check| &*check.id).collect();
    let not_checked = audit.not_checked.iter().map(|unchecked| {
        let check = unchecked.check;
        let [reason, _] = unchecked.gap.reasons();
        json!({"check": check.id, "severity": check.severity.name(), "reason": reason})
    });
    summary["not_checked"] = not_checked.collect();
    summary
}

/// The cells of [`CHECK_COLUMNS`].
fn check_row(finding: &Finding, least: Severity, now: u64) -> Vec<Value> {
    let check = finding.check;
    let mut condition = check.condition(now);
    if check.severities().any(|severity| severity < least) {
        let lesser = Severity::ALL
            .into_iter()
            .filter(|severity| *severity < least);
        condition.extend(lesser.map(|severity| format!("&&severity!={}", severity.name())));
    }
    if finding.count() > 0 && finding.candidates() > 0 {
        condition = format!("({condition})&&ownership!=candidate");
    }
    let examples = finding.examples.iter();
    let named = examples.clone().filter(|example| !example.names.is_empty());
    let names: BTreeMap<_, _> = named.map(|e| (&e.authority, &e.names)).collect();
    let notes = finding.notes().into_iter().map(|[english, _]| english);
    vec![
        json!(check.id),
        json!(finding.severity.name()),
        json!(check.title),
        json!(finding.count()),
        json!(finding.candidates()),
        examples.map(|example| &*example.authority).collect(),
        json!(names),
        json!(notes.collect::<Vec<_>>().join(" ")),
        json!(condition),
    ]
}
