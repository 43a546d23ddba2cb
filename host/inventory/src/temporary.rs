//! Temporary files and folders that a later run can clear up. Each is locked while it is in use, and
//! the system lifts the lock when its process ends, so one that is not locked was left by a kill.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use tempfile::{NamedTempFile, TempDir};

/// Reports are written among the user's own files, so the name must be unmistakably ours.
const FILE_PREFIX: &str = ".fofa-mcp-report-";
const FOLDER_PREFIX: &str = "scratch-";
const FOLDER_LOCK: &str = "lock";

/// A folder for files in the making, which goes when it is dropped.
pub struct Scratch {
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        loop {
            let folder = TempDir::with_prefix_in(FOLDER_PREFIX, parent)?;
            let path = folder.path().join(FOLDER_LOCK);
            match File::create(&path) {
                Ok(lock) if hold(&lock, &path) => {
                    return Ok(Self {
                        _lock: lock,
                        folder,
                    });
                }
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => {}
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// A new file in `parent`, which a rename can give its final name.
pub fn file_in(parent: &Path) -> io::Result<NamedTempFile> {
    loop {
        // tempfile's own way to make a file would hide it from other users, whatever the umask.
        let file = tempfile::Builder::new()
            .prefix(FILE_PREFIX)
            .make_in(parent, |path| File::create_new(path))?;
        if hold(file.as_file(), file.path()) {
            return Ok(file);
        }
    }
}

/// Locks a new file. It returns false if another process has cleared it away first.
fn hold(file: &File, path: &Path) -> bool {
    // Where files cannot be locked, nothing is cleared away either.
    let _ = file.lock();
    path.exists()
}

/// Deletes the files of [`file_in`] that no process is writing.
pub fn clear_files(parent: &Path) {
    for path in starting_with(parent, FILE_PREFIX) {
        if path.is_file()
            && let Ok(file) = File::open(&path)
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(path);
        }
    }
}

/// Deletes the scratch folders that no process is using.
pub fn clear_folders(parent: &Path) {
    for path in starting_with(parent, FOLDER_PREFIX) {
        if let Ok(lock) = File::create(path.join(FOLDER_LOCK))
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(path);
        }
    }
}

pub fn starting_with(parent: &Path, prefix: &str) -> impl Iterator<Item = std::path::PathBuf> {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    entries
        .filter(move |entry| entry.file_name().to_string_lossy().starts_with(prefix))
        .map(|entry| entry.path())
}
