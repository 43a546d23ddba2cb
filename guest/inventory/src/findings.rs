//! `inventory_findings`: runs the checks. A finding says what is exposed, never that it is
//! vulnerable.

use fofa_arguments::ArgumentError;
use serde_json::json;

use crate::checks::{self, Check, Severity};
use crate::filter::{self, all_of};
use crate::gap::Gap;
use crate::listing::Listing;
use crate::request::Request;
use crate::snapshot::{IDENTIFYING, Snapshot};
use crate::wit::{Answer, Result, Term, Window, saved};

/// A few examples show what a finding is about. Its `where` lists the rest.
const EXAMPLES: u32 = 3;

pub struct Finding {
    pub check: Check,
    pub count: u64,
    pub candidates: u64,
    pub examples: Vec<String>,
}

pub struct NotChecked {
    pub id: String,
    pub severity: Severity,
    pub titles: [String; 2],
    pub gap: Gap,
}

#[derive(Default)]
pub struct Audit {
    pub findings: Vec<Finding>,
    pub not_checked: Vec<NotChecked>,
    /// The checks that ran in full, and found nothing.
    pub clean: Vec<Check>,
}

impl Audit {
    /// An asset counts once for each check that finds it.
    pub fn assets_at(&self, severity: Severity) -> u64 {
        let findings = self
            .findings
            .iter()
            .filter(|f| f.check.severity == severity);
        findings.map(|finding| finding.count).sum()
    }
}

/// Runs the checks of at least the severity `least` on the assets that pass `within`.
pub fn audit(
    snapshot: &Snapshot,
    within: &[Term],
    settings: &str,
    least: Severity,
    examples: u32,
) -> Result<Audit> {
    let mut audit = Audit::default();
    let find = |filter, most| {
        let fields = ["name", "port"]
            .into_iter()
            .filter(|&f| f == "name" || snapshot.has(f));
        let selection = snapshot.select(filter, fields.map(String::from).collect());
        saved::rows(&selection, Window::first(most))
    };
    let has_candidates = find(filter::candidates(), 0).total > 0;
    let (general_gap, service_gap) = Gap::of(snapshot);
    for check in checks::all(settings)? {
        if check.severity < least {
            break;
        }
        let filter = check.filter(snapshot.now)?;
        let missing = filter::fields(&filter).find(|field| !snapshot.has(field));
        let is_runnable = missing.is_none();
        let gap = missing.map(|field| Gap::MissingField(field.to_owned()));
        let is_needed = |masked: &&String| {
            IDENTIFYING.contains(&masked.as_str())
                || filter::fields(&filter).any(|field| field == *masked)
        };
        let masked = snapshot.contents.masked_fields.iter().find(is_needed);
        let gap = gap
            .or(masked.cloned().map(Gap::MaskedField))
            .or(service_gap.clone().filter(|_| check.needs_addresses))
            .or(general_gap.clone());
        let is_whole = gap.is_none();
        audit.not_checked.extend(gap.map(|gap| {
            NotChecked {
                id: check.id.clone(),
                severity: check.severity,
                titles: [
                    &check.title,
                    check.title_zh.as_ref().unwrap_or(&check.title),
                ]
                .map(String::clone),
                gap,
            }
        }));
        if !is_runnable {
            continue;
        }
        let among = |owned| all_of([owned, within.to_vec(), filter.clone()]);
        let (ours, candidates) = match has_candidates {
            true => (
                find(among(filter::not(filter::candidates())), examples),
                find(among(filter::candidates()), 0).total,
            ),
            false => (find(among(Vec::new()), examples), 0),
        };
        if ours.total + candidates > 0 {
            audit.findings.push(Finding {
                check,
                count: ours.total,
                candidates,
                examples: ours.rows.iter().map(|row| authority(row)).collect(),
            });
        } else if is_whole {
            audit.clean.push(check);
        }
    }
    Ok(audit)
}

fn authority(name_and_port: &[String]) -> String {
    match name_and_port {
        [name, port] if name.contains(':') => format!("[{name}]:{port}"),
        parts => parts.join(":"),
    }
}

pub fn answer(request: &Request) -> Result<Answer> {
    let least = match request.word("severity")? {
        Some(word) => Severity::ALL
            .into_iter()
            .find(|severity| severity.name() == word)
            .ok_or_else(|| ArgumentError::new("severity", "low, medium or high"))?,
        None => Severity::Low,
    };
    let snapshot = Snapshot::latest(&request.name()?, request.context)?;
    let audit = audit(&snapshot, &[], request.settings, least, EXAMPLES)?;

    let mut summary = snapshot.summary();
    summary["assets"] = snapshot.contents.assets.into();
    summary["clean"] = audit.clean.iter().map(|check| &*check.id).collect();
    summary["not_checked"] = (audit.not_checked.iter())
        .map(|unchecked| {
            let [reason, _] = unchecked.gap.reasons();
            json!({"check": unchecked.id, "severity": unchecked.severity.name(), "reason": reason})
        })
        .collect();
    let rows = audit.findings.iter().map(|finding| {
        let (check, mut condition) = (&finding.check, finding.check.condition(snapshot.now));
        if finding.candidates > 0 {
            condition = format!("({condition})&&ownership!=candidate");
        }
        vec![
            json!(check.id),
            json!(check.severity.name()),
            json!(check.title),
            json!(finding.count),
            json!(finding.candidates),
            json!(finding.examples),
            json!(condition),
        ]
    });
    let columns = [
        "check",
        "severity",
        "title",
        "count",
        "candidates",
        "examples",
        "where",
    ];
    let listing = Listing {
        columns: columns.map(String::from).into(),
        rows: rows.collect(),
        summary,
        warnings: snapshot.warnings(),
    };
    Ok(listing.into_answer())
}
