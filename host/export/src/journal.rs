//! A file that only grows, and can be cut back to any length that a checkpoint recorded.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fofa_base::output;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// What a journal held at a checkpoint.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    pub bytes: u64,
    sha256: String,
}

pub struct Journal {
    file: File,
    bytes: u64,
    digest: Sha256,
}

impl Journal {
    /// Drops whatever was written after `mark`, having checked all that came before it.
    pub fn open(path: &Path, mark: &Mark) -> Result<Self> {
        let mut options = File::options();
        let opened = options
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path);
        let mut file = opened.with_context(|| format!("cannot write {}", path.display()))?;
        let mut digest = Sha256::new();
        io::copy(&mut (&file).take(mark.bytes), &mut digest)?;
        ensure!(
            mark.bytes == 0 || hex::encode(digest.clone().finalize()) == mark.sha256,
            "{} has changed since the export stopped, so it cannot be resumed. Export to another \
             file.",
            path.display()
        );
        file.set_len(mark.bytes)?;
        file.seek(SeekFrom::End(0))?;
        Ok(Self {
            file,
            bytes: mark.bytes,
            digest,
        })
    }

    /// Returns once the bytes are on the disk, so that no checkpoint gets ahead of them.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<Mark> {
        let bytes = &*output::bytes_without_keys(bytes);
        self.file.write_all(bytes)?;
        self.file.sync_data()?;
        self.bytes += bytes.len() as u64;
        self.digest.update(bytes);
        Ok(Mark {
            bytes: self.bytes,
            sha256: hex::encode(self.digest.clone().finalize()),
        })
    }
}
