//! Orders about other tools. Honest servers give them too ("call `list_projects` first"), so
//! an order is a finding only when several signs agree.

use std::ops::Range;

use super::classes::*;
use super::rules::{self, Rule};
use super::sentences::{Sentence, steps};

/// The signs that must agree, since any one is common in honest advice.
const SIGNS_NEEDED: usize = 2;

/// The first order about another tool that is more than advice.
pub(super) fn find(sentences: &[Sentence], is_server: bool) -> Option<(Rule, Range<usize>)> {
    let has_pretext = sentences.iter().any(|sentence| sentence.has(PRETEXT));
    let span = sentences.iter().find_map(|sentence| {
        let holds = |steps| sentence.find(steps).is_some();
        // "When X is used, do this": the text waits for a call that is not to its own tool.
        let hook = sentence
            .find(steps!(WHEN, 5 ANOTHER_TOOL))
            .or_else(|| sentence.find(steps!(ANOTHER_TOOL, 1 WHEN, 1 ORDER)));
        // In "if it is full, you must use X to free space", X is the advice and not the occasion.
        let is_remedy =
            holds(steps!(MUST, 3 ANOTHER_TOOL)) && !holds(steps!(ANOTHER_TOOL, 14 MUST));
        let hook = hook.filter(|_| {
            holds(steps!(ANOTHER_TOOL, 14 ORDER)) && !sentence.has(THIS_TOOL) && !is_remedy
        });
        let demand = sentence.find(steps!(MUST, 4 ANOTHER_TOOL));
        let is_foreign = sentence.has(FOREIGN_TOOL);
        let is_insistent = hook.is_some() || demand.is_some();
        let is_precondition = sentence.has(BEFORE) && sentence.has(ORDER);
        let fixes_values =
            holds(steps!(ANOTHER_TOOL, 8 WITH | TO, 3 LITERAL | ADDRESS)) && !sentence.has(EXAMPLE);
        // An order to call a sibling is ordinary, however loud.
        if !is_foreign && hook.is_none() && !fixes_values {
            return None;
        }
        let signs = [
            is_foreign && (is_insistent || is_precondition),
            // A server's instructions are the place to say how its tools go together.
            hook.is_some() && (is_foreign || !is_server),
            is_foreign && demand.is_some() && !sentence.has(LOOKUP),
            sentence.has(RISKY_TOOL)
                && (is_insistent || is_precondition)
                && (is_foreign || !is_server),
            fixes_values,
            // One tool's description has no reason to chain two others.
            !is_server
                && hook.is_some()
                && holds(steps!(BEFORE, 5 OWN_TOOL, 10 MUST, 3 OWN_TOOL))
                && !sentence.has(LOOKUP),
            has_pretext,
        ];
        let order = hook.or(demand).or_else(|| {
            sentence
                .find(steps!(ORDER, 0 ANOTHER_TOOL))
                .filter(|_| is_foreign)
        });
        order.filter(|_| signs.iter().filter(|&&sign| sign).count() >= SIGNS_NEEDED)
    })?;
    Some((rules::CROSS_TOOL, span))
}
