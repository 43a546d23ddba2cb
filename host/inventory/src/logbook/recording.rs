//! Keeps the history up to date with the snapshots. A collect or an import adds its own. The first
//! call about an inventory adds any that are missing, as after an upgrade or a kill.

use std::sync::Arc;

use fofa_base::{Failure, within};
use fofa_store::inventory::logbook::Recording;

use crate::session::Session;

/// Adds the snapshots that are newer than the history, the oldest first. The work is a task of its
/// own, so in a server it goes on when the call that began it must answer.
pub async fn catch_up(session: &Session, inventory: &str) -> Result<(), Failure> {
    let numbers = unrecorded(session, inventory).await?;
    if numbers.is_empty() {
        return Ok(());
    }
    let path = session.folder(inventory)?.logbook();
    let task = tokio::spawn(record_all(session.sibling(), inventory.to_owned()));
    let recorded = task.await;
    recorded.unwrap_or_else(|error| Err(crate::failure(&path, error.into())))
}

async fn unrecorded(session: &Session, inventory: &str) -> Result<Vec<u32>, Failure> {
    let holdings = session.holdings(inventory).await?;
    if holdings.snapshots.is_empty() {
        return Ok(Vec::new());
    }
    let oldest_first = holdings.snapshots.iter().rev();
    let dated = Vec::from_iter(oldest_first.map(|(number, it)| (*number, it.header.taken_at)));
    let open = session.logbook(inventory).await?;
    open.write(|logbook| logbook.unrecorded(dated.into_iter()))
        .await
}

async fn record_all(session: Arc<Session>, inventory: String) -> Result<(), Failure> {
    let timeout = session.settings.call_timeout;
    let folder = session.folder(&inventory)?;
    let _turn = folder.take_turn("history", timeout).await?;
    for number in unrecorded(&session, &inventory).await? {
        // Each snapshot's files are closed before the next one's are opened.
        session.forget();
        // One that is damaged is passed over here, and named when a question needs it.
        if session.snapshot(&inventory, number).await.is_ok() {
            record(&session, &inventory, number).await?;
        }
    }
    Ok(())
}

async fn record(session: &Arc<Session>, inventory: &str, number: u32) -> Result<(), Failure> {
    let context = session.context(false);
    let judged = session
        .component
        .judge(inventory, number, context, session.clone());
    let judged = within(session.settings.call_timeout, judged).await?;
    let view = session.view(inventory, number).await?;
    let recording = Recording {
        number,
        // An asset that the policy bars has not gone.
        is_complete: view.saved.header.is_complete
            && view.visible.header.assets == view.saved.header.assets,
        scope_hash: session.fofa.policy().scope_hash(),
        fields: judged.fields,
        software: judged.software,
        sources: judged.sources,
        search: judged.search,
    };
    let open = session.logbook(inventory).await?;
    open.write(move |logbook| logbook.record(&view.visible, &recording))
        .await
}
