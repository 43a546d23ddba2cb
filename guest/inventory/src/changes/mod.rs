//! `inventory_changes`: what is new, gone or changed between two snapshots. The host finds the
//! assets that differ, [`news`] says which differences mean something, and [`tally`] counts and
//! orders them.

mod news;
mod scattered;
mod tally;

use fofa_arguments::ArgumentError;
use serde_json::Value;

pub use news::{COLUMNS, Kind};
pub use tally::{Changes, Counts, Wanted};

use crate::date::{self, DAY};
use crate::language::Language;
use crate::listing::{Listing, cells};
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::wit::saved::{self, Position};
use crate::wit::{Answer, Result, Stage, Term};
use crate::{derived, filter};
use news::Reader;
use scattered::{Survey, Wildcards};
use tally::Tally;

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
    let open = |index| {
        let record = earlier.swap_remove(index);
        let mut older = Snapshot::open(&newer.inventory, record, &newer.rules, newer.now)?;
        older.judged_at = older.record.taken_at;
        Ok(older)
    };
    chosen.map(open).transpose()
}

/// Compares the assets that pass `within`, which must name only fields that both snapshots have.
pub fn compare(
    newer: &Snapshot,
    older: &Snapshot,
    within: &[Term],
    wanted: Wanted,
) -> Result<Changes> {
    derived::add(newer, Stage::Addresses);
    derived::add(older, Stage::Addresses);
    older.select(within.to_vec(), Vec::new());
    let fields = newer.contents.fields.iter();
    let watched = fields.filter(|field| older.has(field) && !UNWATCHED.contains(&field.as_str()));
    let watched: Vec<_> = watched.cloned().collect();
    let reader = Reader::new(newer, older)?;
    let selection = newer.select(within.to_vec(), reader.fields.clone());

    let read_all = |scattered: &Wildcards| {
        let mut tally = Tally::new(wanted);
        let mut survey = Survey::default();
        let mut next = Some(Position { older: 0, newer: 0 });
        while let Some(start) = next {
            let part = saved::compare(
                &selection,
                older.record.number,
                &watched,
                &reader.probes,
                start,
            );
            for mut entry in part
                .changes
                .into_iter()
                .filter_map(|change| reader.read(change))
            {
                survey.add(&entry);
                scattered.mark(&mut entry);
                tally.add(entry);
            }
            next = part.next;
        }
        (tally, survey)
    };
    // A scattered wildcard shows only once all changes have been read, so they are then read again.
    let (mut tally, survey) = read_all(&Wildcards::default());
    let scattered = survey.into_wildcards();
    if !scattered.is_empty() {
        (tally, _) = read_all(&scattered);
    }
    Ok(tally.finish(newer, older, scattered.patterns()))
}

/// The first field of `within` that the older snapshot lacks, if there is one.
pub fn lacking_field(older: &Snapshot, within: &[Term]) -> Result<Option<String>> {
    let fields = filter::saved_fields(within, older)?;
    Ok(fields.into_iter().find(|field| !older.offers(field)))
}

pub fn answer(request: &Request) -> Result<Answer> {
    let since = since(request)?;
    let window = request.window()?;
    let newer = Snapshot::latest(&request.name()?, request)?;
    let within = filter::of_request(request, &newer)?;
    let mut listing = Listing {
        columns: COLUMNS.map(String::from).into(),
        rows: Vec::new(),
        summary: newer.summary(),
        warnings: newer.warnings(),
    };
    listing.summary["since"] = Value::Null;
    if is_before(&newer, since) {
        let warning =
            "The newest snapshot is older than `since`, so nothing was compared. Collect again.";
        listing.warnings.push(warning.to_owned());
        return Ok(listing.into_answer());
    }
    let Some(older) = baseline(&newer, since)? else {
        let warning = "This is the first snapshot, so nothing was compared. Collect again later.";
        listing.warnings.push(warning.to_owned());
        return Ok(listing.into_answer());
    };
    if let Some(field) = lacking_field(&older, &within)? {
        let expected = format!("about fields that both snapshots have; the older lacks `{field}`");
        return Err(ArgumentError::new("where", expected).into());
    }
    let wanted = Wanted {
        most: window.offset.saturating_add(window.limit) as usize,
        has_maybe: request.arguments.flag("maybe")?,
    };
    let changes = compare(&newer, &older, &within, wanted)?;
    let total = changes.total;
    let shown = changes.entries.iter().skip(window.offset as usize);
    listing.rows = shown
        .map(|entry| entry.row(Language::English))
        .map(cells)
        .collect();
    listing.summary["facts"] = request.rules.fact_dates();
    listing.summary["since"] = date::timestamp(older.record.taken_at).into();
    for (key, count) in changes.counts.to_json().as_object().into_iter().flatten() {
        listing.summary[key] = count.clone();
    }
    listing.summary["total"] = total.into();
    listing.warnings.extend(filter::warnings(&within, &newer));
    listing
        .warnings
        .extend(uncertainties(&newer, &older, &changes.counts));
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
fn uncertainties(newer: &Snapshot, older: &Snapshot, counts: &Counts) -> Vec<String> {
    let cause = |lacking: &Snapshot| match () {
        () if newer.record.scope_hash != older.record.scope_hash => "the policy has changed",
        () if !lacking.record.is_complete => "that snapshot is incomplete",
        () => "that snapshot did not search for them",
    };
    let explain = |count: u64, which: &str, verdict: &str, lacking| {
        (count > 0).then(|| {
            format!(
                "{count} asset(s) are not in the {which} snapshot, but do not count as {verdict}: \
                 {}. `maybe` lists them.",
                cause(lacking)
            )
        })
    };
    let unwatched = newer.contents.fields.iter().map(String::as_str);
    let unwatched: Vec<_> = unwatched
        .filter(|f| !older.has(f) && !UNWATCHED.contains(f))
        .collect();
    let warnings = [
        explain(counts.ours(Kind::MaybeNew), "older", "new", older),
        explain(counts.ours(Kind::MaybeGone), "newer", "gone", newer),
        (!unwatched.is_empty()).then(|| {
            format!(
                "Not compared, since the older snapshot lacks them: {}.",
                unwatched.join(", ")
            )
        }),
    ];
    warnings.into_iter().flatten().collect()
}

/// The request's `since`, in Unix time.
pub fn since(request: &Request) -> Result<Option<u64>> {
    let text = request.arguments.text("since")?;
    let since = text.map(|text| read_since(text.trim(), request.context.now));
    since.transpose()
}

/// Whether no snapshot was made in the time that `since` asks about.
pub fn is_before(newest: &Snapshot, since: Option<u64>) -> bool {
    since.is_some_and(|since| newest.record.taken_at / DAY < since / DAY)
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
