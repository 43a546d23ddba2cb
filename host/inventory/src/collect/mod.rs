//! Drives a collect. The guest says what to search for and what to keep; the job runner fetches
//! each page as a call that the gate audits, and each step is saved before the next.

mod checkpoint;
mod ending;
pub mod estimate;
mod loss;
mod workspace;

use std::sync::Arc;

use async_trait::async_trait;
use fofa_api::{BulkPage, PageCursor, PageRequest, Spent};
use fofa_base::sync::{blocking_in_place, lock};
use fofa_base::{Answer, Call, ErrorKind, Failure, Progress, Supervisor, text, within};
use fofa_jobs::{Control, FofaPages, Kind, Stop};
use fofa_sandbox::inventory::model::Job;
use fofa_sandbox::inventory::{Action, Event, InventoryCall, Move, Page, fault};
use fofa_store::inventory::{Label, Lead, Step};
use serde_json::json;

pub use checkpoint::{SavedJob, SavedSearch};
pub use workspace::Workspace;

use crate::attempt::Attempt;
use crate::screen::{checked_columns, sightings};
use crate::session::Session;
use crate::{blocking, sharing};
use checkpoint::{Checkpoint, Next};

/// The built-in guest takes a turn between two searches, and one for each 20,000 addresses that the
/// scope bars. A guest that takes this many in a row is going round in circles.
const MAX_TURNS_IN_A_ROW: u32 = 100;

const KIND: Kind = Kind {
    name: "collect",
    command: "fofa-mcp inventory collect NAME",
};

pub struct Collect<'a> {
    pub session: &'a Session,
    pub guest: &'a InventoryCall<'a>,
    pub guest_digest: &'a str,
    pub call: &'a Call,
    pub gate: &'a dyn Supervisor,
    pub job: Job,
    /// The call has given nothing that the recipe is made of.
    pub is_repeat: bool,
    pub control: Control,
}

struct Run<'a> {
    collect: &'a Collect<'a>,
    workspace: Arc<Workspace>,
    /// The guest's steps since the last page.
    turns: u32,
    has_saved_job: bool,
    /// What is left of the job's limit for this run.
    limit: u64,
    rows_fetched: u64,
    /// The rows that FOFA counts in the rest of the search in hand.
    rows_missing: u64,
    spent: Spent,
}

impl Collect<'_> {
    pub async fn run(self) -> Result<Answer, Failure> {
        let (session, job) = (self.session, &self.job);
        let folder = session.folder(&job.inventory)?;
        let locking = folder.lock(session.settings.call_timeout);
        let hold = match self.control.unless_stopped(locking).await {
            Ok(locked) => locked?,
            Err(Stop::TimeLimit) => {
                let warning = "Another collect of this inventory is still running.";
                return Ok(self.without_snapshot(warning, &Spent::default()).await);
            }
            Err(stop) => return Err(stop.into_failure()),
        };
        let quota_bytes = session.settings.quota_bytes;
        blocking_in_place(|| {
            sharing::admit_collect(
                &folder,
                &hold,
                self.call.principal(),
                job,
                self.is_repeat,
                quota_bytes,
            )
        })
        .map_err(|error| crate::failure(&folder.path, error))?;
        let identity = json!([
            job.recipe,
            self.guest_digest,
            session.fofa.policy().fingerprint()
        ]);
        let fresh = Checkpoint {
            identity: text::sha256(identity.to_string()),
            began_at: session.settings.now(),
            ..Checkpoint::default()
        };
        let attempt = Attempt::new(session, &job.inventory);
        let workspace = Workspace::open(folder, hold, attempt.clone(), fresh).await?;
        *lock(&session.workspace) = Some(workspace.clone());
        // Another collect may have ended while this one waited for the lock.
        session.forget();

        let mut run = Run {
            collect: &self,
            limit: job
                .limit
                .saturating_sub(workspace.checkpoint().rows_before_pause),
            workspace,
            turns: 0,
            has_saved_job: false,
            rows_fetched: 0,
            rows_missing: 0,
            spent: Spent::default(),
        };
        let is_resumed = run.workspace.has_page();
        let mut pages = FofaPages::new(
            &session.fofa,
            format!("collect {}", job.inventory),
            self.call,
            &self.control,
        )
        .audited_by(self.gate);
        let outcome = fofa_jobs::run(&mut run, &mut pages, &self.control, self.call).await;
        run.note_pause(&outcome.stop).await?;
        let failure = match outcome.stop {
            // No snapshot will say that this collect is unfinished.
            Stop::TimeLimit if !run.workspace.has_page() => Some(Stop::TimeLimit.into_failure()),
            ref stop => stop.failure(),
        };
        let ended = run.end(outcome, is_resumed).await;
        if let Some(failure) = failure.or_else(|| ended.as_ref().err().cloned()) {
            run.record_failure(attempt, failure).await;
        }
        ended
    }
}

