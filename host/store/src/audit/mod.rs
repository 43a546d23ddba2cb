//! The audit: a record of every call. It is written before the call runs and completed after, so
//! nothing runs unrecorded, and a crash leaves a record that says `unfinished`.

mod content;
mod reading;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant, SystemTime};

use fofa_base::sync::lock;
use fofa_base::{ErrorKind, Failure, output, text};
use fofa_screen::hidden;
use serde_json::Value;

pub use reading::{Filter, parse_since, parse_until, read};

use crate::database::Database;
use crate::parameters::params;
use crate::worker::Worker;

/// The schema is a stored format: change it only by a new migration.
const MIGRATIONS: &[&str] = &[
    "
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
",
    "
    ALTER TABLE calls ADD COLUMN client TEXT;
    ALTER TABLE calls ADD COLUMN rows INTEGER;
",
    "
    ALTER TABLE calls ADD COLUMN query TEXT;
    ALTER TABLE calls ADD COLUMN cached INTEGER;
    ALTER TABLE calls ADD COLUMN reason TEXT;
    ALTER TABLE calls ADD COLUMN file TEXT;
    ALTER TABLE calls ADD COLUMN file_bytes INTEGER;
    ALTER TABLE calls ADD COLUMN file_sha256 TEXT;
    ALTER TABLE calls ADD COLUMN inventory TEXT;
    CREATE TABLE probe (id INTEGER PRIMARY KEY, time TEXT NOT NULL);
",
];

/// A server runs for days, so pruning at the start alone would not do.
const PRUNING_INTERVAL: Duration = Duration::from_secs(3600);

/// What a record takes on the disk, besides its query and its content.
const RECORD_BYTES: u64 = 400;

pub const OUTCOMES: [&str; 7] = [
    "ok",
    "denied",
    "unknown",
    "failed",
    "timeout",
    "cancelled",
    "unfinished",
];

/// What is recorded of a call before it runs.
#[derive(Clone, Default)]
pub struct AuditStart {
    /// The HTTP client's name. A local caller has none.
    pub client: Option<String>,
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
    call: AuditStart,
    arguments: Option<String>,
    query: Option<String>,
    inventory: Option<String>,
}

impl Entry {
    fn insert(&self, database: &Database) -> rusqlite::Result<i64> {
        let call = &self.call;
        database.insert(
            "INSERT INTO calls \
             (time, topic, request_id, task_id, plan, method, fingerprint, digest, arguments, client, \
             query, inventory) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                self.time,
                call.topic,
                call.request_id,
                call.task_id,
                call.plan,
                call.method,
                call.fingerprint,
                call.digest,
                self.arguments,
                call.client,
                self.query,
                self.inventory
            ],
        )
    }
}

/// What is added to the record when the call ends.
#[derive(Default)]
pub struct AuditOutcome {
    pub error: Option<ErrorKind>,
    pub duration: Duration,
    pub fpoints: u64,
    pub rows: u64,
    pub account: Option<String>,
    /// The query as it was sent, or a lookup's host.
    pub subject: Option<String>,
    pub is_cached: bool,
    /// Why the call failed, or what a record of the server's own is about.
    pub reason: Option<String>,
    pub file: Option<FileRecord>,
}

/// A file that was written or downloaded, or a config that was read.
pub struct FileRecord {
    pub name: String,
    pub bytes: u64,
    pub sha256: String,
}

impl FileRecord {
    /// Reads the whole file.
    pub fn of(path: &Path) -> std::io::Result<Self> {
        let (bytes, sha256) = text::sha256_of(std::fs::File::open(path)?)?;
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        Ok(Self {
            name,
            bytes,
            sha256,
        })
    }
}

pub struct Settings {
    pub path: PathBuf,
    /// Whether records also hold the arguments and the result, redacted.
    pub keeps_content: bool,
    /// Whether they hold the query, and the reason for a failure, which may quote it.
    pub keeps_queries: bool,
    /// Older records are pruned. Without a retention, all are kept.
    pub retention: Option<Duration>,
    /// Whether each record is also written to stderr, once it is complete.
    pub logs: bool,
}

pub struct Audit {
    settings: Settings,
    worker: Worker,
    pruned_at: Mutex<Option<Instant>>,
}

/// The time in a form that sorts as text.
fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_millis(time.max(SystemTime::UNIX_EPOCH)).to_string()
}

