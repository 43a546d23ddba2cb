//! One inventory's files. Its folder is named by a digest, so a name never becomes a path.
//!
//! ```text
//! 7.snapshot          never changes, and is only ever made by a rename
//! 7.<policy>.view     the same rows as a later policy lets them be seen; can be made again
//! 7.<digest>.<kind>.view    what a guest derives from them, or marks say of them; can be made again
//! logbook.sqlite3     marks, the history, and what each destination has been told
//! draft               a collect that has not ended
//! maker               the client of a team's server that first collected it
//! job.json            what the last collect was asked to do
//! attempt.json        when it began; locked while it runs
//! failure.json        why the last collect that failed did so
//! ```

use std::fs::{self, DirBuilder};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use fofa_base::{ErrorKind, Failure, LockedFile, files, text};
use fofa_screen::hidden;
use fofa_store::inventory::logbook::Logbook;
use fofa_store::inventory::{Draft, Header, Sidecar};

use crate::holdings::Holdings;
use crate::retention;
use crate::temporary::{self, Scratch};

/// A name fits a table's cell and a report's title.
const MAX_NAME_CHARS: usize = 64;

/// This much of a digest keeps names apart, and paths short.
const DIGEST_DIGITS: usize = 32;

const SNAPSHOT: &str = "snapshot";
const VIEW: &str = "view";

/// A folder gets this extension before it is deleted, so a kill leaves no part of an inventory.
const REMOVED: &str = "removed";

/// `files::replace` leaves a file with this prefix if it is killed.
const UNFINISHED_PREFIX: &str = ".tmp";

/// A collect takes seconds at least, so a waiting one need not look more often.
const LOCK_RETRY: Duration = Duration::from_millis(100);

#[derive(Clone, PartialEq)]
pub struct Folder {
    pub path: PathBuf,
}

