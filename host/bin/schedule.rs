//! `[[watch]]`: a team's server runs each watch once a day.
//!
//! `watches.json` has the last time for which each has run. So a run that was missed is made once, at
//! the next start, and of two servers with one home folder only one makes it.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use fofa_base::{Caller, LockedFile, files, text};
use fofa_gate::Gate;
use fofa_gate::config::{ConfigFile, WatchSection};
use fofa_quota::Wallet;
use serde_json::json;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

const DAY_SEC: u64 = 24 * 3600;

/// A watch is timed to the minute, and an edit of the config is noticed as soon.
const TICK: Duration = Duration::from_secs(5);

/// DingTalk takes 20 messages a minute, and each watch sends it at most one.
const GAP: Duration = Duration::from_secs(3);

/// For each topic and inventory, the Unix time at which its last run was due.
type LastRuns = BTreeMap<String, u64>;

/// Runs for as long as it is polled.
pub async fn run(gate: &Gate) {
    let mut watches = Vec::new();
    let mut last_problem = None;
    loop {
        // The gate reports an edit that is refused. The watches before it stay in force.
        if let Ok(file) = ConfigFile::read(&gate.config().file) {
            watches = file.watch;
        }
        let problem = run_those_due(gate, &watches).await.err();
        let problem = problem.map(|error| format!("{error:#}"));
        if let Some(cause) = problem.as_ref().filter(|_| problem != last_problem) {
            tracing::error!(cause, "no watch can run");
        }
        last_problem = problem;
        sleep(TICK).await;
    }
}

async fn run_those_due(gate: &Gate, watches: &[WatchSection]) -> Result<()> {
    if watches.is_empty() {
        return Ok(());
    }
    let config = gate.config();
    let name = if config.is_demo() {
        "demo-watches.json"
    } else {
        "watches.json"
    };
    let path = config.data_folder.join(name);
    std::fs::create_dir_all(&config.data_folder)?;
    let Some(_turn) = LockedFile::try_acquire(&path.with_extension("lock"))? else {
        return Ok(());
    };
    let mut last_runs: LastRuns = match text::read_file(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => LastRuns::new(),
        read => serde_json::from_str(&read?)
            .with_context(|| format!("{} is damaged; delete it", path.display()))?,
    };
    for watch in watches {
        let now = SystemTime::UNIX_EPOCH.elapsed()?.as_secs();
        let today = now - now % DAY_SEC + watch.at.seconds_after_midnight;
        let due = if today <= now { today } else { today - DAY_SEC };
        let key = json!([watch.topic, watch.inventory]).to_string();
        let is_due = match last_runs.get(&key) {
            Some(last) if *last >= due => continue,
            Some(_) => true,
            // A new watch has missed nothing before today.
            None => due == today,
        };
        if is_due {
            run_one(gate, watch).await;
        }
        last_runs.insert(key, due);
        files::replace(&path, &serde_json::to_vec(&last_runs)?)?;
        if is_due {
            sleep(GAP).await;
        }
    }
    Ok(())
}

/// Each run is a job of the topic's own, as on the command line.
async fn run_one(gate: &Gate, watch: &WatchSection) {
    let WatchSection {
        inventory, topic, ..
    } = watch;
    let principal = match gate.principal(topic, None) {
        Ok(principal) => principal,
        Err(_) => return tracing::error!(inventory, topic, "a watch's topic needs a restart"),
    };
    Wallet::of(&principal).set_job_limit(gate.config().settings.budget.fpoints);
    let never = CancellationToken::new();
    let envelope =
        fofa_inventory::watch(gate, Caller::new(principal), inventory, never, false).await;
    let summary = &envelope.json["summary"];
    if summary["failed"] == false {
        return tracing::info!(inventory, topic, "watch done");
    }
    // Only the kinds, since a message may quote a query.
    let cause = envelope.error().map(|kind| kind.name());
    let cause = cause.or(summary["problem"]["type"].as_str());
    let deliveries = summary["deliveries"].to_string();
    tracing::warn!(inventory, topic, cause, deliveries, "watch failed");
}
