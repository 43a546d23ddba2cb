//! The MCP front: JSON-RPC over stdio, and nothing else on stdout.

mod handler;
mod input;
mod transport;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use tokio::time::sleep;

use crate::registry::Hub;
use crate::signals;
use handler::Handler;
use input::Input;
use transport::Stdio;

/// Calls look at the files themselves; this only lets an idle client hear of a change.
const IDLE_WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// A script may pipe in its requests and close stdin at once. Quick calls still get their answers.
const LAST_CALLS: Duration = Duration::from_millis(1500);

/// Serves until stdin closes or a signal comes, then ends the other servers.
pub async fn serve(hub: Arc<Hub>) -> Result<()> {
    let signalled = signals::termination()?;
    let (input, ended) = Input::open();
    let after_input = async {
        ended.cancelled().await;
        sleep(LAST_CALLS).await;
    };
    let result = tokio::select! {
        result = converse(hub.clone(), input) => result,
        () = watch_files(&hub) => Ok(()),
        () = after_input => Ok(()),
        () = signalled => Ok(()),
    };
    hub.close().await;
    result
}

async fn converse(hub: Arc<Hub>, input: Input) -> Result<()> {
    match Handler::new(hub).serve(Stdio::new(input)).await {
        Ok(service) => drop(service.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        // rmcp's own message would quote what the client sent.
        Err(_) => bail!("the client did not open with a valid MCP request"),
    }
    Ok(())
}

async fn watch_files(hub: &Hub) {
    loop {
        sleep(IDLE_WATCH_INTERVAL).await;
        hub.deployment().await;
    }
}
