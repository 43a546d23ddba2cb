//! The feeds that the operator has fetched or imported. They belong to the home folder, so every topic
//! is judged by the same facts. Each file is replaced whole, and read anew by each call that needs it.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail, ensure};
use fofa_base::{files, text};
use fofa_software::{Dated, Exploit, Facts, Feed, Release};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

/// A change to [`Stored`] raises this, and keeps a way to read the old.
const FORMAT_VERSION: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
pub enum FeedKind {
    Kev,
    EndOfLife,
}

impl FeedKind {
    pub const ALL: [Self; 2] = [Self::Kev, Self::EndOfLife];

    pub fn of(feed: &Feed) -> Self {
        match feed {
            Feed::Kev(_) => Self::Kev,
            Feed::EndOfLife(_) => Self::EndOfLife,
        }
    }

    /// Its key in `[feeds]` and in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Kev => "kev",
            Self::EndOfLife => "endoflife",
        }
    }
}

/// A feed's file. This is a stored format.
#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    as_of: String,
    entries: Vec<T>,
}

/// Which of a feed's facts are in use.
#[derive(Serialize)]
pub struct FeedState {
    pub feed: &'static str,
    pub date: String,
    /// `built-in` or `stored`.
    pub source: &'static str,
    /// The date and the number of entries of the stored feed, whether or not it is the newer.
    pub stored_date: Option<String>,
    pub stored_entries: Option<usize>,
    /// Why the stored feed cannot be read.
    pub problem: Option<String>,
}

#[derive(Clone)]
pub struct FeedStore {
    folder: PathBuf,
}

impl FeedStore {
    pub fn in_data_folder(data_folder: &Path) -> Self {
        Self {
            folder: data_folder.join("feeds"),
        }
    }

    pub fn exploits(&self) -> Result<Option<Dated<Exploit>>> {
        self.read(FeedKind::Kev)
    }

    pub fn releases(&self) -> Result<Option<Dated<Release>>> {
        self.read(FeedKind::EndOfLife)
    }

    pub fn state(&self, kind: FeedKind) -> FeedState {
        let built_in = Facts::built_in();
        let (built_in_date, stored) = match kind {
            FeedKind::Kev => (built_in.exploits_as_of, self.exploits().map(size_of_feed)),
            FeedKind::EndOfLife => (built_in.releases_as_of, self.releases().map(size_of_feed)),
        };
        let problem = stored.as_ref().err().map(|error| format!("{error:#}"));
        let (stored_date, stored_entries) = stored.unwrap_or_default().unzip();
        let newer = stored_date.clone().filter(|date| *date >= built_in_date);
        FeedState {
            feed: kind.name(),
            source: if newer.is_some() {
                "stored"
            } else {
                "built-in"
            },
            date: newer.unwrap_or(built_in_date),
            stored_date,
            stored_entries,
            problem,
        }
    }

    /// Replaces the stored feed of this kind, unless that is newer.
    pub fn save(&self, feed: Feed) -> Result<()> {
        let kind = FeedKind::of(&feed);
        match feed {
            Feed::Kev(exploits) => self.write(kind, exploits),
            Feed::EndOfLife(releases) => self.write(kind, releases),
        }
    }

    fn path(&self, kind: FeedKind) -> PathBuf {
        self.folder.join(kind.name()).with_extension("json")
    }

    fn write<T: Serialize>(&self, kind: FeedKind, feed: Dated<T>) -> Result<()> {
        let path = self.path(kind);
        let mut folder = fs::DirBuilder::new();
        // The first of these folders may be the data folder, which is private.
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folder, 0o700);
        let made = folder.recursive(true).create(&self.folder);
        made.with_context(|| format!("cannot make {}", self.folder.display()))?;
        let _lock = files::lock(&path)?;
        let now = humantime::format_rfc3339(SystemTime::now()).to_string();
        // A stored feed whose date has not come yet must not keep out every true one.
        if let Ok(Some(stored)) = self.read::<IgnoredAny>(kind)
            && feed.as_of < stored.as_of
            && stored.as_of < now
        {
            bail!(
                "it is of {}, and the stored one of {}. To go back, delete {}",
                feed.as_of,
                stored.as_of,
                path.display()
            );
        }
        let stored = Stored {
            version: FORMAT_VERSION,
            as_of: feed.as_of,
            entries: feed.entries,
        };
        files::replace(&path, &serde_json::to_vec(&stored)?)
    }

    /// The error names no path, since a team's clients see it.
    fn read<T: DeserializeOwned>(&self, kind: FeedKind) -> Result<Option<Dated<T>>> {
        let json = match text::read_file(&self.path(kind)) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            json => json.context("it cannot be read")?,
        };
        let stored: Stored<T> = serde_json::from_str(&json).ok().context("it is damaged")?;
        ensure!(
            stored.version <= FORMAT_VERSION,
            "a later fofa-mcp saved it"
        );
        Ok(Some(Dated {
            as_of: stored.as_of,
            entries: stored.entries,
        }))
    }
}

fn size_of_feed<T>(feed: Option<Dated<T>>) -> Option<(String, usize)> {
    feed.map(|feed| (feed.as_of, feed.entries.len()))
}
