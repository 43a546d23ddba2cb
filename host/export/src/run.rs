//! An export from start to end. All that is free comes first: the policy's word on each query,
//! the account's allowance, and opening the file.

use std::io;
use std::time::Duration;

use fofa_api::{Bulk, BulkPage, FofaProvider};
use fofa_base::{Answer, Call, Failure, Progress, text};
use serde_json::Value;

use super::checkpoint::Checkpoint;
use super::dedupe::Dedupe;
use super::format::Row;
use super::plan::ExportPlan;
use super::report::{Notes, Stop};
use super::sink::Sink;
use super::{Job, storage_failure};

/// After Ctrl-C, the page in flight gets this long to land: it may be paid for already.
const GRACE: Duration = Duration::from_secs(3);

pub async fn run(job: &Job, fofa: &FofaProvider, call: &Call) -> Result<Answer, Failure> {
    let plan = ExportPlan::of(job, fofa).await?;
    let mut dedupe = Dedupe::new(&job.dedupe, &plan.columns)?;
    let mut checkpoint = plan.starting_point(job)?;
    let cursor = checkpoint
        .position
        .as_ref()
        .and_then(|position| position.cursor.as_ref());
    let asked = fofa.bulk(
        call.principal(),
        cursor.map(|cursor| cursor.account.as_str()),
    );
    let bulk = job
        .stop
        .run_until_cancelled(asked)
        .await
        .unwrap_or_else(|| Err(Failure::cancelled()))?;
    let sink = Sink::open(job, plan.columns.clone(), &mut checkpoint, &mut dedupe)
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
    };
    if !export.bulk.is_allowance_known() {
        export
            .notes
            .warn("FOFA did not tell the allowance, so a page may cost F-points.".into());
    }
    let stop = export.pages().await;

    let Export {
        sink,
        checkpoint,
        notes,
        ..
    } = export;
    if let (Stop::Failed(failure), 0) = (&stop, checkpoint.counts.requests) {
        sink.discard();
        return Err(failure.clone());
    }
    let is_final = matches!(stop, Stop::NoMoreResults);
    let answer = notes.into_answer(job, &plan.columns, &checkpoint, &stop);
    let closed = tokio::task::spawn_blocking(move || sink.close(&checkpoint, is_final)).await;
    closed
        .unwrap_or_else(|error| Err(error.into()))
        .map_err(storage_failure)?;
    Ok(answer)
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
}

impl Export<'_> {
    async fn pages(&mut self) -> Stop {
        while let Some(search) = self.plan.searches.get(self.checkpoint.query_index) {
            let at = &self.checkpoint;
            let rows_wanted = at.limit.saturating_sub(at.counts.fetched);
            if rows_wanted == 0 {
                return Stop::Limit;
            }
            if self.job.stop.is_cancelled() {
                return Stop::Interrupted;
            }
            let position = at
                .position
                .clone()
                .unwrap_or_else(|| self.bulk.start(&search.search, rows_wanted));
            let total = at.matches.get(at.query_index).copied().flatten();
            let out_of_grace = async {
                self.job.stop.cancelled().await;
                tokio::time::sleep(GRACE).await;
            };
            let stored = tokio::select! {
                page = self.bulk.page(search, position, total) => match page {
                    Ok(page) => self.store(page),
                    Err(failure) => {
                        let query = &self.job.queries[self.checkpoint.query_index];
                        return Stop::Failed(query.blame(failure));
                    }
                },
                () = out_of_grace => return Stop::Interrupted,
            };
            if let Err(error) = stored {
                return match error.downcast_ref::<io::Error>().map(io::Error::kind) {
                    Some(io::ErrorKind::BrokenPipe) => Stop::ClosedPipe,
                    _ => Stop::Failed(storage_failure(error)),
                };
            }
        }
        Stop::NoMoreResults
    }

    /// The checkpoint moves only once the page's rows are safe.
    fn store(&mut self, page: BulkPage) -> anyhow::Result<()> {
        self.call.note(|trace| {
            trace.account = Some(self.bulk.account().to_owned());
            trace.fpoints = trace.fpoints.saturating_add(page.fpoints);
        });
        let mut next = self.checkpoint.clone();
        let shaped = rows_of(page.output.data.parse(), self.sink.columns());
        let (shaped_count, taken_before) = (shaped.len(), next.rows_taken);
        let room = usize::try_from(next.limit - next.counts.fetched).unwrap_or(usize::MAX);
        let mut rows: Vec<Row> = shaped.into_iter().skip(taken_before).take(room).collect();
        let taken = rows.len();
        rows.retain(|row| self.dedupe.is_new(row));

        let dropped = match taken_before {
            0 => page.fetched.saturating_sub(shaped_count as u64),
            _ => 0,
        };
        let counts = &mut next.counts;
        counts.requests += 1;
        counts.fetched += taken as u64 + dropped;
        counts.dropped += dropped;
        counts.duplicates += (taken - rows.len()) as u64;
        counts.written += rows.len() as u64;
        counts.fpoints = counts.fpoints.saturating_add(page.fpoints);
        next.matches.truncate(next.query_index);
        next.matches.push(page.total);
        next.job = self.plan.identity(next.matches.len());
        let rows_seen = page.position.rows_before.saturating_add(page.fetched);
        if taken_before + taken < shaped_count {
            (next.position, next.rows_taken) = (Some(page.position), taken_before + taken);
        } else {
            next.query_index += usize::from(page.next.is_none());
            (next.position, next.rows_taken) = (page.next, 0);
        }
        self.sink
            .commit(&rows, &self.dedupe.take_unsaved(), &mut next)?;

        if let Some(total) = page
            .total
            .filter(|&total| next.position.is_none() && rows_seen < total)
        {
            self.notes.warn(format!(
                "FOFA gave no more rows after {rows_seen} of {total} matches."
            ));
        }
        page.output
            .warnings
            .into_iter()
            .for_each(|warning| self.notes.warn(warning));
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
}

fn rows_of(data: Value, columns: &[String]) -> Vec<Row> {
    let Value::Array(rows) = data else {
        return Vec::new();
    };
    rows.iter().map(|row| text::cells(row, columns)).collect()
}
