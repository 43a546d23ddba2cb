//! The fields and findings that the guest derives from a snapshot's rows. They are worked out once
//! for each guest, policy and set of rules, from the rows as that policy lets them be seen, and kept
//! beside the snapshot.

use std::fs;

use fofa_base::{Failure, text};
use fofa_sandbox::inventory::{DerivedRow, SavedRow, fault, saved};
use fofa_store::inventory::Stage;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::session::Session;
use crate::{blocking, convert};

/// Room for the longest host name under each of an operator's 100 checks. It bounds what a guest
/// can put on the disk.
const MAX_ROW_BYTES: usize = 64 << 10;

/// What a finding takes on the disk besides its texts.
const BYTES_A_FINDING: usize = 16;

/// Makes the derivation's outputs available in selections of this snapshot.
pub async fn add(
    session: &Session,
    inventory: &str,
    number: u32,
    asked: saved::Derivation,
) -> Result<(), Failure> {
    let snapshot = session.view(inventory, number).await?.visible.clone();
    let derivation = convert::derivation(&asked);
    let stage = derivation.stage;
    if snapshot.derived_file(stage).is_some() {
        return Ok(());
    }
    let folder = session.folder(inventory)?;
    let earlier_stage = snapshot.derived_file(Stage::Assets);
    // Numbers start again after a removal, so the header ties the file to this very snapshot.
    let identity = json!([
        session.component.sha256(),
        snapshot.header,
        earlier_stage.and_then(|path| path.file_name()?.to_str()),
        derivation,
        asked.rules,
    ]);
    let path = folder.derived(number, stage, &text::sha256(identity.to_string()));

    let (requests, mut requested) = mpsc::channel::<(Vec<SavedRow>, oneshot::Sender<_>)>(1);
    let write = blocking(&session.root, move || {
        if snapshot.attach_derived(&path, &derivation).is_ok() {
            return Ok(());
        }
        let scratch = folder.scratch()?;
        let written = scratch.path().join("derived");
        snapshot.write_derived(&written, &derivation, |rows| {
            let (reply, replied) = oneshot::channel();
            let rows = rows.into_iter().map(convert::saved_row).collect();
            requests.blocking_send((rows, reply))?;
            Ok(replied.blocking_recv()?)
        })?;
        fs::rename(written, &path)?;
        snapshot.attach_derived(&path, &derivation)?;
        Ok(folder.remove_derived_of(number, stage, &path)?)
    });
    let ask_guest = async move {
        while let Some((rows, reply)) = requested.recv().await {
            let derived = session.component.derive(&asked, &rows).await?;
            let fits = |row: &DerivedRow| {
                row.cells.len() == asked.outputs.len() && size_of_row(row) <= MAX_ROW_BYTES
            };
            if derived.len() != rows.len() || !derived.iter().all(fits) {
                return Err(fault("its derived fields do not fit the rows"));
            }
            // The writer has failed if it does not listen, and says why itself.
            let _ = reply.send(derived.into_iter().map(convert::derived_row).collect());
        }
        Ok(())
    };
    let (written, asked) = tokio::join!(write, ask_guest);
    asked.and(written)
}

fn size_of_row(row: &DerivedRow) -> usize {
    let findings = row.findings.iter();
    let findings = findings.map(|found| found.check.len() + found.subject.len() + BYTES_A_FINDING);
    row.cells.iter().map(String::len).chain(findings).sum()
}
