//! The end of a collect: its snapshot, and the answer that says how far it came.

use fofa_api::Spent;
use fofa_base::json::members;
use fofa_base::{Answer, Cost, Failure, within};
use fofa_jobs::{Outcome, Stop};
use fofa_sandbox::inventory::fault;
use fofa_store::inventory::Header;
use serde_json::{Map, Value, json};

use super::checkpoint::Checkpoint;
use super::loss::Loss;
use super::{Collect, KIND, Run};

/// A suggested limit is a round number.
const LIMIT_STEP: u64 = 1000;

/// A snapshot that is ready to be sealed.
struct Conclusion {
    stop: Stop,
    header: Header,
    notes: String,
}

impl Collect<'_> {
    /// The answer of a call that ran out of time before it could make a snapshot.
    pub(super) async fn without_snapshot(&self, warning: &str, spent: &Spent) -> Answer {
        let summary = Stop::TimeLimit.summary(Stop::TimeLimit.advice(KIND));
        self.answer(summary, vec![warning.to_owned()], spent).await
    }

    async fn answer(
        &self,
        mut summary: Map<String, Value>,
        warnings: Vec<String>,
        spent: &Spent,
    ) -> Answer {
        summary.insert("requests".into(), spent.requests.into());
        Answer {
            summary: Some(summary),
            cost: Some(Cost {
                consumed_fpoint: spent.fpoints,
                required_fpoints: None,
            }),
            budget: Some(self.session.fofa.budget(self.call.principal()).await),
            warnings,
            ..Answer::default()
        }
    }
}

impl Run<'_> {
    /// Once a page has been saved, even a failure ends with a snapshot and its totals.
    pub(super) async fn end(&self, outcome: Outcome, is_resumed: bool) -> Result<Answer, Failure> {
        let collect = self.collect;
        if !self.workspace.has_page() {
            self.workspace.discard().await?;
            if matches!(outcome.stop, Stop::TimeLimit) {
                let warning = "No page has come yet, so nothing was saved.";
                return Ok(collect.without_snapshot(warning, &self.spent).await);
            }
            return Err(match outcome.stop.failure() {
                Some(failure) => self.spent.added_to(failure),
                None => fault("it ended without a search"),
            });
        }
        let checkpoint = self.workspace.checkpoint();
        let matches = checkpoint.matches();
        let Some(conclusion) = collect
            .control
            .until_due(self.conclude(outcome.stop, checkpoint))
            .await
        else {
            let warning = "The rows so far are saved, but are in no snapshot yet.";
            return Ok(collect.without_snapshot(warning, &self.spent).await);
        };
        let Conclusion {
            stop,
            header,
            notes,
        } = conclusion?;
        let ending = stop.summary(header.incomplete_because.clone());

        let (mut summary, mut warnings) =
            match collect.control.until_due(self.seal(header, notes)).await {
                Some(sealed) => sealed?,
                None => {
                    let warning = "The snapshot is still being saved or summarised. Read it with \
                               inventory_query in a moment.";
                    (Map::new(), vec![warning.to_owned()])
                }
            };
        summary.extend(ending);
        if matches!(stop, Stop::Limit) {
            let limit = suggested_limit(matches);
            summary.extend(members(
                json!({"matches": matches, "suggested_limit": limit}),
            ));
        }
        summary.insert("rows_fetched".into(), self.rows_fetched.into());
        summary.extend(is_resumed.then(|| ("resumed".to_owned(), true.into())));

        // These say why rows that had been paid for were fetched again.
        warnings.extend(self.workspace.restarted_because.as_ref().map(|reason| {
            format!("The collect began again. It could not go on with the unfinished one, since {reason}.")
        }));
        warnings.extend(outcome.has_restarted_search.then(|| {
            "A search began again from its first row, since FOFA's cursor had expired.".to_owned()
        }));
        Ok(collect.answer(summary, warnings, &self.spent).await)
    }

    /// Decides whether the draft is complete. It changes nothing.
    async fn conclude(
        &self,
        mut stop: Stop,
        checkpoint: Checkpoint,
    ) -> Result<Conclusion, Failure> {
        let Collect {
            session,
            guest,
            job,
            ..
        } = self.collect;
        let state = checkpoint.state.clone().unwrap_or_default();
        let concluded = within(session.settings.call_timeout, guest.conclude(job, &state)).await?;
        let (_, columns) = checkpoint.first_page.clone().unwrap_or_default();
        let mut header = Header {
            inventory: job.inventory.clone(),
            taken_at: session.settings.now(),
            scope_hash: session.fofa.policy().scope_hash(),
            policy: session.fofa.policy().fingerprint(),
            guards: session.fofa.policy().guard_fingerprints(),
            required: session.fofa.policy().requirement(),
            columns,
            ..Header::default()
        };
        header.note_dropped_rows(checkpoint.dropped.count, checkpoint.dropped.digest);
        if stop.is_complete() && !concluded.is_complete {
            stop = Stop::RowsWithheld;
        }
        let mut loss = None;
        if stop.is_complete() {
            loss = self.workspace.unconfirmed_loss(header.clone()).await?;
        }
        if loss.is_some() {
            stop = Stop::UnconfirmedLoss;
            header.is_loss_unconfirmed = true;
        }
        header.is_complete = stop.is_complete();
        header.incomplete_because = explain(&stop, &checkpoint, loss);
        Ok(Conclusion {
            stop,
            header,
            notes: concluded.notes,
        })
    }

    /// Saves the snapshot, and gives the guest's summary of it and its warnings.
    async fn seal(
        &self,
        header: Header,
        notes: String,
    ) -> Result<(Map<String, Value>, Vec<String>), Failure> {
        let Collect {
            session,
            guest,
            job,
            ..
        } = self.collect;
        session.forget();
        let number = self
            .workspace
            .seal(header, notes, session.settings.kept_snapshots)
            .await?;
        let output = within(session.settings.call_timeout, guest.summarize(job, number)).await?;
        Ok((output.summary, output.warnings))
    }
}

