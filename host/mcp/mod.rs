//! The MCP front: JSON-RPC over stdio, and nothing else on stdout.

mod handler;

use std::sync::Arc;

use anyhow::{Result, bail};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::registry::Hub;
use handler::Handler;

/// Serves until the client closes stdin.
pub async fn serve(hub: Arc<Hub>) -> Result<()> {
    match Handler::new(hub).serve(rmcp::transport::stdio()).await {
        Ok(service) => drop(service.waiting().await?),
        Err(ServerInitializeError::ConnectionClosed(_)) => {}
        // rmcp's own message would quote what the client sent.
        Err(_) => bail!("the client did not open with a valid MCP request"),
    }
    Ok(())
}