/// The right to change one inventory, until it is dropped or the process ends.
pub struct Lock(#[expect(dead_code, reason = "closing it ends the lock")] LockedFile);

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

    /// The folder of all the inventories below a principal's. The demo's are kept apart.
    pub fn root_below(folder: &Path, is_demo: bool) -> PathBuf {
        folder.join(if is_demo {
            "demo-inventories"
        } else {
            "inventories"
        })
    }

    pub fn all(root: &Path) -> io::Result<Vec<Self>> {
        let is_inventory = |path: &PathBuf| path.extension().is_none() && path.is_dir();
        let folders = entries(root)?.into_iter().filter(is_inventory);
        Ok(folders.map(|path| Self { path }).collect())
    }

    /// The folder of all the principal's inventories.
    pub fn root(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// One of this folder's files, by its path from the folder that holds `inventories`.
    pub fn shown(&self, file: &Path) -> String {
        let relative = self
            .root()
            .parent()
            .and_then(|data| file.strip_prefix(data).ok());
        relative.unwrap_or(file).display().to_string()
    }

    pub fn attempt(&self) -> PathBuf {
        self.path.join("attempt.json")
    }

    pub fn failure(&self) -> PathBuf {
        self.path.join("failure.json")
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

    pub fn maker(&self) -> PathBuf {
        self.path.join("maker")
    }

    pub fn create(&self) -> io::Result<()> {
        make_private(&self.path)
    }

    pub fn logbook(&self) -> PathBuf {
        self.path.join("logbook.sqlite3")
    }

    pub fn sidecar(&self, number: u32, sidecar: Sidecar, digest: &str) -> PathBuf {
        let digest = &digest[..DIGEST_DIGITS];
        self.path
            .join(format!("{number}.{digest}.{}.{VIEW}", sidecar.name()))
    }

    /// Deletes the snapshot's files of this kind that other guests, policies, rules or marks have left.
    pub fn remove_sidecars(
        &self,
        snapshot: u32,
        sidecar: Sidecar,
        current: &Path,
    ) -> io::Result<()> {
        let ending = format!(".{}.{VIEW}", sidecar.name());
        for (number, path) in self.numbered(VIEW)? {
            if number == snapshot && path != current && path.to_string_lossy().ends_with(&ending) {
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }

    pub fn snapshot(&self, number: u32) -> PathBuf {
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

    /// The newest comes first.
    pub fn snapshot_files(&self) -> io::Result<Vec<(u32, PathBuf)>> {
        self.numbered(SNAPSHOT)
    }

    /// The number of the newest snapshot, readable or not, or 0.
    pub fn newest_number(&self) -> io::Result<u32> {
        Ok(self
            .snapshot_files()?
            .first()
            .map_or(0, |(number, _)| *number))
    }

    pub fn bytes(&self) -> io::Result<u64> {
        let files = entries(&self.path)?.into_iter();
        Ok(files
            .filter_map(|path| Some(path.metadata().ok()?.len()))
            .sum())
    }

    /// Waits for another collect of this inventory to end, but no longer than `timeout`.
    pub async fn lock(&self, timeout: Duration) -> Result<Lock, Failure> {
        let busy = "Another collect of this inventory is still running.";
        self.wait_for(|| self.try_lock(), timeout, busy).await
    }

    /// Waits until no other call is at this `work`, which is a word such as `alerts`.
    pub async fn take_turn(&self, work: &str, timeout: Duration) -> Result<LockedFile, Failure> {
        let path = self.path.join(work).with_extension("lock");
        let busy = format!("Another process is still busy with this inventory's {work}.");
        self.wait_for(|| LockedFile::try_acquire(&path), timeout, &busy)
            .await
    }

    async fn wait_for<T>(
        &self,
        try_lock: impl Fn() -> io::Result<Option<T>>,
        timeout: Duration,
        busy: &str,
    ) -> Result<T, Failure> {
        let locked = async {
            loop {
                match try_lock()? {
                    Some(lock) => return io::Result::Ok(lock),
                    None => tokio::time::sleep(LOCK_RETRY).await,
                }
            }
        };
        let locked = tokio::time::timeout(timeout, locked).await;
        let locked =
            locked.map_err(|_| ErrorKind::RateLimit.because(format!("{busy} Try again later.")))?;
        locked.map_err(|error| crate::failure(&self.path, error.into()))
    }

    pub fn try_lock(&self) -> io::Result<Option<Lock>> {
        make_private(self.root())?;
        // The lock file lies beside the folder and stays, so removing the inventory does not lift it.
        Ok(LockedFile::try_acquire(&self.path.with_extension("lock"))?.map(Lock))
    }

    /// A folder for files in the making, which goes when it is dropped.
    pub fn scratch(&self) -> io::Result<Scratch> {
        self.create()?;
        temporary::clear_folders(&self.path);
        Scratch::new_in(&self.path)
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
        let number = self.newest_number()?.saturating_add(1);
        fs::rename(sealed, self.snapshot(number))?;
        files::sync_folder_of(&self.snapshot(number));
        Ok(number)
    }

    /// Deletes the snapshot `superseded`, those that [`retention`] does not keep, and what killed runs
    /// have left. A snapshot that cannot be read stays, since it may yet be restored, and so does one
    /// that the history has not taken in. What cannot be deleted now is tried again the next time.
    pub fn prune(&self, _: &Lock, superseded: Option<u32>, kept: usize) -> Result<()> {
        let holdings = Holdings::read(self)?;
        let headers = holdings
            .snapshots
            .iter()
            .map(|(n, snapshot)| (*n, &snapshot.header));
        let headers: Vec<_> = headers.filter(|(n, _)| Some(*n) != superseded).collect();
        let mut staying = retention::staying(&headers, kept);
        staying.extend(holdings.damaged.iter().filter_map(|file| file.snapshot));
        let dated = || {
            headers
                .iter()
                .map(|(number, header)| (*number, header.taken_at))
        };
        let logbook = Some(self.logbook()).filter(|path| path.exists());
        match logbook.map(|path| Logbook::open(&path)?.unrecorded(dated())) {
            Some(Ok(unrecorded)) => staying.extend(unrecorded),
            _ => staying.extend(dated().map(|(number, _)| number)),
        }
        drop(holdings);
        for (number, path) in [self.numbered(SNAPSHOT)?, self.numbered(VIEW)?].concat() {
            if !staying.contains(&number) {
                let _ = fs::remove_file(path);
            }
        }
        for path in temporary::starting_with(&self.path, UNFINISHED_PREFIX) {
            let _ = fs::remove_file(path);
        }
        temporary::clear_folders(&self.path);
        clear_removed(self.root());
        Ok(())
    }

    pub fn remove_views(&self) -> io::Result<()> {
        for (_, path) in self.numbered(VIEW)? {
            let _ = fs::remove_file(path);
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
        let removed = self.path.with_extension(REMOVED);
        fs::rename(&self.path, &removed)?;
        files::sync_folder_of(&removed);
        match fs::remove_dir_all(removed) {
            // Another process may have cleared it up first.
            Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
            _ => Ok(count),
        }
    }
}

/// Deletes what is left of inventories whose removal was killed.
pub fn clear_removed(root: &Path) {
    for path in entries(root).unwrap_or_default() {
        if path
            .extension()
            .is_some_and(|extension| extension == REMOVED)
        {
            let _ = fs::remove_dir_all(path);
        }
    }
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
