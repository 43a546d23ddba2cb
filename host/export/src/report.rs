//! What an export says when it ends.

use fofa_base::json::members;
use fofa_base::{Answer, Cost, Data, ErrorKind, text};
use fofa_jobs::{Kind, Stop};
use serde_json::{Map, Value, json};

use super::Job;
use super::Row;
use super::checkpoint::Checkpoint;
use super::warnings::Warnings;

/// A sample of this size shows a model what the rows are like, at little cost to its context.
const SAMPLE_ROWS: usize = 3;
const SAMPLE_CELL_CHARS: usize = 200;

const CANNOT_RESUME: &str = "This export cannot be resumed, but the rows written so far are sound. To go on, export again \
    to another file. FOFA gives the newest rows first, so adding before=\"YYYY-MM-DD\" to the query \
    spares those that you have.";

pub const KIND: Kind = Kind {
    name: "export",
    command: "fofa-mcp export",
};

/// What this run has come across.
#[derive(Default)]
pub struct Notes {
    sample: Vec<Map<String, Value>>,
    pub warnings: Warnings,
}

impl Notes {
    pub fn sample(&mut self, columns: &[String], rows: &[Row]) {
        for row in rows.iter().take(SAMPLE_ROWS - self.sample.len()) {
            let cells = row
                .iter()
                .map(|cell| text::sanitize(cell, SAMPLE_CELL_CHARS).into());
            self.sample
                .push(columns.iter().cloned().zip(cells).collect());
        }
    }

    pub fn into_answer(self, job: &Job, checkpoint: &Checkpoint, stop: &Stop) -> Answer {
        let counts = checkpoint.counts;
        let can_resume = job.path.is_some()
            && match stop {
                Stop::Finished | Stop::RowsWithheld => false,
                Stop::Failed(failure) => failure.kind != ErrorKind::Pagination,
                _ => true,
            };
        let mut summary = json!({
            "matches": checkpoint.total_matches(),
            "rows_fetched": counts.fetched,
            "rows_written": counts.written,
            "duplicates": counts.duplicates,
            "dropped_by_policy": counts.dropped,
            "requests": counts.requests,
            "can_resume": can_resume,
        });
        if job.queries.len() > 1 || job.queries.iter().any(|query| query.line.is_some()) {
            // The matches are only those of the queries that have run, in whole or in part.
            summary["queries"] = json!({
                "listed": job.queries.len(),
                "run": checkpoint.matches.len(),
                "finished": checkpoint.query_index,
            });
        }
        let mut summary = members(summary);
        summary.extend(stop.summary(next_step(stop, can_resume)));
        if let Stop::Failed(failure) = stop
            && failure.kind == ErrorKind::Pagination
        {
            let message = format!("{} {CANNOT_RESUME}", failure.shown_message());
            summary["stopped_by"]["message"] = message.into();
        }
        Answer {
            summary: Some(summary),
            cost: Some(Cost {
                consumed_fpoint: counts.fpoints,
                required_fpoints: None,
            }),
            warnings: self.warnings.into_list(),
            data: Data::Tree(self.sample.into()),
            file: job.path.clone(),
            ..Answer::with_details(json!({
                "path": null,
                "format": job.format.extension(),
                "fields": checkpoint.columns,
            }))
        }
    }
}

fn next_step(stop: &Stop, can_resume: bool) -> Option<String> {
    let advice = stop.advice(KIND)?;
    Some(match stop {
        Stop::TimeLimit | Stop::RowsWithheld => advice,
        _ if can_resume => format!("{advice} To go on, give this `file` and `resume`."),
        _ => "Export again, to another file.".to_owned(),
    })
}
