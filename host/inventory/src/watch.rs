//! A watch: a collect, and then an alert to each destination that has something to be told.
//!
//! A destination's state moves only after its message has been delivered. So what could not be sent
//! goes out with the next run, and only a kill between the two makes a message go twice.

use std::sync::Arc;

use fofa_alerts::{Destination, Entry, Language, Message, Severity};
use fofa_base::json::members;
use fofa_base::text::cell;
use fofa_base::{Answer, Caller, ErrorKind, Failure, within};
use fofa_gate::{Envelope, Gate};
use fofa_sandbox::inventory::{self, Audience, News};
use fofa_store::inventory::logbook::FailedWatch;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::session::Session;
use crate::{Command, logbook};

/// The name under which the logbook keeps what has been printed. No destination can have it.
const TERMINAL: &str = "";

/// A guest's state is a few numbers, and one for each mark that has ended.
const MAX_STATE_BYTES: usize = 1 << 20;

/// How a watch's collect went.
#[derive(Serialize, Deserialize)]
pub struct Collected {
    /// The collect's summary, or its error.
    outcome: Value,
    /// Its type or `stopped_reason`, and what to do, unless it saved a complete snapshot.
    failure: Option<(String, String)>,
    /// Somebody reads the result, so with no destination the alert is given there.
    is_attended: bool,
}

/// Runs one watch. In its result, `summary.failed` says whether the collect or a delivery failed.
/// `caller` is for the collect.
pub async fn watch(
    gate: &Gate,
    caller: Caller,
    inventory: &str,
    interrupted: CancellationToken,
    is_attended: bool,
) -> Envelope {
    let principal = caller.principal.clone();
    let arguments = json!({"name": inventory, "task_id": "watch"});
    let collect = Command::Collect.run(
        gate,
        caller,
        interrupted.clone(),
        "collect",
        arguments.clone(),
    );
    let collected = collect.await;
    if interrupted.is_cancelled() {
        return collected;
    }
    let summary = &collected.json["summary"];
    let (outcome, failure) = match collected.error() {
        Some(kind) => (
            &collected.json["error"],
            Some((kind.name().to_owned(), collected.message())),
        ),
        None if summary["stopped_reason"] == "no_more_results" => (summary, None),
        None => {
            let words = [&summary["stopped_by"]["message"], &summary["next_step"]].map(cell);
            let words = words.join(" ").trim().to_owned();
            (summary, Some((cell(&summary["stopped_reason"]), words)))
        }
    };
    let alert = Command::Alert(Collected {
        outcome: outcome.clone(),
        failure,
        is_attended,
    });
    alert
        .run(
            gate,
            Caller::new(principal),
            interrupted,
            "watch",
            arguments,
        )
        .await
}

pub(crate) async fn alert(
    session: &Arc<Session>,
    inventory: &str,
    collected: &Collected,
) -> Result<Answer, Failure> {
    let folder = session.folder(inventory)?;
    if !folder.path.exists() {
        let message = format!("No inventory `{inventory}` has been saved. Collect it first.");
        return Err(ErrorKind::NotFound.because(message));
    }
    let _turn = folder
        .take_turn("alerts", session.settings.call_timeout)
        .await?;
    let behind = logbook::catch_up(session, inventory).await.err();
    let behind = behind.map(|failure| (failure.kind.name().to_owned(), failure.shown_message()));
    let failure = collected.failure.clone().or(behind);
    if let Some((kind, message)) = failure.clone() {
        let failed = FailedWatch {
            at: session.settings.now(),
            kind,
            message,
            scope_hash: session.fofa.policy().scope_hash(),
        };
        let open = session.logbook(inventory).await?;
        open.write(move |logbook| logbook.add_failure(&failed))
            .await?;
    }

    let mut deliveries = Vec::new();
    for (name, destination) in session.settings.alerts.iter() {
        if destination.takes(inventory) {
            deliveries.push(deliver(session, inventory, name, destination).await);
        }
    }
    let mut answer = Answer::default();
    if deliveries.is_empty() && collected.is_attended {
        let (message, state) = compose(session, inventory, TERMINAL, None).await?;
        let text = message.map(|message| message.text_within(|_| true));
        answer.details = members(json!({"alert": text}));
        remember(session, inventory, TERMINAL, state).await?;
    }
    let is_undelivered = deliveries.iter().any(|it| it["status"] == "failed");
    answer.summary = Some(members(json!({
        "name": inventory,
        "failed": failure.is_some() || is_undelivered,
        "problem": failure.map(|(kind, message)| json!({"type": kind, "message": message})),
        "collect": collected.outcome,
        "deliveries": deliveries,
    })));
    Ok(answer)
}

/// Gives the destination's row of the result. One that fails holds up no other.
async fn deliver(
    session: &Arc<Session>,
    inventory: &str,
    name: &str,
    destination: &Destination,
) -> Value {
    let tell = async {
        let env_file = &session.settings.env_file;
        // A URL that is missing must show on a quiet day too, and not only when it matters.
        destination.open(env_file)?;
        let (message, state) = compose(session, inventory, name, Some(destination)).await?;
        if let Some(message) = &message {
            destination.send(message, env_file).await?;
        }
        remember(session, inventory, name, state).await?;
        anyhow::Ok(message.map(|message| message.total))
    };
    let mut row = json!({"destination": name, "kind": destination.kind});
    match tell.await {
        Ok(None) => row["status"] = "quiet".into(),
        Ok(Some(total)) => {
            row["status"] = "sent".into();
            row["told"] = total.into();
        }
        Err(error) => {
            row["status"] = "failed".into();
            row["error"] = format!("{error:#}").into();
        }
    }
    row
}

/// What a destination has not been told, and its state once it has.
async fn compose(
    session: &Arc<Session>,
    inventory: &str,
    name: &str,
    destination: Option<&Destination>,
) -> Result<(Option<Message>, String), Failure> {
    let key = name.to_owned();
    let open = session.logbook(inventory).await?;
    let audience = Audience {
        inventory: inventory.to_owned(),
        state: open.read(move |logbook| logbook.told(&key)).await?,
        min_severity: cell(&json!(
            destination.map_or(Severity::default(), |it| it.min_severity)
        )),
        language: cell(&json!(
            destination.map_or(Language::default(), |it| it.lang)
        )),
    };
    let news = session
        .component
        .alert(&audience, session.context(false), session.clone());
    let News { state, message } = within(session.settings.call_timeout, news).await?;
    if state.len() > MAX_STATE_BYTES {
        return Err(inventory::fault("its note of what was told is too large"));
    }
    let message = message.map(|message| {
        let entries = message.entries.into_iter().map(|entry| Entry {
            is_finding: entry.is_finding,
            label: entry.label,
            assets: entry.assets,
            detail: entry.detail,
            row: serde_json::from_str(&entry.row).unwrap_or_default(),
        });
        Message {
            inventory: inventory.to_owned(),
            event: message.event,
            title: message.title,
            entries: entries.collect(),
            total: message.total,
            more: message.more,
            is_demo: session.settings.demo_time.is_some(),
        }
    });
    Ok((message, state))
}

async fn remember(
    session: &Session,
    inventory: &str,
    name: &str,
    state: String,
) -> Result<(), Failure> {
    let name = name.to_owned();
    let open = session.logbook(inventory).await?;
    open.write(move |logbook| logbook.set_told(&name, &state))
        .await
}
