//! The MCP front: JSON-RPC over stdio, and nothing else on stdout.

mod handler;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::registry::Hub;
use handler::Handler;

/// Calls look at the files themselves; this only lets an idle client hear of a change.
const IDLE_WATCH_INTERVAL: Duration = Duration::from_secs(1);

/// Serves until the client closes stdin.
pub async fn serve(hub: Arc<Hub>) -> Result<()> {
    tokio::spawn(watch_files(hub.clone()));
    match Handler::new(hub).serve(rmcp::transport::stdio()).await {
        Ok(service) => drop(service.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        // rmcp's own message would quote what the client sent.
        Err(_) => bail!("the client did not open with a valid MCP request"),
    }
    Ok(())
}

async fn watch_files(hub: Arc<Hub>) {
    loop {
        tokio::time::sleep(IDLE_WATCH_INTERVAL).await;
        hub.deployment().await;
    }
}
