//! Checks a parsed query against the table of keys.

use fofa_dsl::{Condition, Expr, Mistake, MistakeKind, excerpt};

use super::keys::{self, KeyType};
use super::values;
use crate::{fields, spelling};

/// The shortest key to call misspelt. A shorter one is one typo away from too many words.
const MIN_MISSPELT_LEN: usize = 4;

pub(crate) enum Finding {
    Error(Mistake),
    /// A likely mistake. FOFA may know better than our table, so the query is still sent.
    Warning(Mistake),
}

/// Lists every error and warning in `tree`, in the order in which it was written.
pub(super) fn findings(tree: &Expr) -> impl Iterator<Item = Finding> {
    tree.conditions()
        .filter_map(|condition| match keys::find(&condition.key) {
            Some((key_type, _)) => odd_operator(condition, key_type)
                .or_else(|| values::mistake(condition, key_type))
                .map(Finding::Warning),
            None => Some(unknown_key(condition)),
        })
}

fn unknown_key(condition: &Condition) -> Finding {
    let key = excerpt(&condition.key);
    let mistake = |problem: &str, fix: String| {
        Mistake::new(
            MistakeKind::Key,
            condition.key_span,
            format!("{problem} `{key}`"),
            fix,
        )
    };
    let renamed = |table: &[(&str, &'static str)]| {
        table
            .iter()
            .find(|(from, _)| *from == key)
            .map(|&(_, to)| to)
    };
    if let Some(meant) = renamed(keys::FIELDS_ONLY) {
        return Finding::Error(mistake(
            "FOFA cannot filter on the result field",
            format!("Use `{meant}`."),
        ));
    }
    if let Some(meant) =
        renamed(fields::ALIASES).or_else(|| spelling::nearest(&key, keys::names(), 0))
    {
        return Finding::Warning(mistake(
            "Unusual spelling",
            format!("FOFA documents it as `{meant}`."),
        ));
    }
    match spelling::nearest(&key, keys::names(), 1).filter(|_| key.len() >= MIN_MISSPELT_LEN) {
        Some(meant) => Finding::Error(mistake("Misspelt key", format!("Did you mean `{meant}`?"))),
        None => {
            let fix = format!("FOFA may refuse it.{}", spelling::hint(&key, keys::names()));
            Finding::Warning(mistake("Unknown key", fix))
        }
    }
}

fn odd_operator(condition: &Condition, key_type: KeyType) -> Option<Mistake> {
    if key_type.operators().contains(&condition.operator) {
        return None;
    }
    let symbols: Vec<_> = key_type
        .operators()
        .iter()
        .map(|operator| operator.symbol())
        .collect();
    let problem = format!(
        "FOFA does not document {} for `{}`",
        condition.operator.symbol(),
        condition.key
    );
    Some(Mistake::new(
        MistakeKind::Key,
        condition.key_span,
        problem,
        format!("It takes {}", symbols.join(" ")),
    ))
}
