//! A collect, one step at a time: the query and the targets first, then what `follow` leads to,
//! and last the guesses, which must not use up the limit.

mod addresses;
mod harvest;
mod related;
mod summary;
mod targets;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::recipe::{self, Allowed, Follow, PAID_FIELDS, Recipe};
use crate::snapshot::{Evidence, Skipped};
use crate::target::{Outline, Targets};
use crate::wit::{Action, Context, Event, Job, Move, Need, Page, Result, Search, planning, stored};
use harvest::{Harvest, Row};

pub use summary::{conclude, summarize};

/// The `target` of an asset that the query found.
const QUERY_TARGET: &str = "query";
/// The `target` of an asset that only the candidate query found.
const CANDIDATES_TARGET: &str = "candidates";

const ICON_FIELD: &str = "icon_hash";
const ABOVE_PLAN: &str = "the account's FOFA plan does not include it";

#[derive(Serialize, Deserialize)]
enum Stage {
    Query { is_done: bool },
    Targets(targets::Progress),
    Addresses(addresses::Progress),
    Certificates(targets::Progress),
    Related(Follow, related::Progress),
    Candidates { is_done: bool },
    Done,
}

/// What is kept from step to step, besides the stage.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    allowed: Allowed,
    outline: Outline,
    skipped: Vec<Skipped>,
    /// The icon's field was added for `follow`, and no page has shown yet that the plan has it.
    is_icon_on_trial: bool,
    /// The same for those of [`PAID_FIELDS`] that were not asked for.
    paid_fields_on_trial: Vec<String>,
    targets_searched: usize,
    shared_addresses: u64,
    is_cut_short: bool,
}

#[derive(Serialize, Deserialize)]
struct State {
    stage: Stage,
    memory: Memory,
}

struct Collect {
    /// This lacks the targets, which are in `targets`.
    recipe: Recipe,
    targets: Targets,
    memory: Memory,
    harvest: Harvest,
    now: u64,
}

pub fn step(job: &Job, state: Option<&str>, event: Event, context: Context) -> Result<Move> {
    let (recipe, list) = Recipe::split(&job.recipe)?;
    let saved = state.map(stored::<State>).transpose()?;
    let outline = saved.as_ref().map(|saved| saved.memory.outline.clone());
    let mut collect = Collect {
        targets: Targets::of_list(list, outline),
        recipe,
        memory: Memory::default(),
        harvest: Harvest::default(),
        now: context.now,
    };
    let mut stage = Stage::Query { is_done: false };
    match saved {
        Some(saved) => {
            stage = saved.stage;
            collect.memory = saved.memory;
        }
        None => collect.begin(job, context)?,
    }
    let action = match event {
        // The leads that `begin` found can be read once this step is saved.
        Event::Turn if state.is_none() => Action::Turn,
        Event::Turn => collect.plan(&mut stage),
        Event::Page(page) => collect.take(&mut stage, &page),
        Event::AbovePlan => collect.give_way(&mut stage),
    };
    let memory = collect.memory;
    let state = json!(State { stage, memory }).to_string();
    let exclusions = collect.targets.outline().exclusions;
    Ok(collect.harvest.into_move(state, action, exclusions))
}

impl Collect {
    fn begin(&mut self, job: &Job, context: Context) -> Result<()> {
        let recipe: Recipe = stored(&job.recipe)?;
        self.memory.outline = self.targets.outline().clone();
        self.memory.allowed = Allowed::of(&recipe, context.max_query_length)?;
        for field in PAID_FIELDS.map(String::from) {
            let is_allowed = recipe.check_fields(std::slice::from_ref(&field)).is_ok();
            if is_allowed && !self.memory.allowed.has(&field) {
                self.memory.allowed.fields.push(field.clone());
                self.memory.paid_fields_on_trial.push(field);
            }
        }
        if self.follows(Follow::Icon) && !self.memory.allowed.has(ICON_FIELD) {
            match recipe.check_fields(&[ICON_FIELD.to_owned()]) {
                Ok(_) => {
                    self.memory.allowed.fields.push(ICON_FIELD.to_owned());
                    self.memory.is_icon_on_trial = true;
                }
                Err(_) => self.skip(Follow::Icon, "the policy bars its field"),
            }
        }
        if self.follows(Follow::Address) {
            addresses::recall(self, &job.inventory);
        }
        Ok(())
    }

    /// Finds the next search, in this stage or a later one.
    fn plan(&mut self, stage: &mut Stage) -> Action {
        loop {
            let action = match stage {
                Stage::Query { is_done } => {
                    let query = self.recipe.query.clone().filter(|_| !*is_done);
                    query.map(|query| Action::Search(self.search(query)))
                }
                Stage::Targets(progress) => progress.ask_for_targets(self),
                Stage::Addresses(progress) => progress.ask(self),
                Stage::Certificates(progress) => progress.ask_for_certificates(self),
                Stage::Related(way, progress) => progress.ask(self, *way),
                Stage::Candidates { is_done } => {
                    let query = self.recipe.candidates.clone().filter(|_| !*is_done);
                    query.map(|query| Action::Search(self.search(query)))
                }
                Stage::Done => Some(Action::Finish),
            };
            match action {
                Some(action) => return action,
                None => *stage = self.stage_after(stage),
            }
        }
    }

