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

/// Checks that the file begins with what `mark` recorded, and gives the digest of that part.
pub fn verify(path: &Path, mark: &Mark) -> Result<Sha256> {
    let mut digest = Sha256::new();
    if mark.bytes == 0 && mark.sha256.is_empty() {
        return Ok(digest);
    }
    let shown = path.display();
    let read = File::open(path).and_then(|file| io::copy(&mut file.take(mark.bytes), &mut digest));
    let bytes = match read {
        Err(error) if error.kind() == io::ErrorKind::NotFound => 0,
        read => read.with_context(|| format!("cannot read {shown}"))?,
    };
    ensure!(
        bytes == mark.bytes && hex::encode(digest.clone().finalize()) == mark.sha256,
        "{shown} has changed since its checkpoint, or the checkpoint is damaged, so the export \
         cannot be resumed. Export to another file."
    );
    Ok(digest)
}

impl Journal {
    /// Drops whatever was written after `mark`, having checked all that came before it.
    pub fn open(path: &Path, mark: &Mark) -> Result<Self> {
        let digest = verify(path, mark)?;
        let mut options = File::options();
        let opened = options.write(true).create(true).truncate(false).open(path);
        let mut file = opened.with_context(|| format!("cannot write {}", path.display()))?;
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
