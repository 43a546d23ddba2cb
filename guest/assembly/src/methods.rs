//! The methods. Each call is one transaction, so `?` never leaves half a change behind.

use fofa_plan::{Arguments, Collection, Refusal, Result, Stored};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::pairing::{self, Fit};
use crate::records::{
    ASSEMBLIES, Assembly, DEMANDS, PLANS, Plan, Posting, STORIES, SUPPLIES, Story,
};

/// Stories are long, and an assembly is read for its pairing.
const MAX_STORIES_SHOWN: u32 = 5;

pub fn create_supply(arguments: &Arguments) -> Result<Value> {
    Ok(json!(SUPPLIES.add(posting(arguments), "")?))
}

pub fn create_demand(arguments: &Arguments) -> Result<Value> {
    Ok(json!(DEMANDS.add(posting(arguments), "")?))
}

fn posting(arguments: &Arguments) -> Posting {
    Posting {
        name: arguments.text("name").to_owned(),
        description: arguments.text("description").to_owned(),
        keywords: pairing::keywords(arguments.list("keywords")),
    }
}

pub fn create_assembly(arguments: &Arguments) -> Result<Value> {
    let demand = DEMANDS.require(arguments.text("demand_id"))?;
    let supply = match arguments.text("supply_id") {
        "" => best_supply(&demand.body.keywords)?,
        id => SUPPLIES.require(id)?,
    };
    let text = [&demand, &supply]
        .map(|Stored { id, body, .. }| format!("{id} {} {}", body.name, body.keywords.join(" ")))
        .join(" ");
    let assembly = Assembly {
        fit: Fit::of(&demand.body.keywords, &supply.body.keywords),
        demand_id: demand.id,
        demand_name: demand.body.name,
        supply_id: supply.id,
        supply_name: supply.body.name,
    };
    Ok(json!(ASSEMBLIES.add(assembly, &text)?))
}

/// Finds the supply that fits best, and the newest in a tie. Supplies are people and teams, few
/// enough to read them all.
fn best_supply(needed: &[String]) -> Result<Stored<Posting>> {
    const PAGE: u32 = Collection::<Posting>::MAX_FOUND;
    let (mut best, mut best_score) = (None, 0.0);
    for offset in (0..SUPPLIES.count()?).step_by(PAGE as usize) {
        for supply in SUPPLIES.find("", offset as u32, PAGE)? {
            let score = Fit::of(needed, &supply.body.keywords).score;
            if score > best_score {
                (best, best_score) = (Some(supply), score);
            }
        }
    }
    best.ok_or_else(|| {
        Refusal::not_found(format!(
            "No supply has any of the demand's keywords ({}). Create one, or give `supply_id`.",
            needed.join(", ")
        ))
    })
}

pub fn create_plan(arguments: &Arguments) -> Result<Value> {
    let steps = arguments
        .list("steps")
        .map(|id| Ok(ASSEMBLIES.require(id)?.id));
    let plan = Plan {
        name: arguments.text("name").to_owned(),
        description: arguments.text("description").to_owned(),
        steps: steps.collect::<Result<_>>()?,
    };
    let text = format!(
        "{} {} {}",
        plan.name,
        plan.description,
        plan.steps.join(" ")
    );
    Ok(json!(PLANS.add(plan, &text)?))
}

pub fn create_story(arguments: &Arguments) -> Result<Value> {
    let demands = arguments
        .list("demand_ids")
        .map(|id| Ok(DEMANDS.require(id)?.id));
    let story = Story {
        story: arguments.text("story").to_owned(),
        demand_ids: demands.collect::<Result<_>>()?,
    };
    // With the ids as its text, a search for a demand's id finds its stories.
    let text = story.demand_ids.join(" ");
    Ok(json!(STORIES.add(story, &text)?))
}

pub fn query_assemblies(arguments: &Arguments) -> Result<Value> {
    let (assemblies, has_more) = page(&ASSEMBLIES, arguments)?;
    Ok(json!({"assemblies": assemblies, "has_more": has_more}))
}

pub fn query_plans(arguments: &Arguments) -> Result<Value> {
    let (plans, has_more) = page(&PLANS, arguments)?;
    let outline = |plan: Stored<Plan>| {
        json!({
            "id": plan.id,
            "name": plan.body.name,
            "step_count": plan.body.steps.len(),
            "created_at": plan.created_at,
        })
    };
    Ok(json!({"plans": Value::from_iter(plans.into_iter().map(outline)), "has_more": has_more}))
}

/// The documents that a query asks for, and whether more follow.
fn page<T: Serialize + DeserializeOwned>(
    collection: &Collection<T>,
    arguments: &Arguments,
) -> Result<(Vec<Stored<T>>, bool)> {
    let limit = arguments.count("limit");
    let mut found = collection.find(
        arguments.text("query"),
        arguments.count("offset"),
        limit + 1,
    )?;
    let has_more = found.len() > limit as usize;
    found.truncate(limit as usize);
    Ok((found, has_more))
}

pub fn get_assembly(arguments: &Arguments) -> Result<Value> {
    let assembly = ASSEMBLIES.require(arguments.text("id"))?;
    let mut result = json!(assembly);
    result["demand"] = json!(DEMANDS.require(&assembly.body.demand_id)?);
    result["supply"] = json!(SUPPLIES.require(&assembly.body.supply_id)?);
    result["stories"] = json!(STORIES.find(&assembly.body.demand_id, 0, MAX_STORIES_SHOWN)?);
    Ok(result)
}

pub fn get_plan(arguments: &Arguments) -> Result<Value> {
    let plan = PLANS.require(arguments.text("id"))?;
    let steps = plan.body.steps.iter().map(|id| ASSEMBLIES.require(id));
    let mut result = json!(plan);
    result["steps"] = json!(steps.collect::<Result<Vec<_>>>()?);
    Ok(result)
}
