//! The room that all of one principal's inventories share.

use std::path::Path;

use anyhow::Result;
use fofa_base::ErrorKind;

use crate::Settings;
use crate::folder::{Folder, Lock};

/// Refuses to go on if the inventories fill their quota, even after each has been pruned. `lock` is
/// that of `own`. No snapshot that `keep_snapshots` asks for is given up to make room.
pub fn make_room(own: &Folder, lock: &Lock, settings: &Settings) -> Result<()> {
    let root = own.root();
    if used_bytes(root)? < settings.quota_bytes {
        return Ok(());
    }
    for folder in Folder::all(root)? {
        let other = folder.try_lock()?;
        if let Some(lock) = other.as_ref().or((folder == *own).then_some(lock)) {
            folder.prune(lock, None, settings.kept_snapshots)?;
            folder.remove_views()?;
        }
    }
    anyhow::ensure!(
        used_bytes(root)? < settings.quota_bytes,
        ErrorKind::Storage.because(format!(
            "The inventories fill their quota of {} MiB. The operator can remove one with \
             `fofa-mcp inventory remove`, or raise quota_mib or lower keep_snapshots in \
             [plans.inventory].",
            settings.quota_bytes as f64 / f64::from(1 << 20)
        ))
    );
    Ok(())
}

fn used_bytes(root: &Path) -> Result<u64> {
    let mut used = 0;
    for folder in Folder::all(root)? {
        used += folder.bytes()?;
    }
    Ok(used)
}
