//! The fields and findings that the guest derives from a snapshot's rows. They are worked out once
//! for each guest, policy and set of rules, from the rows as that policy lets them be seen, and kept
//! beside the snapshot.

use fofa_base::Failure;
use fofa_sandbox::inventory::{DerivedRow, SavedRow, fault, saved};
use fofa_store::inventory::{self as store, Sidecar, Stage};
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::session::Session;
use crate::sidecar::Beside;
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
    let first = Sidecar::Derived(derivation.stage);
    if snapshot.has(first) {
        return Ok(());
    }
    let is_revised = derivation.stage == Stage::Addresses && snapshot.has(Sidecar::Marks);
    let folder = session.folder(inventory)?;
    let rules = json!([session.component.sha256(), derivation, asked.rules]);

    let (requests, mut requested) = mpsc::channel::<(Vec<SavedRow>, oneshot::Sender<_>)>(1);
    let write = blocking(&session.root, move || {
        let mut derive = |rows: Vec<store::SavedRow>| {
            let (reply, replied) = oneshot::channel();
            let rows = rows.into_iter().map(convert::saved_row).collect();
            requests.blocking_send((rows, reply))?;
            Ok(replied.blocking_recv()?)
        };
        let beside = Beside {
            folder: &folder,
            number,
            snapshot: &snapshot,
        };
        for sidecar in [first]
            .into_iter()
            .chain(is_revised.then_some(Sidecar::Revised))
        {
            let identity = json!([rules, snapshot.sources(sidecar, &derivation)?]);
            beside.find_or_make(sidecar, &identity, &mut |path| {
                snapshot.write_derived(path, sidecar, &derivation, &mut derive)
            })?;
        }
        snapshot.offer(&derivation);
        Ok(())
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
