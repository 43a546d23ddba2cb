//! What our tables can add to an error of FOFA's.

use fofa_dsl::{Expr, excerpt};

use crate::fields;
use crate::query::keys;
use crate::subscription::Subscription;
use crate::wit::{Rejection, Request, Search, Stats};

const NOT_IN_PLAN: i32 = -403;
const NO_SUCH_RULE: i32 = 811_001;
const BAD_SYNTAX: i32 = 820_000;
const FIELD_ABOVE_PLAN: i32 = 820_001;

/// A sentence on why FOFA rejected `sent`, where we know more than its message says.
pub fn advise(sent: &Request, error: &Rejection) -> Option<String> {
    match (error.code?, sent) {
        (FIELD_ABOVE_PLAN, Request::Search(search)) => {
            fields_above_plan(search, &error.message).or_else(|| query_above_plan(&tree(sent)?))
        }
        (NOT_IN_PLAN, Request::Stats(_)) => Some(needs("fofa_stats", Subscription::Professional)),
        (NOT_IN_PLAN, Request::Lookup(_)) => Some(needs("fofa_host", Subscription::Personal)),
        (NOT_IN_PLAN | FIELD_ABOVE_PLAN, _) => query_above_plan(&tree(sent)?),
        (BAD_SYNTAX, _) => {
            let tree = tree(sent)?;
            let unknown = tree
                .conditions()
                .find(|condition| keys::find(&condition.key).is_none())?;
            Some(format!(
                "`{}` is not among FOFA's documented keys.",
                excerpt(&unknown.key)
            ))
        }
        (NO_SUCH_RULE, _) => Some(
            "`app` takes the exact name of a FOFA fingerprint; else try title, server or body."
                .to_owned(),
        ),
        _ => None,
    }
}

fn tree(sent: &Request) -> Option<Expr> {
    match sent {
        Request::Search(Search { query, .. }) | Request::Stats(Stats { query, .. }) => {
            fofa_dsl::parse(query).ok()
        }
        Request::Lookup(_) | Request::Account => None,
    }
}

/// Names the fields that are above the plan. FOFA names one at a time. Those on the same plan or a
/// higher one would fail next, so they are named too.
fn fields_above_plan(search: &Search, message: &str) -> Option<String> {
    let words = message.split(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '_' | '.'));
    let named = words
        .filter_map(|word| fields::SEARCH.plan(word.trim_matches('.')))
        .max();
    let lowest = named
        .unwrap_or(Subscription::Personal)
        .max(Subscription::Personal);
    let sentences: Vec<_> = search
        .fields
        .iter()
        .filter_map(|name| {
            let plan = fields::SEARCH.plan(name).filter(|&plan| plan >= lowest)?;
            Some(needs(&format!("The field `{name}`"), plan))
        })
        .collect();
    let them = if sentences.len() == 1 { "it" } else { "them" };
    (!sentences.is_empty())
        .then(|| format!("{} Leave {them} out of `fields`.", sentences.join(" ")))
}

/// Names the part of the query that needs the highest plan.
fn query_above_plan(tree: &Expr) -> Option<String> {
    keys::needs(tree)
        .filter_map(|(part, plan)| Some((plan.filter(|&plan| plan > Subscription::Free)?, part)))
        .max()
        .map(|(plan, part)| needs(&format!("`{part}` in a query"), plan))
}

fn needs(what: &str, plan: Subscription) -> String {
    format!("{what} needs FOFA's {} plan or above.", plan.name())
}
