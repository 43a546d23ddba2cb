//! An export from start to end. All that is free comes first: the policy's word on each query,
//! the hold on the file, the account's allowance, and opening the file.

use std::io;
use std::time::Duration;

use fofa_api::{Bulk, BulkPage, FofaProvider, Place, Spent};
use fofa_base::sync::blocking_in_place;
use fofa_base::{Answer, Call, Failure, Progress, text};
use serde_json::Value;

use super::Row;
use super::checkpoint::Checkpoint;
use super::claim::Claim;
use super::dedupe::Dedupe;
use super::plan::ExportPlan;
use super::report::{Notes, Stop};
use super::sink::Sink;
use super::{Job, storage_failure};

/// After Ctrl-C, the page in flight gets this long to land: it may be paid for already.
const GRACE: Duration = Duration::from_secs(3);

pub async fn run(job: &Job, fofa: &FofaProvider, call: &Call) -> Result<Answer, Failure> {
    let plan = unless_stopped(job, ExportPlan::of(job, fofa)).await?;
    let mut dedupe = Dedupe::new(job.dedupe_by(&plan.columns)?, &plan.columns)?;
    let claim = job.path.as_deref().map(Claim::take);
    let claim = claim.transpose().map_err(storage_failure)?;
    let mut checkpoint = plan.starting_point(job, claim.as_ref())?;
    let position = checkpoint.position.as_ref();
    let cursor = position.and_then(|position| position.cursor.as_ref());
    let asked = fofa.bulk(
        call.principal(),
        cursor.map(|cursor| cursor.account.as_str()),
        checkpoint.counts.fpoints > 0,
    );
    let bulk = unless_stopped(job, asked).await?;
    let sink = blocking_in_place(|| {
        Sink::open(
            job,
            claim,
            plan.columns.clone(),
            &mut checkpoint,
            &mut dedupe,
        )
    })
    .map_err(storage_failure)?;

    let mut export = Export {
        job,
        plan: &plan,
        call,
        bulk,
        sink,
        dedupe,
        checkpoint,
        notes: Notes::default(),
        unanswered: 0,
    };
    let stop = export.pages().await;
    export.add_own_warnings();
    export.end(stop).await
}

async fn unless_stopped<T>(
    job: &Job,
    work: impl Future<Output = Result<T, Failure>>,
) -> Result<T, Failure> {
    let result = job.stop.run_until_cancelled(work).await;
    result.unwrap_or_else(|| Err(Failure::cancelled()))
}

struct Export<'a> {
    job: &'a Job,
    plan: &'a ExportPlan<'a>,
    call: &'a Call,
    bulk: Bulk,
    sink: Sink,
    dedupe: Dedupe,
    checkpoint: Checkpoint,
    notes: Notes,
    /// This run's requests that brought no readable reply.
    unanswered: u64,
}

