//! What an export says when it ends.

use fofa_base::json::members;
use fofa_base::{Answer, Cost, Data, ErrorKind, Failure, text};
use serde_json::{Map, Value, json};

use super::Job;
use super::checkpoint::Checkpoint;
use super::format::Row;

/// A sample of this size shows a model what the rows are like, at little cost to its context.
const SAMPLE_ROWS: usize = 3;
const SAMPLE_CELL_CHARS: usize = 200;

/// A policy may word a warning anew for every page.
const MAX_WARNINGS: usize = 10;

/// Past this many requests, a fresh start in large pages is the better way on.
const MANY_REQUESTS: u64 = 100;

pub enum Stop {
    NoMoreResults,
    Limit,
    Interrupted,
    /// The reader of stdout has gone.
    ClosedPipe,
    Failed(Failure),
}

impl Stop {
    fn name(&self) -> &'static str {
        match self {
            Self::NoMoreResults => "no_more_results",
            Self::Limit => "limit",
            Self::Interrupted => "interrupted",
            Self::ClosedPipe => "closed_pipe",
            Self::Failed(failure) if failure.kind == ErrorKind::PolicyDenied => "budget",
            Self::Failed(_) => "error",
        }
    }
}

/// What this run has come across.
#[derive(Default)]
pub struct Notes {
    sample: Vec<Map<String, Value>>,
    warnings: Vec<String>,
}

impl Notes {
    pub fn warn(&mut self, warning: String) {
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    pub fn sample(&mut self, columns: &[String], rows: &[Row]) {
        for row in rows.iter().take(SAMPLE_ROWS - self.sample.len()) {
            let cells = row
                .iter()
                .map(|cell| text::harmless(cell, SAMPLE_CELL_CHARS).into());
            self.sample
                .push(columns.iter().cloned().zip(cells).collect());
        }
    }

    pub fn into_answer(
        mut self,
        job: &Job,
        columns: &[String],
        checkpoint: &Checkpoint,
        stop: &Stop,
    ) -> Answer {
        let counts = checkpoint.counts;
        let can_resume = job.path.is_some()
            && match stop {
                Stop::NoMoreResults => false,
                Stop::Failed(failure) => failure.kind != ErrorKind::Pagination,
                _ => true,
            };
        if can_resume && let Some(size) = cramped_page_size(job, checkpoint) {
            self.warnings.push(format!(
                "Resuming keeps pages of {size} rows. For many more rows, a new export takes far \
                 fewer requests."
            ));
        }
        let mut summary = json!({
            "matches": checkpoint.total_matches(),
            "rows_fetched": counts.fetched,
            "rows_written": counts.written,
            "duplicates": counts.duplicates,
            "dropped_by_policy": counts.dropped,
            "requests": counts.requests,
            "stopped_reason": stop.name(),
            "can_resume": can_resume,
        });
        if let Stop::Failed(failure) = stop {
            summary["stopped_by"] = json!({"type": failure.kind, "message": explain(failure)});
        }
        Answer {
            summary: Some(members(summary)),
            cost: Some(Cost {
                consumed_fpoint: counts.fpoints,
                required_fpoints: None,
            }),
            warnings: self.warnings,
            data: Data::Tree(self.sample.into()),
            ..Answer::with_details(json!({
                "path": job.path.as_ref().map(|path| path.to_string_lossy()),
                "format": job.format.extension(),
                "fields": columns,
            }))
        }
    }
}

/// A low limit or budget makes pages small, and a search keeps the size that it began with.
fn cramped_page_size(job: &Job, checkpoint: &Checkpoint) -> Option<u32> {
    let position = checkpoint.position.as_ref()?;
    let matches = checkpoint.matches.last().copied().flatten()?;
    let is_small = position.size < job.page_size / 10;
    let is_far =
        matches.saturating_sub(position.rows_before) > u64::from(position.size) * MANY_REQUESTS;
    (is_small && is_far).then_some(position.size)
}

fn explain(failure: &Failure) -> String {
    let message = failure.shown_message();
    match failure.kind {
        ErrorKind::Pagination => format!(
            "{message} This export cannot be resumed, but the rows written so far are sound. To \
             go on, export again to another file. FOFA gives the newest rows first, so adding \
             before=\"YYYY-MM-DD\" to the query spares those that you have."
        ),
        _ => message,
    }
}
