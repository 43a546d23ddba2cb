//! Whether a grant would hand a server the host's own files.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::Confinement;

/// Linux itself follows no more links in one path.
const MAX_LINKS: usize = 40;

impl Confinement {
    /// Refuses a grant that reaches too far. Relative paths start in `folder`.
    pub fn check(&self, folder: &Path) -> Result<()> {
        for (written, writes) in self.grants() {
            ensure!(!written.is_empty(), "its sandbox names an empty path");
            self.check_grant(written, &real(&folder.join(written)), writes)?;
        }
        Ok(())
    }

    /// Each path as it was written, and whether the server may write there.
    pub(super) fn grants(&self) -> impl Iterator<Item = (&str, bool)> {
        let read = self.access.read.iter().map(|path| (path.as_str(), false));
        read.chain(self.access.write.iter().map(|path| (path.as_str(), true)))
    }

    /// `granted` is where `written` leads, with no link in it.
    pub(super) fn check_grant(&self, written: &str, granted: &Path, writes: bool) -> Result<()> {
        let read_only = self.read_only.iter().filter(|_| writes);
        for protected in self.private.iter().chain(read_only) {
            let place = real(protected);
            // Whoever can replace a link on the way chooses the file that the host reads.
            let redirects = || {
                links_to(protected)
                    .iter()
                    .any(|link| link.starts_with(granted))
            };
            if place.starts_with(granted) || granted.starts_with(&place) || (writes && redirects())
            {
                bail!(
                    "its sandbox would let it {} `{written}`, which reaches fofa-mcp's own {}. \
                     Grant a folder apart from that",
                    if writes { "write" } else { "read" },
                    protected.display()
                );
            }
        }
        Ok(())
    }
}

/// Where `path` leads, or would lead once it is made.
fn real(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let place = location(&path);
        match (place.read_link(), place.parent()) {
            (Ok(target), Some(folder)) => path = folder.join(target),
            _ => return place,
        }
    }
    path
}

/// Where the last name of `path` itself is, even if it is a link.
fn location(path: &Path) -> PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => {
            let folder = parent.canonicalize().unwrap_or_else(|_| location(parent));
            folder.join(name)
        }
        _ => path.canonicalize().unwrap_or_else(|_| path.to_owned()),
    }
}

/// The location of each link that is followed on the way to `path`.
fn links_to(path: &Path) -> Vec<PathBuf> {
    let mut links = Vec::new();
    let mut pending = vec![path.to_owned()];
    while let Some(path) = pending.pop() {
        for place in path.ancestors().map(location) {
            if let (Ok(target), Some(folder), false) =
                (place.read_link(), place.parent(), links.contains(&place))
            {
                pending.push(folder.join(target));
                links.push(place);
            }
        }
    }
    links
}
