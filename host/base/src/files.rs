//! Writing a file so that a crash leaves the old content or the new, never a mix.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::output;

pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let draft = path.with_added_extension(format!("{}.tmp", std::process::id()));
    let write = || {
        let mut file = File::create(&draft)?;
        file.write_all(&output::bytes_without_keys(content))?;
        file.sync_data()?;
        std::fs::rename(&draft, path)
    };
    write()
        .inspect_err(|_| drop(std::fs::remove_file(&draft)))
        .with_context(|| format!("cannot write {}", path.display()))
}
