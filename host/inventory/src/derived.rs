//! The fields that the guest derives from a snapshot's rows. They are worked out once for each guest
//! and policy, from the rows as that policy lets them be seen, and kept beside the snapshot.

use std::fs;

use fofa_base::{Failure, text};
use fofa_sandbox::inventory::fault;
use serde_json::json;
use tokio::sync::{mpsc, oneshot};

use crate::blocking;
use crate::session::Session;

/// Room for a host name or two and some tags. It bounds what a guest can put on the disk.
const MAX_ROW_BYTES: usize = 1024;

type Rows = Vec<Vec<String>>;

/// Makes the fields `outputs` available in selections of this snapshot.
pub async fn add(
    session: &Session,
    inventory: &str,
    number: u32,
    inputs: Vec<String>,
    outputs: Vec<String>,
) -> Result<(), Failure> {
    let snapshot = session.view(inventory, number).await?.visible.clone();
    if snapshot.has_derived() {
        return Ok(());
    }
    let folder = session.folder(inventory)?;
    // Numbers start again after a removal, so the header ties the file to this very snapshot.
    let identity = json!([session.component.sha256(), snapshot.header, inputs, outputs]);
    let path = folder.derived(number, &text::sha256(identity.to_string()));
    let width = outputs.len();

    let (requests, mut requested) = mpsc::channel::<(Rows, oneshot::Sender<_>)>(1);
    let write = blocking(&session.root, move || {
        if snapshot.attach_derived(&path, &outputs).is_ok() {
            return Ok(());
        }
        let scratch = folder.scratch()?;
        let written = scratch.path().join("derived");
        snapshot.write_derived(&written, &inputs, width, |rows| {
            let (reply, replied) = oneshot::channel();
            requests.blocking_send((rows, reply))?;
            Ok(replied.blocking_recv()?)
        })?;
        fs::rename(written, &path)?;
        folder.remove_derived_of(number, &path)?;
        snapshot.attach_derived(&path, &outputs)
    });
    let ask_guest = async move {
        while let Some((rows, reply)) = requested.recv().await {
            let derived = session.component.derive(&rows).await?;
            let is_valid = |cells: &Vec<String>| {
                [0, width].contains(&cells.len())
                    && cells.iter().map(String::len).sum::<usize>() <= MAX_ROW_BYTES
            };
            if derived.len() != rows.len() || !derived.iter().all(is_valid) {
                return Err(fault("its derived fields do not fit the rows"));
            }
            // The writer has failed if it does not listen, and says why itself.
            let _ = reply.send(derived);
        }
        Ok(())
    };
    let (written, asked) = tokio::join!(write, ask_guest);
    asked.and(written)
}
