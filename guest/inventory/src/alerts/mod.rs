//! What a destination has not yet been told: findings that are new or back, marks that have ended,
//! collects that failed, and assets that a change of the targets has dropped. Its first message is a summary.

mod arrivals;
mod entries;
mod narrowing;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::checks::Severity;
use crate::findings::{self, fix_list};
use crate::language::Language;
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::marks::{Effect, Mark, State};
use crate::wit::{AlertEntry, Audience, Message, News, Result, Window, history, marks, stored};
use entries::Writer;

/// More findings than this fit no chat's message. The rest are counted.
const MAX_FINDINGS: usize = 1000;

/// A summary names this many things to fix.
const SUMMARISED_FINDINGS: u32 = 10;

/// What one destination has been told. The logbook keeps this, so a later version must still read it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Told {
    /// The last point of the history. There is none until the summary has been sent.
    point: Option<u32>,
    failure: u32,
    ended_marks: BTreeSet<u32>,
}

/// The findings of a message.
#[derive(Default)]
struct Findings {
    entries: Vec<AlertEntry>,
    total: u64,
    headline: Option<String>,
}

pub fn news(audience: &Audience, request: &Request) -> Result<News> {
    let inventory = &audience.inventory;
    let mut told: Told = audience
        .state
        .as_deref()
        .map(stored)
        .transpose()?
        .unwrap_or_default();
    let language = Language::named(&audience.language).unwrap_or(Language::English);
    let least = Severity::named(&audience.min_severity).unwrap_or(Severity::Medium);
    let writer = Writer { language };
    let is_first = told.point.is_none();

    let mut failures = history::failures(inventory);
    failures.retain(|failure| failure.id > told.failure);
    // With no snapshot to read, a failure must still be told.
    let snapshot = match Snapshot::latest(inventory, request) {
        Err(refusal) if failures.is_empty() && !is_first => return Err(refusal),
        opened => opened.ok(),
    };
    told.failure = failures.last().map_or(told.failure, |last| last.id);
    let mut ended = marks::list_marks(inventory, None).marks;
    ended.retain(|mark| has_stopped_hiding(mark) && told.ended_marks.insert(mark.id));
    ended.retain(|mark| !mark.is_superseded && !is_first);

    let mut findings = Findings::default();
    let mut narrowings = Vec::new();
    if let Some(snapshot) = &snapshot {
        let mut points = history::points(inventory);
        // Another process may have added a snapshot since this one was opened.
        while points
            .pop_if(|last| {
                last.snapshot > snapshot.record.number && last.taken_at >= snapshot.record.taken_at
            })
            .is_some()
        {}
        findings = match told.point {
            None => {
                failures.retain(|failure| failure.at >= snapshot.record.taken_at);
                summary(snapshot, least, &writer)?
            }
            Some(last) => {
                narrowings = narrowing::since(inventory, &points, last);
                let untold = points.iter().filter(|point| point.id > last);
                new_findings(snapshot, arrivals::since(inventory, untold), least, &writer)?
            }
        };
        told.point = told
            .point
            .max(points.last().map(|last| last.id))
            .or(Some(0));
    }

    let headlines = [
        findings.headline,
        (!failures.is_empty()).then(|| writer.failures_headline(failures.len())),
        (!ended.is_empty()).then(|| writer.ended_headline(ended.len())),
        (!narrowings.is_empty()).then(|| writer.narrowing_headline()),
    ];
    let events = [
        if is_first { "summary" } else { "findings" },
        "collect_failed",
        "mark_ended",
        "targets_changed",
    ];
    let mut present = events.into_iter().zip(&headlines);
    let event = present.find_map(|(event, headline)| headline.is_some().then_some(event));
    let mut entries = Vec::from_iter(writer.failures(&failures));
    entries.extend(narrowings.iter().map(|it| writer.narrowing(it)));
    entries.extend(ended.iter().rev().map(|mark| writer.ended(mark)));
    let total = entries.len() as u64 + findings.total;
    entries.extend(findings.entries);
    let headlines =
        Vec::from_iter(headlines.into_iter().flatten()).join(&language.pick("; ", "；"));
    Ok(News {
        state: json!(told).to_string(),
        message: event.map(|event| Message {
            event: event.to_owned(),
            title: format!("{inventory}{}{headlines}", language.pick(": ", "：")),
            entries,
            total,
            more: language.pick(
                "And {count} more. The report has them all.",
                "另有 {count} 项，详见报告。",
            ),
        }),
    })
}

fn has_stopped_hiding(mark: &Mark) -> bool {
    matches!(mark.effect, Effect::NotOurs | Effect::Accept(_))
        && matches!(mark.state, State::Expired | State::Ended)
        && mark.confirmed.is_some()
}

fn summary(snapshot: &Snapshot, least: Severity, writer: &Writer) -> Result<Findings> {
    let audit = findings::audit(snapshot, &[], Severity::Low, 0)?;
    let mut fixes = fix_list::list(snapshot, &[], None, Window::first(SUMMARISED_FINDINGS))?;
    fixes.retain(|fix| fix.rank.severity >= least);
    let counted = Severity::ALL
        .into_iter()
        .filter(|severity| *severity >= least);
    Ok(Findings {
        entries: fixes
            .iter()
            .map(|fix| writer.finding(fix, None, snapshot))
            .collect(),
        total: counted
            .map(|it| audit.count_at(it) + audit.candidates_at(it))
            .sum(),
        headline: Some(writer.summary_headline(snapshot, &audit)),
    })
}

fn new_findings(
    snapshot: &Snapshot,
    arrivals: BTreeMap<arrivals::Key, arrivals::Arrival>,
    least: Severity,
    writer: &Writer,
) -> Result<Findings> {
    let mut arrivals = Vec::from_iter(arrivals.into_iter().filter(|(_, it)| it.severity >= least));
    let total = arrivals.len() as u64;
    arrivals.sort_by_key(|(_, arrival)| Reverse(arrival.severity));
    arrivals.truncate(MAX_FINDINGS);
    let mut fixes = fix_list::look_up(snapshot, arrivals.iter().map(|(key, _)| key))?;
    fixes.sort_by_key(|fix| fix.rank.to_number());
    let mut arrivals = BTreeMap::from_iter(arrivals);
    let mut entries = Vec::new();
    for fix in &fixes {
        let arrival = arrivals.remove(&(fix.check.id.clone(), fix.asset.clone()));
        entries.push(writer.finding(fix, arrival.as_ref(), snapshot));
    }
    entries.extend(
        arrivals
            .iter()
            .map(|((check, _), arrival)| writer.gone_again(check, arrival, snapshot)),
    );
    Ok(Findings {
        entries,
        total,
        headline: (total > 0).then(|| writer.findings_headline(total)),
    })
}
