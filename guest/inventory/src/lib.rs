//! The built-in plan `inventory`: what an organisation exposes, what of it is risky, what changed,
//! what people have decided about it, and a report to hand on. `docs/inventory.md` is its manual.

#![cfg_attr(
    not(target_family = "wasm"),
    allow(dead_code, reason = "a native build, for tests, exports nothing")
)]

mod alerts;
mod batch;
mod changes;
mod checks;
mod classify;
mod collect;
mod date;
mod derived;
mod filter;
mod findings;
mod gap;
mod history;
mod language;
mod listing;
mod manifest;
mod marks;
mod networks;
mod query;
mod recipe;
mod report;
mod request;
mod rules;
mod settings;
mod snapshot;
mod software;
mod status;
mod target;
mod wit;

use request::Request;
use wit::{
    Answer, Audience, BadSettings, Call, Conclusion, Context, DerivedRow, Event, Guest, Job,
    Manifest, Move, News, Outcome, Recording, Refusal, Result, SavedRow, Stage,
};

struct Inventory;

impl Guest for Inventory {
    fn describe(settings: String) -> std::result::Result<Manifest, BadSettings> {
        settings::validate(&settings)?;
        Ok(manifest::read()?)
    }

    fn invoke(call: Call, context: Context) -> Result<Outcome> {
        let request = Request::read(&call, context)?;
        match call.tool.as_str() {
            "inventory_collect" if request.arguments.flag("estimate")? => {
                recipe::estimate(&request).map(Outcome::Estimate)
            }
            "inventory_collect" => recipe::job(&request).map(Outcome::Collect),
            "inventory_query" => query::answer(&request).map(Outcome::Answer),
            "inventory_findings" => findings::answer(&request).map(Outcome::Answer),
            "inventory_changes" => changes::answer(&request).map(Outcome::Answer),
            "inventory_report" => report::compose(&request).map(Outcome::Report),
            "inventory_history" => history::answer(&request).map(Outcome::Answer),
            "inventory_mark" => marks::make(&request).map(Outcome::Mark),
            // Only the command line can call these.
            "inventory_marks" => marks::list(&request).map(Outcome::Answer),
            "inventory_records" => marks::take_records(&request).map(Outcome::Mark),
            "inventory_owners" => marks::owners::answer(&request).map(Outcome::Answer),
            "inventory_batches" => recipe::batches(&request).map(Outcome::Answer),
            other => Err(Refusal::argument(format!("There is no method `{other}`."))),
        }
    }

    fn derive(stage: Stage, rules: String, rows: Vec<SavedRow>) -> Result<Vec<DerivedRow>> {
        match stage {
            Stage::Assets => software::derive(&rules, &rows),
            Stage::Addresses => classify::derive(&rules, &rows),
            Stage::Owners => marks::owners::derive(&rules, &rows),
        }
    }

    fn judge(
        inventory: String,
        snapshot: u32,
        settings: String,
        context: Context,
    ) -> Result<Recording> {
        history::recording(&inventory, snapshot, &Request::of_host(&settings, context)?)
    }

    fn alert(audience: Audience, settings: String, context: Context) -> Result<News> {
        alerts::news(&audience, &Request::of_host(&settings, context)?)
    }

    fn step(job: Job, state: Option<String>, event: Event, context: Context) -> Result<Move> {
        collect::step(&job, state.as_deref(), event, context)
    }

    fn conclude(job: Job, state: String) -> Result<Conclusion> {
        collect::conclude(&job, &state)
    }

    fn summarize(call: Call, job: Job, snapshot: u32, context: Context) -> Result<Answer> {
        collect::summarize(&Request::read(&call, context)?, &job.inventory, snapshot)
    }
}
