//! `inventory_query`: the inventories, or one's assets, listed or counted.

use serde_json::json;

use crate::date;
use crate::filter::{self, Filter};
use crate::listing::{Listing, cells};
use crate::request::Request;
use crate::snapshot::Snapshot;
use crate::software::{self, SOFTWARE};
use crate::wit::{Answer, Refusal, Result, Window, marks, saved};

const DEFAULT_FIELDS: &[&str] = &["host", "ip", "port", "protocol", "title", "ownership"];

pub fn answer(request: &Request) -> Result<Answer> {
    let arguments = &request.arguments;
    if ["name", "where", "group_by", "fields"]
        .iter()
        .all(|name| arguments.get(name).is_none())
    {
        return Ok(inventories(request.window()?, request.context.now).into_answer());
    }
    let (window, fields) = (request.window()?, request.words("fields")?);
    let group_by = request.words("group_by")?;
    let snapshot = Snapshot::latest(&request.name()?, request)?;
    let filter = filter::of_request(request, &snapshot)?;
    let mut hints = filter::warnings(&filter, &snapshot);
    let columns = fields.iter().chain(&group_by).map(String::as_str);
    for warning in filter::derived_warnings(columns, &snapshot) {
        if !hints.contains(&warning) {
            hints.push(warning);
        }
    }
    // Whoever asks about a product wants to see its version.
    let mut defaults = DEFAULT_FIELDS.to_vec();
    defaults.extend(
        filter::fields(&filter)
            .any(software::is_recognised)
            .then_some(SOFTWARE),
    );
    let mut listing = match (group_by.is_empty(), fields.is_empty()) {
        (true, _) => rows(
            &snapshot,
            filter.clone(),
            snapshot.fields(fields, &defaults)?,
            window,
        ),
        (false, true) => groups(
            &snapshot,
            filter.clone(),
            snapshot.fields(group_by, &[])?,
            window,
        )?,
        (false, false) => {
            return Err(Refusal::argument(
                "Give `fields` or `group_by`, not both. A group has its own fields and a count.",
            ));
        }
    };
    if listing.summary["total"] == 0 {
        hints.extend(software::explain_empty_answer(&filter, &snapshot));
    }
    listing.warnings.extend(hints);
    Ok(listing
        .fitted(request.context.max_result_bytes)
        .into_answer())
}

fn rows(snapshot: &Snapshot, filter: Filter, fields: Vec<String>, window: Window) -> Listing {
    let table = saved::rows(&snapshot.select(filter, fields.clone()), window);
    let mut summary = snapshot.summary();
    summary["total"] = table.total.into();
    let listing = Listing {
        columns: fields,
        rows: table.rows.into_iter().map(cells).collect(),
        summary,
        warnings: snapshot.warnings(),
    };
    listing.paged(window, table.total)
}

fn groups(
    snapshot: &Snapshot,
    filter: Filter,
    mut fields: Vec<String>,
    window: Window,
) -> Result<Listing> {
    let empty_targets = match filter.is_empty() && fields == ["target"] {
        true => &snapshot.notes.targets_without_assets[..],
        false => &[],
    };
    let grouping =
        saved::groups(&snapshot.select(filter, fields.clone()), window).ok_or_else(|| {
            Refusal::argument(
                "`group_by` makes too many groups. Narrow `where`, or use fewer fields.",
            )
        })?;
    let group_count = grouping.group_count + empty_targets.len() as u64;
    let empty_before = u64::from(window.offset).saturating_sub(grouping.group_count) as usize;
    let empty = empty_targets
        .iter()
        .skip(empty_before)
        .map(|target| (vec![target.clone()], 0));
    let found = grouping
        .groups
        .into_iter()
        .map(|group| (group.values, group.assets));
    let rows = found.chain(empty).take(window.limit as usize);

    let mut summary = snapshot.summary();
    summary["total"] = grouping.total.into();
    summary["groups"] = group_count.into();
    fields.push("count".to_owned());
    let listing = Listing {
        columns: fields,
        rows: rows
            .map(|(values, count)| [cells(values), vec![count.into()]].concat())
            .collect(),
        summary,
        warnings: snapshot.warnings(),
    };
    Ok(listing.paged(window, group_count))
}

fn inventories(window: Window, now: u64) -> Listing {
    let names = saved::inventories();
    let columns = [
        "name",
        "assets",
        "collected_at",
        "complete",
        "snapshots",
        "imported_at",
        "age_days",
        "problem",
        "proposals",
    ];
    let mut listing = Listing {
        columns: columns.map(String::from).into(),
        rows: Vec::new(),
        summary: json!({"total": names.len()}),
        warnings: Vec::new(),
    };
    for name in names
        .iter()
        .skip(window.offset as usize)
        .take(window.limit as usize)
    {
        let snapshots = saved::snapshots(name);
        let status = saved::get_status(name);
        let damaged = status.damaged_newest(snapshots.first().map(|record| record.number));
        let latest = snapshots.first().filter(|_| damaged.is_none());
        let data_time = latest.and_then(|latest| latest.data_time());
        let problems = [
            damaged.map(|file| format!("the newest snapshot cannot be used: {}", file.cause)),
            status.failed_collect.as_ref().map(|failed| {
                let time = date::timestamp(failed.began_at);
                format!("the collect at {time} failed ({})", failed.kind)
            }),
        ];
        listing.rows.push(vec![
            json!(name),
            json!(latest.map(|latest| saved::open(name, latest.number).assets)),
            json!(data_time.map(date::timestamp)),
            json!(latest.is_some_and(|latest| latest.is_complete)),
            json!(snapshots.len()),
            json!(
                latest
                    .and_then(|latest| latest.import_time())
                    .map(date::timestamp)
            ),
            json!(data_time.map(|time| date::days_since(time, now))),
            json!(Vec::from_iter(problems.into_iter().flatten()).join("; ")),
            json!(marks::count_proposals(name)),
        ]);
        let warning = |file: &saved::DamagedFile| format!("In `{name}`, {}", file.warning());
        listing
            .warnings
            .extend(status.damaged_files.iter().map(warning));
    }
    listing.paged(window, names.len() as u64)
}
