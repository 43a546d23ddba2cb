//! The audit: a record of every call. It is written before the call runs and completed after, so
//! nothing runs unrecorded, and a crash leaves a record that says `unfinished`.

mod content;
mod reading;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure};
use serde_json::Value;

pub use reading::{Filter, read};

use crate::database::{self, Database};
use crate::parameters::params;

/// The schema is a stored format: change it only by a new migration.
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

pub const OUTCOMES: [&str; 7] = [
    "ok",
    "denied",
    "unknown",
    "failed",
    "timeout",
    "cancelled",
    "unfinished",
];

#[derive(Clone)]
pub struct Opening {
    pub topic: String,
    pub request_id: String,
    pub task_id: String,
    pub plan: String,
    pub method: String,
    pub fingerprint: String,
    pub digest: Option<String>,
}

/// A call's record, while the call runs.
#[derive(Clone)]
pub struct Record {
    id: i64,
    entry: Arc<Entry>,
}

/// What was written before the call ran.
struct Entry {
    time: String,
    call: Opening,
    arguments: Option<String>,
}

impl Entry {
    fn insert(&self, database: &Database) -> rusqlite::Result<i64> {
        let call = &self.call;
        database.insert(
            "INSERT INTO calls \
             (time, topic, request_id, task_id, plan, method, fingerprint, digest, arguments) \
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                self.time,
                call.topic,
                call.request_id,
                call.task_id,
                call.plan,
                call.method,
                call.fingerprint,
                call.digest,
                self.arguments
            ],
        )
    }
}

pub struct Closing {
    pub error: Option<ErrorKind>,
    pub duration: Duration,
    pub fpoints: u64,
    pub account: Option<String>,
}

pub struct Settings {
    pub path: PathBuf,
    /// Whether records also hold the arguments and the result, redacted.
    pub keeps_content: bool,
    /// Older records are pruned. Without a retention, all are kept.
    pub retention: Option<Duration>,
}

pub struct Audit {
    settings: Settings,
    /// The database, with the time of its last pruning. It is closed before the first record, and
    /// after a failure.
    database: Arc<Mutex<Option<(Database, Instant)>>>,
}

/// The time in a form that sorts as text.
fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time.max(SystemTime::UNIX_EPOCH)).to_string()
}

fn outcome(error: Option<ErrorKind>) -> &'static str {
    match error {
        None => "ok",
        Some(ErrorKind::PolicyDenied) => "denied",
        Some(ErrorKind::UnknownTool) => "unknown",
        Some(ErrorKind::OutOfTime | ErrorKind::UpstreamTimeout) => "timeout",
        Some(ErrorKind::Cancelled) => "cancelled",
        Some(_) => "failed",
    }
}

impl Audit {
    /// No file is touched before the first record.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            database: Arc::default(),
        }
    }

    pub async fn open_record(&self, call: Opening, arguments: &Value) -> Result<Record, Failure> {
        let entry = Arc::new(Entry {
            time: timestamp(SystemTime::now()),
            call,
            arguments: self.content(arguments),
        });
        let opened = self.write(move |database| {
            let id = entry.insert(database)?;
            Ok(Record { id, entry })
        });
        opened.await.map_err(|mut failure| {
            let refusal = "The call did not run, since the audit cannot record it. ";
            failure.message.insert_str(0, refusal);
            failure
        })
    }

    /// The call has had its effect, so its result stands even if this fails.
    pub async fn close_record(&self, record: Record, end: Closing, result: &Value) {
        let Record { id, entry } = record;
        let result = self.content(result);
        let whole = |number: u128| i64::try_from(number).unwrap_or(i64::MAX);
        let closed = self.write(move |database| {
            // In a database that was made while the call ran, the same id is another call's.
            let complete = |id: i64| {
                database.execute(
                    "UPDATE calls SET \
                     outcome = ?, error = ?, duration_ms = ?, fpoints = ?, account = ?, result = ? \
                     WHERE id = ? AND time = ? AND request_id = ?",
                    params![
                        outcome(end.error),
                        end.error.map(ErrorKind::name),
                        whole(end.duration.as_millis()),
                        whole(end.fpoints.into()),
                        end.account,
                        result,
                        id,
                        entry.time,
                        entry.call.request_id
                    ],
                )
            };
            if complete(id)? == 0 {
                complete(entry.insert(database)?)?;
            }
            Ok(())
        });
        if let Err(failure) = closed.await {
            tracing::error!(record = id, "the audit record stays unfinished. {failure}");
        }
    }

    pub fn keeps_content(&self) -> bool {
        self.settings.keeps_content
    }

    fn content(&self, value: &Value) -> Option<String> {
        self.keeps_content().then(|| content::redacted(value))
    }

    async fn write<T: Send + 'static>(
        &self,
        statement: impl FnOnce(&Database) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, Failure> {
        let (kept, path, retention) = (
            self.database.clone(),
            self.settings.path.clone(),
            self.settings.retention,
        );
        let written = tokio::task::spawn_blocking(move || {
            let mut kept = lock(&kept);
            let fresh = kept.take().filter(|(database, pruned)| {
                pruned.elapsed() < PRUNING_INTERVAL && database.is_in_place()
            });
            let (database, pruned) = match fresh {
                Some(fresh) => fresh,
                None => (open_and_prune(&path, retention)?, Instant::now()),
            };
            let value = statement(&database)?;
            *kept = Some((database, pruned));
            anyhow::Ok(value)
        });
        let written = written.await.unwrap_or_else(|error| Err(error.into()));
        written.map_err(|error| database::failure(&self.settings.path, &error))
    }
}

fn open_and_prune(path: &Path, retention: Option<Duration>) -> anyhow::Result<Database> {
    let database = Database::open(path, MIGRATIONS)?;
    // A record outlives the process, though perhaps not a power cut: two syncs a call cost too much.
    database.run("PRAGMA synchronous = NORMAL")?;
    if let Some(cutoff) = retention.and_then(|retention| SystemTime::now().checked_sub(retention)) {
        database.execute(
            "DELETE FROM calls WHERE time < ?",
            params![timestamp(cutoff)],
        )?;
    }
    Ok(database)
}
