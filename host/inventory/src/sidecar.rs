//! Finds or makes a file that lies beside a snapshot. Its name has a digest of all that it depends on,
//! so processes share it, and one that is out of date is never found.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use fofa_base::text;
use fofa_store::inventory::{Sidecar, Snapshot};
use serde_json::{Value, json};

use crate::folder::Folder;

/// Another process, which goes by other marks or rules, may delete a file before it is attached.
const ATTEMPTS: usize = 3;

/// A snapshot, and where it lies.
pub struct Beside<'a> {
    pub folder: &'a Folder,
    pub number: u32,
    pub snapshot: &'a Snapshot,
}

impl Beside<'_> {
    fn path(&self, sidecar: Sidecar, identity: &Value) -> PathBuf {
        // Numbers start again after a removal, so the header ties the file to this very snapshot.
        let identity = json!([self.snapshot.header, identity]).to_string();
        self.folder
            .sidecar(self.number, sidecar, &text::sha256(identity))
    }

    /// Attaches the file with this identity, if there is one.
    pub fn find(&self, sidecar: Sidecar, identity: &Value) -> bool {
        let path = self.path(sidecar, identity);
        self.snapshot.attach(sidecar, &path).is_ok()
    }

    /// Attaches the file with this identity, which `write` makes if there is none.
    pub fn find_or_make(
        &self,
        sidecar: Sidecar,
        identity: &Value,
        write: &mut dyn FnMut(&Path) -> Result<()>,
    ) -> Result<()> {
        let path = self.path(sidecar, identity);
        let mut attached = self.snapshot.attach(sidecar, &path);
        for _ in 0..ATTEMPTS {
            if attached.is_ok() {
                break;
            }
            let scratch = self.folder.scratch()?;
            let written = scratch.path().join(sidecar.name());
            write(&written)?;
            fs::rename(written, &path)?;
            attached = self.snapshot.attach(sidecar, &path);
            self.folder.remove_sidecars(self.number, sidecar, &path)?;
        }
        attached
    }
}
