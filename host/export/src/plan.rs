//! What an export is to fetch, and from where it starts. Nothing here asks FOFA.

use fofa_api::{BulkSearch, FofaProvider};
use fofa_base::{ErrorKind, Failure, text};
use fofa_table::{Format, MAX_SHEET_ROWS};
use serde_json::{Value, json};

use super::checkpoint::Checkpoint;
use super::claim::Claim;
use super::dedupe::Dedupe;
use super::{DEFAULT_LIMIT, Job, storage_failure};

#[derive(Default)]
pub struct ExportPlan {
    /// There are no columns until the first page, if the policy cannot tell them beforehand.
    pub columns: Vec<String>,
    pub dedupe: Dedupe,
    /// The query, the fields and `full` that the policy sends, for each of the job's queries.
    searches: Vec<[Value; 3]>,
    /// Item `n` stands for the export once `n` queries have been begun. Those after them play no
    /// part, so a list can be resumed after fixing a line that FOFA refused.
    identities: Vec<String>,
    /// The fingerprints of the guards in force.
    guards: Vec<String>,
}

impl ExportPlan {
    pub async fn of(job: &Job, fofa: &FofaProvider) -> Result<Self, Failure> {
        let guards = fofa.policy().guards().iter();
        let mut plan = Self {
            guards: guards.map(|guard| guard.fingerprint()).collect(),
            ..Self::default()
        };
        let mut columns = None;
        for query in &job.queries {
            let prepared = BulkSearch::prepare(fofa, &job.search_arguments(query)).await;
            let prepared = prepared.map_err(|failure| query.blame(failure))?;
            if plan.searches.is_empty() {
                columns = prepared.columns().await?;
            }
            let fields = prepared.asked_fields().to_vec();
            let search = prepared.search;
            plan.searches
                .push([search.query.into(), fields.into(), search.full.into()]);
        }
        if let Some(columns) = columns {
            plan.set_columns(job, columns)?;
        }
        Ok(plan)
    }

    fn set_columns(&mut self, job: &Job, columns: Vec<String>) -> Result<(), Failure> {
        if columns.is_empty() {
            return Err(ErrorKind::PolicyDenied.because("The policy names no columns to export."));
        }
        self.dedupe.compare(job.dedupe_by(&columns)?, &columns)?;
        let layout = json!([columns, job.dedupe, job.format.extension()]);
        self.identities = vec![text::sha256(layout.to_string())];
        for [query, fields, full] in &self.searches {
            let link = json!([self.identities.last(), query, fields, full]);
            self.identities.push(text::sha256(link.to_string()));
        }
        self.columns = columns;
        Ok(())
    }

    /// Takes `columns` where the policy has not told them, and checks `checkpoint` against them.
    pub fn learn_columns(
        &mut self,
        job: &Job,
        columns: &[String],
        checkpoint: &Checkpoint,
    ) -> Result<(), Failure> {
        if !self.columns.is_empty() {
            return Ok(());
        }
        self.set_columns(job, columns.to_vec())?;
        self.check(checkpoint)
    }

    /// Records in `checkpoint` which export it belongs to.
    pub fn stamp(&self, checkpoint: &mut Checkpoint) {
        checkpoint.job = self.identity(checkpoint).cloned().unwrap_or_default();
        checkpoint.columns = self.columns.clone();
        checkpoint.guards = Some(self.guards.clone());
    }

    fn identity(&self, checkpoint: &Checkpoint) -> Option<&String> {
        self.identities.get(checkpoint.matches.len())
    }

    /// Checks that the rows so far belong in one file with those to come.
    fn check(&self, checkpoint: &Checkpoint) -> Result<(), Failure> {
        let is_blank = checkpoint.job.is_empty() && checkpoint.matches.is_empty();
        if is_blank || self.identity(checkpoint) == Some(&checkpoint.job) {
            return Ok(());
        }
        Err(ErrorKind::Storage.because(
            "That file was begun with another query, fields, dedupe, format, `full` or scope. \
             Resume it with the same ones, or export to another file.",
        ))
    }

    /// Rows that a guard has not seen must not end up in a file that is finished under it.
    fn check_guards(&self, checkpoint: &Checkpoint) -> Result<(), Failure> {
        let has_passed_all = |passed: &Vec<_>| self.guards.iter().all(|own| passed.contains(own));
        if checkpoint.counts.written == 0 || checkpoint.guards.as_ref().is_none_or(has_passed_all) {
            return Ok(());
        }
        Err(ErrorKind::Storage.because(
            "A guard was added or changed after that file was begun, and has not seen its rows. \
             Export to another file.",
        ))
    }

    /// `claim` is the hold on the job's file, if it has one.
    pub fn starting_point(
        &mut self,
        job: &Job,
        claim: Option<&Claim>,
    ) -> Result<Checkpoint, Failure> {
        let saved = claim.map(|claim| claim.checkpoint_to_resume(job.existing));
        let saved = saved.transpose().map_err(storage_failure)?.flatten();
        let mut checkpoint = Checkpoint::new(DEFAULT_LIMIT);
        if let Some((claim, saved)) = claim.zip(saved) {
            self.check_guards(&saved)?;
            if !saved.columns.is_empty() {
                self.learn_columns(job, &saved.columns, &saved)?;
            }
            // Without columns, the check waits for the next page, so there must be one.
            if !self.columns.is_empty() || saved.query_index >= job.queries.len() {
                self.check(&saved)?;
            }
            claim.verify(&saved, job.format).map_err(storage_failure)?;
            checkpoint = saved;
        }
        if !self.columns.is_empty() {
            self.stamp(&mut checkpoint);
        }
        checkpoint.limit = job.limit.unwrap_or(checkpoint.limit);
        if job.format == Format::Xlsx && checkpoint.limit > MAX_SHEET_ROWS {
            let max = MAX_SHEET_ROWS;
            return Err(ErrorKind::Storage.because(format!(
                "A sheet holds {max} rows. Lower the limit, or export to CSV."
            )));
        }
        Ok(checkpoint)
    }
}
