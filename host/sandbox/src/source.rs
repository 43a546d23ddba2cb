//! A component's bytes. They are read once, so what is hashed is what is compiled.

use std::borrow::Cow;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fofa_base::text;

use crate::embedded::Embedded;

/// A Python guest, interpreter included, has about 20 MiB.
const MAX_COMPONENT_BYTES: u64 = 128 << 20;

/// Which component to run, and with what settings.
pub struct GuestSpec {
    /// Without a path, the built-in component runs.
    pub path: Option<PathBuf>,
    /// The only digest that may be loaded, in lower case.
    pub sha256: Option<String>,
    /// The operator's settings for the guest, as a JSON object.
    pub settings: String,
}

pub struct Source {
    pub bytes: Cow<'static, [u8]>,
    pub sha256: String,
}

impl Source {
    /// `built_in` serves only where `spec` names no file, never in place of one that fails.
    pub fn read(spec: &GuestSpec, built_in: Option<&Embedded>) -> Result<Self> {
        let (sha256, bytes) = match (&spec.path, built_in) {
            (Some(path), _) => {
                let bytes = read_file(path)?;
                (text::sha256(&bytes), Cow::Owned(bytes))
            }
            (None, Some(built_in)) => (built_in.sha256.to_owned(), Cow::Borrowed(built_in.bytes)),
            (None, None) => {
                bail!("it needs a path: only memory, assembly and inventory are built in")
            }
        };
        if let Some(pinned) = spec.sha256.as_ref().filter(|pinned| **pinned != sha256) {
            bail!("its digest is {sha256}, but sha256 is set to {pinned}");
        }
        Ok(Self { bytes, sha256 })
    }

    pub fn name(spec: &GuestSpec) -> String {
        match &spec.path {
            Some(path) => path.display().to_string(),
            None => "built-in".to_owned(),
        }
    }
}

fn read_file(path: &Path) -> Result<Vec<u8>> {
    // Opening a pipe would wait for ever.
    ensure!(
        path.metadata().context("cannot read it")?.is_file(),
        "it is not a file"
    );
    let bytes = File::open(path).and_then(|file| text::read_bounded(file, MAX_COMPONENT_BYTES));
    bytes.context("cannot read it")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::embedded::POLICY;

    fn read(path: Option<&str>, sha256: Option<&str>) -> Result<Source> {
        let spec = GuestSpec {
            path: path.map(PathBuf::from),
            sha256: sha256.map(String::from),
            settings: "{}".to_owned(),
        };
        Source::read(&spec, Some(&POLICY))
    }

    #[test]
    fn a_pinned_digest_must_be_that_of_the_bytes() {
        assert!(read(None, Some(&text::sha256(POLICY.bytes))).is_ok());
        let error = read(None, Some("00")).err().unwrap();
        assert!(error.to_string().ends_with("sha256 is set to 00"));
    }

    #[test]
    fn the_built_in_guest_never_replaces_a_missing_file() {
        let error = read(Some("no-such-guest.wasm"), None).err().unwrap();
        assert_eq!(error.to_string(), "cannot read it");
    }
}
