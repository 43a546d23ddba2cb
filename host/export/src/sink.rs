//! Where an export's rows go: to stdout, or to a file with a checkpoint after each page.

use std::fs::{self, File};

use anyhow::{Context, Result};
use fofa_base::{files, output};
use fofa_table::{Format, spool_to_workbook};

use super::checkpoint::Checkpoint;
use super::claim::Claim;
use super::dedupe::Dedupe;
use super::journal::{Journal, Mark};
use super::{Existing, Job, Row};

pub struct Sink {
    format: Format,
    lacks_header: bool,
    /// An export to stdout has no files.
    files: Option<Files>,
}

struct Files {
    /// A forced export has none before its first page: what an earlier one left stays until then.
    journals: Option<Journals>,
    /// The checkpoint as it was when this run began.
    start: Checkpoint,
    is_forced: bool,
    claim: Claim,
}

struct Journals {
    rows: Journal,
    seen: Journal,
}

impl Sink {
    /// Once this returns, the file is known to be writable.
    pub fn open(
        job: &Job,
        claim: Option<Claim>,
        checkpoint: &mut Checkpoint,
        dedupe: &mut Dedupe,
    ) -> Result<Self> {
        let files = claim.map(|claim| Files::open(claim, job, checkpoint, dedupe));
        let mut sink = Self {
            format: job.format,
            lacks_header: checkpoint.rows.bytes == 0,
            files: files.transpose()?,
        };
        // Otherwise the header waits for the first page, so that a failed export prints and replaces nothing.
        if sink.files.is_some() && !sink.is_waiting_to_replace() {
            sink.commit(&[], &[], checkpoint)?;
        }
        Ok(sink)
    }

    /// Whether this is a forced export that has not touched its file yet.
    pub fn is_waiting_to_replace(&self) -> bool {
        (self.files.as_ref()).is_some_and(|files| files.journals.is_none())
    }

    /// Stores `rows`, and then `checkpoint`, which must describe the export as it is after them.
    pub fn commit(&mut self, rows: &[Row], seen: &[u8], checkpoint: &mut Checkpoint) -> Result<()> {
        let columns = &checkpoint.columns;
        let mut bytes = Vec::new();
        if !columns.is_empty() && std::mem::take(&mut self.lacks_header) {
            bytes = self.format.opening(columns, self.files.is_some())?;
        }
        bytes.extend(self.format.encode(columns, rows)?);
        let Some(files) = &mut self.files else {
            return Ok(output::stdout_escaped(&bytes)?);
        };
        let claim = &files.claim;
        let cannot = || format!("cannot write {}", claim.path.display());
        let journals = match &mut files.journals {
            Some(journals) => {
                checkpoint.rows = journals.rows.append(&bytes).with_context(cannot)?;
                journals
            }
            unopened @ None => {
                let replaced = replace_rows(claim, self.format, &files.start, &bytes);
                checkpoint.rows = replaced.with_context(cannot)?;
                unopened.insert(Journals::open(claim, self.format, checkpoint)?)
            }
        };
        if !seen.is_empty() {
            checkpoint.seen = journals.seen.append(seen).with_context(cannot)?;
        }
        checkpoint.save(&claim.checkpoint_path())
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
        if self.format == Format::Xlsx && !checkpoint.columns.is_empty() {
            spool_to_workbook(&rows_path, &checkpoint.columns, &claim.path).with_context(|| {
                let (workbook, kept) = (claim.path.display(), rows_path.display());
                format!("the rows are kept in {kept}, but {workbook} cannot be made of them")
            })?;
        }
        if is_final { claim.clear() } else { Ok(()) }
    }

    /// Removes an export that failed before its first page, so that a second try need not be forced.
    /// The file of a forced export may be an earlier one's, and stays.
    pub fn discard(self) {
        let Some(files) = self.files else {
            return;
        };
        // The failure that led here is the one to report.
        if files.is_forced {
            let _ = fs::remove_file(files.claim.first_page_path());
        } else {
            let _ = (fs::remove_file(&files.claim.path), files.claim.clear());
        }
    }
}

impl Files {
    fn open(claim: Claim, job: &Job, checkpoint: &Checkpoint, dedupe: &mut Dedupe) -> Result<Self> {
        // Another program may have made the file while FOFA was asked for the allowance.
        claim.checkpoint_to_resume(job.existing)?;
        if job.existing == Existing::Replace {
            if claim.path.exists() {
                let opened = File::options().append(true).open(&claim.path);
                opened.with_context(|| format!("cannot write {}", claim.path.display()))?;
            }
            return Ok(Self {
                journals: None,
                start: checkpoint.clone(),
                is_forced: true,
                claim,
            });
        }
        // Before the file exists, so that no kill leaves a file that cannot be resumed.
        checkpoint.save(&claim.checkpoint_path())?;
        let journals = Journals::open(&claim, job.format, checkpoint)?;
        dedupe.restore(&fs::read(claim.seen_path())?);
        Ok(Self {
            journals: Some(journals),
            start: checkpoint.clone(),
            is_forced: false,
            claim,
        })
    }
}

impl Journals {
    fn open(claim: &Claim, format: Format, checkpoint: &Checkpoint) -> Result<Self> {
        let made = File::options().append(true).create(true).open(&claim.path);
        made.with_context(|| format!("cannot write {}", claim.path.display()))?;
        Ok(Self {
            rows: Journal::open(&claim.rows_path(format), &checkpoint.rows)?,
            seen: Journal::open(&claim.seen_path(), &checkpoint.seen)?,
        })
    }
}

/// Puts `first_page` in the place of an earlier export's rows, once it is safe on the disk.
fn replace_rows(
    claim: &Claim,
    format: Format,
    start: &Checkpoint,
    first_page: &[u8],
) -> Result<Mark> {
    let draft = claim.first_page_path();
    let mut journal = Journal::open(&draft, &Mark::default())?;
    if let Ok(earlier) = fs::metadata(&claim.path) {
        files::copy_access(&earlier, &File::options().write(true).open(&draft)?);
    }
    let mark = journal.append(first_page)?;
    drop(journal);
    // Before the rename, so that no kill leaves one page that passes for a finished export.
    start.save(&claim.checkpoint_path())?;
    fs::rename(&draft, claim.rows_path(format))?;
    Ok(mark)
}
