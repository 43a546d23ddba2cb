//! What a collect is to do. It is checked whole before anything is spent.

mod amendment;
mod export;
mod job;

use std::collections::BTreeSet;

use fofa_dsl::{Expr, Operator};
use serde::{Deserialize, Serialize};

use crate::batch;
use crate::target::{Entry, Target, Targets};
use crate::wit::{Need, Result, Search, planning, stored};

pub use amendment::given_targets;
pub use export::batches;
pub use job::{estimate, job};

/// FOFA's cap for all but its heaviest field.
const PAGE_SIZE: u32 = 2000;

/// Every one of FOFA's plans has these, and they are all that the built-in checks need.
const DEFAULT_FIELDS: &[&str] = &[
    "host",
    "ip",
    "port",
    "protocol",
    "title",
    "domain",
    "url",
    "server",
    "status_code",
    "country",
    "org",
    "icp",
    "cert.subject.cn",
    "cert.domain",
    "cert.not_after",
    "tls.version",
    "header",
    "banner",
];

/// These are saved too where the account's plan has them.
pub const PAID_FIELDS: [&str; 2] = ["product", "lastupdatetime"];

/// A way from the assets that match a target to further ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Follow {
    Address,
    Certificate,
    Icp,
    Icon,
}

impl Follow {
    const ALL: [Self; 4] = [Self::Address, Self::Certificate, Self::Icp, Self::Icon];

    pub fn name(self) -> &'static str {
        match self {
            Self::Address => "address",
            Self::Certificate => "certificate",
            Self::Icp => "icp",
            Self::Icon => "icon",
        }
    }
}

/// Snapshots keep this, so a later version must still read it.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Recipe {
    /// Each is an [`Entry`], so an exclusion begins with `!`. A job has them in their order.
    pub targets: Vec<String>,
    pub query: Option<String>,
    /// A query for guesses, whose assets are candidates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub candidates: Option<String>,
    pub follow: Vec<Follow>,
    /// The fields that were asked for beyond the defaults.
    pub fields: Vec<String>,
    pub confirm: bool,
}

/// What the policy in force leaves of a recipe.
#[derive(Default, Serialize, Deserialize)]
pub struct Allowed {
    pub fields: Vec<String>,
    /// The characters that a query may have before the policy adds to it.
    pub room: usize,
    pub is_scoped: bool,
}

pub fn search(query: String, fields: &[String], confirm: bool) -> Search {
    Search {
        query,
        fields: fields.to_vec(),
        confirm,
        page_size: PAGE_SIZE,
        need: Need::Required,
    }
}

impl Recipe {
    /// Reads a job's recipe but for its targets, which it returns as the text for
    /// [`Targets::of_list`]. Parsing them in every step would take time by the square of their number.
    pub fn split(json: &str) -> Result<(Self, &str)> {
        let (before, rest) = json.split_once(r#""targets":["#).unwrap_or_default();
        let (list, after) = rest.split_once(']').unwrap_or_default();
        Ok((stored(&format!(r#"{before}"targets":[]{after}"#))?, list))
    }

    pub fn entries(&self) -> BTreeSet<Entry> {
        self.targets
            .iter()
            .map(|text| Entry::stored(text))
            .collect()
    }

    pub fn queries(&self) -> impl Iterator<Item = &String> {
        self.query.iter().chain(&self.candidates)
    }

    /// What the policy makes of one of the recipe's own searches, with `fields`. Nothing is sent.
    pub fn check_fields(&self, fields: &[String]) -> Result<planning::Prepared> {
        planning::check(&search(self.sample_query(), fields, self.confirm))
    }

    /// The root domains whose every name the query finds, as `domain="example.com"` does.
    pub fn whole_domains(&self) -> Vec<String> {
        let tree = self
            .query
            .as_deref()
            .and_then(|query| fofa_dsl::parse(query).ok());
        let tree = tree.filter(|tree| {
            !tree
                .nodes()
                .any(|node| matches!(node, Expr::And(_) | Expr::Call { .. }))
        });
        let whole = tree.iter().flat_map(Expr::conditions).filter(|condition| {
            condition.key == "domain"
                && matches!(condition.operator, Operator::Contains | Operator::Equals)
        });
        whole
            .map(|condition| condition.value.text().to_string())
            .collect()
    }

    /// The query is spelt as the policy would spell it, so that only a scope makes it longer.
    fn sample_query(&self) -> String {
        let first = self.targets.first().map(|text| Entry::stored(text));
        let first = first.filter(|entry| !entry.is_exclusion);
        let query = self.queries().next().cloned().unwrap_or_default();
        match first {
            Some(entry) => entry.target.condition().to_string(),
            None => fofa_dsl::parse(&query).map_or(query, |tree| tree.to_string()),
        }
    }
}

impl Allowed {
    pub fn of(recipe: &Recipe, max_query_length: u32) -> Result<Self> {
        let sent = recipe.check_fields(&[])?.query_length as usize;
        let added = sent.saturating_sub(recipe.sample_query().chars().count());
        let mut fields: Vec<_> = DEFAULT_FIELDS
            .iter()
            .map(|&field| field.to_owned())
            .collect();
        if recipe.check_fields(&fields).is_err() {
            fields.retain(|field| recipe.check_fields(std::slice::from_ref(field)).is_ok());
        }
        fields.extend_from_slice(&recipe.fields);
        Ok(Self {
            fields: recipe.check_fields(&fields)?.columns,
            room: (max_query_length as usize).saturating_sub(added),
            is_scoped: added > 0,
        })
    }

    pub fn has(&self, field: &str) -> bool {
        self.fields.iter().any(|known| known == field)
    }
}

/// The query for the leading targets, and how many they are.
pub fn target_query(targets: impl Iterator<Item = Target>, room: usize) -> (String, usize) {
    let conditions = batch::leading(targets.map(|target| target.condition()), room);
    let count = conditions.len();
    (batch::query(conditions, []), count)
}

fn target_queries(targets: &Targets, room: usize) -> Vec<String> {
    let conditions: Vec<_> = targets.iter().map(|target| target.condition()).collect();
    batch::all(&conditions, room)
        .map(|any| batch::query(any, []))
        .collect()
}
