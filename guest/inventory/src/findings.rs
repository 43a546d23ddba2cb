//! `inventory_findings`: runs the checks. A finding says what is exposed, never that it is
//! vulnerable.

use std::collections::BTreeMap;
use std::fmt;

use fofa_arguments::ArgumentError;
use serde_json::json;

use crate::checks::{self, Check, Rule, Severity};
use crate::classify;
use crate::filter::{self, Filter, all_of};
use crate::gap::Gap;
use crate::listing::Listing;
use crate::request::Request;
use crate::snapshot::{IDENTIFYING, Snapshot};
use crate::wit::{Answer, Result, Term, Window, saved};

/// A few examples show what a finding is about. Its `where` lists the rest.
const EXAMPLES: u32 = 3;

/// An example has this many of its service's names.
const NAMES_AN_EXAMPLE: usize = 3;

/// A check that found something. It counts each service once, whatever number of names it has.
pub struct Finding {
    pub check: Check,
    pub count: u64,
    pub candidates: u64,
    /// Those of `count` and `candidates` that only their port gives away.
    pub by_port: u64,
    /// They are of candidates only if there is nothing else.
    pub examples: Vec<Example>,
}

pub struct Example {
    /// A name or an address, and a port.
    pub authority: String,
    /// The names that the service has besides.
    pub names: Vec<String>,
}

impl Example {
    /// Reads the cells `name`, `port` and the service's key.
    fn read(cells: &[String]) -> Option<Self> {
        let [names, port, service] = cells else {
            return None;
        };
        let names: Vec<_> = names.split(", ").collect();
        if let ([name], false) = (&names[..], service.contains('*')) {
            return Some(Self {
                authority: classify::authority(name, port),
                names: Vec::new(),
            });
        }
        let is_further = |name: &&str| {
            !classify::is_address(name)
                && !service.ends_with('*')
                && classify::authority(name, port) != *service
        };
        let further = names.into_iter().filter(is_further).take(NAMES_AN_EXAMPLE);
        Some(Self {
            authority: service.clone(),
            names: further.map(String::from).collect(),
        })
    }
}

impl fmt::Display for Example {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.names[..] {
            [] => self.authority.fmt(f),
            names => write!(f, "{} ({})", self.authority, names.join(", ")),
        }
    }
}

impl Finding {
    /// What a reader should know before acting on the finding, in English and in Chinese.
    pub fn notes(&self) -> Vec<[String; 2]> {
        let count = self.by_port;
        let by_port = (count > 0).then(|| {
            [
                format!("{count} rest(s) on the port alone: FOFA did not recognise the service."),
                format!("其中 {count} 个仅依据端口判断，FOFA 未识别出其服务。"),
            ]
        });
        let has_wildcard = self.examples.iter().any(|e| e.authority.starts_with('*'));
        let wildcard = has_wildcard.then(|| {
            [
                "A name with * is wildcard DNS, and counts once.".to_owned(),
                "带 * 的名称为泛解析，仅计一次。".to_owned(),
            ]
        });
        by_port.into_iter().chain(wildcard).collect()
    }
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
    /// A service counts once for each check that finds it.
    pub fn count_at(&self, severity: Severity) -> u64 {
        self.at(severity).map(|finding| finding.count).sum()
    }

    pub fn candidates_at(&self, severity: Severity) -> u64 {
        self.at(severity).map(|finding| finding.candidates).sum()
    }

    fn at(&self, severity: Severity) -> impl Iterator<Item = &Finding> {
        let findings = self.findings.iter();
        findings.filter(move |finding| finding.check.severity == severity)
    }
}

/// The first field that the check needs and the snapshot lacks. Without its `protocol`, a service
/// is still judged by its port.
pub fn missing_field(check: &Check, snapshot: &Snapshot) -> Result<Option<String>> {
    let needed = if check.rule.is_some() { 1 } else { usize::MAX };
    let mut fields = check.fields()?.into_iter().take(needed);
    Ok(fields.find(|field| !snapshot.has(field)))
}