pub fn outcome(error: Option<ErrorKind>) -> &'static str {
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
            worker: Worker::new(settings.path.clone(), |path| {
                Database::open_unsynced(path, MIGRATIONS)
            }),
            settings,
            pruned_at: Mutex::default(),
        }
    }

    pub async fn open_record(
        &self,
        call: AuditStart,
        arguments: &Value,
    ) -> Result<Record, Failure> {
        let entry = Arc::new(Entry {
            inventory: self
                .settings
                .keeps_queries
                .then(|| content::inventory(&call.plan, arguments))
                .flatten(),
            time: timestamp(SystemTime::now()),
            call,
            arguments: self.content(arguments),
            query: self
                .settings
                .keeps_queries
                .then(|| content::asked(arguments))
                .flatten(),
        });
        let cutoff = self.cutoff_if_due();
        let opened = self.worker.run(move |database| {
            if let Some(cutoff) = cutoff {
                database.execute(
                    "DELETE FROM calls WHERE time < ?",
                    params![timestamp(cutoff)],
                )?;
            }
            let id = entry.insert(database)?;
            Ok(Record { id, entry })
        });
        opened.await.map_err(|mut failure| {
            let refusal = "The call did not run, since the audit cannot record it. ";
            failure.message.insert_str(0, refusal);
            failure
        })
    }

    /// Records something that has happened already, such as a sign-in.
    pub async fn note(&self, start: AuditStart, end: AuditOutcome) -> Result<(), Failure> {
        let record = self.open_record(start, &Value::Null).await?;
        self.close_record(record, end, &Value::Null).await;
        Ok(())
    }

    /// Whether a record could be written now.
    pub async fn can_write(&self) -> bool {
        let probe = self.worker.run(|database| {
            let time = timestamp(SystemTime::now());
            database.execute("INSERT OR REPLACE INTO probe VALUES (1, ?)", params![time])
        });
        probe.await.is_ok()
    }

    /// The call has had its effect, so its result stands even if this fails. Gives about how many bytes
    /// the record takes.
    pub async fn close_record(&self, record: Record, end: AuditOutcome, result: &Value) -> u64 {
        let Record { id, entry } = record;
        let result = self.content(result);
        let is_kept = |_: &&str| self.settings.keeps_queries;
        let reason = end.reason.as_deref().filter(is_kept).map(content::reason);
        let sent = end
            .subject
            .as_deref()
            .filter(is_kept)
            .map(content::sent_query);
        let query = sent.as_ref().or(entry.query.as_ref());
        let texts = [
            entry.arguments.as_ref(),
            result.as_ref(),
            reason.as_ref(),
            query,
        ];
        let bytes: usize = texts.into_iter().flatten().map(String::len).sum();
        let logs = self.settings.logs;
        let closed = self.worker.run(move |database| {
            // In a database that was made while the call ran, the same id is another call's.
            let complete = |id: i64| {
                database.execute(
                    "UPDATE calls SET outcome = ?, error = ?, duration_ms = ?, fpoints = ?, rows = ?, \
                     account = ?, result = ?, query = coalesce(?, query), cached = ?, reason = ?, file = ?, \
                     file_bytes = ?, file_sha256 = ? WHERE id = ? AND time = ? AND request_id = ?",
                    params![
                        outcome(end.error),
                        end.error.map(ErrorKind::name),
                        u64::try_from(end.duration.as_millis()).unwrap_or(u64::MAX),
                        end.fpoints,
                        end.rows,
                        end.account,
                        result,
                        sent,
                        end.is_cached,
                        reason,
                        end.file.as_ref().map(|file| file.name.as_str()),
                        end.file.as_ref().map(|file| file.bytes),
                        end.file.as_ref().map(|file| file.sha256.as_str()),
                        id,
                        entry.time,
                        entry.call.request_id
                    ],
                )
            };
            let mut id = id;
            if complete(id)? == 0 {
                id = entry.insert(database)?;
                complete(id)?;
            }
            if logs && let Some(record) = database.first_row("SELECT * FROM calls WHERE id = ?", params![id], reading::record)? {
                let line = text::escape_json(&record.to_string(), hidden::is_hidden) + "\n";
                output::stderr(line.as_bytes());
            }
            Ok(())
        });
        if let Err(failure) = closed.await {
            tracing::error!(record = id, "the audit record stays unfinished. {failure}");
        }
        RECORD_BYTES + bytes as u64
    }

    pub fn keeps_content(&self) -> bool {
        self.settings.keeps_content
    }

    fn content(&self, value: &Value) -> Option<String> {
        self.keeps_content().then(|| content::redacted(value))
    }

    pub fn path(&self) -> &Path {
        &self.settings.path
    }

    /// The time before which records are to be pruned, if that is due now.
    fn cutoff_if_due(&self) -> Option<SystemTime> {
        let mut pruned_at = lock(&self.pruned_at);
        if pruned_at.is_some_and(|time| time.elapsed() < PRUNING_INTERVAL) {
            return None;
        }
        *pruned_at = Some(Instant::now());
        SystemTime::now().checked_sub(self.settings.retention?)
    }
}
