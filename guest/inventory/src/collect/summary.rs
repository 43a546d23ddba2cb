//! What a collect notes in its snapshot, and what it tells its caller.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::targets::HIT;
use super::{Stage, State};
use crate::batch::MAX_ADDRESSES;
use crate::changes::Wanted;
use crate::checks::Severity;
use crate::recipe::{self, Follow, Recipe};
use crate::request::Request;
use crate::snapshot::{Notes, Snapshot};
use crate::target::{Entry, Target, Targets};
use crate::wit::{Answer, Conclusion, Job, Result, planning, stored};
use crate::{changes, findings};

/// A warning names this many of the targets that have no asset.
const MAX_NAMED_TARGETS: usize = 5;

pub fn conclude(job: &Job, state: &str) -> Result<Conclusion> {
    let (recipe, State { stage, memory }): (Recipe, _) = (stored(&job.recipe)?, stored(state)?);
    let targets = Targets::new(&recipe.entries());
    let hits = planning::leads(HIT, "", recipe.targets.len() as u32);
    let hits: BTreeSet<_> = hits.into_iter().map(|lead| lead.value).collect();
    let searched = targets
        .iter()
        .take(memory.targets_searched)
        .map(|target| target.to_string());

    let has_names = targets.names().next().is_some() || recipe.query.is_some();
    let has_only_guesses = targets.iter().next().is_none() && recipe.query.is_none();
    let is_past_addresses = matches!(
        stage,
        Stage::Certificates(_) | Stage::Related(..) | Stage::Candidates { .. } | Stage::Done
    );
    let follows_addresses = recipe.follow.contains(&Follow::Address)
        && is_past_addresses
        && memory
            .skipped
            .iter()
            .all(|skipped| skipped.step != Follow::Address);
    let notes = Notes {
        targets_without_assets: searched.filter(|target| !hits.contains(target)).collect(),
        lacks_services: (has_names && !follows_addresses)
            || has_only_guesses
            || (memory.allowed.is_scoped && bars_a_network(&targets)),
        skipped: memory.skipped,
        shared_addresses: memory.shared_addresses,
        is_scoped: memory.allowed.is_scoped,
        recipe,
    };
    Ok(Conclusion {
        notes: json!(notes).to_string(),
        is_complete: matches!(stage, Stage::Done) && !memory.is_cut_short,
    })
}

/// A scope of domains lets through an address's sites, but not its services.
fn bars_a_network(targets: &Targets) -> bool {
    let ends = targets.iter().flat_map(|target| match target {
        Target::Network(block) => vec![block.network(), block.broadcast()],
        Target::Name(_) | Target::Pattern { .. } => Vec::new(),
    });
    let ends = Vec::from_iter(ends.map(|end| end.to_string()));
    ends.chunks(MAX_ADDRESSES)
        .any(|ends| planning::admitted(ends).len() < ends.len())
}

/// Names what the call's `targets` held that is not collected.
fn warnings_about_given(request: &Request, recipe: &Recipe) -> Result<Vec<String>> {
    let Some(given) = recipe::given_targets(&request.arguments)? else {
        return Ok(Vec::new());
    };
    let mut warnings = given.warnings;
    let targets = Targets::new(&recipe.entries());
    let is_left_out = |entry: &&Entry| !entry.is_exclusion && targets.excludes(&entry.target);
    let left_out = Vec::from_iter(
        given
            .entries
            .iter()
            .filter(is_left_out)
            .map(Entry::to_string),
    );
    if !left_out.is_empty() {
        warnings.push(format!(
            "{} target(s) lie wholly within an exclusion and are not collected, such as {}.",
            left_out.len(),
            left_out[..left_out.len().min(MAX_NAMED_TARGETS)].join(", ")
        ));
    }
    Ok(warnings)
}

pub fn summarize(request: &Request, inventory: &str, number: u32) -> Result<Answer> {
    let snapshot = Snapshot::numbered(inventory, number, request)?;
    let (notes, all) = (&snapshot.notes, Vec::new());
    let audit = findings::audit(&snapshot, &all, Severity::Low, 0)?;
    let by_severity = Severity::ALL.map(|severity| (severity.name(), audit.count_at(severity)));
    let of_candidates =
        Severity::ALL.map(|severity| (severity.name(), audit.candidates_at(severity)));
    let ownership: BTreeMap<_, _> = snapshot
        .counts_by("ownership", &all, 3)
        .into_iter()
        .collect();

    let mut summary = audit.summary(&snapshot);
    summary["ownership"] = json!(ownership);
    summary["targets_without_assets"] = notes.targets_without_assets.len().into();
    summary["skipped"] = json!(notes.skipped);
    summary["findings"] = by_severity.into_iter().collect();
    if of_candidates.iter().any(|(_, count)| *count > 0) {
        summary["candidate_findings"] = of_candidates.into_iter().collect();
    }
    summary["not_checked"] = audit.not_checked.len().into();
    let older = changes::baseline(&snapshot, None)?;
    summary["changes"] = match &older {
        Some(older) => changes::compare(&snapshot, older, &all, Wanted::first(0))?
            .counts
            .to_json(),
        None => json!(null),
    };

    let mut warnings = snapshot.warnings();
    warnings.extend(warnings_about_given(request, &notes.recipe)?);
    let targets = Targets::new(&notes.recipe.entries());
    let earlier = older.iter().flat_map(|older| older.notes.recipe.entries());
    let dropped = earlier.filter(|entry| !entry.is_exclusion && !targets.covers(entry));
    let dropped = Vec::from_iter(dropped.map(|entry| entry.to_string()));
    if !dropped.is_empty() {
        warnings.push(format!(
            "The targets given replace the earlier ones, so {} are no longer collected, such as {}.",
            dropped.len(),
            dropped[..dropped.len().min(MAX_NAMED_TARGETS)].join(", ")
        ));
    }
    if !notes.targets_without_assets.is_empty() {
        let named = notes.targets_without_assets.iter().take(MAX_NAMED_TARGETS);
        warnings.push(format!(
            "{} target(s) have no asset{}, such as {}. To list them all, group by target.",
            notes.targets_without_assets.len(),
            if snapshot.contents.dropped_rows > 0 {
                " that the guards let through"
            } else if notes.is_scoped {
                " within the operator's scope"
            } else {
                " in FOFA's index"
            },
            named.cloned().collect::<Vec<_>>().join(", ")
        ));
    }
    Ok(Answer {
        data: "[]".to_owned(),
        columns: Vec::new(),
        summary: summary.to_string(),
        warnings,
    })
}
