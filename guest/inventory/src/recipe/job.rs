//! From the arguments of a collect, and what its inventory collected before, to a job.

use fofa_dsl::excerpt;
use serde_json::json;

use super::amendment::{Amendment, NONE};
use super::{Allowed, Follow, Recipe, search, target_queries};
use crate::request::Request;
use crate::snapshot::Notes;
use crate::target::Targets;
use crate::wit::{Estimate, Job, Refusal, RefusalKind, Result, planning, saved, stored};

const DEFAULT_LIMIT: u64 = 10_000;

pub fn job(request: &Request) -> Result<Job> {
    let inventory = request.name()?;
    let arguments = &request.arguments;
    let amendment = Amendment::read(arguments)?;
    let last_job = saved::last_job(&inventory);
    let last = match last_recipe(&inventory, last_job.as_ref()) {
        Err(_) if amendment.replaces() => None,
        last => last?,
    };
    let last = last.unwrap_or_else(|| Recipe {
        follow: vec![Follow::Address],
        ..Recipe::default()
    });
    let mut recipe = amendment.apply(&last, &inventory, request)?;
    let targets = Targets::new(&recipe.entries());
    if targets.iter().next().is_none() && recipe.queries().next().is_none() {
        return Err(nothing_to_collect(&inventory, &recipe));
    }
    let follow = request.words("follow")?;
    if !follow.is_empty() {
        recipe.follow = read_follow(&follow)?;
    }
    let fields = request.words("fields")?;
    if !fields.is_empty() {
        recipe.fields = if fields == [NONE] { Vec::new() } else { fields };
    }
    let is_confirmed = arguments.flag("confirm")?;
    recipe.confirm |= is_confirmed;
    let limit = arguments.count("limit")?.or(last_job.map(|job| job.limit));

    let allowed = Allowed::of(&recipe, request.context.max_query_length)?;
    if !allowed.has("host") || !allowed.has("port") {
        let message =
            "An inventory tells assets apart by `host` and `port`, and the policy bars one.";
        return Err(Refusal::new(RefusalKind::Denied, message));
    }
    check_searches(&recipe, &allowed)?;
    if last.confirm && !is_confirmed {
        // What was confirmed before is no consent to a new search of high risk.
        check_searches(&recipe.beyond(&last), &allowed)?;
    }
    Ok(Job {
        inventory,
        limit: limit.unwrap_or(DEFAULT_LIMIT),
        recipe: json!(recipe).to_string(),
    })
}

/// The searches of the job that these arguments would make, as far as they are known beforehand.
pub fn estimate(request: &Request) -> Result<Estimate> {
    let job = job(request)?;
    let recipe: Recipe = stored(&job.recipe)?;
    let allowed = Allowed::of(&recipe, request.context.max_query_length)?;
    let for_targets = target_queries(&Targets::new(&recipe.entries()), allowed.room);
    let queries = recipe.queries().cloned().chain(for_targets);
    let ways = Vec::from_iter(recipe.follow.iter().map(|way| way.name()));
    let following = (!ways.is_empty()).then(|| {
        format!(
            "Following by {} is not counted, since it depends on what is found. Expect two requests \
             or more for each 100 addresses, and a row for each service on them.",
            ways.join(" and ")
        )
    });
    Ok(Estimate {
        searches: queries
            .map(|query| search(query, &allowed.fields, recipe.confirm))
            .collect(),
        limit: job.limit,
        warnings: following.into_iter().collect(),
    })
}

/// The recipe of the last job or, if that file is lost, of the newest snapshot that was collected.
fn last_recipe(inventory: &str, last_job: Option<&Job>) -> Result<Option<Recipe>> {
    if let Some(job) = last_job {
        return stored(&job.recipe).map(Some);
    }
    let collected = saved::snapshots(inventory).into_iter();
    let mut collected = collected.filter(|snapshot| !snapshot.is_imported);
    let notes = collected.find_map(|snapshot| saved::notes(inventory, snapshot.number));
    let notes = notes.as_deref().map(stored::<Notes>).transpose()?;
    Ok(notes.map(|notes| notes.recipe))
}

fn nothing_to_collect(inventory: &str, recipe: &Recipe) -> Refusal {
    let is_imported = |snapshot: &saved::Snapshot| snapshot.is_imported;
    let cause = if !recipe.targets.is_empty() {
        ": no target is left once those with ! are left out"
    } else if saved::snapshots(inventory).first().is_some_and(is_imported) {
        ": this inventory was imported, and has no targets"
    } else {
        ""
    };
    Refusal::argument(format!(
        "There is nothing to collect{cause}. Give `targets`, such as example.com, or a `query`."
    ))
}

/// Has the policy check each search that follows from `recipe` alone. Nothing is sent.
fn check_searches(recipe: &Recipe, allowed: &Allowed) -> Result<()> {
    let for_targets = target_queries(&Targets::new(&recipe.entries()), allowed.room);
    for query in recipe.queries().cloned().chain(for_targets) {
        planning::check(&search(query, &allowed.fields, recipe.confirm))?;
    }
    Ok(())
}

fn read_follow(words: &[String]) -> Result<Vec<Follow>> {
    if words == [NONE] {
        return Ok(Vec::new());
    }
    let is_known = |word: &&String| Follow::ALL.iter().any(|way| way.name() == *word);
    if let Some(word) = words.iter().find(|word| !is_known(word)) {
        return Err(Refusal::argument(format!(
            "`follow` must be any of address, certificate, icp and icon, or none alone; not `{}`.",
            excerpt(word)
        )));
    }
    let is_asked = |way: &Follow| words.iter().any(|word| word == way.name());
    Ok(Follow::ALL.into_iter().filter(is_asked).collect())
}
