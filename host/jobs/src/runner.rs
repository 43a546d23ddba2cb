//! The loop that every job runs.

use async_trait::async_trait;
use fofa_api::{BulkPage, PageRequest, Spent};
use fofa_base::{Call, ErrorKind, Progress};
use tracing::Instrument;

use crate::{Control, Kind, PageSource, Stop};

/// What is particular to one kind of job. The runner never abandons a method midway, so a page that
/// has arrived is always saved.
#[async_trait]
pub trait Job: Send {
    const KIND: Kind;

    /// The most pages to fetch in one run.
    const MAX_PAGES: u64 = u64::MAX;

    /// Whether rows that come a second time are merged with the first. Only then may a search begin
    /// again once FOFA's cursor has expired.
    const MERGES_ROWS: bool = false;

    async fn next(&mut self) -> Result<Next, Stop>;

    /// Counts what a request has cost, whether or not a page follows.
    fn add_cost(&mut self, spent: &Spent);

    /// Saves the page that was asked for, and a checkpoint after it. There is no page if the search
    /// is optional, and the account's plan lacks it.
    async fn save(&mut self, page: Option<BulkPage>) -> Result<(), Stop>;

    fn progress(&self) -> Progress;
}

pub enum Next {
    /// The job is at its limit if the request wants no rows.
    Page(Box<PageRequest>),
    /// The job has taken a step that needed no page.
    Continue,
    Finished,
}

#[derive(Debug)]
pub struct Outcome {
    pub stop: Stop,
    /// A search began again from its first row, since FOFA's cursor had expired.
    pub has_restarted_search: bool,
}

/// Runs `job` until it finishes or must stop. Progress goes to the caller of `call`.
pub async fn run<J: Job>(
    job: &mut J,
    source: &mut impl PageSource,
    control: &Control,
    call: &Call,
) -> Outcome {
    let span = tracing::debug_span!("job", kind = J::KIND.name);
    let mut runner = Runner {
        job,
        source,
        pages: 0,
        has_restarted_search: false,
    };
    let ended = runner.run(control, call).instrument(span.clone()).await;
    let stop = ended.err().unwrap_or(Stop::Finished);
    span.in_scope(|| tracing::debug!(reason = stop.reason(), pages = runner.pages, "job stopped"));
    Outcome {
        stop,
        has_restarted_search: runner.has_restarted_search,
    }
}

struct Runner<'a, J, S> {
    job: &'a mut J,
    source: &'a mut S,
    pages: u64,
    has_restarted_search: bool,
}

impl<J: Job, S: PageSource> Runner<'_, J, S> {
    async fn run(&mut self, control: &Control, call: &Call) -> Result<(), Stop> {
        let mut reported = None;
        loop {
            let request = match self.job.next().await? {
                Next::Page(request) => *request,
                Next::Continue => {
                    control.check()?;
                    continue;
                }
                Next::Finished => return Ok(()),
            };
            if request.cursor.rows_wanted == 0 || self.pages >= J::MAX_PAGES {
                return Err(Stop::Limit);
            }
            control.check()?;
            let page = self.fetch_or_restart(request).await?;
            self.job.save(page).await?;

            // MCP wants each value to be larger than the last.
            let Progress { done, total } = self.job.progress();
            if reported < Some(done) {
                reported = Some(done);
                let total = total.max(done);
                call.report(Progress { done, total });
            }
        }
    }

    async fn fetch_or_restart(
        &mut self,
        mut request: PageRequest,
    ) -> Result<Option<BulkPage>, Stop> {
        let fetched = self.fetch(&request).await;
        let has_expired =
            matches!(&fetched, Err(Stop::Failed(failure)) if failure.kind == ErrorKind::Pagination);
        if !has_expired || !J::MERGES_ROWS || self.has_restarted_search {
            return fetched;
        }
        tracing::debug!("the cursor has expired, so the search begins again");
        self.has_restarted_search = true;
        request.cursor.position = None;
        request.cursor.total = None;
        self.fetch(&request).await
    }

    async fn fetch(&mut self, request: &PageRequest) -> Result<Option<BulkPage>, Stop> {
        let (fetched, spent) = self.source.fetch(request).await;
        self.job.add_cost(&spent);
        let page = fetched.as_ref().ok().and_then(Option::as_ref);
        self.pages += u64::from(page.is_some());
        tracing::debug!(
            size = page.map(|page| page.position.size),
            rows = page.map(|page| page.fetched),
            requests = spent.requests,
            fpoints = spent.fpoints,
            outcome = fetched.as_ref().err().map_or("ok", Stop::reason),
            "page"
        );
        fetched
    }
}
