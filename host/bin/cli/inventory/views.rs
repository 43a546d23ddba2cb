//! An inventory's results as people read them. Another guest may leave out any key.

use std::collections::BTreeMap;

use anyhow::Result;
use fofa_base::json::items;
use fofa_base::table;
use fofa_base::text::{self, cell};
use fofa_gate::Envelope;
use serde_json::Value;

use crate::cli::outcome::demo_mark;
use crate::cli::output;

/// Room for a reason that speaks of two products. `--json` has the whole of any other.
const MAX_LINE_CHARS: usize = 600;

pub fn print_table(envelope: &Envelope) -> Result<()> {
    let rows = items(&envelope.json["data"]);
    if !rows.is_empty() {
        let cells = rows.iter().map(|row| text::cells(row, &envelope.columns));
        output::line(table::render(&envelope.columns, cells))?;
    }
    Ok(())
}

/// The line under a table.
pub fn print_total(envelope: &Envelope, total: &str) {
    let more = match envelope.json["summary"]["has_more"] == true {
        true => "; --page or --size shows more",
        false => "",
    };
    output::note(&format!("{total}{}{more}", demo_mark(&envelope.json)));
    let summary = &envelope.json["summary"];
    if let (Some(time), Some(days)) = (
        summary["collected_at"].as_str(),
        summary["age_days"].as_u64(),
    ) {
        output::note(&format!("snapshot of {time}, {days} day(s) old"));
    }
    if let Some(aside) = summary.get("set_aside") {
        let accepted = aside
            .get("accepted")
            .map(|count| format!(", and {count} finding(s) are accepted"));
        output::note(&format!(
            "set aside by marks: {} asset(s) are not ours{}",
            aside["not_ours"],
            accepted.unwrap_or_default()
        ));
    }
    if let Some(facts) = summary.get("facts") {
        output::note(&format!(
            "exploited flaws as of {}, ends of support as of {}",
            cell(&facts["kev"]),
            cell(&facts["endoflife"])
        ));
    }
}

/// An object of counts, as in "3 new, 1 gone".
fn counts(object: &Value, keys: &[&str]) -> String {
    let present = keys.iter().filter(|key| !object[**key].is_null());
    let counted: Vec<_> = present
        .map(|key| format!("{} {key}", object[*key]))
        .collect();
    counted.join(", ")
}

fn change_counts(object: &Value) -> String {
    let kinds = [
        "new",
        "gone",
        "changed",
        "maybe_new",
        "maybe_gone",
        "renewed",
        "moved",
        "wildcard",
    ];
    with_candidates(
        counts(object, &kinds),
        counts(&object["candidates"], &kinds),
    )
}

fn with_candidates(ours: String, candidates: String) -> String {
    if candidates.is_empty() {
        ours
    } else {
        format!("{ours} (candidates: {candidates})")
    }
}

pub fn collected(envelope: &Envelope) -> Result<()> {
    let (result, summary) = (&envelope.json, &envelope.json["summary"]);
    let owned = counts(&summary["ownership"], &["confirmed", "linked", "candidate"]);
    let changes = match &summary["changes"] {
        Value::Null => "this is the first snapshot".to_owned(),
        changes => change_counts(changes),
    };
    let by_severity = |key: &str| counts(&summary[key], &["high", "medium", "low"]);
    let mut findings = with_candidates(by_severity("findings"), by_severity("candidate_findings"));
    if let Some(unchecked @ 1..) = summary["not_checked"].as_u64() {
        findings += &format!("; {unchecked} check(s) not run in full");
    }
    let rows = [
        (
            "assets",
            format!("{}{}", summary["assets"], demo_mark(result)),
        ),
        ("ownership", owned),
        ("findings", findings),
        ("changes", changes),
        (
            "cost",
            format!(
                "{} request(s), {} rows, {} F-points",
                summary["requests"], summary["rows_fetched"], result["cost"]["consumed_fpoint"]
            ),
        ),
    ];
    let rows = rows.into_iter().filter(|(_, value)| !value.is_empty());
    output::line(table::render(
        &[""; 0],
        rows.map(|(name, value)| [name.to_owned(), value]),
    ))?;
    if summary["complete"] == false {
        output::remark("stopped", &cell(&summary["stopped_reason"]));
    }
    if let Some(cause) = summary.get("stopped_by") {
        output::remark(&cell(&cause["type"]), &cell(&cause["message"]));
    }
    Ok(())
}

