//! One plan's documents. The schema is a stored format: change it only by a new migration.

use std::path::Path;
use std::time::SystemTime;

use fofa_base::Document;
use rusqlite::Row;
use serde::de::IgnoredAny;

use crate::database::Database;
use crate::parameters::{Parameters, params};
use crate::search;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE collections (
        number INTEGER PRIMARY KEY,
        name TEXT NOT NULL UNIQUE,
        documents INTEGER NOT NULL DEFAULT 0
    );
    CREATE TABLE documents (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        collection INTEGER NOT NULL REFERENCES collections,
        id TEXT NOT NULL,
        created_at TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        text TEXT NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (collection, id)
    );
    CREATE INDEX documents_in_order ON documents (collection, sequence);
    CREATE VIRTUAL TABLE terms USING fts5(words, content='', contentless_delete=1, tokenize='ascii');
    CREATE TABLE usage (bytes INTEGER NOT NULL);
    INSERT INTO usage VALUES (0);

    CREATE TRIGGER document_added AFTER INSERT ON documents BEGIN
        UPDATE collections SET documents = documents + 1 WHERE number = new.collection;
        UPDATE usage SET bytes = bytes + new.bytes;
    END;
    CREATE TRIGGER document_removed AFTER DELETE ON documents BEGIN
        UPDATE collections SET documents = documents - 1 WHERE number = old.collection;
        UPDATE usage SET bytes = bytes - old.bytes;
        DELETE FROM terms WHERE rowid = old.sequence;
        DELETE FROM collections WHERE number = old.collection AND documents = 0;
    END;
", "
    ALTER TABLE documents ADD COLUMN maker TEXT;
    CREATE INDEX documents_by_maker ON documents (maker, bytes);
"];

/// This bounds body and text together, and is more than a model can read in one result.
const MAX_DOCUMENT_BYTES: usize = 256 << 10;

/// A host name with a short prefix fits.
const MAX_NAME_BYTES: usize = 300;

/// Each document is charged this on top of its content, so that empty ones are not free.
const OVERHEAD_BYTES: usize = 64;

/// Bounds the host's work for one `find`.
const MAX_FOUND: u32 = 200;
const MAX_WORDS: usize = 32;
const MAX_WORDS_BYTES: usize = 4096;

/// Only the newest matches are ranked, so a search takes as long in any size of store.
const RANKED_MATCHES: u32 = 500;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    /// The plan asked for what it may not have. It can go on.
    #[error("{0}")]
    Refused(String),
    /// The call fails, whatever the plan makes of it.
    #[error(transparent)]
    Broken(#[from] rusqlite::Error),
}

type Result<T> = std::result::Result<T, StoreError>;

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(StoreError::Refused(otherwise()))
    }
}

/// The maker of a document that several clients have written, such as a count. Any may remove it. No
/// client can have this name.
const SHARED: &str = "(several)";

/// A client may fill this part of a store: one in so many.
const CLIENTS_SHARE: u64 = 2;

/// The client of a team's server who makes a call.
#[derive(Clone)]
pub(super) struct Writer {
    pub name: String,
    pub is_admin: bool,
}

pub struct Documents {
    /// Whoever started the process is no client.
    pub(super) writer: Option<Writer>,
    pub(super) database: Database,
    quota_bytes: u64,
}

impl Documents {
    pub(super) fn open(path: &Path, quota_bytes: u64) -> anyhow::Result<Self> {
        let database = Database::open(path, MIGRATIONS)?;
        // What is acknowledged survives a power cut.
        database.run("PRAGMA synchronous = FULL")?;
        Ok(Self {
            writer: None,
            database,
            quota_bytes,
        })
    }

    /// The number that `sql` selects, or 0 if it selects no row.
    fn number(&self, sql: &'static str, parameters: Parameters) -> Result<i64> {
        let number = self.database.first_row(sql, parameters, |row| row.get(0))?;
        Ok(number.unwrap_or(0))
    }

    /// The collection's number. One with no documents gets 0, which matches nothing.
    fn collection(&self, name: &str) -> Result<i64> {
        self.number(
            "SELECT number FROM collections WHERE name = ?",
            params![name],
        )
    }

    pub fn put(&self, collection: &str, id: String, body: String, text: &str) -> Result<Document> {
        require(
            [collection, &id]
                .iter()
                .all(|name| (1..=MAX_NAME_BYTES).contains(&name.len())),
            || format!("a collection's name and an id take 1 to {MAX_NAME_BYTES} bytes"),
        )?;
        require(body.len() + text.len() <= MAX_DOCUMENT_BYTES, || {
            format!("a document takes at most {} KiB", MAX_DOCUMENT_BYTES >> 10)
        })?;
        require(serde_json::from_str::<IgnoredAny>(&body).is_ok(), || {
            "the body is not JSON".to_owned()
        })?;

        let bytes = (collection.len() + id.len() + body.len() + text.len() + OVERHEAD_BYTES) as i64;
        let replaced = "SELECT bytes FROM documents WHERE collection = ? AND id = ?";
        let growth = bytes - self.number(replaced, params![self.collection(collection)?, id])?;
        let used = self.number("SELECT bytes FROM usage", &[])?;
        require(
            growth <= 0 || (used + growth).unsigned_abs() <= self.quota_bytes,
            || {
                let mib = self.quota_bytes as f64 / f64::from(1 << 20);
                format!(
                    "the store is full: its quota is {mib} MiB (quota_mib). Remove something first"
                )
            },
        )?;

        let mut maker = self.writer.as_ref().map(|writer| writer.name.as_str());
        if growth > 0 && maker.is_some() {
            let own = "SELECT coalesce(sum(bytes), 0) FROM documents WHERE maker = ?";
            let own = self.number(own, params![maker])?;
            require(
                (own + growth).unsigned_abs() <= self.quota_bytes / CLIENTS_SHARE,
                || {
                    "this client has filled its share of the store. Remove something first"
                        .to_owned()
                },
            )?;
        }
        if self
            .maker_of(collection, &id)?
            .is_some_and(|earlier| earlier.as_deref() != maker)
        {
            maker = Some(SHARED);
        }

        self.delete(collection, &id)?;
        let database = &self.database;
        let add_collection = "INSERT OR IGNORE INTO collections (name) VALUES (?)";
        database.execute(add_collection, params![collection])?;
        let number = self.collection(collection)?;
        let created_at = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
        let sequence = database.insert(
            "INSERT INTO documents (collection, id, created_at, bytes, text, body, maker) \
             VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![number, id, created_at, bytes, text, body, maker],
        )?;
        database.execute(
            "INSERT INTO terms (rowid, words) VALUES (?, ?)",
            params![sequence, search::index_terms(number, text)],
        )?;
        Ok(Document {
            id,
            body,
            created_at,
        })
    }

