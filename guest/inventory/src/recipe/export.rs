//! The queries for `fofa-mcp export --targets`. An export writes every row that FOFA gives, so its
//! patterns and exclusions must be a part of the queries.

use fofa_dsl::{Condition, Operator};
use serde_json::json;

use super::{Allowed, Recipe};
use crate::batch;
use crate::request::Request;
use crate::target::{List, Target, Targets};
use crate::wit::{Answer, Refusal, Result};

pub fn batches(request: &Request) -> Result<Answer> {
    let List {
        entries,
        mut warnings,
        ..
    } = List::read(&request.arguments)?;
    let targets = Targets::new(&entries);
    let first = targets.iter().next();
    let first = first.ok_or_else(|| Refusal::argument("There is no target."))?;
    let recipe = Recipe {
        targets: vec![first.to_string()],
        confirm: request.arguments.flag("confirm")?,
        ..Recipe::default()
    };
    let room = Allowed::of(&recipe, request.context.max_query_length)?.room;

    let excluded = entries.iter().filter(|entry| entry.is_exclusion);
    let negations: Option<Vec<_>> = excluded.map(|entry| entry.target.negation()).collect();
    let negations = negations.ok_or_else(|| {
        Refusal::argument("FOFA cannot leave out a pattern. Collect an inventory, and report it.")
    })?;
    if negations.iter().any(|negation| negation.key == "host") {
        let warning = "FOFA also leaves out the hosts that only contain a name with !. An inventory \
                       leaves out that name alone.";
        warnings.push(warning.to_owned());
    }
    let lengths = negations
        .iter()
        .map(|negation| format!("() && {negation}").len());
    let room = room.saturating_sub(lengths.sum());

    let conditions: Vec<_> = targets.iter().flat_map(conditions).collect();
    let queries = batch::all(&conditions, room).map(|any| batch::query(any, negations.clone()));
    Ok(Answer {
        data: json!(Vec::from_iter(queries)).to_string(),
        columns: Vec::new(),
        summary: json!({}).to_string(),
        warnings,
    })
}

/// A wildcard must match FOFA's whole `host`, which may have a scheme and a port.
fn conditions(target: Target) -> Vec<Condition> {
    if !matches!(target, Target::Pattern { .. }) {
        return vec![target.condition()];
    }
    let hosts = [("", ""), ("", ":*"), ("*://", ""), ("*://", ":*")];
    let hosts = hosts.map(|(scheme, port)| format!("{scheme}{target}{port}"));
    hosts
        .map(|host| Condition::new("host", Operator::Wildcard, &host))
        .into()
}