impl Export<'_> {
    async fn pages(&mut self) -> Stop {
        while let Some(search) = self.plan.searches.get(self.checkpoint.query_index) {
            let at = &self.checkpoint;
            if at.counts.fetched >= at.limit {
                return Stop::Limit;
            }
            if self.job.stop.is_cancelled() {
                return Stop::Interrupted;
            }
            let query = &self.job.queries[at.query_index];
            let place = Place {
                position: at.position.clone(),
                total: at.matches.get(at.query_index).copied().flatten(),
                rows_wanted: at.rows_wanted(),
            };
            let out_of_grace = async {
                self.job.stop.cancelled().await;
                tokio::time::sleep(GRACE).await;
            };
            let fetched = tokio::select! {
                page = self.bulk.page(search, &place) => {
                    page.map_err(|failure| Stop::Failed(query.blame(failure)))
                }
                () = out_of_grace => Err(Stop::Interrupted),
            };
            self.count_cost();
            let stored = fetched.and_then(|page| {
                blocking_in_place(|| self.store(page, query.line)).map_err(stop_for)
            });
            if let Err(stop) = stored {
                return stop;
            }
        }
        if self.checkpoint.counts.cut_short > 0 {
            return Stop::RowsWithheld;
        }
        Stop::NoMoreResults
    }

    /// A page's cost counts whether or not its rows are then saved.
    fn count_cost(&mut self) {
        let spent = self.bulk.take_spent();
        let counts = &mut self.checkpoint.counts;
        counts.requests = counts.requests.saturating_add(spent.requests);
        counts.fpoints = counts.fpoints.saturating_add(spent.fpoints);
        self.unanswered += spent.unanswered;
        self.call.note(|trace| {
            trace.rows.get_or_insert(0);
            trace.account = Some(self.bulk.account().to_owned());
            trace.fpoints = trace.fpoints.saturating_add(spent.fpoints);
        });
    }

    /// The checkpoint moves only once the page's rows are safe.
    fn store(&mut self, page: BulkPage, line: Option<usize>) -> anyhow::Result<()> {
        let mut next = self.checkpoint.clone();
        let mut kept = rows_of(page.output.data.parse(), self.sink.columns());
        let new = next.advance(&page, kept.len());
        let mut rows: Vec<Row> = kept.drain(new.clone()).collect();
        rows.retain(|row| self.dedupe.is_new(row) && self.job.format.has_line_for(row));
        let counts = &mut next.counts;
        counts.duplicates = (counts.duplicates).saturating_add((new.len() - rows.len()) as u64);
        counts.written = counts.written.saturating_add(rows.len() as u64);
        next.job = self.plan.identity(next.matches.len());
        self.sink
            .commit(&rows, &self.dedupe.take_unsaved(), &mut next)?;

        let warnings = &mut self.notes.warnings;
        if next.position.is_none() && page.is_cut_short() {
            warnings.add_withheld(&page, line);
        }
        for warning in page.output.warnings {
            warnings.add_from_policy(warning, line);
        }
        self.call
            .note(|trace| *trace.rows.get_or_insert(0) += page.fetched + page.discarded);
        self.notes.sample(self.sink.columns(), &rows);
        self.call.report(Progress {
            done: next.counts.fetched,
            total: next
                .total_matches()
                .min(next.limit)
                .max(next.counts.fetched),
        });
        self.checkpoint = next;
        Ok(())
    }

    fn add_own_warnings(&mut self) {
        let warnings = &mut self.notes.warnings;
        for warning in self.bulk.warnings() {
            warnings.add(warning);
        }
        if self.unanswered > 0 {
            warnings.add(format!(
                "{} request(s) brought no readable reply, and may have used quota. The cost has \
                 only the F-points that were seen to leave the balance.",
                self.unanswered
            ));
        }
    }

    /// Closes the file. Once a page has been saved, even a failure ends with the totals.
    async fn end(mut self, mut stop: Stop) -> Result<Answer, Failure> {
        let (sink, checkpoint) = (self.sink, self.checkpoint.clone());
        // There is nothing of this export to resume, and the file is not its to close.
        if sink.is_waiting_to_replace() && matches!(stop, Stop::Interrupted) {
            stop = Stop::Failed(Failure::cancelled());
        }
        if checkpoint.matches.is_empty()
            && let Stop::Failed(failure) = stop
        {
            sink.discard();
            let spent = Spent {
                requests: checkpoint.counts.requests,
                fpoints: checkpoint.counts.fpoints,
                ..Spent::default()
            };
            return Err(spent.added_to(failure));
        }
        let is_final = matches!(stop, Stop::NoMoreResults);
        let closed = tokio::task::spawn_blocking(move || sink.close(&checkpoint, is_final)).await;
        if let Err(error) = closed.unwrap_or_else(|error| Err(error.into())) {
            let failure = storage_failure(error);
            match stop {
                Stop::Failed(_) => self.notes.warnings.add(failure.shown_message()),
                _ => stop = Stop::Failed(failure),
            }
        }
        let columns = &self.plan.columns;
        Ok((self.notes).into_answer(self.job, columns, &self.checkpoint, &stop))
    }
}

fn stop_for(error: anyhow::Error) -> Stop {
    match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(io::ErrorKind::BrokenPipe) => Stop::ClosedPipe,
        _ => Stop::Failed(storage_failure(error)),
    }
}

fn rows_of(data: Value, columns: &[String]) -> Vec<Row> {
    let Value::Array(rows) = data else {
        return Vec::new();
    };
    rows.iter().map(|row| text::cells(row, columns)).collect()
}
