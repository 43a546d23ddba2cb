//! From a caller's text to a query that may be sent.

pub(crate) mod builder;
mod check;
pub(crate) mod keys;
pub(crate) mod risk;

use fofa_dsl::{Expr, Mistake};

use crate::wit::{Limits, Refusal, RefusalKind};
use check::Finding;

/// More doubts than these about one query would only crowd out its rows.
const MAX_WARNINGS: usize = 5;

/// A query with no sure mistake.
pub(crate) struct Query {
    /// As typed, which is how it goes to FOFA.
    pub(crate) text: String,
    pub(crate) tree: Expr,
    pub(crate) warnings: Vec<String>,
}

impl Query {
    pub(crate) fn read(text: String, limits: &Limits) -> Result<Self, Refusal> {
        let (length, max) = (text.chars().count(), limits.max_query_length);
        if length > max as usize {
            return Err(Refusal::denied(format!(
                "The query has {length} characters, and FOFA_MAX_QUERY_LENGTH allows {max}. Split it into several searches."
            )));
        }
        let refuse =
            |mistake: Mistake| Refusal::new(RefusalKind::InvalidQuery, mistake.render(&text));
        let tree = fofa_dsl::parse(&text).map_err(refuse)?;
        let mut warnings = Vec::new();
        for finding in check::findings(&tree) {
            let warning = match finding {
                Finding::Sure(mistake) => return Err(refuse(mistake)),
                Finding::Doubt(mistake) => mistake.to_string(),
            };
            if warnings.len() < MAX_WARNINGS && !warnings.contains(&warning) {
                warnings.push(warning);
            }
        }
        Ok(Self {
            text,
            tree,
            warnings,
        })
    }
}
