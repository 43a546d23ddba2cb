//! Drives a collect. The guest says what to search for and what to keep; each page is fetched by a
//! call of the policy through the gate, and each step is saved before the next.

mod checkpoint;
mod loss;
mod stop;
mod workspace;

use std::sync::Arc;

use fofa_api::{BULK_TOOL, PageOrder, Place};
use fofa_base::json::members;
use fofa_base::sync::lock;
use fofa_base::tool::FOFA_PLAN;
use fofa_base::{Answer, Call, Caller, Cost, ErrorKind, Failure, Progress, Reentry, text, within};
use fofa_sandbox::inventory::model::Job;
use fofa_sandbox::inventory::{Action, Event, InventoryCall, Move, Page, fault};
use fofa_store::inventory::{Header, Label, Lead, Step};
use serde_json::json;
use tokio_util::sync::CancellationToken;

pub use checkpoint::{SavedJob, SavedSearch};
pub use workspace::Workspace;

use crate::attempt::Attempt;
use crate::blocking;
use crate::screen::{checked_columns, rows_of, sightings};
use crate::session::Session;
use checkpoint::{Checkpoint, Next};
use stop::Stop;

/// The built-in guest takes a turn between two searches, and one for each 20,000 addresses that the
/// scope bars. A guest that takes this many in a row is going round in circles.
const MAX_TURNS_IN_A_ROW: u32 = 100;

/// Searches that find nothing use up no `limit`, and the command line has no budget of requests.
/// This is twice a month's allowance on FOFA's usual plans.
const MAX_PAGES_A_CALL: u64 = 20_000;

pub struct Collect<'a> {
    pub session: &'a Session,
    pub guest: &'a InventoryCall<'a>,
    pub guest_digest: &'a str,
    pub call: &'a Call,
    pub gate: &'a dyn Reentry,
    pub job: Job,
    pub stop: CancellationToken,
}

struct Run<'a> {
    collect: Collect<'a>,
    workspace: Arc<Workspace>,
    order: Arc<PageOrder>,
    pages: u64,
    rows_fetched: u64,
    has_restarted_search: bool,
}

impl Collect<'_> {
    pub async fn run(self) -> Result<Answer, Failure> {
        let (session, job) = (self.session, &self.job);
        let folder = session.folder(&job.inventory)?;
        let locked = self
            .stop
            .run_until_cancelled(folder.lock(session.settings.call_timeout));
        let hold = locked.await.ok_or_else(Failure::cancelled)??;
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
            collect: self,
            workspace,
            order: Arc::default(),
            pages: 0,
            rows_fetched: 0,
            has_restarted_search: false,
        };
        let is_resumed = run.workspace.checkpoint().first_page.is_some();
        let stop = run.steps().await.unwrap_or_else(Stop::Failed);
        let failure = stop.failure().cloned();
        let ended = run.end(stop, is_resumed).await;
        if let Some(failure) = failure.or_else(|| ended.as_ref().err().cloned()) {
            run.record_failure(attempt, failure).await;
        }
        ended
    }
}

