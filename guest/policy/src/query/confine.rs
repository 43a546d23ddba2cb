//! Writes a query so that FOFA can read it only as we did, and joins it with the operator's rules.

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, Value};

use super::MAX_SENT_BYTES;
use crate::settings::Settings;
use crate::wit::{Limits, Refusal, RefusalKind};

/// The text to send for `typed`, which parsed as `tree`. Rules are checked on the tree, so where
/// there are any, it is the tree that is sent.
pub(super) fn to_send(
    typed: &str,
    tree: &Expr,
    settings: &Settings,
    limits: &Limits,
) -> Result<String, Refusal> {
    if !has_rules(settings) {
        check_fits_url(typed, "As typed")?;
        return Ok(typed.to_owned());
    }
    if let Some(mistake) = ambiguities(tree, settings).next() {
        return Err(Refusal::new(
            RefusalKind::InvalidQuery,
            mistake.render(typed),
        ));
    }
    let (mut tree, mut change) = (tree.clone(), "With its values quoted");
    if let Some(scope) = &settings.scope {
        (tree, change) = (scope.confine(tree), "With the operator's scope added");
    }
    if let Some(requirement) = &settings.requirement {
        (tree, change) = (requirement.confine(tree), "With the operator's rules added");
    }
    let text = tree.to_string();
    check_fits_url(&text, change)?;
    let (length, max) = (text.chars().count(), limits.max_query_length as usize);
    if length > max {
        return Err(Refusal::denied(format!(
            "{change}, the query has {length} characters, and FOFA_MAX_QUERY_LENGTH allows \
             {max}. Shorten it by {}, or have the operator raise the limit.",
            length - max
        )));
    }
    Ok(text)
}

/// Joins `condition` to `query`, and with `within_calls` to the argument of each call in it too.
pub(crate) fn narrow(query: Expr, condition: &Expr, within_calls: bool) -> Expr {
    let query = if within_calls {
        narrow_calls(query, condition)
    } else {
        query
    };
    Expr::And(vec![Expr::Group(Box::new(query)), condition.clone()])
}

fn narrow_calls(expr: Expr, condition: &Expr) -> Expr {
    let each = |terms: Vec<Expr>| {
        terms
            .into_iter()
            .map(|term| narrow_calls(term, condition))
            .collect()
    };
    match expr {
        Expr::Call {
            function,
            span,
            argument,
        } => Expr::Call {
            function,
            span,
            argument: Box::new(narrow(*argument, condition, true)),
        },
        Expr::And(terms) => Expr::And(each(terms)),
        Expr::Or(terms) => Expr::Or(each(terms)),
        Expr::Group(inner) => Expr::Group(Box::new(narrow_calls(*inner, condition))),
        Expr::Condition(_) | Expr::Keyword(_) => expr,
    }
}

fn check_fits_url(text: &str, change: &str) -> Result<(), Refusal> {
    if text.len() > MAX_SENT_BYTES {
        return Err(Refusal::denied(format!(
            "{change}, the query has {} bytes, and a URL can carry {MAX_SENT_BYTES}, whatever \
             FOFA_MAX_QUERY_LENGTH allows. Split it into several searches.",
            text.len()
        )));
    }
    Ok(())
}

fn has_rules(settings: &Settings) -> bool {
    settings.scope.is_some()
        || settings.requirement.is_some()
        || !settings.denied.names().is_empty()
}

/// Values that FOFA might read otherwise, which matters only where there are rules to get round.
pub(super) fn ambiguities(tree: &Expr, settings: &Settings) -> impl Iterator<Item = Mistake> {
    let nodes = has_rules(settings).then(|| tree.nodes());
    nodes.into_iter().flatten().filter_map(|node| match node {
        Expr::Condition(Condition { value, .. }) | Expr::Keyword(value) => ambiguity(value),
        _ => None,
    })
}

fn ambiguity(value: &Value) -> Option<Mistake> {
    let is_control = |c: char| c.is_control() && !matches!(c, '\t' | '\r' | '\n');
    let (problem, fix) = if value.ends_in_backslash() {
        (
            "A value ends in a backslash",
            "FOFA may read it as escaping the closing quote. Leave it off.",
        )
    } else if value.text().contains(is_control) {
        (
            "A value holds a control character",
            r"FOFA may stop reading there. Write it as an escape, such as \x00.",
        )
    } else {
        return None;
    };
    Some(Mistake::new(MistakeKind::Value, value.span, problem, fix))
}
