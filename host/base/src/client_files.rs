//! The exports and reports of one client of a team's server, in `exports/CLIENT/RULES/`.
//!
//! Only that client can reach them, and only while the rules that they were made under are in force:
//! a file from before a new guard would still hold what that guard hides.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::sync::blocking_in_place;
use crate::{ErrorKind, Failure, Principal, agent_files, text};

/// A file is made to be downloaded at once. This leaves a week in which to resume an export.
pub const LIFETIME: Duration = Duration::from_secs(7 * 24 * 3600);

/// A client's files are listed on one page, and looked through before each new one.
const MAX_FILES: usize = 200;

pub struct ClientFiles {
    /// That of the rules in force. Its siblings hold what has been withdrawn.
    folder: PathBuf,
    max_bytes: u64,
}

pub struct ClientFile {
    pub name: String,
    pub bytes: u64,
    pub expires_at: SystemTime,
}

impl ClientFiles {
    /// Whoever started the process has ordinary files, and none of these.
    pub fn of(principal: &Principal, rules: &str) -> Option<Self> {
        let remote = principal.remote.as_ref()?;
        Some(Self {
            folder: folder_of(&remote.name, &principal.folder).join(text::fingerprint(rules)),
            max_bytes: remote.limits.file_bytes,
        })
    }

    /// The newest comes first.
    pub fn list(&self) -> Vec<ClientFile> {
        let described = |path: PathBuf| {
            let metadata = path.metadata().ok().filter(|it| it.is_file())?;
            Some(ClientFile {
                name: path
                    .file_name()?
                    .to_str()
                    .filter(|name| !name.starts_with('.'))?
                    .to_owned(),
                bytes: metadata.len(),
                expires_at: metadata.modified().ok()? + LIFETIME,
            })
        };
        let mut files = Vec::from_iter(entries(&self.folder).filter_map(described));
        files.retain(|file| file.expires_at > SystemTime::now());
        files.sort_by_key(|file| std::cmp::Reverse(file.expires_at));
        files
    }

    /// The path of a file that is there, and has not expired.
    pub fn find(&self, name: &str) -> Option<PathBuf> {
        let is_listed = self.list().iter().any(|file| file.name == name);
        is_listed.then(|| self.folder.join(name))
    }

    /// Whether there is such a file from other rules.
    pub fn is_withdrawn(&self, name: &str) -> bool {
        let has_it =
            |folder: &PathBuf| entries(folder).any(|path| path.file_name() == Some(name.as_ref()));
        self.withdrawn().any(|folder| has_it(&folder))
    }

    /// Deletes a file of [`Self::find`], with the means to resume it.
    pub fn remove(path: &Path) -> io::Result<()> {
        let _ = fs::remove_dir_all(path.with_added_extension("resume"));
        fs::remove_file(path)
    }

    /// Gives the folder for a new file, unless the client's share is full.
    pub(crate) fn make_room(self) -> Result<PathBuf, Failure> {
        let (bytes, count) = blocking_in_place(|| {
            for folder in self.withdrawn() {
                let _ = fs::remove_dir_all(folder);
            }
            remove_expired_in(&self.folder);
            (bytes_below(&self.folder), self.list().len())
        });
        if bytes >= self.max_bytes || count >= MAX_FILES {
            return Err(ErrorKind::Storage.because(format!(
                "This client's exports and reports fill its share of {} MiB or {MAX_FILES} files. \
                 Delete some on the server's page. Each goes by itself after {} days.",
                self.max_bytes >> 20,
                LIFETIME.as_secs() / (24 * 3600)
            )));
        }
        Ok(self.folder)
    }

    fn withdrawn(&self) -> impl Iterator<Item = PathBuf> {
        let siblings = self.folder.parent().into_iter().flat_map(entries);
        siblings.filter(|folder| *folder != self.folder)
    }
}

/// Deletes a client's files in all of the topics in this folder.
pub fn remove_all_of(client: &str, topics: &Path) -> io::Result<()> {
    let folders = entries(topics).map(|topic| folder_of(client, &topic));
    folders
        .filter(|folder| folder.exists())
        .try_for_each(fs::remove_dir_all)
}

/// Deletes the expired files of all clients of the topics in this folder.
pub fn remove_expired(topics: &Path) {
    let clients = entries(topics).flat_map(|topic| entries(&topic.join(agent_files::FOLDER)));
    let clients = clients.filter(|client| client.extension().is_none());
    clients
        .flat_map(|client| entries(&client))
        .for_each(|folder| remove_expired_in(&folder));
}

/// A client's folder below a topic's. It is named by a digest, so a name never becomes a path.
fn folder_of(client: &str, topic: &Path) -> PathBuf {
    topic.join(agent_files::FOLDER).join(text::sha256(client))
}

fn remove_expired_in(folder: &Path) {
    for path in entries(folder) {
        let age = path
            .metadata()
            .and_then(|it| it.modified())
            .ok()
            .and_then(|it| it.elapsed().ok());
        if age > Some(LIFETIME) {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

fn bytes_below(folder: &Path) -> u64 {
    let size = |path: PathBuf| match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => bytes_below(&path),
        Ok(metadata) => metadata.len(),
        Err(_) => 0,
    };
    entries(folder).map(size).sum()
}

/// A folder that cannot be read has no entries.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path())
}
