//! Where an export's rows go: to stdout, or to a file with a checkpoint after each page.

use std::fs::{self, File};
use std::io;

use anyhow::{Context, Result};
use fofa_base::output;
use fofa_screen::hidden;

use super::checkpoint::Checkpoint;
use super::claim::Claim;
use super::dedupe::Dedupe;
use super::format::{Format, Row};
use super::journal::Journal;
use super::{Job, xlsx};

pub struct Sink {
    format: Format,
    columns: Vec<String>,
    /// The header, until it has been written.
    unwritten: Vec<u8>,
    /// An export to stdout has no files.
    files: Option<Files>,
}

struct Files {
    rows: Journal,
    seen: Journal,
    claim: Claim,
}

impl Sink {
    /// Once this returns, the file is known to be writable.
    pub fn open(
        job: &Job,
        claim: Option<Claim>,
        columns: Vec<String>,
        checkpoint: &mut Checkpoint,
        dedupe: &mut Dedupe,
    ) -> Result<Self> {
        let files = claim.map(|claim| Files::open(claim, job, checkpoint, dedupe));
        let mut sink = Self {
            format: job.format,
            columns,
            unwritten: Vec::new(),
            files: files.transpose()?,
        };
        if checkpoint.rows.bytes == 0 {
            sink.unwritten = job.format.opening(&sink.columns, sink.files.is_some())?;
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
        let cannot = || format!("cannot write {}", files.claim.path.display());
        checkpoint.rows = files.rows.append(&bytes).with_context(cannot)?;
        if !seen.is_empty() {
            checkpoint.seen = files.seen.append(seen).with_context(cannot)?;
        }
        checkpoint.save(&files.claim.checkpoint_path())
    }

    /// Makes the file readable as it stands. `is_final` gives up the means to resume.
    pub fn close(self, checkpoint: &Checkpoint, is_final: bool) -> Result<()> {
        let Some(claim) = self.files.map(|files| files.claim) else {
            return Ok(());
        };
        let rows_path = claim.rows_path(self.format);
        // A failed write may have left part of a page behind.
        Journal::open(&rows_path, &checkpoint.rows)?;
        // The last page may have cost something and brought nothing.
        checkpoint.save(&claim.checkpoint_path())?;
        if self.format == Format::Xlsx {
            xlsx::convert(&rows_path, &self.columns, &claim.path).with_context(|| {
                let (workbook, kept) = (claim.path.display(), rows_path.display());
                format!("the rows are kept in {kept}, but {workbook} cannot be made of them")
            })?;
        }
        if is_final { claim.clear() } else { Ok(()) }
    }

    /// Removes an export that failed before its first page, so that a second try need not be forced.
    pub fn discard(self) {
        if let Some(claim) = self.files.map(|files| files.claim) {
            // The failure that led here is the one to report.
            let _ = (fs::remove_file(&claim.path), claim.clear());
        }
    }
}

impl Files {
    fn open(claim: Claim, job: &Job, checkpoint: &Checkpoint, dedupe: &mut Dedupe) -> Result<Self> {
        // Another program may have made the file while FOFA was asked for the allowance.
        claim.checkpoint_to_resume(job.existing)?;
        // Before the file exists, so that no kill leaves a file that cannot be resumed.
        checkpoint.save(&claim.checkpoint_path())?;
        let made = File::options().append(true).create(true).open(&claim.path);
        made.with_context(|| format!("cannot write {}", claim.path.display()))?;
        let rows = Journal::open(&claim.rows_path(job.format), &checkpoint.rows)?;
        let seen = Journal::open(&claim.seen_path(), &checkpoint.seen)?;
        dedupe.restore(&fs::read(claim.seen_path())?);
        Ok(Self { rows, seen, claim })
    }
}

/// A terminal gets hidden characters spelt out.
pub fn write_stdout(bytes: &[u8]) -> io::Result<()> {
    match output::is_stdout_a_terminal() {
        true => output::stdout(hidden::escape(&String::from_utf8_lossy(bytes)).as_bytes()),
        false => output::stdout(bytes),
    }
}
