//! The audit: a record of every call. It is written before the call runs and completed after, so
//! nothing runs unrecorded, and a crash leaves a record that says `unfinished`.

mod content;
mod reading;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use rusqlite::{Connection, params};
use serde_json::Value;

pub use reading::{Filter, read};

use crate::config::{Config, ConfigFile};
use crate::failure::{Failure, Kind};
use crate::keys::Keys;
use crate::store::database;
use crate::sync::lock;

/// A stored format: change it only by a new migration.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        time TEXT NOT NULL,
        topic TEXT NOT NULL,
        request_id TEXT NOT NULL,
        task_id TEXT NOT NULL,
        plan TEXT NOT NULL,
        method TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        digest TEXT,
        outcome TEXT NOT NULL DEFAULT 'unfinished',
        error TEXT,
        duration_ms INTEGER,
        fpoints INTEGER,
        account TEXT,
        arguments TEXT,
        result TEXT
    );
    CREATE INDEX calls_by_time ON calls (time);
"];

/// A server runs for days, so pruning at the start alone would not do.
const PRUNING_INTERVAL: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);

pub struct Opening {
    pub topic: String,
    pub request_id: String,
    pub task_id: String,
    pub plan: String,
    pub method: String,
    pub fingerprint: String,
    pub digest: Option<String>,
}

pub struct Closing {
    pub error: Option<Kind>,
    pub duration: Duration,
    pub fpoints: u64,
    pub account: Option<String>,
}

pub struct Audit {
    path: PathBuf,
    /// Some where the operator asked for arguments and results: what to remove from them.
    content_keys: Option<Keys>,
    retention: Option<Duration>,
    /// With the time of its last pruning. None before the first record, and after a failure.
    database: Arc<Mutex<Option<(Connection, Instant)>>>,
}

pub fn path(config: &Config, file: &ConfigFile) -> PathBuf {
    file.audit
        .path
        .clone()
        .unwrap_or_else(|| config.data_folder.join("audit.sqlite3"))
}

/// In a form that sorts as text.
fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time.max(SystemTime::UNIX_EPOCH)).to_string()
}

fn outcome(error: Option<Kind>) -> &'static str {
    match error {
        None => "ok",
        Some(Kind::PolicyDenied) => "denied",
        Some(Kind::UnknownTool) => "unknown",
        Some(Kind::OutOfTime | Kind::UpstreamTimeout) => "timeout",
        Some(Kind::Cancelled) => "cancelled",
        Some(_) => "failed",
    }
}

impl Audit {
    /// None where it is off. Touches no file.
    pub fn new(config: &Config, file: &ConfigFile) -> Option<Self> {
        let spec = &file.audit;
        let has_plans = !file.plans.is_empty() || !file.servers.is_empty();
        spec.enabled.unwrap_or(has_plans).then(|| Self {
            path: path(config, file),
            content_keys: spec.keep_content.then(|| config.keys.clone()),
            retention: (spec.retention_days > 0).then(|| DAY * spec.retention_days.into()),
            database: Arc::default(),
        })
    }

    /// Gives the record's number.
    pub async fn open_record(&self, call: Opening, arguments: &Value) -> Result<i64, Failure> {
        let arguments = self.content(arguments);
        let opened = self.write(move |connection| {
            let mut insert = connection.prepare_cached(
                "INSERT INTO calls (time, topic, request_id, task_id, plan, method, fingerprint, digest, arguments) \
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            )?;
            let time = timestamp(SystemTime::now());
            insert.insert(params![time, call.topic, call.request_id, call.task_id, call.plan, call.method, call.fingerprint, call.digest, arguments])
        });
        opened.await.map_err(|mut failure| {
            failure.message.insert_str(
                0,
                "The call did not run, since the audit cannot record it. ",
            );
            failure
        })
    }

    /// The call has had its effect, so its result stands even if this fails.
    pub async fn close_record(&self, record: i64, end: Closing, result: &Value) {
        let result = self.content(result);
        let whole = |number: u128| i64::try_from(number).unwrap_or(i64::MAX);
        let closed = self.write(move |connection| {
            let mut update = connection.prepare_cached(
                "UPDATE calls SET outcome = ?, error = ?, duration_ms = ?, fpoints = ?, account = ?, result = ? WHERE id = ?",
            )?;
            let (duration, fpoints) = (whole(end.duration.as_millis()), whole(end.fpoints.into()));
            update.execute(params![outcome(end.error), end.error.map(Kind::name), duration, fpoints, end.account, result, record])
        });
        if let Err(failure) = closed.await {
            tracing::error!(record, "the audit record stays unfinished. {failure}");
        }
    }

    pub fn keeps_content(&self) -> bool {
        self.content_keys.is_some()
    }

    fn content(&self, value: &Value) -> Option<String> {
        self.content_keys
            .as_ref()
            .map(|keys| content::redacted(value, keys))
    }

    async fn write<T: Send + 'static>(
        &self,
        statement: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let (kept, path, retention) = (self.database.clone(), self.path.clone(), self.retention);
        let written = tokio::task::spawn_blocking(move || {
            let mut kept = lock(&kept);
            // Writes to a file that has been deleted would succeed, and record nothing.
            let fresh = kept
                .take()
                .filter(|(_, pruned)| pruned.elapsed() < PRUNING_INTERVAL && path.exists());
            let (connection, pruned) = match fresh {
                Some(fresh) => fresh,
                None => (open_and_prune(&path, retention)?, Instant::now()),
            };
            let value = statement(&connection)?;
            *kept = Some((connection, pruned));
            anyhow::Ok(value)
        });
        let written = written.await.unwrap_or_else(|error| Err(error.into()));
        written.map_err(|error| database::failure(&self.path, &error))
    }
}

fn open_and_prune(
    path: &std::path::Path,
    retention: Option<Duration>,
) -> anyhow::Result<Connection> {
    let connection = database::open(path, MIGRATIONS)?;
    // A record outlives the process, though perhaps not a power cut: two syncs a call cost too much.
    connection.pragma_update(None, "synchronous", "NORMAL")?;
    if let Some(cutoff) = retention.and_then(|retention| SystemTime::now().checked_sub(retention)) {
        connection.execute("DELETE FROM calls WHERE time < ?", [timestamp(cutoff)])?;
    }
    Ok(connection)
}