pub fn estimated(envelope: &Envelope) -> Result<()> {
    let result = &envelope.json;
    let summary = &result["summary"];
    let fit = match (
        summary["would_stop_at"].as_str(),
        summary.get("suggested_limit"),
    ) {
        (Some("limit"), Some(more)) => format!("no: give --limit {more}"),
        (Some(limit), _) => format!("no: the {limit} would stop it"),
        (None, _) => format!("so far, within the limit of {}", summary["limit"]),
    };
    let rows = [
        (
            "rows",
            format!("at least {}{}", summary["expected_rows"], demo_mark(result)),
        ),
        (
            "requests",
            format!("at least {}", summary["expected_requests"]),
        ),
        ("fits", fit),
    ];
    let rows = rows.map(|(name, value)| [name.to_owned(), value]);
    output::line(table::render(&[""; 0], rows))?;
    if let Some(cause) = summary.get("stopped_by") {
        output::remark(&cell(&cause["type"]), &cell(&cause["message"]));
    }
    Ok(())
}

pub fn imported(envelope: &Envelope) -> Result<()> {
    let summary = &envelope.json["summary"];
    let fields: Vec<_> = items(&summary["fields"]).iter().map(cell).collect();
    let (assets, rows) = (&summary["assets"], &summary["rows_read"]);
    output::note(&format!(
        "{assets} assets from {rows} rows, with {}",
        fields.join(", ")
    ));
    output::note(&match summary["collected_at"].as_str() {
        Some(time) => format!("the data is of {time}"),
        None => "the file does not say how old its data is; --taken gives the date".to_owned(),
    });
    Ok(())
}

pub fn removed(envelope: &Envelope) -> Result<()> {
    output::note(&format!(
        "{} snapshot(s) removed",
        envelope.json["summary"]["snapshots_removed"]
    ));
    Ok(())
}

pub fn inventories(envelope: &Envelope) -> Result<()> {
    print_table(envelope)?;
    print_total(
        envelope,
        &format!("inventories: {}", envelope.json["summary"]["total"]),
    );
    Ok(())
}

pub fn assets(envelope: &Envelope) -> Result<()> {
    print_table(envelope)?;
    let summary = &envelope.json["summary"];
    let total = match summary.get("groups") {
        Some(groups) => format!("{} assets in {groups} group(s)", summary["total"]),
        None => format!(
            "{} of {} assets",
            items(&envelope.json["data"]).len(),
            summary["total"]
        ),
    };
    print_total(envelope, &total);
    Ok(())
}

pub fn findings(envelope: &Envelope) -> Result<()> {
    let (found, summary) = (items(&envelope.json["data"]), &envelope.json["summary"]);
    let rows = found.iter().map(|finding| {
        let candidates = match &finding["candidates"] {
            none if *none == 0 => String::new(),
            count => format!(" (+{count} candidates)"),
        };
        let count = cell(&finding["count"]) + &candidates;
        let mut example = cell(&finding["examples"][0]);
        let names: Vec<_> = items(&finding["names"][&example])
            .iter()
            .map(cell)
            .collect();
        if !names.is_empty() {
            example = format!("{example} ({})", names.join(", "));
        }
        [
            cell(&finding["severity"]),
            cell(&finding["title"]),
            count,
            example,
        ]
    });
    if !found.is_empty() {
        output::line(table::render(
            &["severity", "finding", "assets", "example"],
            rows,
        ))?;
    }
    let clean = items(&summary["clean"]).len();
    let total = format!(
        "{} check(s) found something and {clean} nothing, in {} assets",
        found.len(),
        summary["assets"]
    );
    print_total(envelope, &total);
    for finding in found {
        if let Some(note) = finding["note"].as_str().filter(|note| !note.is_empty()) {
            output::remark("note", &format!("{}: {note}", cell(&finding["check"])));
        }
    }
    print_not_checked(summary);
    Ok(())
}

