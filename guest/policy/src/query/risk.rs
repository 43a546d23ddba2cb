//! Judges whether a search is likely to spend quota on rows that nobody wants.

use fofa_dsl::{Condition, Expr, Function, Operator};
use ipnet::IpNet;
use serde_json::{Value, json};

use super::keys::{self, KeyType};
use super::{Query, keywords};
use crate::wit::Refusal;

/// The shortest prefixes that narrow a search. A wider block is more than any one organisation
/// holds.
const MIN_IPV4_PREFIX: u8 = 8;
const MIN_IPV6_PREFIX: u8 = 16;

const BROAD: &str = "No condition narrows this query (keywords, !=, empty values, dates, \
    true/false, type and vast networks do not), so it can match a large part of FOFA. Add one \
    with &&, such as domain=\"example.com\".";
pub(crate) const FULL: &str =
    "full=true searches all history, not only the past year, and can cost more quota or F-points.";
const CONFIRM: &str = "To run it as it is, repeat it with confirm=true.";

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

    /// Refuses a search of high risk for `query`, unless it is confirmed.
    pub(crate) fn allow(&self, query: &Query, confirmed: bool) -> Result<(), Refusal> {
        if confirmed || self.0.is_empty() {
            return Ok(());
        }
        let misused = keywords::misused(&query.tree, &query.text).next();
        let reasons = self.0.join(" ");
        let advice = match misused.filter(|_| self.0.contains(&BROAD)) {
            // Confirming would pay for other hosts' rows, so it is not offered.
            Some(keyword) if !keyword.is_quoted => keyword.mistake.to_string(),
            Some(keyword) => format!("{} {reasons} {CONFIRM}", keyword.mistake),
            None => format!("{reasons} {CONFIRM}"),
        };
        Err(Refusal::denied(format!(
            "This search is high risk. {advice}"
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
    match condition.operator {
        Operator::Excludes => false,
        Operator::Wildcard => text.contains(|c| !matches!(c, '*' | '?' | '.')),
        Operator::Contains | Operator::Equals => {
            !text.is_empty() && !is_sweeping(&condition.key, text)
        }
    }
}

/// Whether the condition only cuts the whole index into a few large parts.
fn is_sweeping(key: &str, text: &str) -> bool {
    match (key.to_ascii_lowercase().as_str(), text.parse()) {
        ("type" | "base_protocol", _) => true,
        ("ip", Ok(IpNet::V4(block))) => block.prefix_len() < MIN_IPV4_PREFIX,
        ("ip", Ok(IpNet::V6(block))) => block.prefix_len() < MIN_IPV6_PREFIX,
        ("ip", Err(_)) => text.ends_with("/0"),
        (key, _) => matches!(keys::find(key), Some((KeyType::Boolean | KeyType::Date, _))),
    }
}
