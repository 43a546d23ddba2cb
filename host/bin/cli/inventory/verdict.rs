//! The exit code of `--fail-on`. What was not collected, or is old, must not pass for what is not
//! there.

use std::time::Duration;

use fofa_base::text::cell;
use fofa_gate::Envelope;
use serde_json::Value;

use crate::cli::exit::Exit;
use crate::cli::{outcome, output};

const DAY_SEC: u64 = 24 * 3600;

/// `fails` is there with `--fail-on`, and says what it found in a result.
pub fn verdict(
    envelope: Envelope,
    max_age: Duration,
    fails: Option<impl Fn(&Value) -> Option<&'static str>>,
) -> Exit {
    let Some(fails) = fails.filter(|_| envelope.error().is_none()) else {
        return outcome::exit(envelope);
    };
    let result = &envelope.json;
    let summary = &result["summary"];
    let causes = [
        fails(result).map(String::from),
        (summary["complete"] == false).then(|| "the snapshot is incomplete".to_owned()),
        (summary.get("failed_collect"))
            .map(|failed| format!("the last collect, at {}, failed", cell(&failed["at"]))),
        (age(result) > Some(max_age)).then(|| {
            let time = taken_at(summary).unwrap_or_default();
            format!("the snapshot of {time} is older than --max-age")
        }),
        (summary.get("since") == Some(&Value::Null)).then(|| "nothing was compared".to_owned()),
    ];
    let causes: Vec<_> = causes.into_iter().flatten().collect();
    if causes.is_empty() {
        return Exit::Success;
    }
    output::remark("failed", &causes.join("; "));
    Exit::Failed
}

fn age(result: &Value) -> Option<Duration> {
    let summary = &result["summary"];
    // The demo has a clock of its own, which moves in days.
    if result["demo"] == true {
        return Some(days(summary["age_days"].as_u64()?));
    }
    humantime::parse_rfc3339(taken_at(summary)?)
        .ok()?
        .elapsed()
        .ok()
}

/// A file that has no date is at least as old as its import.
fn taken_at(summary: &Value) -> Option<&str> {
    summary["collected_at"]
        .as_str()
        .or(summary["imported_at"].as_str())
}

fn days(count: u64) -> Duration {
    Duration::from_secs(count.saturating_mul(DAY_SEC))
}

/// Reads `--max-age`. A bare number counts days.
pub fn parse_age(text: &str) -> Result<Duration, &'static str> {
    let age = text.parse().map(days).or(humantime::parse_duration(text));
    age.map_err(|_| "give an age such as 30d or 12h")
}
