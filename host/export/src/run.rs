//! An export from start to end. All that is free comes first: the policy's word on each query,
//! the hold on the file, the account's allowance, and opening the file.

use std::io;
use std::time::Instant;

use async_trait::async_trait;
use fofa_api::{BulkPage, FofaProvider, Need, PageCursor, PageRequest, Pager, Spent};
use fofa_base::sync::blocking_in_place;
use fofa_base::{Answer, Call, ErrorKind, Failure, Progress};
use fofa_jobs::{Control, FofaPages, Kind, Next, Stop};

use super::checkpoint::Checkpoint;
use super::claim::Claim;
use super::plan::ExportPlan;
use super::report::{self, Notes};
use super::sink::Sink;
use super::{Job, storage_failure};

/// `call_digest` stands for the tool call that asked for the job, if one did.
pub async fn run(
    job: &Job,
    call_digest: Option<String>,
    fofa: &FofaProvider,
    call: &Call,
) -> Result<Answer, Failure> {
    let control = Control::new(&call.caller, fofa.job_timeout());
    let planned = control.unless_stopped(ExportPlan::of(job, fofa)).await;
    let mut plan = planned.map_err(Stop::into_failure)??;
    let claim = job.path.as_deref().map(Claim::take);
    let claim = claim.transpose().map_err(storage_failure)?;
    let mut checkpoint = plan.starting_point(job, claim.as_ref())?;

    let mut pager = Pager::new(checkpoint.counts.fpoints > 0);
    let connecting = pager.connect(fofa, call.principal(), checkpoint.position.as_ref());
    let started = Instant::now();
    match control.unless_stopped(connecting).await {
        Ok(connected) => connected?,
        // One more call would only wait again.
        Err(Stop::TimeLimit)
            if checkpoint.paused_call.is_some() && started.elapsed() > fofa.job_timeout() / 2 =>
        {
            return Err(ErrorKind::Network.because(
                "FOFA did not tell the account's allowance in time. Check the network and \
                 FOFA_API_BASE, then make the same call again.",
            ));
        }
        // The runner stops at once, and leaves an export that the same call goes on with.
        Err(Stop::TimeLimit) => {}
        Err(stop) => return Err(stop.into_failure()),
    }
    let sink = blocking_in_place(|| Sink::open(job, claim, &mut checkpoint, &mut plan.dedupe));
    let mut export = Export {
        job,
        plan,
        sink: sink.map_err(storage_failure)?,
        checkpoint,
        notes: Notes::default(),
        unanswered: 0,
        is_fetching: false,
    };

    let mut pages =
        FofaPages::new(fofa, format!("export {:?}", job.path), call, &control).with_pager(pager);
    let stop = fofa_jobs::run(&mut export, &mut pages, &control, call)
        .await
        .stop;
    export.add_warnings(pages.warnings().await);
    export.checkpoint.paused_call = call_digest.filter(|_| matches!(stop, Stop::TimeLimit));
    export.end(stop, &control).await
}

struct Export<'a> {
    job: &'a Job,
    plan: ExportPlan,
    sink: Sink,
    checkpoint: Checkpoint,
    notes: Notes,
    /// This run's requests that brought no readable reply.
    unanswered: u64,
    /// A page has been asked for and has not come, so a failure is its query's.
    is_fetching: bool,
}

