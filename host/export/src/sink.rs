//! Where an export's rows go. Beside a file stands the folder `FILE.resume`, for as long as there
//! is anything to resume.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use fofa_base::output;
use fofa_screen::hidden;

use super::checkpoint::Checkpoint;
use super::dedupe::Dedupe;
use super::format::{Format, Row};
use super::journal::Journal;
use super::{Existing, Job, xlsx};

const CHECKPOINT: &str = "checkpoint.json";
const SEEN: &str = "seen";
const SPOOL: &str = "spool.jsonl";
const LOCK: &str = "lock";

/// Without it, Excel reads a CSV file in the system's code page and garbles Chinese.
const UTF8_BOM: &[u8] = "\u{feff}".as_bytes();

pub struct Sink {
    format: Format,
    columns: Vec<String>,
    /// The header, until it has been written.
    unwritten: Vec<u8>,
    /// An export to stdout has no files.
    files: Option<Files>,
}

struct Files {
    path: PathBuf,
    rows: Journal,
    seen: Journal,
    /// The lock keeps a second export out, until this one ends in any way.
    _lock: File,
}

fn state_folder(path: &Path) -> PathBuf {
    path.with_added_extension("resume")
}

/// The checkpoint to go on from, if any. It changes nothing.
pub fn checkpoint_to_resume(job: &Job) -> Result<Option<Checkpoint>> {
    let Some(path) = &job.path else {
        return Ok(None);
    };
    let shown = path.display();
    let saved_at = state_folder(path).join(CHECKPOINT);
    let saved = match job.existing {
        Existing::Resume => Checkpoint::load(&saved_at)?,
        Existing::Refuse | Existing::Replace => None,
    };
    let Ok(metadata) = path.symlink_metadata() else {
        return Ok(saved);
    };
    ensure!(
        metadata.is_file(),
        "{shown} is not an ordinary file. Choose another name."
    );
    match job.existing {
        Existing::Refuse if saved_at.exists() => {
            bail!("{shown} holds an export that can be resumed. Resume it, or choose another name.")
        }
        Existing::Refuse => bail!("{shown} exists already. Choose another name."),
        Existing::Resume if saved.is_none() => {
            bail!("{shown} has no checkpoint: its export has finished, or it is not an export.")
        }
        Existing::Resume | Existing::Replace => Ok(saved),
    }
}

impl Sink {
    /// Once this returns, the file is known to be writable.
    pub fn open(
        job: &Job,
        columns: Vec<String>,
        checkpoint: &mut Checkpoint,
        dedupe: &mut Dedupe,
    ) -> Result<Self> {
        // Again: the file may have appeared while FOFA was asked for the allowance.
        checkpoint_to_resume(job)?;
        let files = job
            .path
            .as_deref()
            .map(|path| Files::open(path, job.format, checkpoint, dedupe));
        let mut sink = Self {
            format: job.format,
            columns,
            unwritten: Vec::new(),
            files: files.transpose()?,
        };
        if checkpoint.rows.bytes == 0 {
            let bom = if sink.files.is_some() && job.format == Format::Csv {
                UTF8_BOM
            } else {
                &[]
            };
            sink.unwritten = [bom, &job.format.header(&sink.columns)?].concat();
        }
        // On stdout it waits for the first page, so that a failed export prints nothing.
        if sink.files.is_some() {
            sink.commit(&[], &[], checkpoint)?;
        }
        Ok(sink)
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// Stores `rows`, and then `checkpoint`, which must describe the export as it is after them.
    pub fn commit(&mut self, rows: &[Row], seen: &[u8], checkpoint: &mut Checkpoint) -> Result<()> {
        let mut bytes = std::mem::take(&mut self.unwritten);
        bytes.extend(self.format.encode(&self.columns, rows)?);
        let Some(files) = &mut self.files else {
            return Ok(write_stdout(&bytes)?);
        };
        let cannot = || format!("cannot write {}", files.path.display());
        checkpoint.rows = files.rows.append(&bytes).with_context(cannot)?;
        if !seen.is_empty() {
            checkpoint.seen = files.seen.append(seen).with_context(cannot)?;
        }
        checkpoint.save(&state_folder(&files.path).join(CHECKPOINT))
    }

    /// Makes the file readable as it stands. `is_final` gives up the means to resume.
    pub fn close(self, checkpoint: &Checkpoint, is_final: bool) -> Result<()> {
        let Some(files) = self.files else {
            return Ok(());
        };
        let (path, folder) = (files.path.clone(), state_folder(&files.path));
        // A failed write may have left part of a page behind.
        Journal::open(&rows_path(&path, self.format), &checkpoint.rows)?;
        if self.format == Format::Xlsx {
            let converted = xlsx::convert(&folder.join(SPOOL), &self.columns, &path);
            converted.with_context(|| format!("cannot write {}", path.display()))?;
        }
        drop(files);
        if is_final {
            // First, so that no checkpoint outlives the files that it describes.
            fs::remove_file(folder.join(CHECKPOINT))?;
            fs::remove_dir_all(folder)?;
        }
        Ok(())
    }

    /// Removes an export that failed before its first page, so that a second try need not be forced.
    pub fn discard(self) {
        if let Some(path) = self.files.map(|files| files.path) {
            // The failure that led here is the one to report.
            let _ = (
                fs::remove_file(&path),
                fs::remove_dir_all(state_folder(&path)),
            );
        }
    }
}

impl Files {
    fn open(
        path: &Path,
        format: Format,
        checkpoint: &Checkpoint,
        dedupe: &mut Dedupe,
    ) -> Result<Self> {
        let cannot = || format!("cannot write {}", path.display());
        let folder = state_folder(path);
        if !folder.is_dir() {
            fs::create_dir(&folder).with_context(cannot)?;
        }
        let lock = File::create(folder.join(LOCK)).with_context(cannot)?;
        ensure!(
            lock.try_lock().is_ok(),
            "another export is writing {}",
            path.display()
        );
        // Before the file exists, so that no kill leaves a file that cannot be resumed.
        checkpoint.save(&folder.join(CHECKPOINT))?;
        File::options()
            .append(true)
            .create(true)
            .open(path)
            .with_context(cannot)?;
        let files = Self {
            rows: Journal::open(&rows_path(path, format), &checkpoint.rows)?,
            seen: Journal::open(&folder.join(SEEN), &checkpoint.seen)?,
            path: path.to_owned(),
            _lock: lock,
        };
        dedupe.restore(&fs::read(folder.join(SEEN))?);
        Ok(files)
    }
}

fn rows_path(path: &Path, format: Format) -> PathBuf {
    match format {
        Format::Xlsx => state_folder(path).join(SPOOL),
        Format::Csv | Format::Jsonl => path.to_owned(),
    }
}

fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    match output::is_stdout_a_terminal() {
        true => output::stdout(hidden::escape(&String::from_utf8_lossy(bytes)).as_bytes()),
        false => output::stdout(bytes),
    }
}
