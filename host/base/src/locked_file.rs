//! The lock that keeps processes apart where they share a file or a folder.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::files::{FileId, LOCK_RETRY, LOCK_TIMEOUT};

/// An exclusive lock on an empty file, held until it is dropped or the process ends.
///
/// A holder may remove the file. Another process may have opened it by then, so a lock counts only
/// if the file still has its name.
#[derive(Debug)]
#[must_use = "the lock ends when it is dropped"]
pub struct LockedFile {
    path: PathBuf,
    file: File,
    removes_file: bool,
}

impl LockedFile {
    /// Takes the lock, and blocks for up to [`LOCK_TIMEOUT`] while another holder has it.
    pub fn acquire(path: &Path) -> io::Result<Self> {
        if let Some(lock) = Self::try_acquire(path)? {
            return Ok(lock);
        }
        tracing::debug!(lock = log_name(path), "waiting for a lock");
        let started = Instant::now();
        while started.elapsed() < LOCK_TIMEOUT {
            std::thread::sleep(LOCK_RETRY);
            if let Some(lock) = Self::try_acquire(path)? {
                return Ok(lock);
            }
        }
        let cause = format!(
            "another process has held {} for {LOCK_TIMEOUT:?}",
            path.display()
        );
        Err(io::Error::new(io::ErrorKind::TimedOut, cause))
    }

    /// Takes the lock, or returns `None` if another holder has it. The file is created if need be.
    pub fn try_acquire(path: &Path) -> io::Result<Option<Self>> {
        let file = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)?;
        match file.try_lock() {
            Ok(()) if !was_removed(&file, path)? => {
                tracing::debug!(lock = log_name(path), "acquired a lock");
                Ok(Some(Self {
                    path: path.to_owned(),
                    file,
                    removes_file: false,
                }))
            }
            Ok(()) | Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error),
        }
    }

    /// Has the file removed when the lock ends.
    pub fn remove_on_drop(mut self) -> Self {
        self.removes_file = true;
        self
    }
}

/// Whether an earlier holder removed `file` after it was opened here.
fn was_removed(file: &File, path: &Path) -> io::Result<bool> {
    let metadata = file.metadata()?;
    if cfg!(unix) {
        Ok(FileId::at(path) != Some(FileId::of(&metadata)))
    } else {
        Ok(metadata.len() > 0)
    }
}

/// A file is often named after what it is about, so the log has only a digest of its path.
fn log_name(path: &Path) -> String {
    crate::text::fingerprint(&path.to_string_lossy())
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        if self.removes_file && fs::remove_file(&self.path).is_ok() {
            // The length marks the file as removed, for Windows and for exports of earlier releases.
            let _ = self.file.set_len(1);
        }
        tracing::debug!(lock = log_name(&self.path), "released a lock");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_excludes_and_is_excluded_by_a_plain_lock_on_the_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let lock = LockedFile::acquire(&path).unwrap();
        let other = File::open(&path).unwrap();
        assert!(other.try_lock().is_err());
        drop(lock);
        other.try_lock().unwrap();
        assert!(LockedFile::try_acquire(&path).unwrap().is_none());
    }

    #[test]
    fn a_waiting_process_can_tell_that_the_file_was_removed() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let lock = LockedFile::acquire(&path).unwrap().remove_on_drop();
        let waiting = File::open(&path).unwrap();
        assert!(!was_removed(&waiting, &path).unwrap());
        drop(lock);
        assert!(was_removed(&waiting, &path).unwrap());
        assert_eq!(waiting.metadata().unwrap().len(), 1);
    }
}
