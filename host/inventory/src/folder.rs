//! One inventory's files. Its folder is named by a digest, so a name never becomes a path.
//!
//! ```text
//! 7.snapshot          never changes, and is only ever made by a rename
//! 7.<policy>.view     the same rows as a later policy lets them be seen; can be made again
//! 7.<digest>.derived.view   the fields that a guest derives from them; can be made again
//! draft               a collect that has not ended
//! job.json            what the last collect was asked to do
//! ```

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fofa_base::{ErrorKind, Failure, files, text};
use fofa_screen::hidden;
use fofa_store::inventory::{Draft, Header, Snapshot};
use tempfile::TempDir;

/// A name fits a table's cell and a report's title.
const MAX_NAME_CHARS: usize = 64;

/// This much of a digest keeps names apart, and paths short.
const DIGEST_DIGITS: usize = 32;

const SNAPSHOT: &str = "snapshot";
const VIEW: &str = "view";
const DERIVED: &str = ".derived.view";
const SCRATCH_PREFIX: &str = "scratch-";

/// No scratch folder is in use for this long, so an older one was left by a crash.
const SCRATCH_LIFETIME: Duration = Duration::from_secs(24 * 3600);

/// A collect takes seconds at least, so a waiting one need not look more often.
const LOCK_RETRY: Duration = Duration::from_millis(100);

#[derive(Clone, PartialEq)]
pub struct Folder {
    pub path: PathBuf,
}

