//! Compiled guests on disk, which spare a start the half second of compiling.
//!
//! An entry is a checksum and then the native code. The checksum covers the entry's name too, so an
//! entry that is damaged, cut short or renamed is compiled again and never run. Not even a digest
//! would be a defence against someone who can write the folder, which is why only its owner may
//! enter it. So it is a CRC-32: SHA-256 took a third of a start.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fofa_base::files;
use wasmtime::Engine;
use wasmtime::component::Component;

const CHECKSUM_BYTES: usize = size_of::<u32>();

/// A home has a few guests, and someone who is writing one adds an entry with each build. Past
/// this many, the oldest go.
const MAX_ENTRIES: usize = 32;

#[derive(Clone)]
pub(crate) struct CodeCache {
    folder: PathBuf,
}

impl CodeCache {
    pub(crate) fn open(parent: &Path) -> Result<Self> {
        // Pruning deletes files, so the cache has a folder of its own.
        let folder = parent.join("compiled-guests");
        fs::create_dir_all(&folder)?;
        #[cfg(unix)]
        fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
        Ok(Self { folder })
    }

    /// The component whose source has the digest `sha256`, if a sound entry holds it.
    pub(crate) fn load(&self, engine: &Engine, sha256: &str) -> Option<Component> {
        let name = entry_name(engine, sha256);
        let entry = fs::read(self.folder.join(&name)).ok()?;
        let split = entry.split_at_checked(CHECKSUM_BYTES);
        let Some((_, code)) = split.filter(|(stored, code)| **stored == checksum(&name, code))
        else {
            tracing::warn!("an entry of the code cache is damaged, and is compiled again");
            return None;
        };
        // SAFETY: `deserialize` needs the unchanged output of `serialize`. The checksum shows that
        // these are the bytes that `store` wrote, and they are in our own memory, where no other
        // process can change them after the check. wasmtime itself refuses code that was made by
        // another version, with other settings or for another processor.
        #[expect(unsafe_code, reason = "loading native code cannot be safe by itself")]
        unsafe { Component::deserialize(engine, code) }.ok()
    }

    pub(crate) fn store(&self, sha256: &str, component: &Component) -> Result<()> {
        let name = entry_name(component.engine(), sha256);
        let code = component.serialize()?;
        let entry = [&checksum(&name, &code), code.as_slice()].concat();
        files::replace(&self.folder.join(name), &entry)?;
        self.prune()
    }

    fn prune(&self) -> Result<()> {
        let dated = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some((metadata.modified().ok()?, entry.path()))
        };
        let entries = fs::read_dir(&self.folder)?.flatten();
        let mut entries: Vec<_> = entries.filter_map(dated).collect();
        entries.sort();
        for (_, path) in entries.iter().rev().skip(MAX_ENTRIES) {
            // Another process may have pruned it first.
            let _ = fs::remove_file(path);
        }
        Ok(())
    }
}

/// Engines that cannot share code get entries of their own, so that they do not replace each other's.
fn entry_name(engine: &Engine, sha256: &str) -> String {
    let mut hasher = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut hasher);
    format!("{sha256}-{:016x}.code", hasher.finish())
}

fn checksum(name: &str, code: &[u8]) -> [u8; CHECKSUM_BYTES] {
    let mut hasher = crc32fast::Hasher::new();
    hasher.update(name.as_bytes());
    hasher.update(code);
    hasher.finalize().to_le_bytes()
}