/// Runs the checks of at least the severity `least` on the assets that pass `within`.
pub fn audit(
    snapshot: &Snapshot,
    within: &[Term],
    settings: &str,
    least: Severity,
    examples: u32,
) -> Result<Audit> {
    classify::add_to(snapshot);
    let has_any = |filter: Filter| {
        saved::rows(&snapshot.select(filter, Vec::new()), Window::first(0)).total > 0
    };
    let search = Search {
        snapshot,
        within,
        examples,
        has_candidates: has_any(filter::candidates()),
    };
    let (mut general_gap, service_gap) = Gap::of(snapshot);
    if !within.is_empty() && !has_any(within.to_vec()) {
        general_gap = Some(Gap::NoAssets);
    }

    let mut audit = Audit::default();
    for check in checks::all(settings)? {
        let missing = missing_field(&check, snapshot)?;
        // Few of FOFA's plans have this rule's field, and the other checks do not depend on it.
        let is_extra = matches!(check.rule, Some(Rule::InvalidCertificate)) && missing.is_some();
        if check.severity < least || is_extra {
            continue;
        }
        let counts = match missing {
            Some(_) => None,
            None => search.run(&check)?,
        };
        let fields = check.fields()?;
        let is_needed =
            |masked: &&String| IDENTIFYING.contains(&masked.as_str()) || fields.contains(masked);
        let masked = snapshot.contents.masked_fields.iter().find(is_needed);
        // A finding that rests on the port says so itself.
        let unread = fields.iter().find(|f| !snapshot.has(f) && counts.is_none());
        let gap = (unread.cloned().map(Gap::MissingField))
            .or(masked.cloned().map(Gap::MaskedField))
            .or(service_gap.clone().filter(|_| check.needs_addresses()))
            .or(general_gap.clone())
            .or_else(|| {
                let mut fields = fields.iter().filter(|_| counts.is_none());
                fields.find_map(|field| Gap::of_empty_field(snapshot, field))
            });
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
        match counts {
            Some(counts) => audit.findings.push(counts.into_finding(check)),
            None if is_whole => audit.clean.push(check),
            None => {}
        }
    }
    Ok(audit)
}

/// Looks for one check's services in a snapshot.
struct Search<'a> {
    snapshot: &'a Snapshot,
    within: &'a [Term],
    examples: u32,
    has_candidates: bool,
}

struct Matches {
    all: saved::Table,
    ours: saved::Table,
    by_port: u64,
}

impl Search<'_> {
    fn run(&self, check: &Check) -> Result<Option<Matches>> {
        let filter = check.filter(self.snapshot.now)?;
        let services = |among: Filter| {
            let filter = all_of([filter.clone(), among, self.within.to_vec()]);
            let fields = ["name", "port", classify::SERVICE].map(String::from);
            let selection = self.snapshot.select(filter, fields.into());
            saved::merged(&selection, classify::SERVICE, self.examples)
        };
        let all = services(Vec::new());
        if all.total == 0 {
            return Ok(None);
        }
        let ours = if self.has_candidates {
            services(filter::not(filter::candidates()))
        } else {
            all.clone()
        };
        let by_port = match check.rule {
            Some(Rule::Service(_)) => services(classify::tagged(classify::BY_PORT)).total,
            _ => 0,
        };
        Ok(Some(Matches { all, ours, by_port }))
    }
}

impl Matches {
    fn into_finding(self, check: Check) -> Finding {
        let shown = if self.ours.total > 0 {
            &self.ours
        } else {
            &self.all
        };
        Finding {
            check,
            count: self.ours.total,
            candidates: self.all.total.saturating_sub(self.ours.total),
            by_port: self.by_port,
            examples: shown
                .rows
                .iter()
                .filter_map(|row| Example::read(row))
                .collect(),
        }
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
        let check = &finding.check;
        let mut condition = check.condition(snapshot.now);
        if finding.count > 0 && finding.candidates > 0 {
            condition = format!("({condition})&&ownership!=candidate");
        }
        let examples = finding.examples.iter();
        let named = examples.clone().filter(|example| !example.names.is_empty());
        let names: BTreeMap<_, _> = named.map(|e| (&e.authority, &e.names)).collect();
        let notes = finding.notes().into_iter().map(|[english, _]| english);
        vec![
            json!(check.id),
            json!(check.severity.name()),
            json!(check.title),
            json!(finding.count),
            json!(finding.candidates),
            examples.map(|example| &*example.authority).collect(),
            json!(names),
            json!(notes.collect::<Vec<_>>().join(" ")),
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
        "names",
        "note",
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