#[async_trait]
impl fofa_jobs::Job for Run<'_> {
    const KIND: Kind = KIND;

    /// Searches that find nothing use up no `limit`, and the command line has no budget of requests.
    /// This is twice a month's allowance on FOFA's usual plans.
    const MAX_PAGES: u64 = 20_000;

    const MERGES_ROWS: bool = true;

    async fn next(&mut self) -> Result<fofa_jobs::Next, Stop> {
        let checkpoint = self.workspace.checkpoint();
        match checkpoint.next {
            Next::Finish => Ok(fofa_jobs::Next::Finished),
            Next::Turn => {
                self.step(Event::Turn, checkpoint).await?;
                Ok(fofa_jobs::Next::Continue)
            }
            Next::Page {
                search,
                position,
                total,
            } => {
                let rows_wanted = self.limit.saturating_sub(self.rows_fetched);
                if rows_wanted > 0 {
                    self.workspace
                        .make_room(self.collect.session.settings.clone())
                        .await?;
                }
                Ok(fofa_jobs::Next::Page(Box::new(PageRequest {
                    arguments: search.arguments(),
                    cursor: PageCursor {
                        position,
                        total,
                        rows_wanted,
                    },
                    need: search.need,
                })))
            }
        }
    }

    fn add_cost(&mut self, spent: &Spent) {
        self.spent.requests += spent.requests;
        self.spent.fpoints = self.spent.fpoints.saturating_add(spent.fpoints);
    }

    async fn save(&mut self, page: Option<BulkPage>) -> Result<(), Stop> {
        let mut checkpoint = self.workspace.checkpoint();
        let event = match (page, std::mem::take(&mut checkpoint.next)) {
            (Some(page), Next::Page { search, .. }) => {
                Event::Page(self.advance(&mut checkpoint, search, page).await?)
            }
            _ => Event::AbovePlan,
        };
        Ok(self.step(event, checkpoint).await?)
    }

    fn progress(&self) -> Progress {
        let known = self.rows_fetched.saturating_add(self.rows_missing);
        Progress {
            done: self.rows_fetched,
            total: known.min(self.limit),
        }
    }
}

