//! Finding the export that the same tool call left unfinished when it ran out of time.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::checkpoint::Checkpoint;

/// After this long, the same call means a new export. `resume` still goes on with the old one.
const LIFETIME: Duration = Duration::from_secs(3600);

/// The file in `folder` whose checkpoint was paused by the call with this digest.
pub fn find(folder: &Path, call_digest: &str) -> Option<PathBuf> {
    let is_paused = |file: &PathBuf| {
        let path = file.with_added_extension("resume").join("checkpoint.json");
        let saved_at = fs::metadata(&path).and_then(|metadata| metadata.modified());
        saved_at.is_ok_and(|time| time.elapsed().unwrap_or_default() < LIFETIME)
            && matches!(Checkpoint::load(&path), Ok(Some(saved)) if saved.paused_call.as_deref() == Some(call_digest))
    };
    let entries = fs::read_dir(folder).ok()?.flatten();
    entries.map(|entry| entry.path()).find(is_paused)
}
