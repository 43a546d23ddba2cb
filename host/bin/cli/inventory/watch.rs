//! `fofa-mcp inventory watch`.

use anyhow::Result;
use fofa_base::Caller;
use fofa_base::json::items;
use fofa_base::text::cell;
use fofa_gate::Envelope;

use crate::cli::args::Global;
use crate::cli::exit::Exit;
use crate::cli::launch::{self, Local};
use crate::cli::outcome::Style;
use crate::cli::{output, progress, remote};
use crate::signals;

pub async fn run(
    global: &Global,
    name: &str,
    max_fpoints: Option<u64>,
    style: Style,
) -> Result<Exit> {
    remote::refuse("`inventory watch`")?;
    // Without a key the collect fails like any other, and the destinations are told.
    let local = Local::start_job(launch::config(global).await?, max_fpoints).await?;
    let stop = signals::cancelled_on_interruption()?;
    let (reports, bar) = progress::bar(true);
    let caller = Caller {
        progress: Some(reports),
        ..local.caller()
    };
    let watch = fofa_inventory::watch(&local.gate, caller, name, stop.clone(), true);
    let (envelope, ()) = tokio::join!(watch, bar);
    if stop.is_cancelled() && envelope.json["summary"].get("deliveries").is_none() {
        return Ok(Exit::Interrupted);
    }
    let envelope = style.show(envelope, None, print)?;
    Ok(if envelope.json["summary"]["failed"] == false {
        Exit::Success
    } else {
        Exit::Failed
    })
}

/// A quiet day prints nothing on stdout, so that cron can mail what there is.
fn print(envelope: &Envelope) -> Result<()> {
    let summary = &envelope.json["summary"];
    match envelope.json.get("alert").map(|alert| alert.as_str()) {
        Some(Some(text)) => output::line(text)?,
        Some(None) => output::note("nothing new"),
        None => {}
    }
    for delivery in items(&summary["deliveries"]) {
        let outcome = match delivery["status"].as_str() {
            Some("sent") => format!("sent, with {} item(s)", delivery["told"]),
            Some("quiet") => "nothing new".to_owned(),
            _ => format!(
                "not delivered, and kept for the next run: {}",
                cell(&delivery["error"])
            ),
        };
        output::note(&format!("{}: {outcome}", cell(&delivery["destination"])));
    }
    if let problem @ serde_json::Value::Object(_) = &summary["problem"] {
        output::remark(&cell(&problem["type"]), &cell(&problem["message"]));
    }
    Ok(())
}