    fn stage_after(&self, stage: &Stage) -> Stage {
        let finished = match stage {
            Stage::Query { .. } => return Stage::Targets(Default::default()),
            Stage::Candidates { .. } | Stage::Done => return Stage::Done,
            Stage::Targets(_) => None,
            Stage::Addresses(_) => Some(Follow::Address),
            Stage::Certificates(_) => Some(Follow::Certificate),
            Stage::Related(way, _) => Some(*way),
        };
        let mut ways = self.recipe.follow.iter().copied();
        match ways.find(|&way| Some(way) > finished && self.follows(way)) {
            Some(Follow::Address) => Stage::Addresses(Default::default()),
            Some(Follow::Certificate) => Stage::Certificates(Default::default()),
            Some(way) => Stage::Related(way, Default::default()),
            None => Stage::Candidates { is_done: false },
        }
    }

    fn take(&mut self, stage: &mut Stage, page: &Page) -> Action {
        self.memory.is_icon_on_trial = false;
        self.memory.paid_fields_on_trial.clear();
        self.memory.is_cut_short |= page.is_cut_short;
        match stage {
            Stage::Query { is_done } => {
                targets::take_query(self, page);
                *is_done = !page.has_more;
            }
            Stage::Candidates { is_done } => {
                targets::take_candidates(self, page);
                *is_done = !page.has_more;
            }
            Stage::Targets(progress) => progress.take_targets(self, page),
            Stage::Certificates(progress) => progress.take_certificates(self, page),
            Stage::Addresses(progress) => return progress.take(self, page),
            Stage::Related(way, progress) => return progress.take(self, *way, page),
            Stage::Done => return Action::Finish,
        }
        turn_page(page)
    }

    /// Goes on without what the account's plan lacks.
    fn give_way(&mut self, stage: &mut Stage) -> Action {
        if !self.memory.is_icon_on_trial && !self.memory.paid_fields_on_trial.is_empty() {
            let lacking = std::mem::take(&mut self.memory.paid_fields_on_trial);
            let fields = &mut self.memory.allowed.fields;
            fields.retain(|field| !lacking.contains(field));
            return Action::Turn;
        }
        let way = match stage {
            Stage::Related(way, _) => *way,
            Stage::Certificates(_) => Follow::Certificate,
            _ => Follow::Icon,
        };
        self.skip(way, ABOVE_PLAN);
        if std::mem::take(&mut self.memory.is_icon_on_trial) {
            self.memory
                .allowed
                .fields
                .retain(|field| field != ICON_FIELD);
        } else {
            *stage = self.stage_after(stage);
        }
        Action::Turn
    }

    /// Saves a row, unless an exclusion matches it.
    fn keep(&mut self, row: Row, evidence: Evidence, target: String, route: String) {
        if !self.excludes(row) {
            self.harvest.keep(row, evidence, target, route);
        }
    }

    fn excludes(&self, row: Row) -> bool {
        self.targets.excludes_row(row.get("host"), row.get("ip"))
    }

    fn search(&self, query: String) -> Search {
        // A plan that has the icon has the other paid fields too.
        let need = if self.memory.is_icon_on_trial {
            Need::UnlessAbovePlan
        } else if self.memory.paid_fields_on_trial.is_empty() {
            Need::Required
        } else {
            Need::IfInPlan
        };
        Search {
            need,
            ..recipe::search(query, &self.memory.allowed.fields, self.recipe.confirm)
        }
    }

    /// A search for `way`, unless the policy would refuse it: then the step is named as skipped.
    fn search_to_follow(&mut self, way: Follow, search: Search) -> Option<Action> {
        match planning::check(&search) {
            Ok(_) => Some(Action::Search(search)),
            Err(refusal) => {
                let reason = refusal.message.lines().next().unwrap_or_default();
                self.skip(way, &format!("the policy refuses it: {reason}"));
                None
            }
        }
    }

    fn follows(&self, way: Follow) -> bool {
        self.recipe.follow.contains(&way) && self.memory.skipped.iter().all(|s| s.step != way)
    }

    fn skip(&mut self, step: Follow, reason: &str) {
        let reason = reason.trim_end_matches('.').to_owned();
        self.memory.skipped.push(Skipped { step, reason });
    }
}

/// Asks for the rest of a search, or for a turn in which to plan the next.
fn turn_page(page: &Page) -> Action {
    match page.has_more {
        true => Action::NextPage,
        false => Action::Turn,
    }
}

/// Whether a search has given every row that it has.
fn is_exhausted(page: &Page) -> bool {
    !page.has_more && !page.is_cut_short
}
