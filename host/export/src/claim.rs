//! One export's hold on a file, and on the folder `FILE.resume` that stands beside it for as long
//! as there is anything to resume. The hold comes first: what is read without it may be stale.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fofa_base::LockedFile;
use fofa_table::Format;

use super::checkpoint::Checkpoint;
use super::{Existing, journal};

const CHECKPOINT: &str = "checkpoint.json";
const SEEN: &str = "seen";
const SPOOL: &str = "spool.jsonl";
const FIRST_PAGE: &str = "first-page";
const LOCK: &str = "lock";

pub struct Claim {
    pub path: PathBuf,
    folder: PathBuf,
    /// The lock keeps a second export out, until this one ends in any way. Only `drop` takes it.
    lock: Option<LockedFile>,
}

impl Claim {
    pub fn take(path: &Path) -> Result<Self> {
        let cannot = || format!("cannot write {}", path.display());
        let folder = path.with_added_extension("resume");
        match fs::create_dir(&folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => made.with_context(cannot)?,
        }
        let lock = LockedFile::try_acquire(&folder.join(LOCK))
            .with_context(cannot)?
            .with_context(|| format!("another export is writing {}", path.display()))?;
        Ok(Self {
            path: path.to_owned(),
            folder,
            lock: Some(lock),
        })
    }

    pub fn checkpoint_path(&self) -> PathBuf {
        self.folder.join(CHECKPOINT)
    }

    pub fn seen_path(&self) -> PathBuf {
        self.folder.join(SEEN)
    }

    /// Where a forced export writes its first page, before that takes the earlier rows' place.
    pub fn first_page_path(&self) -> PathBuf {
        self.folder.join(FIRST_PAGE)
    }

    pub fn rows_path(&self, format: Format) -> PathBuf {
        match format {
            Format::Xlsx => self.folder.join(SPOOL),
            Format::Csv | Format::Jsonl | Format::Txt => self.path.clone(),
        }
    }

    /// The checkpoint to go on from, if any. It changes nothing.
    pub fn checkpoint_to_resume(&self, existing: Existing) -> Result<Option<Checkpoint>> {
        let shown = self.path.display();
        let saved = match existing {
            Existing::Resume | Existing::ResumeOnly => Checkpoint::load(&self.checkpoint_path())?,
            Existing::Refuse | Existing::Replace => None,
        };
        ensure!(
            existing != Existing::ResumeOnly || saved.is_some(),
            "The server has no checkpoint for this file: its export has finished or expired, or it is not an export."
        );
        let Ok(metadata) = self.path.symlink_metadata() else {
            return Ok(saved);
        };
        ensure!(
            metadata.is_file(),
            "{shown} is not an ordinary file. Choose another name."
        );
        match existing {
            Existing::Refuse if self.checkpoint_path().exists() => bail!(
                "{shown} holds an export that can be resumed. Resume it, or choose another name."
            ),
            Existing::Refuse => bail!("{shown} exists already. Choose another name."),
            Existing::Resume if saved.is_none() => {
                bail!("{shown} has no checkpoint: its export has finished, or it is not an export.")
            }
            Existing::Resume | Existing::ResumeOnly | Existing::Replace => Ok(saved),
        }
    }

    /// Checks that the files hold all that `checkpoint` says. It changes nothing.
    pub fn verify(&self, checkpoint: &Checkpoint, format: Format) -> Result<()> {
        journal::verify(&self.rows_path(format), &checkpoint.rows)?;
        journal::verify(&self.seen_path(), &checkpoint.seen).map(drop)
    }

    /// Gives up the means to resume.
    pub fn clear(self) -> Result<()> {
        // The checkpoint goes first, so that it never outlives the files that it describes.
        fs::remove_file(self.checkpoint_path())?;
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name() != LOCK) {
            // What cannot be removed does no harm without a checkpoint.
            let _ = fs::remove_file(entry.path());
        }
        Ok(())
    }
}

impl Drop for Claim {
    /// Removes the folder if it holds nothing to resume.
    fn drop(&mut self) {
        if !self.checkpoint_path().exists() {
            // Windows may keep a removed file in its folder until it is closed, so the lock goes first.
            drop(self.lock.take().map(LockedFile::remove_on_drop));
            // If another export has made a new lock file since, the folder is its own, and stays.
            let _ = fs::remove_dir(&self.folder);
        }
    }
}
