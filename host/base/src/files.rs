//! Changing a file that other processes use too: [`lock`] it, then read it, then [`replace`] it.
//! What was read before the lock was taken may be out of date, and is never written back.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::{LockedFile, output};

/// Another process holds a lock for milliseconds, unless it has hung.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(8);
pub const LOCK_RETRY: Duration = Duration::from_millis(10);

/// Linux gives up after as many. A longer chain is a loop.
const MAX_LINKS: usize = 40;

/// A name in these is a descriptor that the process inherited, such as the shell's `2>> log`.
const DESCRIPTOR_FOLDERS: [&str; 2] = ["/dev/fd", "/proc/self/fd"];

/// Replaces the file's content, with any key removed. A crash leaves the old content or the new, never a
/// mix. The file keeps its permissions and the links that lead to it, and a FIFO, device or
/// inherited descriptor is written through.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let content = output::bytes_without_keys(content);
    let write = || {
        let target = follow_links(path)?;
        if is_descriptor(&target) || fs::metadata(&target).is_ok_and(|old| !old.is_file()) {
            let mut stream = File::options().append(true).open(&target)?;
            return stream.write_all(&content);
        }
        replace_by_rename(&target, &content)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A new file beside `target`, with its permissions, that a rename can put in its place.
pub fn draft_of(target: &Path) -> io::Result<NamedTempFile> {
    // tempfile's own way to make a file would hide a new one from other users, whatever the umask.
    let draft =
        tempfile::Builder::new().make_in(folder_of(target), |path| File::create_new(path))?;
    if let Ok(old) = fs::metadata(target) {
        copy_access(&old, draft.as_file());
    }
    Ok(draft)
}

fn replace_by_rename(target: &Path, content: &[u8]) -> io::Result<()> {
    let mut draft = draft_of(target)?;
    draft.as_file_mut().write_all(content)?;
    draft.as_file().sync_all()?;
    fs::rename(draft.path(), target)?;
    draft.disable_cleanup(true);
    sync_folder_of(target);
    Ok(())
}

/// Some file systems have no permissions, so this may do nothing.
pub fn copy_access(old: &Metadata, new: &File) {
    copy_owner(old, new);
    let _ = new.set_permissions(old.permissions());
}

/// Only root may give a file away, so this may keep no more than the group.
#[cfg(unix)]
pub fn copy_owner(old: &Metadata, new: &File) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(new, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(new, None, Some(old.gid())));
}

#[cfg(not(unix))]
pub fn copy_owner(_: &Metadata, _: &File) {}

/// Makes a file's new name outlast a power cut, where the system can sync a folder.
pub fn sync_folder_of(path: &Path) {
    let _ = File::open(folder_of(path)).and_then(|folder| folder.sync_all());
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    let parent = path.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

fn is_descriptor(path: &Path) -> bool {
    DESCRIPTOR_FOLDERS
        .iter()
        .any(|folder| path.starts_with(folder))
}

/// The path that a chain of symbolic links ends at. Nothing need be there yet.
pub fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        if is_descriptor(&path) || !path.is_symlink() {
            return Ok(path);
        }
        path = folder_of(&path).join(fs::read_link(&path)?);
    }
    Err(io::Error::other("its symbolic links form a loop"))
}

/// Tells a file from another that has taken its name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FileId(#[cfg(unix)] (u64, u64));

impl FileId {
    /// The file that has this name now. It is not opened: closing it would drop SQLite's locks.
    pub fn at(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::of)
    }

    #[cfg(unix)]
    pub(crate) fn of(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self((metadata.dev(), metadata.ino()))
    }

    /// On Windows, a database or a lock keeps its name for as long as it is open.
    #[cfg(not(unix))]
    pub(crate) fn of(_: &Metadata) -> Self {
        Self()
    }
}

/// Waits until no other process is changing the file, which need not exist yet.
///
/// What is locked is `NAME.lock` beside the file, since [`replace`] would leave a lock on the file
/// itself behind with the old content.
pub fn lock(path: &Path) -> Result<LockedFile> {
    let lock = follow_links(path)
        .and_then(|file| LockedFile::acquire(&file.with_added_extension("lock")))
        .with_context(|| format!("cannot write {}", path.display()))?;
    // On Windows, earlier releases cannot tell that this lock file was removed.
    Ok(if cfg!(unix) {
        lock.remove_on_drop()
    } else {
        lock
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_under_the_lock_all_count_and_leave_no_other_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("tally");
        let add_one = || {
            let _lock = lock(&path).unwrap();
            let tally = fs::read_to_string(&path).unwrap_or_default() + "|";
            replace(&path, tally.as_bytes()).unwrap();
        };
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..10).for_each(|_| add_one()));
            }
        });
        assert_eq!(fs::read(&path).unwrap().len(), 40);
        #[cfg(unix)]
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
