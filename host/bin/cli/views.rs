//! Results as people read them. A policy may leave out any key, so none is counted on.

use anyhow::Result;
use fofa_base::json::items;
use fofa_base::table;
use fofa_base::text::{self, cell};
use fofa_gate::Envelope;
use serde_json::Value;

use super::{outcome, output};

/// The longest bar leaves room for a title on an 80-column terminal.
const BAR_WIDTH: f64 = 30.0;

/// A mistake with its caret is three lines.
const MAX_MISTAKE_CHARS: usize = 1000;

pub fn search(envelope: &Envelope) -> Result<()> {
    let result = &envelope.json;
    let rows = items(&result["data"]);
    if !rows.is_empty() {
        let cells = rows.iter().map(|row| text::cells(row, &envelope.columns));
        output::line(table::render(&envelope.columns, cells))?;
    }
    let (total, demo) = (&result["summary"]["total"], outcome::demo_mark(result));
    output::note(&format!("{} of {total} matches{demo}", rows.len()));
    Ok(())
}

pub fn stats(envelope: &Envelope) -> Result<()> {
    let result = &envelope.json;
    let count = |bucket: &Value| bucket["count"].as_f64().unwrap_or(0.0);
    for buckets in items(&result["data"]).chunk_by(|a, b| a["field"] == b["field"]) {
        let largest = buckets.iter().map(count).fold(1.0, f64::max);
        let rows = buckets.iter().map(|bucket| {
            let bar = "█".repeat((count(bucket) / largest * BAR_WIDTH).ceil() as usize);
            [cell(&bucket["value"]), cell(&bucket["count"]), bar]
        });
        let header = [&cell(&buckets[0]["field"]), "count", ""];
        output::line(format_args!("{}\n", table::render(&header, rows)))?;
    }
    output::note(&format!(
        "{} matches{}",
        result["summary"]["total"],
        outcome::demo_mark(result)
    ));
    Ok(())
}

pub fn host(envelope: &Envelope) -> Result<()> {
    let mut host = envelope.json["data"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    // These tell of the request, not of the host.
    host.retain(|key, _| key != "error" && !key.contains("_fpoint"));
    let ports = host.shift_remove("ports");
    output::line(table::of_object(&host.into()))?;
    if let Some(ports) = &ports {
        let rows = items(ports).iter().map(|port| {
            let products: Vec<_> = items(&port["products"])
                .iter()
                .map(|p| cell(&p["product"]))
                .collect();
            [
                cell(&port["port"]),
                cell(&port["protocol"]),
                products.join(", "),
            ]
        });
        output::line(format_args!(
            "\n{}",
            table::render(&["port", "protocol", "products"], rows)
        ))?;
    }
    Ok(())
}

pub fn data(envelope: &Envelope) -> Result<()> {
    Ok(output::line(table::of_object(&envelope.json["data"]))?)
}

pub fn check(envelope: &Envelope) -> Result<()> {
    let report = &envelope.json["data"];
    for mistake in items(&report["mistakes"]) {
        let lines = format!(
            "{}: {}\n{}",
            cell(&mistake["severity"]),
            cell(&mistake["message"]),
            cell(&mistake["caret"])
        );
        output::line(text::sanitize(lines.trim_end(), MAX_MISTAKE_CHARS))?;
    }
    if report["valid"] != true {
        return Ok(());
    }
    // Not in a table, which would wrap it: this line is for copying.
    output::line(format_args!(
        "sent as: {}",
        text::one_line(&cell(&report["sent"]), usize::MAX)
    ))?;
    let risk = &report["risk"];
    let reasons = items(&risk["warnings"])
        .iter()
        .map(|reason| format!(". {}", cell(reason)));
    let risk = cell(&risk["risk"]) + &reasons.collect::<String>();
    output::line(format_args!(
        "risk:    {}",
        text::one_line(&risk, MAX_MISTAKE_CHARS)
    ))?;
    let needs = [("key", "keys"), ("field", "fields")]
        .into_iter()
        .flat_map(|(kind, list)| {
            items(&report[list])
                .iter()
                .map(move |item| [kind.to_owned(), cell(&item["name"]), cell(&item["plan"])])
        });
    Ok(output::line(format_args!(
        "\n{}",
        table::render(&["", "name", "plan"], needs)
    ))?)
}
