//! What an export is to fetch, and from where it starts. Nothing here asks FOFA.

use fofa_api::{BulkSearch, FofaProvider};
use fofa_base::{ErrorKind, Failure, text};
use fofa_table::{Format, MAX_SHEET_ROWS};
use serde_json::{Map, json};

use super::checkpoint::Checkpoint;
use super::claim::Claim;
use super::{DEFAULT_LIMIT, Job, storage_failure};

pub struct ExportPlan<'a> {
    /// There is one search for each of the job's queries.
    pub searches: Vec<BulkSearch<'a>>,
    pub columns: Vec<String>,
    /// Item `n` stands for the export once `n` queries have been begun. Those after them play no
    /// part, so a list can be resumed after fixing a line that FOFA refused.
    identities: Vec<String>,
}

impl<'a> ExportPlan<'a> {
    pub async fn of(job: &Job, fofa: &'a FofaProvider) -> Result<Self, Failure> {
        let mut searches = Vec::new();
        for query in &job.queries {
            let arguments = [
                ("query", json!(query.text)),
                ("size", json!(job.page_size)),
                ("fields", job.fields()),
                ("full", json!(job.full)),
                ("confirm", json!(job.confirm)),
            ];
            // A policy of the operator's own need not know the arguments that are not in use.
            let given: Map<_, _> = arguments
                .into_iter()
                .filter(|(_, value)| !value.is_null() && *value != false)
                .map(|(name, value)| (name.to_owned(), value))
                .collect();
            let prepared = BulkSearch::prepare(fofa, &given).await;
            searches.push(prepared.map_err(|failure| query.blame(failure))?);
        }
        let columns = match searches.first() {
            Some(search) => search.columns().await?,
            None => Vec::new(),
        };
        if columns.is_empty() {
            return Err(ErrorKind::PolicyDenied.because("The policy names no columns to export."));
        }
        let layout = json!([columns, job.dedupe, job.format.extension()]);
        let mut identities = vec![text::sha256(layout.to_string())];
        for BulkSearch { search, .. } in &searches {
            let link = json!([identities.last(), search.query, search.fields, search.full]);
            identities.push(text::sha256(link.to_string()));
        }
        Ok(Self {
            searches,
            columns,
            identities,
        })
    }

    /// The identity is empty, as no checkpoint's is, if there are fewer queries than that.
    pub fn identity(&self, queries_begun: usize) -> String {
        let found = self.identities.get(queries_begun);
        found.cloned().unwrap_or_default()
    }

    /// `claim` is the hold on the job's file, if it has one.
    pub fn starting_point(&self, job: &Job, claim: Option<&Claim>) -> Result<Checkpoint, Failure> {
        let saved = claim.map(|claim| claim.checkpoint_to_resume(job.existing));
        let saved = saved.transpose().map_err(storage_failure)?.flatten();
        let mut checkpoint = match claim.zip(saved) {
            None => Checkpoint::new(self.identity(0), DEFAULT_LIMIT),
            Some((claim, saved)) if saved.job == self.identity(saved.matches.len()) => {
                claim.verify(&saved, job.format).map_err(storage_failure)?;
                saved
            }
            Some(_) => {
                return Err(ErrorKind::Storage.because(
                    "That file was begun with another query, fields, dedupe, format, `full` or \
                     scope. Resume it with the same ones, or export to another file.",
                ));
            }
        };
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
