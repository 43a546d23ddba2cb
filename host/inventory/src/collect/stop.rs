//! Why a collect ended, and what would let it go on.

use fofa_base::json::members;
use fofa_base::{Cause, ErrorKind, Failure};
use serde_json::{Map, Value, json};

use super::loss::Loss;

/// A suggested limit is a round number.
const LIMIT_STEP: u64 = 1000;

pub enum Stop {
    Finished,
    /// Every search ran, but FOFA counted rows that it did not give.
    RowsWithheld,
    UnconfirmedLoss(Loss),
    Limit {
        /// The rows that have come, in this run and those that it went on from.
        fetched: u64,
        /// Those rows, and the rest of the search in hand. Later searches may find more.
        matches: u64,
    },
    Failed(Failure),
}

impl Stop {
    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Finished)
    }

    pub fn failure(&self) -> Option<&Failure> {
        match self {
            Self::Failed(failure) => Some(failure),
            _ => None,
        }
    }

    /// The keys of a summary that say how the collect ended. The words are those of an export.
    pub fn summary(&self) -> Map<String, Value> {
        let mut summary = members(match self {
            Self::Finished => json!({"stopped_reason": "no_more_results"}),
            Self::RowsWithheld => json!({"stopped_reason": "rows_withheld"}),
            Self::UnconfirmedLoss(_) => json!({"stopped_reason": "unconfirmed_loss"}),
            Self::Limit { matches, .. } => json!({
                "stopped_reason": "limit",
                "matches": matches,
                "suggested_limit": suggested_limit(*matches),
            }),
            Self::Failed(failure) => json!({
                "stopped_reason": fofa_api::stopped_reason(failure),
                "stopped_by": {"type": failure.kind, "message": failure.shown_message()},
            }),
        });
        summary.insert("complete".into(), self.is_complete().into());
        summary
    }

    /// Why the snapshot is incomplete, and what to do. The snapshot keeps this text under any later
    /// policy, so it quotes nothing from a query, a row or an error.
    pub fn explanation(&self) -> Option<String> {
        Some(match self {
            Self::Finished => return None,
            Self::RowsWithheld => {
                "FOFA counted more rows than it gave, or repeated a page. Collect again later."
                    .to_owned()
            }
            Self::UnconfirmedLoss(Loss { expected, found }) => format!(
                "FOFA gave {found} assets where the last complete collect had {expected}, which \
                 may be a fault of its index. The loss counts once a collect on a later day (UTC) \
                 agrees."
            ),
            Self::Limit { fetched, matches } => {
                let limit = suggested_limit(*matches);
                format!(
                    "The collect reached its limit after {fetched} of at least {matches} rows. To \
                     finish in one run, collect with `limit` {limit} (--limit {limit}), which \
                     later collects keep."
                )
            }
            Self::Failed(failure) => advice(failure).to_owned(),
        })
    }
}

/// Twice the rows that are known of, since following them finds more. Only rows that come are paid.
fn suggested_limit(matches: u64) -> u64 {
    (matches.max(1).saturating_mul(2).div_ceil(LIMIT_STEP)).saturating_mul(LIMIT_STEP)
}

/// An agent does as it is told, so this advises another collect only where one could get further.
fn advice(failure: &Failure) -> &'static str {
    match (failure.cause, failure.kind) {
        (Some(Cause::SessionBudget), _) => {
            "The session's budget ended the collect, and would stop another at once. It can go on \
             once the operator raises that budget or restarts the server, or with `fofa-mcp \
             inventory collect NAME` on the command line."
        }
        (Some(Cause::FpointBudget), _) => {
            "The F-point budget or balance ended the collect, and would stop another. It can go \
             on once the account has allowance again, or the operator raises \
             FOFA_MAX_ESTIMATED_FPOINTS (--max-fpoints on the command line)."
        }
        (Some(Cause::PeriodBudget), _) => {
            "A daily or monthly budget ended the collect, and would stop another at once. It can \
             go on once that budget renews or the operator raises it."
        }
        (_, ErrorKind::PolicyDenied) => {
            "The policy or a guard refused a page, and would refuse it again. Only the operator \
             can change that."
        }
        (_, ErrorKind::Cancelled) => {
            "The collect was interrupted. The next one goes on from there."
        }
        _ => {
            "An error ended the collect. Once its cause is fixed, the next one goes on from there."
        }
    }
}