/// Each thing to fix takes a line, with its reason below. Neighbours with one reason share it.
pub fn fix_list(envelope: &Envelope) -> Result<()> {
    let fixes = items(&envelope.json["data"]);
    let summary = &envelope.json["summary"];
    let width = |key: &str| fixes.iter().map(|fix| cell(&fix[key]).len()).max();
    let check_width = width("check").unwrap_or(0).min(MAX_LINE_CHARS);
    let number_width = fixes.len().to_string().len();
    let print = |line: String| output::line(text::one_line(line.trim_end(), MAX_LINE_CHARS));
    let mut number = 0;
    for run in fixes.chunk_by(|a, b| a["reason"] == b["reason"]) {
        for fix in run {
            number += 1;
            let [severity, check, asset] =
                ["severity", "check", "asset"].map(|key| cell(&fix[key]));
            let others = others_of(fix, &asset);
            print(format!(
                "{number:number_width$}. {severity:6}  {check:check_width$}  {asset}  {others}"
            ))?;
        }
        let shared = match run.len() {
            1 => String::new(),
            count => format!("Each of these {count}: "),
        };
        print(format!(
            "{:number_width$}  {shared}{}",
            "",
            cell(&run[0]["reason"])
        ))?;
    }
    let total = format!(
        "{} of {} finding(s), in {} assets",
        fixes.len(),
        summary["total"],
        summary["assets"]
    );
    print_total(envelope, &total);
    print_not_checked(summary);
    Ok(())
}

/// A fix's further names and addresses, whether it may be a stranger's, its owner and its age, in brackets.
fn others_of(fix: &Value, asset: &str) -> String {
    let (own, _) = asset.rsplit_once(':').unwrap_or_default();
    let mut others = vec![cell(&fix["names"]), cell(&fix["ip"])];
    others.retain(|other| !other.is_empty() && other != own.trim_matches(['[', ']']));
    others.extend((fix["ownership"] == "candidate").then(|| "may be others'".to_owned()));
    let owner = fix["owner"].as_str().filter(|owner| !owner.is_empty());
    others.extend(owner.map(|owner| format!("owner: {owner}")));
    others.extend(fix["first_seen"].as_str().map(|day| format!("since {day}")));
    if others.is_empty() {
        String::new()
    } else {
        format!("({})", others.join("; "))
    }
}

fn print_not_checked(summary: &Value) {
    let mut by_reason = BTreeMap::<_, Vec<_>>::new();
    for unchecked in items(&summary["not_checked"]) {
        let checks = by_reason.entry(cell(&unchecked["reason"])).or_default();
        checks.push(cell(&unchecked["check"]));
    }
    for (reason, checks) in by_reason {
        output::remark(
            "not checked in full",
            &format!("{}: {reason}", checks.join(", ")),
        );
    }
}

pub fn changes(envelope: &Envelope) -> Result<()> {
    print_table(envelope)?;
    let summary = &envelope.json["summary"];
    let total = match summary["since"].as_str() {
        Some(since) => format!("{} since {since}", change_counts(summary)),
        None => "nothing was compared".to_owned(),
    };
    print_total(envelope, &total);
    Ok(())
}

pub fn history(envelope: &Envelope) -> Result<()> {
    print_table(envelope)?;
    let summary = &envelope.json["summary"];
    print_total(envelope, &format!("{} row(s)", summary["total"]));
    if let Some(owner) = summary["owner"].as_str() {
        output::remark("owner", owner);
    }
    Ok(())
}

pub fn written(envelope: &Envelope) -> Result<()> {
    if let Some(path) = envelope.json["path"].as_str() {
        output::note(&format!("written to {path}{}", demo_mark(&envelope.json)));
    }
    Ok(())
}