impl Run<'_> {
    async fn steps(&mut self) -> Result<Stop, Failure> {
        let mut turns = 0;
        loop {
            let mut checkpoint = self.workspace.checkpoint();
            let is_spent =
                self.rows_fetched >= self.collect.job.limit || self.pages >= MAX_PAGES_A_CALL;
            let event = match checkpoint.next {
                Next::Finish => return Ok(Stop::Finished),
                Next::Turn => Event::Turn,
                Next::Page { .. } if is_spent => {
                    return Ok(Stop::Limit {
                        fetched: checkpoint.rows_fetched,
                        matches: checkpoint.matches(),
                    });
                }
                Next::Page { .. } => self.fetch(&mut checkpoint).await?,
            };
            turns = if matches!(event, Event::Page(_)) {
                0
            } else {
                turns + 1
            };
            if turns > MAX_TURNS_IN_A_ROW {
                return Err(fault(format!(
                    "it took {MAX_TURNS_IN_A_ROW} steps without a search"
                )));
            }
            let Collect {
                session,
                guest,
                job,
                ..
            } = &self.collect;
            let step = guest.step(job, checkpoint.state.as_ref(), &event);
            let decided = within(session.settings.call_timeout, step).await?;
            let step = apply(decided, event, &mut checkpoint)?;
            self.workspace.save(step, checkpoint).await?;
        }
    }

    /// Fetches the page that `checkpoint` waits for, and moves it on to the page after that.
    async fn fetch(&mut self, checkpoint: &mut Checkpoint) -> Result<Event, Failure> {
        let Next::Page {
            search,
            position,
            total,
        } = std::mem::take(&mut checkpoint.next)
        else {
            return Ok(Event::Turn);
        };
        let Collect {
            session, job, call, ..
        } = &self.collect;
        self.workspace.make_room(session.settings.clone()).await?;

        let rows_wanted = job.limit - self.rows_fetched;
        let mut fetched = self
            .ask(
                &search,
                Place {
                    position,
                    total,
                    rows_wanted,
                },
            )
            .await;
        // FOFA's cursors expire. The rows that come a second time are merged with the first.
        if fetched
            .as_ref()
            .is_err_and(|failure| failure.kind == ErrorKind::Pagination)
            && !std::mem::replace(&mut self.has_restarted_search, true)
        {
            fetched = self
                .ask(
                    &search,
                    Place {
                        position: None,
                        total: None,
                        rows_wanted,
                    },
                )
                .await;
        }
        let Some(page) = fetched? else {
            return Ok(Event::AbovePlan);
        };
        self.pages += 1;
        self.rows_fetched += page.fetched + page.discarded;
        checkpoint.rows_fetched += page.fetched;

        let columns = checked_columns(page.output.columns.clone())?;
        if self.pages == 1 {
            let (path, recipe, limit) =
                (self.workspace.folder.job(), job.recipe.clone(), job.limit);
            self.workspace
                .with_draft(move |_| SavedJob { recipe, limit }.write(&path))
                .await?;
        }
        let (_, saved_columns) = checkpoint
            .first_page
            .get_or_insert_with(|| (search.query.clone(), columns.clone()));
        if *saved_columns == columns {
            checkpoint.dropped.include(page.output.dropped);
        }
        call.report(Progress {
            done: self.rows_fetched,
            total: self
                .rows_fetched
                .saturating_add(page.rows_missing())
                .min(job.limit)
                .max(self.rows_fetched),
        });
        let has_more = page.next.is_some();
        let is_cut_short = page.is_cut_short();
        if has_more {
            checkpoint.next = Next::Page {
                search,
                position: page.next,
                total: page.total,
            };
        }
        Ok(Event::Page(Page {
            rows: rows_of(&page.output, &columns),
            columns,
            total: page.total,
            has_more,
            is_cut_short,
        }))
    }

    /// Gives no page if the search is optional, and the account's plan lacks it.
    async fn ask(
        &self,
        search: &SavedSearch,
        place: Place,
    ) -> Result<Option<fofa_api::BulkPage>, Failure> {
        let Collect {
            call, gate, stop, ..
        } = &self.collect;
        self.order.ask(place, search.is_optional).await;
        let caller = Caller {
            cancelled: stop.clone(),
            closing: call.caller.closing.clone(),
            attachment: Some(self.order.clone()),
            ..Caller::new(call.caller.principal.clone())
        };
        gate.call(call, FOFA_PLAN, BULK_TOOL, search.arguments(), caller)
            .await?;
        Ok(self.order.take_page().await)
    }

    /// Once a page has been saved, even a failure ends with a snapshot and its totals.
    async fn end(&self, mut stop: Stop, is_resumed: bool) -> Result<Answer, Failure> {
        let Collect {
            session,
            guest,
            job,
            call,
            ..
        } = &self.collect;
        let (checkpoint, spent) = (self.workspace.checkpoint(), self.order.spent().await);
        let (Some(state), Some((query, columns))) = (checkpoint.state, checkpoint.first_page)
        else {
            self.workspace.discard().await?;
            return Err(match stop {
                Stop::Failed(failure) => spent.added_to(failure),
                _ => fault("it ended without a search"),
            });
        };
        let timeout = session.settings.call_timeout;
        let conclusion = within(timeout, guest.conclude(job, &state)).await?;
        let mut header = Header {
            inventory: job.inventory.clone(),
            taken_at: session.settings.now(),
            scope_hash: session.fofa.policy().scope_hash(),
            policy: session.fofa.policy().fingerprint(),
            required: session.fofa.policy().requirement(),
            query: Some(query),
            columns,
            ..Header::default()
        };
        header.note_dropped_rows(checkpoint.dropped.count, checkpoint.dropped.digest);
        if stop.is_complete() && !conclusion.is_complete {
            stop = Stop::RowsWithheld;
        }
        if stop.is_complete()
            && let Some(loss) = self.workspace.unconfirmed_loss(header.clone()).await?
        {
            stop = Stop::UnconfirmedLoss(loss);
            header.is_loss_unconfirmed = true;
        }
        header.is_complete = stop.is_complete();
        header.incomplete_because = stop.explanation();
        session.forget();
        let kept = session.settings.kept_snapshots;
        let number = self.workspace.seal(header, conclusion.notes, kept).await?;
        let mut output = within(timeout, guest.summarize(job, number)).await?;

        output.summary.extend(stop.summary());
        output.summary.extend(members(json!({
            "requests": spent.requests,
            "rows_fetched": self.rows_fetched,
        })));
        output
            .summary
            .extend(is_resumed.then(|| ("resumed".to_owned(), true.into())));
        output.warnings.extend(self.restart_warnings());
        Ok(Answer {
            summary: Some(output.summary),
            cost: Some(Cost {
                consumed_fpoint: spent.fpoints,
                required_fpoints: None,
            }),
            budget: Some(session.fofa.budget(call.principal()).await),
            warnings: output.warnings,
            ..Answer::default()
        })
    }

    /// Says why rows that had been paid for were fetched again.
    fn restart_warnings(&self) -> impl Iterator<Item = String> {
        let of_collect = self.workspace.restarted_because.as_ref().map(|reason| {
            format!("The collect began again. It could not go on with the unfinished one, since {reason}.")
        });
        let of_search = self.has_restarted_search.then(|| {
            "A search began again from its first row, since FOFA's cursor had expired.".to_owned()
        });
        of_collect.into_iter().chain(of_search)
    }

    /// Puts the failure on record, unless FOFA only refused what this call newly asked for.
    async fn record_failure(&self, attempt: Attempt, failure: Failure) {
        let folder = self.workspace.folder.clone();
        let recipe = self.collect.job.recipe.clone();
        let is_refused = self.workspace.first_query().is_none()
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
