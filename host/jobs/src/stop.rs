//! Why a job stopped, and what would let it go on.

use fofa_base::json::members;
use fofa_base::{Cause, ErrorKind, Failure};
use serde_json::{Map, Value, json};

/// What messages and logs call a kind of job.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    pub name: &'static str,
    /// The command that runs such a job.
    pub command: &'static str,
}

#[derive(Clone, Debug)]
pub enum Stop {
    Finished,
    /// Every search ran, but FOFA counted rows that it did not give.
    RowsWithheld,
    /// Every search ran, but found so much less than last time that FOFA may be at fault.
    UnconfirmedLoss,
    Limit,
    /// The caller would soon give up waiting.
    TimeLimit,
    Interrupted,
    /// The reader of stdout has gone.
    ClosedPipe,
    Failed(Failure),
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Stop {
    pub fn is_complete(&self) -> bool {
        matches!(self, Self::Finished)
    }

    /// A result's `stopped_reason`.
    pub fn reason(&self) -> &'static str {
        match self {
            Self::Finished => "no_more_results",
            Self::RowsWithheld => "rows_withheld",
            Self::UnconfirmedLoss => "unconfirmed_loss",
            Self::Limit => "limit",
            Self::TimeLimit => "time_limit",
            Self::Interrupted => "interrupted",
            Self::ClosedPipe => "closed_pipe",
            Self::Failed(failure) => match (failure.cause, failure.kind) {
                (Some(Cause::FpointBudget | Cause::SessionBudget | Cause::PeriodBudget), _) => {
                    "budget"
                }
                (_, ErrorKind::PolicyDenied) => "refused",
                (_, ErrorKind::Cancelled) => "interrupted",
                _ => "error",
            },
        }
    }

    /// The failure that stopped the job, if one did.
    pub fn failure(&self) -> Option<Failure> {
        match self {
            Self::Failed(failure) => Some(failure.clone()),
            Self::Interrupted => Some(Failure::cancelled()),
            _ => None,
        }
    }

    /// The stop as an error, for where there is no result to give.
    pub fn into_failure(self) -> Failure {
        match self {
            Self::Failed(failure) => failure,
            Self::TimeLimit => ErrorKind::OutOfTime.because(
                "The call ran out of time (FOFA_MAX_JOB_SECONDS). Make the same call again.",
            ),
            _ => Failure::cancelled(),
        }
    }

    /// The keys of a summary that say how the job ended.
    pub fn summary(&self, next_step: Option<String>) -> Map<String, Value> {
        let mut summary = members(json!({
            "stopped_reason": self.reason(),
            "complete": self.is_complete(),
        }));
        if let Some(failure) = self.failure() {
            let cause = json!({"type": failure.kind, "message": failure.shown_message()});
            summary.insert("stopped_by".into(), cause);
        }
        summary.extend(next_step.map(|text| ("next_step".to_owned(), text.into())));
        summary
    }

    /// Why the job is incomplete, and what to do. A snapshot keeps this text under any later policy,
    /// so it quotes nothing from a query, a row or an error.
    pub fn advice(&self, kind: Kind) -> Option<String> {
        let name = kind.name;
        Some(match self {
            Self::Finished | Self::ClosedPipe => return None,
            Self::RowsWithheld => format!(
                "FOFA counted more rows than it gave, or repeated a page. Run the {name} again later."
            ),
            Self::UnconfirmedLoss => {
                format!("The loss counts once a {name} on a later day (UTC) agrees.")
            }
            Self::Limit => {
                format!("The {name} reached its limit. It can go on with a higher `limit`.")
            }
            Self::TimeLimit => format!(
                "The {name} is not finished: it paused to answer in time. Make the same call again \
                 to go on from there."
            ),
            Self::Interrupted => format!("The {name} was interrupted. It can go on from there."),
            Self::Failed(failure) => advice_after(failure, kind),
        })
    }
}

/// An agent does as it is told, so this advises another run only where one could get further.
fn advice_after(failure: &Failure, Kind { name, command }: Kind) -> String {
    match (failure.cause, failure.kind) {
        (Some(Cause::SessionBudget), _) => format!(
            "The session's budget ended the {name}, and would stop another at once. It can go on \
             once the operator raises that budget or restarts the server, or with `{command}` on \
             the command line."
        ),
        (Some(Cause::FpointBudget), _) => format!(
            "The F-point budget or balance ended the {name}, and would stop another. It can go \
             on once the account has allowance again, or the operator raises \
             FOFA_MAX_ESTIMATED_FPOINTS (--max-fpoints on the command line)."
        ),
        (Some(Cause::PeriodBudget), _) => format!(
            "A daily or monthly budget ended the {name}, and would stop another at once. It can \
             go on once that budget renews or the operator raises it."
        ),
        (_, ErrorKind::PolicyDenied) => {
            "The policy or a guard refused a page, and would refuse it again. Only the operator \
             can change that."
                .to_owned()
        }
        _ => {
            format!("An error ended the {name}. Once its cause is fixed, it can go on from there.")
        }
    }
}
