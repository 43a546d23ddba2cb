//! The record of a collect that failed or was killed, so that an older snapshot never passes for its
//! result. `attempt.json` and `failure.json` are stored formats.
//!
//! A collect writes `attempt.json` before its first request, and keeps that file locked. If it is
//! not locked and no snapshot has followed it, the collect was killed. One that fails in good order
//! says why in `failure.json`.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};

use anyhow::Result;
use fofa_base::{Failure, files, text};
use serde::{Deserialize, Serialize};

use crate::folder::{Folder, Lock};
use crate::session::Session;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub inventory: String,
    /// In Unix time.
    pub began_at: u64,
    /// The number of the newest snapshot at the time, or 0. A later one makes the record void.
    after: u32,
    /// The policy's scope hash. Under another policy, the message might name what is now barred.
    pub scope_hash: String,
    /// There is no error while the collect runs, or if it was killed.
    pub error: Option<AttemptError>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct AttemptError {
    pub kind: String,
    pub message: String,
}

/// Shows other processes that a collect is running, until it is dropped or the process ends.
pub struct Running(#[expect(dead_code, reason = "closing it ends the lock")] File);

impl Attempt {
    pub fn new(session: &Session, inventory: &str) -> Self {
        Self {
            inventory: inventory.to_owned(),
            began_at: session.settings.now(),
            scope_hash: session.fofa.policy().scope_hash(),
            ..Self::default()
        }
    }

    pub fn begin(mut self, folder: &Folder, _: &Lock) -> Result<Running> {
        // An earlier kill must stay on record while this collect runs.
        if let Some(failed) = Self::last_failed(folder)? {
            files::replace(&folder.failure(), &serde_json::to_vec(&failed)?)?;
        }
        self.after = folder.newest_number()?;
        let scratch = folder.scratch()?;
        let path = scratch.path().join("attempt");
        let mut file = File::create(&path)?;
        file.lock()?;
        file.write_all(&serde_json::to_vec(&self)?)?;
        file.sync_all()?;
        fs::rename(path, folder.attempt())?;
        Ok(Running(file))
    }

    pub fn fail(mut self, folder: &Folder, failure: &Failure) -> Result<()> {
        self.after = folder.newest_number()?;
        self.error = Some(AttemptError {
            kind: failure.kind.name().to_owned(),
            message: failure.shown_message(),
        });
        if folder.path.exists() {
            files::replace(&folder.failure(), &serde_json::to_vec(&self)?)?;
        }
        Ok(())
    }

    /// Takes back a collect that [`Self::begin`] recorded.
    pub fn withdraw(folder: &Folder) -> Result<()> {
        Ok(fs::remove_file(folder.attempt())?)
    }

    /// The last collect that failed or was killed, unless a snapshot has been saved since.
    pub fn last_failed(folder: &Folder) -> io::Result<Option<Self>> {
        // A collect saves its snapshot or its failure before it unlocks, so those are read second.
        let ended = Self::last_ended(folder);
        let failed = text::read_file(&folder.failure()).ok();
        let failed = failed.and_then(|json| serde_json::from_str::<Self>(&json).ok());
        let newest = folder.newest_number()?;
        let unanswered = ended
            .into_iter()
            .chain(failed)
            .filter(|a| a.after >= newest);
        Ok(unanswered.max_by_key(|attempt| attempt.began_at))
    }

    /// The last collect, however it ended, unless it is still running.
    pub fn last_ended(folder: &Folder) -> Option<Self> {
        let mut file = File::open(folder.attempt()).ok()?;
        if let Err(TryLockError::WouldBlock) = file.try_lock_shared() {
            return None;
        }
        let mut json = Vec::new();
        file.read_to_end(&mut json).ok()?;
        serde_json::from_slice(&json).ok()
    }
}