    pub fn get(&self, collection: &str, id: &str) -> Result<Option<Document>> {
        let sql = "SELECT id, body, created_at FROM documents WHERE collection = ? AND id = ?";
        let collection = self.collection(collection)?;
        Ok(self
            .database
            .first_row(sql, params![collection, id], document)?)
    }

    pub fn remove(&self, collection: &str, id: &str) -> Result<bool> {
        if let Some(writer) = self.writer.as_ref().filter(|writer| !writer.is_admin)
            && let Some(maker) = self.maker_of(collection, id)?
        {
            let is_allowed = maker.is_some_and(|maker| maker == writer.name || maker == SHARED);
            require(is_allowed, || {
                "only the client that made it, or an admin, may delete it".to_owned()
            })?;
        }
        self.delete(collection, id)
    }

    /// The outer option is the document's. One that no client has made has no maker.
    fn maker_of(&self, collection: &str, id: &str) -> Result<Option<Option<String>>> {
        let sql = "SELECT maker FROM documents WHERE collection = ? AND id = ?";
        let collection = self.collection(collection)?;
        Ok(self
            .database
            .first_row(sql, params![collection, id], |row| row.get(0))?)
    }

    fn delete(&self, collection: &str, id: &str) -> Result<bool> {
        let sql = "DELETE FROM documents WHERE collection = ? AND id = ?";
        let collection = self.collection(collection)?;
        Ok(self.database.execute(sql, params![collection, id])? > 0)
    }

    pub fn count(&self, collection: &str) -> Result<u64> {
        let count = self.number(
            "SELECT documents FROM collections WHERE name = ?",
            params![collection],
        )?;
        Ok(count.unsigned_abs())
    }

    pub fn find(
        &self,
        collection: &str,
        words: &str,
        offset: u32,
        limit: u32,
    ) -> Result<Vec<Document>> {
        require(limit <= MAX_FOUND, || {
            format!("one find gives at most {MAX_FOUND} documents")
        })?;
        require(
            words.len() <= MAX_WORDS_BYTES && words.split_whitespace().count() <= MAX_WORDS,
            || format!("a search takes at most {MAX_WORDS} words and {MAX_WORDS_BYTES} bytes"),
        )?;
        let collection = self.collection(collection)?;
        if words.trim().is_empty() {
            return Ok(self.database.map_rows(
                "SELECT id, body, created_at FROM documents WHERE collection = ? \
                 ORDER BY sequence DESC LIMIT ? OFFSET ?",
                params![collection, limit, offset],
                document,
            )?);
        }
        let ranked = self
            .rank(collection, words)?
            .into_iter()
            .skip(offset as usize)
            .take(limit as usize);
        let by_sequence = "SELECT id, body, created_at FROM documents WHERE sequence = ?";
        let read = |sequence| {
            self.database
                .first_row(by_sequence, params![sequence], document)
        };
        let found = ranked.filter_map(|sequence| read(sequence).transpose());
        Ok(found.collect::<rusqlite::Result<_>>()?)
    }

    /// The matches' sequence numbers: the best first, and of equals the newest.
    fn rank(&self, collection: i64, words: &str) -> Result<Vec<i64>> {
        let Some(query) = search::query(collection, words) else {
            return Ok(Vec::new());
        };
        let matches: Vec<(i64, String)> = self.database.map_rows(
            "SELECT sequence, text FROM terms JOIN documents ON sequence = terms.rowid \
             WHERE terms MATCH ? ORDER BY terms.rowid DESC LIMIT ?",
            params![query, RANKED_MATCHES],
            |row| <(i64, String)>::try_from(row),
        )?;
        let average =
            matches.iter().map(|(_, text)| text.len()).sum::<usize>() as f64 / matches.len() as f64;
        let words = words.to_lowercase();
        let mut scored: Vec<_> = matches
            .iter()
            .map(|(sequence, text)| (search::score(text, &words, average), *sequence))
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(scored.into_iter().map(|(_, sequence)| sequence).collect())
    }
}

fn document(row: &Row) -> rusqlite::Result<Document> {
    Ok(Document {
        id: row.get(0)?,
        body: row.get(1)?,
        created_at: row.get(2)?,
    })
}
