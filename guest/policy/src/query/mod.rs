//! From a caller's text to a query that may be sent.

pub(crate) mod builder;
pub(crate) mod check;
mod confine;
pub(crate) mod keys;
mod keywords;
mod logic;
pub(crate) mod requirement;
pub(crate) mod review;
pub(crate) mod risk;
mod services;
mod values;

use fofa_dsl::{Expr, Mistake};

use crate::settings::Settings;
use crate::wit::{Limits, Refusal, RefusalKind};
use check::Finding;
pub(crate) use confine::narrow;

/// More warnings than these about one query would only crowd out its rows.
const MAX_WARNINGS: usize = 5;

/// A query travels as base64 in a URL of at most 64 KiB, with room left for the other parameters.
pub(crate) const MAX_SENT_BYTES: usize = 48_000;

/// A query with no sure mistake.
pub(crate) struct Query {
    /// The query as it was typed.
    pub(crate) text: String,
    /// What goes to FOFA: the same, unless the operator has set rules for queries.
    pub(crate) to_send: String,
    pub(crate) tree: Expr,
    pub(crate) warnings: Vec<String>,
}

impl Query {
    pub(crate) fn read(
        text: String,
        settings: &Settings,
        limits: &Limits,
    ) -> Result<Self, Refusal> {
        check_length(&text, limits)?;
        let refuse =
            |mistake: Mistake| Refusal::new(RefusalKind::InvalidQuery, mistake.render(&text));
        let tree = fofa_dsl::parse(&text).map_err(refuse)?;
        if let Some(mistake) = settings
            .denied
            .mistakes(&tree, &settings.extra_fields)
            .next()
        {
            return Err(Refusal::denied(mistake.to_string()));
        }
        let mut warnings = Vec::new();
        let unmeant = unmeant(&tree, &text, settings).map(Finding::Warning);
        for finding in unmeant.chain(check::findings(&tree)) {
            let warning = match finding {
                Finding::Error(mistake) => return Err(refuse(mistake)),
                Finding::Warning(mistake) => mistake.to_string(),
            };
            if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Ok(Self {
            to_send: confine::to_send(&text, &tree, settings, limits)?,
            text,
            tree,
            warnings,
        })
    }
}

/// Lists the parts of a query that FOFA would run, and not as their author can have meant them.
fn unmeant(tree: &Expr, typed: &str, settings: &Settings) -> impl Iterator<Item = Mistake> {
    let service = services::mistake(tree, settings.scope.as_ref());
    let keywords = keywords::misused(tree, typed).filter(|keyword| !keyword.is_quoted);
    let keywords = keywords.map(|keyword| keyword.mistake);
    service
        .into_iter()
        .chain(logic::mistakes(tree))
        .chain(keywords)
}

fn check_length(text: &str, limits: &Limits) -> Result<(), Refusal> {
    let (length, max) = (text.chars().count(), limits.max_query_length);
    if length > max as usize {
        return Err(Refusal::denied(format!(
            "The query has {length} characters, and FOFA_MAX_QUERY_LENGTH allows {max}. Split it \
             into several searches."
        )));
    }
    Ok(())
}
