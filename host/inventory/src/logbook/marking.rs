//! Making, confirming and ending marks, and applying those in force to a snapshot.
//!
//! Titles are strangers' text, and an agent reads them. So whatever the guest says, a mark that hides
//! something is in force only once a person has made or confirmed it.

use std::sync::Arc;

use fofa_base::json::members;
use fofa_base::{Answer, Call, ErrorKind, Failure};
use fofa_sandbox::inventory::{Marking, fault, marks};
use fofa_store::inventory::logbook::{Act, Effect, NewMark, State};
use fofa_store::inventory::{Sidecar, Snapshot};
use serde_json::json;

use crate::provider::answer_of;
use crate::session::Session;
use crate::sidecar::Beside;

/// Room for a `where` of 300 conditions. Reasons and owners are far shorter.
const MAX_TEXT_BYTES: usize = 32 << 10;

/// Who has made a mark through a tool, where no token gives a name.
const AGENT: &str = "agent";

/// Attaches what the marks in force say of the snapshot's assets. Gives the number that are not ours.
pub async fn apply_marks(
    session: &Session,
    inventory: &str,
    number: u32,
    snapshot: Arc<Snapshot>,
) -> Result<u64, Failure> {
    let folder = session.folder(inventory)?;
    let now = session.settings.now();
    let open = session.logbook(inventory).await?;
    open.read(move |logbook| {
        let Some(digest) = logbook.digest_of_marks(now)? else {
            return Ok(0);
        };
        let beside = Beside {
            folder: &folder,
            number,
            snapshot: &snapshot,
        };
        if !beside.find(Sidecar::Marks, &json!(digest)) {
            let (digest, effects) = logbook.effects(now)?;
            let mut write = |path: &_| snapshot.write_marks(path, &effects);
            beside.find_or_make(Sidecar::Marks, &json!(digest), &mut write)?;
        }
        snapshot.count_not_ours()
    })
    .await
}

/// Saves the guest's mark. `person` has made it, unless a tool was called.
pub async fn mark(
    session: &Session,
    call: &Call,
    person: Option<&str>,
    marking: Marking,
) -> Result<Answer, Failure> {
    let mut answer = answer_of(marking.answer)?;
    let (effect, value_bytes) = match marking.effect {
        marks::Effect::NotOurs => (Effect::NotOurs, 0),
        marks::Effect::Ours => (Effect::Ours, 0),
        marks::Effect::Accept(marks::Acceptance { check, until }) => {
            let bytes = check.len();
            (Effect::Accept { check, until }, bytes)
        }
        marks::Effect::Owner(owner) => (Effect::Owner(owner.clone()), owner.len()),
        marks::Effect::Records if person.is_some() => (Effect::Records, 0),
        marks::Effect::Records => return Err(fault("it tried to write what this call may not")),
    };
    if marking.condition.len() + marking.reason.len() + value_bytes > MAX_TEXT_BYTES {
        let message = format!("A mark's `where` and texts may have {MAX_TEXT_BYTES} bytes in all.");
        return Err(ErrorKind::InvalidArgument.because(message));
    }
    let inventory = marking.assets.inventory.clone();
    let mut assets = Vec::new();
    if effect.names_assets() {
        let read = |snapshot: &Snapshot, selection: &_| {
            snapshot.assets(selection, NewMark::ASSETS_TO_READ)
        };
        assets = session.read(marking.assets, read).await?;
        if assets.is_empty() {
            return Err(fault("its mark names no asset"));
        }
    }
    let by = person.or(call.principal().client_name()).unwrap_or(AGENT);
    let mark = NewMark {
        effect,
        condition: marking.condition,
        reason: marking.reason,
        assets,
        records: marking.records,
        scope_hash: session.fofa.policy().scope_hash(),
        made: act(session, by),
        is_by_agent: person.is_none(),
        is_by_admin: call.principal().is_admin(),
    };
    let is_proposal = mark.is_proposal();
    let open = session.logbook(&inventory).await?;
    let id = open.write(move |logbook| logbook.add_mark(&mark)).await?;
    let state = if is_proposal { "proposed" } else { "in_force" };
    let summary = answer.summary.get_or_insert_default();
    summary.extend(members(json!({"id": id, "state": state})));
    answer.warnings.extend(is_proposal.then(|| {
        format!(
            "This is only a proposal, and has no effect yet. A person can confirm it with \
             `fofa-mcp inventory marks NAME --confirm {id}`."
        )
    }));
    Ok(answer)
}

pub async fn confirm(
    session: &Session,
    inventory: &str,
    id: u32,
    by: &str,
) -> Result<Answer, Failure> {
    let act = act(session, by);
    let open = session.logbook(inventory).await?;
    open.write(move |logbook| logbook.confirm_mark(id, &act))
        .await?;
    Ok(changed(inventory, id, "in_force"))
}

pub async fn unmark(
    session: &Session,
    call: &Call,
    inventory: &str,
    id: u32,
    by: &str,
) -> Result<Answer, Failure> {
    let act = act(session, by);
    let open = session.logbook(inventory).await?;
    let is_admin = call.principal().is_admin();
    let state = match open
        .write(move |logbook| logbook.end_mark(id, &act, is_admin))
        .await?
    {
        State::Rejected => "rejected",
        _ => "ended",
    };
    Ok(changed(inventory, id, state))
}

fn act(session: &Session, by: &str) -> Act {
    Act {
        by: by.to_owned(),
        at: session.settings.now(),
    }
}

fn changed(inventory: &str, id: u32, state: &str) -> Answer {
    Answer {
        summary: Some(members(
            json!({"name": inventory, "id": id, "state": state}),
        )),
        ..Answer::default()
    }
}