/// The advice of any job, with a collect's own figures where it has some.
fn explain(stop: &Stop, checkpoint: &Checkpoint, loss: Option<Loss>) -> Option<String> {
    let advice = stop.advice(KIND)?;
    Some(match (stop, loss) {
        (_, Some(Loss { expected, found })) => format!(
            "FOFA gave {found} assets where the last complete collect had {expected}, which may \
             be a fault of its index. {advice}"
        ),
        (Stop::Limit, _) => {
            let matches = checkpoint.matches();
            let limit = suggested_limit(matches);
            format!(
                "The collect reached its limit after {} of at least {matches} rows. To finish in \
                 one run, collect with `limit` {limit} (--limit {limit}), which later collects keep.",
                checkpoint.rows_fetched
            )
        }
        _ => advice,
    })
}

/// Twice the rows that are known of, since following them finds more. Only rows that come are paid.
pub(super) fn suggested_limit(matches: u64) -> u64 {
    (matches.max(1).saturating_mul(2).div_ceil(LIMIT_STEP)).saturating_mul(LIMIT_STEP)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggested_limit_is_round_and_leaves_room() {
        assert_eq!(
            [0, 500, 501, u64::MAX].map(suggested_limit),
            [1000, 1000, 2000, u64::MAX]
        );
    }

    #[test]
    fn only_an_incomplete_collect_is_explained() {
        let checkpoint = Checkpoint {
            rows_fetched: 700,
            ..Checkpoint::default()
        };
        assert_eq!(explain(&Stop::Finished, &checkpoint, None), None);
        let limit = explain(&Stop::Limit, &checkpoint, None).unwrap();
        assert!(limit.contains("after 700") && limit.contains("--limit 2000"));
        let loss = Loss {
            expected: 40,
            found: 3,
        };
        let loss = explain(&Stop::UnconfirmedLoss, &checkpoint, Some(loss)).unwrap();
        assert!(loss.contains("had 40") && loss.contains("later day"));
    }
}
