//! Judges whether a search is likely to spend quota on rows that nobody wants.

use fofa_dsl::{Condition, Expr, Function, Operator};
use serde_json::{Value, json};

use crate::wit::Refusal;

const BROAD: &str = "No condition narrows this query (keywords, != and empty values do not), so it can \
                     match a large part of FOFA. Add one with &&, such as domain=\"example.com\".";
pub(crate) const FULL: &str =
    "full=true searches all history, not only the past year, and can cost more quota or F-points.";

/// Why a search is high risk. With no reason it is low.
pub(crate) struct Risk(Vec<&'static str>);

impl Risk {
    pub(crate) fn judge(tree: &Expr, full: bool) -> Self {
        Self(
            [(!narrows(tree)).then_some(BROAD), full.then_some(FULL)]
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    pub(crate) fn allow(&self, confirmed: bool) -> Result<(), Refusal> {
        if confirmed || self.0.is_empty() {
            return Ok(());
        }
        Err(Refusal::denied(format!(
            "This search is high risk. {} To run it as it is, repeat it with confirm=true.",
            self.0.join(" ")
        )))
    }

    pub(crate) fn to_json(&self) -> Value {
        let high = !self.0.is_empty();
        json!({
            "risk": if high { "high" } else { "low" },
            "warnings": self.0,
            "requires_confirmation": high,
            // In requests: FOFA quotes no price in F-points.
            "estimated_cost": 1,
        })
    }
}

fn narrows(expr: &Expr) -> bool {
    match expr {
        Expr::Condition(condition) => condition_narrows(condition),
        Expr::And(terms) => terms.iter().any(narrows),
        Expr::Or(terms) => terms.iter().all(narrows),
        Expr::Group(inner)
        | Expr::Call {
            function: Function::IpFilter,
            argument: inner,
            ..
        } => narrows(inner),
        Expr::Keyword(_)
        | Expr::Call {
            function: Function::IpExclude,
            ..
        } => false,
    }
}

fn condition_narrows(condition: &Condition) -> bool {
    let text = condition.value.text();
    let text = text.trim();
    let every_address = condition.key == "ip" && text.ends_with("/0");
    match condition.operator {
        Operator::Excludes => false,
        Operator::Wildcard => text.contains(|c| !matches!(c, '*' | '?' | '.')),
        Operator::Contains | Operator::Equals => !text.is_empty() && !every_address,
    }
}
