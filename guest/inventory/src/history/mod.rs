//! `inventory_history`: the counts over time, or all that is known of one host. The host keeps the
//! history, and [`recording`] says what goes into it.

mod host;

use serde_json::json;

use crate::checks::Severity;
use crate::listing::Listing;
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::software::{self, SOFTWARE};
use crate::wit::history::{self, Counts, Point, Version, VersionsOf};
use crate::wit::{Answer, Recording, Result, Stage, saved};
use crate::{classify, date, derived};

/// The day on which the history first has an asset. The host fills this field.
pub const FIRST_SEEN: &str = "first_seen";

/// These move with every scan, so the history would grow with each day if it kept them.
const VOLATILE: [&str; 6] = [
    "banner",
    "banner_hash",
    "body",
    "header",
    "header_hash",
    "lastupdatetime",
];

/// These tell how an asset was found, and are none of FOFA's fields.
const LABELS: [&str; 3] = ["ownership", "evidence", "target"];

const COLUMNS: [&str; 7] = [
    "date", "assets", "high", "medium", "low", "complete", "note",
];

pub fn recording(inventory: &str, number: u32, request: &Request) -> Result<Recording> {
    let mut snapshot = Snapshot::numbered(inventory, number, request)?;
    if saved::snapshots(inventory)
        .iter()
        .any(|it| it.number > number)
    {
        snapshot.judged_at = snapshot.record.taken_at;
    }
    derived::add(&snapshot, Stage::Addresses);
    let mut saved = snapshot.contents.fields.clone();
    saved.retain(|field| !LABELS.contains(&field.as_str()));
    let mut read = Vec::from_iter(
        software::INPUTS
            .into_iter()
            .chain(classify::INPUTS)
            .map(String::from),
    );
    for check in &request.rules.checks {
        read.extend(check.needs(&snapshot)?.read);
    }
    let some = |is_wanted: &dyn Fn(&String) -> bool| {
        saved.iter().filter(|it| is_wanted(it)).cloned().collect()
    };
    Ok(Recording {
        fields: some(&|field| !VOLATILE.contains(&field.as_str())),
        software: SOFTWARE.to_owned(),
        sources: some(&|field| read.contains(field) && field != "lastupdatetime"),
        search: snapshot.search(),
    })
}

/// The last point of one day, and its counts.
pub struct Day {
    pub date: String,
    pub point: Point,
    pub counts: Counts,
}

impl Day {
    /// Gives nothing if the policy now bars what the findings were drawn from.
    pub fn findings(&self, severity: Severity) -> Option<u64> {
        let count = self.counts.findings.get(severity as usize).copied();
        count.filter(|_| !self.point.is_withheld)
    }
}

/// The oldest comes first. A day's complete snapshot counts before its incomplete ones.
pub fn days(inventory: &str) -> Vec<Day> {
    let points = history::points(inventory).into_iter();
    let mut days = Vec::<Day>::new();
    for (mut point, counts) in points.zip(history::count_points(inventory)) {
        let date = date::day(point.taken_at);
        if let Some(earlier) = days.pop_if(|last| last.date == date) {
            if earlier.point.is_complete && !point.is_complete {
                days.push(earlier);
                continue;
            }
            point.is_alike &= earlier.point.is_alike;
        }
        days.push(Day {
            date,
            point,
            counts,
        });
    }
    days
}

/// Reads the versions a page at a time, for as long as they are asked for.
pub fn versions(inventory: &str, which: VersionsOf) -> impl Iterator<Item = Version> {
    let mut after = 0;
    let pages = std::iter::from_fn(move || {
        let page = history::versions(inventory, &which, after);
        after = page.last()?.id;
        Some(page)
    });
    pages.flatten()
}

pub fn answer(request: &Request) -> Result<Answer> {
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let window = request.window()?;
    let mut listing = match request.arguments.text("host")? {
        Some(host) => host::listing(&snapshot, &host)?,
        None => over_time(&snapshot),
    };
    let total = listing.rows.len() as u64;
    listing.summary["total"] = total.into();
    let page = listing.rows.into_iter().skip(window.offset as usize);
    listing.rows = page.take(window.limit as usize).collect();
    let listing = listing.paged(window, total);
    Ok(listing
        .fitted(request.context.max_result_bytes)
        .into_answer())
}

fn over_time(snapshot: &Snapshot) -> Listing {
    let rows = days(&snapshot.inventory).into_iter().rev().map(|day| {
        let notes = [
            (
                !day.point.is_complete,
                "incomplete, so nothing counts as gone",
            ),
            (!day.point.is_alike, "the targets or the policy had changed"),
            (
                day.point.is_withheld,
                "the policy now bars a field that its findings rest on",
            ),
        ];
        let notes = notes
            .into_iter()
            .filter_map(|(applies, note)| applies.then_some(note));
        let mut cells = vec![json!(day.date), json!(day.counts.assets)];
        cells.extend(Severity::ALL.map(|severity| json!(day.findings(severity))));
        cells.extend([
            json!(day.point.is_complete),
            json!(Vec::from_iter(notes).join("; ")),
        ]);
        cells
    });
    Listing {
        columns: COLUMNS.map(String::from).into(),
        rows: rows.collect(),
        summary: snapshot.summary(),
        warnings: snapshot.warnings(),
    }
}
