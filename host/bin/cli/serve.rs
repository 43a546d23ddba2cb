//! `fofa-mcp serve`, which is also what runs when no command is given.

use std::net::{SocketAddr, ToSocketAddrs};

use anyhow::{Result, ensure};
use clap::Args;
use fofa_gate::config::DEFAULT_TOPIC;
use fofa_http::Listener;

use super::args::Global;
use super::exit::Exit;
use super::{launch, output};
use crate::providers::PROVIDERS;
use crate::{mcp, schedule, signals};

#[derive(Args, Default)]
pub struct ServeArgs {
    /// Serve a team over HTTP at this address, in place of one user over stdio
    #[arg(long, value_name = "ADDRESS:PORT", num_args = 0..=1, default_missing_value = "127.0.0.1:8377", value_parser = address)]
    pub http: Option<SocketAddr>,
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let found = text
        .to_socket_addrs()
        .ok()
        .and_then(|mut addresses| addresses.next());
    found.ok_or("give an address and a port, such as 127.0.0.1:8377")
}

pub async fn run(global: &Global, args: ServeArgs) -> Result<Exit> {
    fofa_base::output::queue_stderr()?;
    let Some(address) = args.http else {
        let local = launch::with_key(global).await?;
        mcp::serve(local.gate, local.principal).await?;
        return Ok(Exit::Success);
    };
    let config = launch::config(global).await?;
    config.require_key()?;
    ensure!(
        config.topic == DEFAULT_TOPIC,
        "over HTTP each client's token chooses its topic. Leave out --topic and FOFA_TOPIC."
    );
    let stop = signals::termination()?;
    let listener = Listener::bind(address, config, PROVIDERS, mcp::http::open).await?;
    output::note(&format!("listening on {}", listener.url()?));
    let gate = listener.gate();
    tokio::select! {
        () = listener.serve(stop) => {}
        () = schedule::run(&gate) => {}
    }
    Ok(Exit::Success)
}
