//! Noticing that files have changed. It asks for their metadata, which is cheap enough to do
//! before every call, and sees through editors' renames and swapped symbolic links.

use std::fs::Metadata;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// Files must rest this long before they are read, so that none is read half-written.
const SETTLING_TIME: Duration = Duration::from_millis(100);

/// A file that never rests is read all the same, or it could hold off an edit for ever.
const MAX_SETTLING_ROUNDS: usize = 20;

/// Files, as they were when last looked at.
#[derive(Default)]
pub struct Watched(Vec<(PathBuf, Option<Stamp>)>);

impl Watched {
    /// Call this before reading the file, so that no later change is missed.
    pub fn add(&mut self, path: PathBuf) {
        if self.0.iter().any(|(watched, _)| *watched == path) {
            return;
        }
        let stamp = Stamp::of(&path);
        self.0.push((path, stamp));
    }

    pub fn has_changed(&self) -> bool {
        self.0.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
    }

    pub async fn settle(&self) {
        for _ in 0..MAX_SETTLING_ROUNDS {
            let now = Self(
                self.0
                    .iter()
                    .map(|(path, _)| (path.clone(), Stamp::of(path)))
                    .collect(),
            );
            tokio::time::sleep(SETTLING_TIME).await;
            if !now.has_changed() {
                return;
            }
        }
    }
}

#[derive(PartialEq)]
struct Stamp {
    length: u64,
    modified: Option<SystemTime>,
    identity: (u64, i64, i64),
}

impl Stamp {
    fn of(path: &std::path::Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        Some(Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            identity: identity(&metadata),
        })
    }
}

/// Tells apart files that a build or an archive gave the same size and time.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> (u64, i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> (u64, i64, i64) {
    (0, 0, 0)
}
