//! The clients of the HTTP front. A token is known here only by its digest.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rusqlite::Row;

use crate::database::Database;
use crate::parameters::{params, time};
use crate::worker::{Queued, Worker};

/// The schema is a stored format: change it only by a new migration. Times are in microseconds.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE clients (
        name TEXT PRIMARY KEY,
        topic TEXT NOT NULL,
        is_admin INTEGER NOT NULL DEFAULT 0,
        digest TEXT UNIQUE,
        expires_at INTEGER,
        used_at INTEGER,
        revoked_at INTEGER
    );
"];

/// Every write here is synced, so a use is noted no more often than this.
const USE_PRECISION: Duration = Duration::from_secs(60);

#[derive(Clone, Default)]
pub struct Client {
    pub name: String,
    pub topic: String,
    pub is_admin: bool,
    /// An OIDC subject has no token of ours.
    pub digest: Option<String>,
    pub expires_at: Option<SystemTime>,
    pub used_at: Option<SystemTime>,
    pub revoked_at: Option<SystemTime>,
}

impl Client {
    pub fn is_active(&self) -> bool {
        self.revoked_at.is_none() && self.expires_at.is_none_or(|end| SystemTime::now() < end)
    }

    fn read(row: &Row) -> rusqlite::Result<Self> {
        let moment = |column| {
            row.get::<_, Option<i64>>(column)
                .map(|micros| micros.map(time))
        };
        Ok(Self {
            name: row.get(0)?,
            topic: row.get(1)?,
            is_admin: row.get(2)?,
            digest: row.get(3)?,
            expires_at: moment(4)?,
            used_at: moment(5)?,
            revoked_at: moment(6)?,
        })
    }
}

pub struct Clients(Worker);

impl Clients {
    pub fn new(path: PathBuf) -> Self {
        Self(Worker::new(path, |path| Database::open(path, MIGRATIONS)))
    }

    /// Whether there is a file, or has been any work for one.
    pub fn is_in_use(&self) -> bool {
        self.0.is_in_use()
    }

    pub fn all(&self) -> Queued<Vec<Client>> {
        let select = "SELECT * FROM clients ORDER BY name";
        self.0
            .run(|database| database.map_rows(select, &[], Client::read))
    }

    pub fn with_digest(&self, digest: String) -> Queued<Option<Client>> {
        let select = "SELECT * FROM clients WHERE digest = ?";
        self.0
            .run(move |database| database.first_row(select, params![digest], Client::read))
    }

    pub fn named(&self, name: String) -> Queued<Option<Client>> {
        let select = "SELECT * FROM clients WHERE name = ?";
        self.0
            .run(move |database| database.first_row(select, params![name], Client::read))
    }

    /// Notes that `client` is in use with its topic. An OIDC subject gets its record this way.
    pub fn note_use(&self, client: &Client) {
        let (
            now,
            Client {
                name,
                topic,
                digest,
                used_at,
                ..
            },
        ) = (SystemTime::now(), client.clone());
        if used_at.is_none_or(|used| used + USE_PRECISION < now) {
            self.0.run(move |database| {
                let update =
                    "UPDATE clients SET used_at = ?, topic = ? WHERE name = ? AND digest IS ?";
                if digest.is_none() {
                    database.execute(
                        "INSERT OR IGNORE INTO clients (name, topic) VALUES (?, ?)",
                        params![name, topic],
                    )?;
                }
                database.execute(update, params![now, topic, name, digest])
            });
        }
    }

    /// Takes the place of a client that is revoked or has expired. Gives false if an active one has
    /// the name.
    pub fn add(&self, client: Client) -> Queued<bool> {
        self.0.run(move |database| {
            let changed = database.execute(
                "INSERT INTO clients VALUES (?1, ?2, ?3, ?4, ?5, NULL, NULL) ON CONFLICT (name) DO UPDATE
                 SET topic = ?2, is_admin = ?3, digest = ?4, expires_at = ?5, used_at = NULL,
                 revoked_at = NULL WHERE revoked_at IS NOT NULL OR expires_at <= ?6",
                params![client.name, client.topic, client.is_admin, client.digest, client.expires_at, SystemTime::now()],
            );
            Ok(changed? > 0)
        })
    }

    /// A name that has no record gets one, which bars it from the start.
    pub fn revoke(&self, name: String) -> Queued<usize> {
        let revoke = "INSERT INTO clients (name, topic, revoked_at) VALUES (?1, '', ?2)
                      ON CONFLICT DO UPDATE SET revoked_at = coalesce(revoked_at, ?2)";
        self.0
            .run(move |database| database.execute(revoke, params![name, SystemTime::now()]))
    }

    pub fn remove(&self, name: String) -> Queued<usize> {
        self.0.run(move |database| {
            database.execute("DELETE FROM clients WHERE name = ?", params![name])
        })
    }
}
