//! The MCP front. This file serves one user over stdio, and lets nothing else onto stdout. `http.rs`
//! serves a client of a team.

mod client;
mod handler;
pub mod http;
mod input;
mod output;
mod relayed;
mod running;
mod structure;
#[cfg(test)]
mod tests;
mod transport;
mod unanswered;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use fofa_base::Principal;
use fofa_gate::Gate;
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::signals;
use handler::Handler;
use output::Output;
use transport::Stdio;

/// Calls look at the files themselves; this only lets an idle client hear of a change.
const IDLE_WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// A script may pipe in its requests and close stdin at once. Quick calls still get their results;
/// the rest are then cancelled, and answered so.
const LAST_CALLS: Duration = Duration::from_millis(1500);

/// After a sudden stop, cancelled calls have this long to complete their audit records.
const LAST_RECORDS: Duration = Duration::from_millis(200);

/// Serves until stdin or stdout closes, the client stops reading or a signal comes, then ends the
/// other servers.
pub async fn serve(gate: Arc<Gate>, principal: Arc<Principal>) -> Result<()> {
    let (output, closing) = (Output::default(), CancellationToken::new());
    let signalled = signals::termination()?;
    let mut stopped = pin!(async {
        tokio::select! {
            () = signalled => Ok(()),
            // More calls would spend quota on answers that nobody can read.
            () = output.broken() => Ok(()),
            error = output.stalled() => Err(error),
        }
    });
    let (input, input_ended) = input::open(output.clone())?;
    let lapsed = closing.clone();
    let handler = Handler::new(gate.clone(), principal, closing.clone(), move || {
        lapsed.clone()
    });
    let cancel_last_calls = async {
        input_ended.cancelled().await;
        sleep(LAST_CALLS).await;
        closing.cancel();
    };
    let result = tokio::select! {
        result = converse(handler, Stdio::new(input, output.clone())) => result,
        _ = async { tokio::join!(watch_files(&gate), cancel_last_calls) } => Ok(()),
        result = &mut stopped => {
            closing.cancel();
            tokio::join!(gate.close(), sleep(LAST_RECORDS));
            return result;
        }
    };
    gate.close().await;
    tokio::select! {
        () = output.flush() => result,
        stop = stopped => result.and(stop),
    }
}

async fn converse(handler: Handler, transport: Stdio) -> Result<()> {
    match handler.serve(transport).await {
        Ok(service) => drop(service.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        // rmcp's own message would quote what the client sent.
        Err(_) => bail!("the client did not open with a valid MCP request"),
    }
    Ok(())
}

async fn watch_files(gate: &Gate) {
    loop {
        sleep(IDLE_WATCH_INTERVAL).await;
        gate.reload().await;
    }
}
