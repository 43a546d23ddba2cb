//! All that is known of one name or address, and when each thing came and went.

use std::collections::BTreeMap;

use fofa_arguments::ArgumentError;
use fofa_dsl::excerpt;
use serde_json::{Value, json};

use crate::checks::Severity;
use crate::classify::{authority, is_address};
use crate::listing::Listing;
use crate::marks::owners::OWNER;
use crate::snapshot::Snapshot;
use crate::target::Target;
use crate::wit::history::{self, Point, Version, VersionsOf};
use crate::wit::marks::{Effect, Mark, State};
use crate::wit::{Comparison, Refusal, RefusalKind, Result};
use crate::{date, filter, marks};

const COLUMNS: [&str; 7] = [
    "asset",
    "kind",
    "what",
    "severity",
    "first_seen",
    "gone",
    "note",
];

/// An address with wildcard DNS gathers names without end. This many versions are read.
const MAX_VERSIONS: usize = 50_000;

/// An address's sites may have several owners. The summary names this many.
const MAX_OWNERS: u32 = 5;

/// In the order in which an asset's rows are listed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Service,
    Address,
    Software,
    Finding,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fact {
    /// An address's own services come before its names.
    is_named: bool,
    name: String,
    port: u16,
    kind: Kind,
    what: String,
    severity: Option<Severity>,
    note: &'static str,
}

/// The first point that has a fact, and the first that no longer does.
type Span = (u32, Option<u32>);

pub fn listing(snapshot: &Snapshot, text: &str) -> Result<Listing> {
    let host = match Target::parse(text) {
        Some(Target::Name(name)) => name,
        Some(Target::Network(it)) if it.prefix_len() == it.max_prefix_len() => {
            it.addr().to_string()
        }
        _ => return Err(ArgumentError::new("host", "one host name or address").into()),
    };
    let inventory = &snapshot.inventory;
    let mut warnings = snapshot.warnings();
    let mut facts = BTreeMap::<Fact, Vec<Span>>::new();
    let mut versions = super::versions(inventory, VersionsOf::Host(host.clone()));
    for version in versions.by_ref().take(MAX_VERSIONS) {
        for fact in facts_of(&version) {
            extend(
                facts.entry(fact).or_default(),
                (version.since, version.until),
            );
        }
    }
    if versions.next().is_some() {
        warnings.push(format!(
            "Only the oldest {MAX_VERSIONS} records were read. Ask about one name."
        ));
    }
    if facts.is_empty() {
        let message = format!(
            "No snapshot of `{}` has had `{}`, as far as the policy lets it be seen. A name stands \
             only for itself here; inventory_query finds those below it.",
            excerpt(inventory),
            excerpt(&host)
        );
        return Err(Refusal::new(RefusalKind::NotFound, message));
    }
    let points = history::points(inventory);
    let spans = facts
        .iter()
        .flat_map(|(fact, spans)| spans.iter().map(move |span| (fact, *span)));
    let mut rows = Vec::from_iter(spans.map(|(fact, span)| fact_row(fact, span, &points)));
    let marks = crate::wit::marks::list_marks(inventory, Some(&host)).marks;
    rows.extend(marks.iter().rev().map(mark_row));

    let mut summary = snapshot.summary();
    summary["history_since"] = json!(points.first().map(|first| date::day(first.taken_at)));
    if snapshot.owners().are_known() {
        summary[OWNER] = json!(owners_of(&host, snapshot));
    }
    summary["host"] = host.into();
    Ok(Listing {
        columns: COLUMNS.map(String::from).into(),
        rows,
        summary,
        warnings,
    })
}

fn facts_of(version: &Version) -> Vec<Fact> {
    let fact = |kind, what: &str| Fact {
        is_named: !is_address(&version.name),
        name: version.name.clone(),
        port: version.port,
        kind,
        what: what.to_owned(),
        severity: None,
        note: "",
    };
    let note = match (version.is_not_ours, version.is_candidate) {
        (true, _) => "not ours",
        (_, true) => "candidate",
        _ => "",
    };
    let mut facts = vec![Fact {
        note,
        ..fact(Kind::Service, &version.protocol)
    }];
    if !version.ip.is_empty() && version.ip != version.name {
        facts.push(fact(Kind::Address, &version.ip));
    }
    let products = version.software.split(", ").filter(|it| !it.is_empty());
    facts.extend(products.map(|product| fact(Kind::Software, product)));
    facts.extend(version.findings.iter().map(|finding| Fact {
        severity: Some(Severity::of_number(finding.severity)),
        note: if finding.is_accepted { "accepted" } else { "" },
        ..fact(Kind::Finding, &finding.check)
    }));
    facts
}

/// Spans come in the order of their beginnings. One that touches the last becomes a part of it.
fn extend(spans: &mut Vec<Span>, (since, until): Span) {
    match spans.last_mut() {
        Some((_, end)) if end.is_none_or(|end| end >= since) => {
            *end = end.zip(until).map(|(end, until)| end.max(until));
        }
        _ => spans.push((since, until)),
    }
}

fn fact_row(fact: &Fact, (since, until): Span, points: &[Point]) -> Vec<Value> {
    let point = |id: u32| points.iter().find(|point| point.id == id);
    let day = |point: &Point| date::day(point.taken_at);
    let end = until.and_then(point);
    let doubt = end.filter(|end| !end.is_alike);
    let doubt = doubt.map(|_| "the targets or the policy had changed, so it may still be there");
    let notes = Vec::from_iter(
        [fact.note]
            .into_iter()
            .chain(doubt)
            .filter(|it| !it.is_empty()),
    );
    let kind = match fact.kind {
        Kind::Service => "service",
        Kind::Address => "address",
        Kind::Software => "software",
        Kind::Finding => "finding",
    };
    vec![
        json!(authority(&fact.name, fact.port)),
        json!(kind),
        json!(fact.what),
        json!(fact.severity.map_or("", Severity::name)),
        json!(point(since).map(day)),
        json!(end.map(day)),
        json!(notes.join("; ")),
    ]
}

fn mark_row(mark: &Mark) -> Vec<Value> {
    let [what, _] = marks::describe(&mark.effect);
    let end = match (&mark.effect, mark.state) {
        (Effect::Accept(acceptance), State::Expired) => Some(acceptance.until),
        _ => mark.ended.as_ref().map(|act| act.at),
    };
    let state = marks::state_name(mark.state).replace('_', " ");
    let mut note = format!("mark {} by {}, {state}", mark.id, mark.made.by);
    note.extend(
        mark.reason
            .iter()
            .filter(|it| !it.is_empty())
            .map(|why| format!(": {why}")),
    );
    let asset = match &marks::examples(mark)[..] {
        [only] => only.clone(),
        _ => format!("{} assets", mark.assets),
    };
    vec![
        json!(asset),
        json!("mark"),
        json!(what),
        json!(""),
        json!(date::day(mark.made.at)),
        json!(end.map(date::day)),
        json!(note),
    ]
}

fn owners_of(host: &str, snapshot: &Snapshot) -> Option<String> {
    let mut own = filter::equals("name", host);
    if is_address(host) && snapshot.has("ip") {
        own = filter::any_of([own, filter::test("ip", Comparison::Equals, host)]);
    }
    let counted = snapshot.counts_by(OWNER, &own, MAX_OWNERS).into_iter();
    let owners = Vec::from_iter(counted.map(|(owner, _)| owner).filter(|it| !it.is_empty()));
    (!owners.is_empty()).then(|| owners.join(", "))
}