#[async_trait]
impl fofa_jobs::Job for Export<'_> {
    const KIND: Kind = report::KIND;

    async fn next(&mut self) -> Result<Next, Stop> {
        let at = &self.checkpoint;
        let Some(query) = self.job.queries.get(at.query_index) else {
            if at.counts.cut_short > 0 {
                return Err(Stop::RowsWithheld);
            }
            return Ok(Next::Finished);
        };
        self.is_fetching = true;
        Ok(Next::Page(Box::new(PageRequest {
            arguments: self.job.search_arguments(query),
            cursor: PageCursor {
                position: at.position.clone(),
                total: at.matches.get(at.query_index).copied().flatten(),
                rows_wanted: at.rows_wanted(),
            },
            need: Need::Required,
        })))
    }

    fn add_cost(&mut self, spent: &Spent) {
        let counts = &mut self.checkpoint.counts;
        counts.requests = counts.requests.saturating_add(spent.requests);
        counts.fpoints = counts.fpoints.saturating_add(spent.fpoints);
        self.unanswered += spent.unanswered;
    }

    async fn save(&mut self, page: Option<BulkPage>) -> Result<(), Stop> {
        self.is_fetching = false;
        let page = page.ok_or(Stop::RowsWithheld)?;
        self.plan
            .learn_columns(self.job, &page.content.columns, &self.checkpoint)?;
        blocking_in_place(|| self.store(page)).map_err(stop_for)
    }

    fn progress(&self) -> Progress {
        Progress {
            done: self.checkpoint.counts.fetched,
            total: self.checkpoint.total_matches().min(self.checkpoint.limit),
        }
    }
}

impl Export<'_> {
    /// The checkpoint moves only once the page's rows are safe.
    fn store(&mut self, page: BulkPage) -> anyhow::Result<()> {
        let line = self.job.queries[self.checkpoint.query_index].line;
        let mut next = self.checkpoint.clone();
        let mut kept = page.content.rows(&self.plan.columns);
        let new = next.advance(&page, kept.len());
        let mut rows: Vec<_> = kept.drain(new.clone()).collect();
        rows.retain(|row| self.plan.dedupe.is_new(row) && self.job.format.has_line_for(row));
        let counts = &mut next.counts;
        counts.duplicates = (counts.duplicates).saturating_add((new.len() - rows.len()) as u64);
        counts.written = counts.written.saturating_add(rows.len() as u64);
        self.plan.stamp(&mut next);
        self.sink
            .commit(&rows, &self.plan.dedupe.take_unsaved(), &mut next)?;

        let warnings = &mut self.notes.warnings;
        if next.position.is_none() && page.is_cut_short() {
            warnings.add_withheld(&page, line);
        }
        for warning in page.content.warnings {
            warnings.add_from_policy(warning, line);
        }
        self.notes.sample(&self.plan.columns, &rows);
        self.checkpoint = next;
        Ok(())
    }

    fn add_warnings(&mut self, of_paging: Vec<&str>) {
        let warnings = &mut self.notes.warnings;
        for warning in of_paging {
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
    async fn end(mut self, stop: Stop, control: &Control) -> Result<Answer, Failure> {
        let mut stop = match stop {
            Stop::Failed(failure) if self.is_fetching => {
                Stop::Failed(self.job.queries[self.checkpoint.query_index].blame(failure))
            }
            // There is nothing of this export to resume, and the file is not its to close.
            Stop::Interrupted if self.sink.is_waiting_to_replace() => Failure::cancelled().into(),
            stop => stop,
        };
        let sink = self.sink;
        let checkpoint = self.checkpoint.clone();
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
        let is_final = stop.is_complete();
        let closing = tokio::task::spawn_blocking(move || sink.close(&checkpoint, is_final));
        let closed = control.until_due(closing).await.unwrap_or_else(|| {
            let warning = "The rows are saved, but the file is still being written. Wait a moment \
                           before you open it or go on.";
            self.notes.warnings.add(warning);
            Ok(Ok(()))
        });
        if let Err(error) = closed.unwrap_or_else(|error| Err(error.into())) {
            let failure = storage_failure(error);
            match stop {
                Stop::Failed(_) => self.notes.warnings.add(failure.shown_message()),
                _ => stop = Stop::Failed(failure),
            }
        }
        Ok(self.notes.into_answer(self.job, &self.checkpoint, &stop))
    }
}

fn stop_for(error: anyhow::Error) -> Stop {
    match error.downcast_ref::<io::Error>().map(io::Error::kind) {
        Some(io::ErrorKind::BrokenPipe) => Stop::ClosedPipe,
        _ => Stop::Failed(storage_failure(error)),
    }
}
