//! What a request uses of FOFA, apart from the values that it looks for. FOFA charges for
//! features that are above an account's plan, so requests with the same features cost alike.

use std::collections::BTreeSet;

use fofa_dsl::{Expr, Operator};
use fofa_sandbox::{Paging, Request};
use serde::{Deserialize, Serialize};

/// By page number, FOFA charges points for rows past this, whatever the allowance.
pub const FREE_NUMBERED_ROWS: u64 = 10_000;

/// The ledger keeps these for a day. A process ignores a charge that it cannot read.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Feature {
    Search,
    Stats,
    Lookup,
    Field(String),
    /// A key or a function in the query.
    Filter(String),
    Wildcard,
    History,
    DeepPage,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Features(BTreeSet<Feature>);

impl Features {
    pub fn of(request: &Request) -> Self {
        let mut features = Self::default();
        match request {
            Request::Search(search) => {
                let is_deep = matches!(search.paging, Paging::Page(page)
                    if u64::from(page) * u64::from(search.size) > FREE_NUMBERED_ROWS);
                features.0.insert(Feature::Search);
                features.0.extend(search.full.then_some(Feature::History));
                features.0.extend(is_deep.then_some(Feature::DeepPage));
                let fields = search.fields.iter().cloned();
                features.0.extend(fields.map(Feature::Field));
                features.add_query(&search.query);
            }
            // A plan has these endpoints whole, or not at all.
            Request::Stats(_) => features.0.extend([Feature::Stats]),
            Request::Lookup(_) => features.0.extend([Feature::Lookup]),
            Request::Account => {}
        }
        features
    }

    pub fn includes(&self, other: &Self) -> bool {
        self.0.is_superset(&other.0)
    }

    /// A query that cannot be parsed adds nothing, so a charge for it prices more requests.
    fn add_query(&mut self, query: &str) {
        for node in fofa_dsl::parse(query).iter().flat_map(Expr::nodes) {
            let name = match node {
                Expr::Call { function, .. } => function.name(),
                Expr::Condition(condition) => {
                    let is_wildcard = condition.operator == Operator::Wildcard;
                    self.0.extend(is_wildcard.then_some(Feature::Wildcard));
                    &condition.key
                }
                _ => continue,
            };
            self.0.insert(Feature::Filter(name.to_ascii_lowercase()));
        }
    }
}