impl Run<'_> {
    /// A call that goes on after a pause has the rest of the same limit. After any other stop, the
    /// next collect has the whole of it.
    async fn note_pause(&self, stop: &Stop) -> Result<(), Failure> {
        let mut checkpoint = self.workspace.checkpoint();
        let earlier = checkpoint.rows_before_pause;
        checkpoint.rows_before_pause = match stop {
            Stop::TimeLimit => earlier.saturating_add(self.rows_fetched),
            _ => 0,
        };
        if checkpoint.rows_before_pause != earlier {
            self.workspace.save(Step::default(), checkpoint).await?;
        }
        Ok(())
    }

    /// Shows `event` to the guest, and saves what it decides.
    async fn step(&mut self, event: Event, mut checkpoint: Checkpoint) -> Result<(), Failure> {
        self.turns = match event {
            Event::Page(_) => 0,
            _ => self.turns + 1,
        };
        if self.turns > MAX_TURNS_IN_A_ROW {
            return Err(fault(format!(
                "it took {MAX_TURNS_IN_A_ROW} steps without a search"
            )));
        }
        let collect = self.collect;
        let step = collect
            .guest
            .step(&collect.job, checkpoint.state.as_ref(), &event);
        let decided = within(collect.session.settings.call_timeout, step).await?;
        let step = apply(decided, event, &mut checkpoint)?;
        self.workspace.save(step, checkpoint).await
    }

    /// Moves `checkpoint` past a page of `search`, and gives the page as the guest sees it.
    async fn advance(
        &mut self,
        checkpoint: &mut Checkpoint,
        search: SavedSearch,
        page: BulkPage,
    ) -> Result<Page, Failure> {
        self.rows_fetched += page.fetched + page.discarded;
        self.rows_missing = page.rows_missing();
        checkpoint.rows_fetched += page.fetched;

        let columns = checked_columns(page.content.columns.clone())?;
        if !std::mem::replace(&mut self.has_saved_job, true) {
            let path = self.workspace.folder.job();
            let job = SavedJob {
                recipe: self.collect.job.recipe.clone(),
                limit: self.collect.job.limit,
            };
            self.workspace.with_draft(move |_| job.write(&path)).await?;
        }
        let (_, saved_columns) = checkpoint
            .first_page
            .get_or_insert_with(|| (search.query.clone(), columns.clone()));
        if *saved_columns == columns {
            checkpoint.dropped.include(page.content.dropped);
        }
        let shown = Page {
            rows: page.content.rows(&columns),
            columns,
            total: page.total,
            has_more: page.next.is_some(),
            is_cut_short: page.is_cut_short(),
        };
        if shown.has_more {
            checkpoint.next = Next::Page {
                search,
                position: page.next,
                total: page.total,
            };
        }
        Ok(shown)
    }

    /// Puts the failure on record, unless FOFA only refused what this call newly asked for.
    async fn record_failure(&self, attempt: Attempt, failure: Failure) {
        let folder = self.workspace.folder.clone();
        let recipe = self.collect.job.recipe.clone();
        let is_refused = !self.workspace.has_page()
            && matches!(
                failure.kind,
                ErrorKind::InvalidQuery | ErrorKind::InvalidField
            );
        let record = move || {
            let last = SavedJob::read(&folder.job()).ok().flatten();
            if is_refused && last.is_none_or(|last| last.recipe != recipe) {
                return Attempt::withdraw(&folder);
            }
            attempt.fail(&folder, &failure)
        };
        // If even this cannot be written, the collect is on record as killed.
        let _ = blocking(&self.workspace.folder.path, record).await;
    }
}

/// Checks the guest's move against the page that it was shown, and turns it into what is saved.
fn apply(decided: Move, event: Event, checkpoint: &mut Checkpoint) -> Result<Step, Failure> {
    let saved_columns = checkpoint.first_page.as_ref().map(|(_, columns)| columns);
    let (columns, rows) = match event {
        Event::Page(page) if Some(&page.columns) == saved_columns => (page.columns, page.rows),
        _ => Default::default(),
    };
    let mut rows: Vec<_> = rows.into_iter().map(Some).collect();
    let mut step = Step {
        covered: decided.covered,
        ..Step::default()
    };
    for kept in decided.kept {
        let taken = kept
            .rows
            .iter()
            .map(|&index| rows.get_mut(index as usize)?.take());
        let taken = taken
            .collect::<Option<_>>()
            .ok_or_else(|| fault("it kept a row that it cannot keep"))?;
        let label = Label {
            ownership: kept.label.ownership as u32,
            evidence: kept.label.evidence,
            target: kept.label.target,
            route: kept.label.route,
            is_by_address: kept.label.is_by_address,
        };
        step.kept.push((label, sightings(&columns, taken)));
    }
    step.leads
        .extend(decided.leads.into_iter().map(|lead| Lead {
            kind: lead.kind,
            value: lead.value,
            note: lead.note,
        }));
    checkpoint.state = Some(decided.state);
    checkpoint.next = match (decided.action, std::mem::take(&mut checkpoint.next)) {
        (Action::NextPage, next @ Next::Page { .. }) => next,
        (Action::NextPage, _) => return Err(fault("it asked for a page past the last")),
        (Action::Search(search), _) => Next::Page {
            search: search.into(),
            position: None,
            total: None,
        },
        (Action::Turn, _) => Next::Turn,
        (Action::Finish, _) => Next::Finish,
    };
    Ok(step)
}
