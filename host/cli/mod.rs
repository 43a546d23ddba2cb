//! The command line: flags in, exit codes out.

mod args;
mod exit;
mod launch;
mod output;
mod policy;
mod policy_check;
mod query;
mod table;

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::Parser;

use crate::mcp;
use args::{Cli, Command};
use exit::Exit;

pub fn main() -> ExitCode {
    exit::code(run_to_end(Cli::parse()))
}

fn run_to_end(cli: Cli) -> Result<Exit> {
    // One thread is the quickest and the smallest: the work is waiting for FOFA, and a busy
    // guest yields.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let result = runtime.block_on(run(cli));
    // A read of stdin cannot be cancelled, and an orderly shutdown would wait for it.
    runtime.shutdown_background();
    result
}

async fn run(mut cli: Cli) -> Result<Exit> {
    cli.global.is_serving = cli.command.is_none();
    let global = &cli.global;
    match cli.command {
        None => mcp::serve(Arc::new(launch::hub(global).await?))
            .await
            .map(|()| Exit::Success),
        Some(Command::Search(args)) => query::search(&launch::hub(global).await?, args).await,
        Some(Command::Policy(command)) => policy::run(global, command).await,
    }
}
