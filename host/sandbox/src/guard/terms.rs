//! What a guard's section says about it: the columns that it needs, and what may pass without them.

use fofa_base::{ErrorKind, Failure};
use serde::Deserialize;

use super::Guard;
use super::guest::Kind;

/// These tell which asset a row is, so every guard sees them.
pub(super) const IDENTIFYING_COLUMNS: [&str; 3] = ["host", "ip", "port"];

/// A request whose result sums up assets, and so has no row for a guard to drop.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Aggregate {
    Stats,
    Lookup,
}

impl Aggregate {
    fn name(self) -> &'static str {
        match self {
            Self::Stats => "stats",
            Self::Lookup => "lookup",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct GuardTerms {
    /// The section's heading, such as `[[policy.guards]]`.
    pub section: String,
    /// The columns that the guard needs besides `host`, `ip` and `port`.
    pub fields: Vec<String>,
    pub allow: Vec<Aggregate>,
}

impl Guard {
    /// The columns that this guard sees in every row, whatever the caller asked for.
    pub fn columns(&self) -> impl Iterator<Item = &str> {
        let named = self.terms.fields.iter().map(String::as_str);
        let others = named.filter(|name| !IDENTIFYING_COLUMNS.contains(name));
        IDENTIFYING_COLUMNS.into_iter().chain(others)
    }

    /// Fails unless `available` has all of this guard's columns. `why` completes the sentence.
    pub(crate) fn require_columns(&self, available: &[String], why: &str) -> Result<(), Failure> {
        let is_missing = |column: &&str| !available.iter().any(|name| name == column);
        let missing: Vec<_> = self.columns().filter(is_missing).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(self.refusal(&format!("needs `{}`, {why}", missing.join("`, `"))))
    }

    /// The error for a policy that will not give this guard's columns, for the reason `cause`.
    pub(crate) fn barred_columns(&self, cause: &Failure) -> Failure {
        let columns = Vec::from_iter(self.columns()).join("`, `");
        ErrorKind::Configuration.because(format!(
            "The guard `{}` needs `{columns}` in every row, and the policy does not give them all. \
             The operator must change the policy's settings or the guard's section. {}",
            self.name,
            cause.shown_message()
        ))
    }

    /// A sentence for an error that may come from this guard's `fields`, if it has any.
    pub(crate) fn note_on_fields(&self) -> Option<String> {
        let named: Vec<_> = self.columns().skip(IDENTIFYING_COLUMNS.len()).collect();
        (!named.is_empty()).then(|| {
            format!(
                " The guard `{}` needs `{}` in every search. If the account's plan lacks that, \
                 the operator must change the guard's `fields` or the plan.",
                self.name,
                named.join("`, `")
            )
        })
    }

    pub(super) fn require_allowed(&self, kind: Kind) -> Result<(), Failure> {
        let (aggregate, what) = match kind {
            Kind::Stats => (Aggregate::Stats, "A count"),
            Kind::Lookup => (Aggregate::Lookup, "A lookup"),
            Kind::Search | Kind::Saved | Kind::Account => return Ok(()),
        };
        if self.terms.allow.contains(&aggregate) {
            return Ok(());
        }
        let allowed = self.terms.allow.iter().chain([&aggregate]);
        let allowed: Vec<_> = allowed.map(|aggregate| aggregate.name()).collect();
        Err(ErrorKind::PolicyDenied.because(format!(
            "{what} could show assets that the guard `{}` hides, so it is refused. Search instead. \
             To permit it, the operator can put `allow = {allowed:?}` in that guard's {} section.",
            self.name, self.terms.section
        )))
    }
}
