//! `inventory_changes`: what is new, gone or changed between two snapshots.

use fofa_arguments::ArgumentError;
use serde_json::{Value, json};

use crate::date::{self, DAY};
use crate::filter::Filter;
use crate::listing::{Listing, cells};
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::saved::{self, Change, ChangeKind, Changes};
use crate::wit::{Answer, Result, Window};

/// These move with every scan, repeat the asset's name, or tell how it was found.
const UNWATCHED: &[&str] = &[
    "banner",
    "banner_hash",
    "body",
    "evidence",
    "header",
    "header_hash",
    "host",
    "lastupdatetime",
    "link",
    "port",
    "target",
    "url",
];

/// What a change says of its asset, where both snapshots have it.
const SHOWN: [&str; 3] = ["protocol", "title", "ownership"];

pub const COLUMNS: [&str; 7] = [
    "change", "host", "port", SHOWN[0], SHOWN[1], SHOWN[2], "details",
];

/// The snapshot to compare with: the newest from `since` or before, else the oldest that there is. An
/// incomplete one would hide what is new, so it counts only where there is no other.
pub fn baseline(newer: &Snapshot, since: Option<u64>) -> Result<Option<Snapshot>> {
    let mut earlier = saved::snapshots(&newer.inventory);
    earlier.retain(|record| record.number < newer.record.number);
    if earlier.iter().any(|record| record.is_complete) {
        earlier.retain(|record| record.is_complete);
    }
    let old_enough = earlier
        .iter()
        .position(|r| since.is_none_or(|since| r.taken_at <= since));
    let chosen = old_enough.or(earlier.len().checked_sub(1));
    let open = |index| Snapshot::open(&newer.inventory, earlier.swap_remove(index), newer.now);
    chosen.map(open).transpose()
}

pub fn compare(newer: &Snapshot, older: &Snapshot, within: Filter, window: Window) -> Changes {
    let is_in_both = |field: &&str| newer.has(field) && older.has(field);
    let fields = newer
        .contents
        .fields
        .iter()
        .map(String::as_str)
        .filter(is_in_both);
    let watched: Vec<_> = fields
        .filter(|f| !UNWATCHED.contains(f))
        .map(String::from)
        .collect();
    let shown: Vec<_> = SHOWN.into_iter().filter(is_in_both).collect();
    let selection = newer.select(
        within,
        shown.iter().map(|&field| field.to_owned()).collect(),
    );
    let mut changes = saved::compare(&selection, older.record.number, &watched, window);
    for change in &mut changes.changes {
        let cell = |field| {
            change
                .cells
                .get(shown.iter().position(|&f| f == field)?)
                .cloned()
        };
        change.cells = SHOWN.map(|field| cell(field).unwrap_or_default()).into();
    }
    changes
}

pub fn counts(changes: &Changes) -> Value {
    let mut counts = json!({"new": changes.new, "gone": changes.gone, "changed": changes.changed});
    for (key, count) in [
        ("maybe_new", changes.maybe_new),
        ("maybe_gone", changes.maybe_gone),
    ] {
        if count > 0 {
            counts[key] = count.into();
        }
    }
    counts
}

/// The cells of [`COLUMNS`].
pub fn row(change: &Change) -> Vec<String> {
    let kind = match change.kind {
        ChangeKind::New => "new",
        ChangeKind::Gone => "gone",
        ChangeKind::Changed => "changed",
    };
    let or_none = |value: &str| if value.is_empty() { "(none)" } else { value }.to_owned();
    let differences = change.differences.iter().map(|difference| {
        let (before, after) = (or_none(&difference.before), or_none(&difference.after));
        format!("{}: {before} → {after}", difference.field)
    });
    let details = differences.collect::<Vec<_>>().join("; ");
    let identity = [kind.to_owned(), change.name.clone(), change.port.clone()];
    [&identity[..], &change.cells, &[details]].concat()
}

pub fn answer(request: &Request) -> Result<Answer> {
    let since = request.arguments.text("since")?;
    let since = since
        .map(|text| read_since(text.trim(), request.context.now))
        .transpose()?;
    let window = request.window()?;
    let newer = Snapshot::latest(&request.name()?, request.context)?;
    let mut listing = Listing {
        columns: COLUMNS.map(String::from).into(),
        rows: Vec::new(),
        summary: newer.summary(),
        warnings: newer.warnings(),
    };
    listing.summary["since"] = Value::Null;
    let Some(older) = baseline(&newer, since)? else {
        let warning = "This is the first snapshot, so nothing was compared. Collect again later.";
        listing.warnings.push(warning.to_owned());
        return Ok(listing.into_answer());
    };
    let changes = compare(&newer, &older, Vec::new(), window);
    let total = changes.new + changes.gone + changes.changed;
    listing.rows = changes.changes.iter().map(row).map(cells).collect();
    listing.summary["since"] = date::timestamp(older.record.taken_at).into();
    for (key, count) in counts(&changes).as_object().into_iter().flatten() {
        listing.summary[key] = count.clone();
    }
    listing.summary["total"] = total.into();
    listing.warnings.extend(doubts(&newer, &older, &changes));
    if since.is_some_and(|since| older.record.taken_at > since) {
        let oldest = date::day(older.record.taken_at);
        let warning = format!("No snapshot is that old, so this compares with that of {oldest}.");
        listing.warnings.push(warning);
    }
    let listing = listing.paged(window, total);
    Ok(listing
        .fitted(request.context.max_result_bytes)
        .into_answer())
}

/// Says why assets that only one snapshot has are not called new or gone.
fn doubts(newer: &Snapshot, older: &Snapshot, changes: &Changes) -> Vec<String> {
    let cause = |lacking: &Snapshot| match () {
        () if newer.record.reach != older.record.reach => "the policy has changed",
        () if !lacking.record.is_complete => "that snapshot is incomplete",
        () => "that snapshot did not search for them",
    };
    let doubt = |count: u64, which: &str, verdict: &str, lacking| {
        (count > 0).then(|| {
            format!(
                "{count} asset(s) are not in the {which} snapshot, but do not count as {verdict}: \
                 {}.",
                cause(lacking)
            )
        })
    };
    let unwatched = newer.contents.fields.iter().map(String::as_str);
    let unwatched: Vec<_> = unwatched
        .filter(|f| !older.has(f) && !UNWATCHED.contains(f))
        .collect();
    let doubts = [
        doubt(changes.maybe_new, "older", "new", older),
        doubt(changes.maybe_gone, "newer", "gone", newer),
        (!unwatched.is_empty()).then(|| {
            format!(
                "Not compared, since the older snapshot lacks them: {}.",
                unwatched.join(", ")
            )
        }),
    ];
    doubts.into_iter().flatten().collect()
}

/// Days count whole, so that a weekly collect that ran a minute late is still `7d` old.
fn read_since(text: &str, now: u64) -> Result<u64> {
    let end_of_day = |time: u64| time - time % DAY + DAY - 1;
    let time = match humantime::parse_duration(text).map(|age| age.as_secs()) {
        Ok(age) if age % DAY == 0 => Some(end_of_day(now.saturating_sub(age))),
        Ok(age) => Some(now.saturating_sub(age)),
        Err(_) if text.contains(':') => date::parse(text),
        Err(_) => date::parse(text).map(end_of_day),
    };
    let expected = "an age such as 7d or 12h, or a date such as 2026-12-01";
    time.ok_or_else(|| ArgumentError::new("since", expected).into())
}
