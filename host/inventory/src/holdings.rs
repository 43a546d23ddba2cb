//! All that one inventory has saved, as it was at one moment.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use fofa_sandbox::inventory::saved;
use fofa_store::inventory::{Snapshot, fault_in};

use crate::attempt::Attempt;
use crate::collect::SavedJob;
use crate::folder::Folder;

#[derive(Default)]
pub struct Holdings {
    /// The snapshots that can be read, the newest first. Each stays readable even if it is deleted.
    pub snapshots: Vec<(u32, Arc<Snapshot>)>,
    pub damaged: Vec<saved::DamagedFile>,
    pub failed_collect: Option<Attempt>,
}

impl Holdings {
    pub fn read(folder: &Folder) -> Result<Self> {
        // This is read first, so a collect that ends meanwhile cannot leave an old snapshot
        // without the failure that followed it.
        let failed_collect = Attempt::last_failed(folder)?;
        let mut holdings = loop {
            if let Some(holdings) = Self::open_snapshots(folder)? {
                break holdings;
            }
        };
        holdings.failed_collect = failed_collect;
        if SavedJob::read(&folder.job()).is_err() {
            holdings.add_damaged(folder, &folder.job(), None, "it is damaged".to_owned());
        }
        Ok(holdings)
    }

    /// Gives nothing if a collect has deleted one of the snapshots meanwhile.
    ///
    /// Reading a file through takes time, so that is done here only as far as the first complete
    /// snapshot before the newest. An older one is verified when a question needs it.
    fn open_snapshots(folder: &Folder) -> io::Result<Option<Self>> {
        let mut holdings = Self::default();
        let mut has_baseline = false;
        for (number, path) in folder.snapshot_files()? {
            let opened = Snapshot::open(&path).and_then(|snapshot| {
                if !has_baseline {
                    snapshot.verify()?;
                }
                Ok(snapshot)
            });
            match opened {
                Ok(snapshot) => {
                    has_baseline |= snapshot.header.is_complete && !holdings.snapshots.is_empty();
                    holdings.snapshots.push((number, Arc::new(snapshot)));
                }
                Err(_) if path.symlink_metadata().is_err() => return Ok(None),
                Err(error) => holdings.add_damaged(folder, &path, Some(number), fault_in(&error)),
            }
        }
        Ok(Some(holdings))
    }

    fn add_damaged(&mut self, folder: &Folder, path: &Path, snapshot: Option<u32>, cause: String) {
        self.damaged.push(saved::DamagedFile {
            name: folder.shown(path),
            snapshot,
            cause,
        });
    }
}

/// Each inventory below a principal's folder, with the Unix time of its newest snapshot.
pub fn newest_times(folder: &Path, is_demo: bool) -> io::Result<Vec<(String, u64)>> {
    let mut times = Vec::new();
    for inventory in Folder::all(&Folder::root_below(folder, is_demo))? {
        let files = inventory.snapshot_files()?;
        let newest = files.iter().find_map(|(_, path)| Snapshot::open(path).ok());
        times.extend(newest.map(|it| (it.header.inventory.clone(), it.header.taken_at)));
    }
    Ok(times)
}