/// The right to change one inventory, until it is dropped or the process ends.
pub struct Lock(#[expect(dead_code, reason = "closing it ends the lock")] File);

impl Folder {
    pub fn of(root: &Path, name: &str) -> Result<Self, Failure> {
        let is_plain = !name.contains(|c: char| c.is_control() || hidden::is_hidden(c));
        if !is_plain || !(1..=MAX_NAME_CHARS).contains(&name.chars().count()) {
            return Err(ErrorKind::InvalidArgument.because(format!(
                "`name` must be 1 to {MAX_NAME_CHARS} visible characters, such as acme."
            )));
        }
        Ok(Self {
            path: root.join(&text::sha256(name)[..DIGEST_DIGITS]),
        })
    }

    pub fn all(root: &Path) -> io::Result<Vec<Self>> {
        let folders = entries(root)?.into_iter().filter(|path| path.is_dir());
        Ok(folders.map(|path| Self { path }).collect())
    }

    pub fn draft(&self) -> PathBuf {
        self.path.join("draft")
    }

    pub fn job(&self) -> PathBuf {
        self.path.join("job.json")
    }

    pub fn view(&self, number: u32, policy: &str) -> PathBuf {
        self.path
            .join(format!("{number}.{}.{VIEW}", &policy[..DIGEST_DIGITS]))
    }

    pub fn derived(&self, number: u32, digest: &str) -> PathBuf {
        self.path
            .join(format!("{number}.{}{DERIVED}", &digest[..DIGEST_DIGITS]))
    }

    /// Deletes the derived fields that other guests or policies left for this snapshot.
    pub fn remove_derived_of(&self, snapshot: u32, current: &Path) -> io::Result<()> {
        for (number, path) in self.numbered(VIEW)? {
            if number == snapshot && path != current && path.to_string_lossy().ends_with(DERIVED) {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    fn snapshot(&self, number: u32) -> PathBuf {
        self.path.join(format!("{number}.{SNAPSHOT}"))
    }

    /// The files with this extension, each with its snapshot's number, the newest first.
    fn numbered(&self, extension: &str) -> io::Result<Vec<(u32, PathBuf)>> {
        let number = |path: PathBuf| {
            let (number, _) = path.file_name()?.to_str()?.split_once('.')?;
            (path.extension()? == extension).then_some((number.parse().ok()?, path.clone()))
        };
        let mut found: Vec<_> = entries(&self.path)?
            .into_iter()
            .filter_map(number)
            .collect();
        found.sort_unstable_by(|a, b| b.cmp(a));
        Ok(found)
    }

    /// Opens the newest `most` snapshots. Once open, one stays readable even if it is deleted.
    pub fn snapshots(&self, most: usize) -> Result<Vec<(u32, Snapshot)>> {
        'listing: loop {
            let mut snapshots = Vec::new();
            for (number, path) in self.numbered(SNAPSHOT)?.into_iter().take(most) {
                match Snapshot::open(&path) {
                    Ok(snapshot) => snapshots.push((number, snapshot)),
                    // A collect has put a newer one in its place.
                    Err(_) if path.symlink_metadata().is_err() => continue 'listing,
                    Err(error) => return Err(crate::failure(&path, error).into()),
                }
            }
            return Ok(snapshots);
        }
    }

    /// Waits for another collect of this inventory to end, but no longer than `timeout`.
    pub async fn lock(&self, timeout: Duration) -> Result<Lock, Failure> {
        let locked = async {
            // The lock lies beside the folder, so that removing the inventory does not lift it.
            let path = self.path.with_extension("lock");
            make_private(path.parent().unwrap_or(&path))?;
            let file = File::options()
                .create(true)
                .append(true)
                .read(true)
                .open(path)?;
            loop {
                match file.try_lock() {
                    Ok(()) => return io::Result::Ok(Lock(file)),
                    Err(TryLockError::WouldBlock) => tokio::time::sleep(LOCK_RETRY).await,
                    Err(TryLockError::Error(error)) => return Err(error),
                }
            }
        };
        let locked = tokio::time::timeout(timeout, locked).await.map_err(|_| {
            let message = "Another collect of this inventory is still running. Try again later.";
            ErrorKind::RateLimit.because(message)
        })?;
        locked.map_err(|error| crate::failure(&self.path, error.into()))
    }

    /// A folder for files in the making, which goes when it is dropped.
    pub fn scratch(&self) -> io::Result<TempDir> {
        make_private(&self.path)?;
        TempDir::with_prefix_in(SCRATCH_PREFIX, &self.path)
    }

    /// Seals `draft` as the newest snapshot, and gives its number.
    pub fn add(
        &self,
        _: &Lock,
        draft: &Draft,
        header: Header,
        notes: Option<String>,
    ) -> Result<u32> {
        let scratch = self.scratch()?;
        let sealed = scratch.path().join(SNAPSHOT);
        draft.seal(&sealed, header, notes)?;
        let number = self
            .numbered(SNAPSHOT)?
            .first()
            .map_or(1, |(newest, _)| newest.saturating_add(1));
        fs::rename(sealed, self.snapshot(number))?;
        files::sync_folder_of(&self.snapshot(number));
        Ok(number)
    }

    /// Deletes the snapshot `superseded`, and then all but the newest `kept`. The newest that is
    /// complete always stays. What cannot be deleted now is tried again after the next collect.
    pub fn prune(&self, _: &Lock, superseded: Option<u32>, kept: usize) -> Result<()> {
        let mut snapshots = self.snapshots(usize::MAX)?;
        snapshots.retain(|(number, _)| Some(*number) != superseded);
        let complete = snapshots
            .iter()
            .find(|(_, snapshot)| snapshot.header.is_complete);
        let staying: Vec<_> = snapshots
            .iter()
            .take(kept)
            .chain(complete)
            .map(|(n, _)| *n)
            .collect();
        drop(snapshots);
        for (number, path) in [self.numbered(SNAPSHOT)?, self.numbered(VIEW)?].concat() {
            if !staying.contains(&number) {
                let _ = fs::remove_file(path);
            }
        }
        for path in entries(&self.path)? {
            let age = path
                .metadata()
                .and_then(|m| m.modified())
                .ok()
                .and_then(|t| t.elapsed().ok());
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(SCRATCH_PREFIX) && age > Some(SCRATCH_LIFETIME) {
                let _ = fs::remove_dir_all(&path);
            }
        }
        Ok(())
    }

    pub fn remove_views_of(&self, snapshot: u32) -> io::Result<()> {
        for (_, path) in self
            .numbered(VIEW)?
            .iter()
            .filter(|(number, _)| *number == snapshot)
        {
            let _ = fs::remove_file(path);
        }
        Ok(())
    }

    /// Deletes the whole inventory, and gives the number of snapshots that it had.
    pub fn remove(&self, _: &Lock) -> io::Result<usize> {
        let count = self.numbered(SNAPSHOT)?.len();
        fs::remove_dir_all(&self.path)?;
        Ok(count)
    }
}

/// Refuses to go on once the inventories below `root` fill their quota.
pub fn check_quota(root: &Path, quota_bytes: u64) -> Result<()> {
    let mut used = 0;
    for folder in Folder::all(root)? {
        let sizes = entries(&folder.path)?
            .into_iter()
            .filter_map(|path| path.metadata().ok());
        used += sizes.map(|metadata| metadata.len()).sum::<u64>();
    }
    anyhow::ensure!(
        used < quota_bytes,
        ErrorKind::Storage.because(format!(
            "The inventories fill their quota of {} MiB. The operator can remove one with \
             `fofa-mcp inventory remove`, or raise quota_mib in [plans.inventory].",
            quota_bytes as f64 / f64::from(1 << 20)
        ))
    );
    Ok(())
}

/// A folder that is not there has no entries.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        listed => listed?.map(|entry| Ok(entry?.path())).collect(),
    }
}

/// An inventory is a map of an organisation's weak points, so other users may not read it.
fn make_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}
