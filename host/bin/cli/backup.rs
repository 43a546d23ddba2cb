//! `fofa-mcp backup`: the home's rules and data in one archive, which `tar` unpacks into a new home.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::Compression;
use flate2::write::GzEncoder;
use fofa_base::{agent_files, files};
use fofa_gate::config::{Config, ConfigFile, home};
use tar::{EntryType, Header};
use tempfile::{NamedTempFile, TempDir};

use super::args::Global;
use super::exit::Exit;
use super::{launch, output};

/// The ends of the names of what can be made again, or belongs to a process that is running.
const TRANSIENT: [&str; 10] = [
    ".view",
    ".removed",
    "lock",
    "-wal",
    "-shm",
    "-journal",
    "draft",
    "attempt.json",
    ".resume",
    ".tmp",
];

const AUDIT_FROM_ELSEWHERE: &str = "audit-from-elsewhere.sqlite3";

/// The audit has every query, so what is unpacked is its owner's alone.
const FILE_MODE: u32 = 0o600;
const FOLDER_MODE: u32 = 0o700;

struct Archive<W: Write> {
    builder: tar::Builder<W>,
    /// Each database is copied here first.
    scratch: TempDir,
    files: usize,
    folders: BTreeSet<PathBuf>,
}

pub async fn run(global: &Global, path: &Path) -> Result<Exit> {
    let config = launch::config(global).await?;
    let file = launch::file_or_default(&config, "The files that it names are left out.");
    ensure!(
        !path.exists(),
        "{} exists already. Choose another name",
        path.display()
    );
    let (count, warnings) = write(&config, &file, path)
        .with_context(|| format!("cannot back up to {}", path.display()))?;
    output::note(&format!(
        "{count} files written to {}. The key is not among them, nor .env's other settings, TLS files or exports.",
        path.display()
    ));
    for warning in warnings {
        output::remark("warning", &warning);
    }
    Ok(Exit::Success)
}

/// Gives the number of files, and a warning for each that lies outside the home.
fn write(config: &Config, file: &ConfigFile, path: &Path) -> Result<(usize, Vec<String>)> {
    let home = home::find()?;
    let audit = config.audit_path(file);
    ensure!(
        config.data_folder.exists() || config.file.path.exists() || audit.exists(),
        "{} holds nothing yet",
        home.display()
    );
    // Only its owner can read a temporary file, and so the archive.
    let draft = NamedTempFile::new_in(files::folder_of(path))?;
    let mut archive = Archive {
        builder: tar::Builder::new(GzEncoder::new(draft, Compression::fast())),
        scratch: TempDir::new_in(files::folder_of(path))?,
        files: 0,
        folders: BTreeSet::new(),
    };
    let name_of = |path: &Path| {
        let name = path.strip_prefix(&home).ok()?;
        name.iter()
            .all(|part| part != "..")
            .then(|| name.to_owned())
    };
    let is_database =
        |path: &PathBuf| *path == audit || path.extension().is_some_and(|it| it == "sqlite3");

    // Databases come first, so that no logbook speaks of a snapshot that is newer than the archive's.
    let mut databases: BTreeSet<_> = stored_below(&config.data_folder)?
        .into_iter()
        .filter(is_database)
        .collect();
    databases.extend(audit.exists().then(|| audit.clone()));
    let mut warnings = Vec::new();
    for database in databases {
        let name = name_of(&database).unwrap_or_else(|| {
            warnings.push(format!(
                "the audit is outside the home, and is archived as {AUDIT_FROM_ELSEWHERE}"
            ));
            AUDIT_FROM_ELSEWHERE.into()
        });
        archive
            .add_database(&database, &name)
            .with_context(|| database.display().to_string())?;
    }
    let mut others: BTreeSet<_> = stored_below(&config.data_folder)?
        .into_iter()
        .filter(|it| !is_database(it))
        .collect();
    others.extend([config.file.path.clone(), config.lockfile.clone()]);
    others.extend(file.component_paths().map(Path::to_owned));
    for other in others {
        match name_of(&other) {
            Some(name) => archive
                .add(&other, &name)
                .with_context(|| other.display().to_string())?,
            None => warnings.push(format!(
                "{} is outside the home, so keep a copy of it yourself",
                other.display()
            )),
        }
    }
    let count = archive.files;
    let draft = archive.builder.into_inner()?.finish()?;
    draft.as_file().sync_all()?;
    draft.persist_noclobber(path)?;
    Ok((count, warnings))
}

impl<W: Write> Archive<W> {
    fn add_database(&mut self, path: &Path, name: &Path) -> Result<()> {
        let copy = self.scratch.path().join("copy");
        match fofa_store::copy_database(path, &copy) {
            // Its inventory has been removed meanwhile.
            Err(_) if !path.exists() => return Ok(()),
            copied => copied?,
        }
        self.add(&copy, name)?;
        Ok(fs::remove_file(copy)?)
    }

    /// Every file but a database is only ever replaced whole, so one that is open cannot change.
    fn add(&mut self, path: &Path, name: &Path) -> io::Result<()> {
        let file = match File::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
            opened => opened?,
        };
        self.files += 1;
        let mut header = Header::new_gnu();
        header.set_metadata(&file.metadata()?);
        let above = name
            .ancestors()
            .skip(1)
            .filter(|folder| folder.file_name().is_some());
        for folder in Vec::from_iter(above).into_iter().rev() {
            if self.folders.insert(folder.to_owned()) {
                let mut header = header.clone();
                header.set_entry_type(EntryType::Directory);
                header.set_size(0);
                header.set_mode(FOLDER_MODE);
                self.builder.append_data(&mut header, folder, io::empty())?;
            }
        }
        header.set_mode(FILE_MODE);
        self.builder.append_data(&mut header, name, file)
    }
}

/// The files below a folder that are worth keeping. Exports and reports are not.
fn stored_below(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut stored = Vec::new();
    for entry in entries {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_transient = name.starts_with('.')
            || name.starts_with("scratch-")
            || TRANSIENT.iter().any(|end| name.ends_with(end));
        if is_transient || name == agent_files::FOLDER {
            continue;
        }
        if path.is_dir() {
            stored.extend(stored_below(&path)?);
        } else {
            stored.push(path);
        }
    }
    Ok(stored)
}
