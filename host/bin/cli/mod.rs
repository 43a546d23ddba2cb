//! The command line: flags in, exit codes out.

mod alerts;
mod args;
mod audit;
mod backup;
mod budget;
mod client_config;
mod clients;
mod connection;
mod exit;
mod export;
mod feeds;
mod guard;
mod health;
mod icon_hash;
mod input;
mod inventory;
mod launch;
mod login;
mod network_mount;
mod outcome;
mod output;
mod plans;
mod policy;
mod policy_check;
mod progress;
mod query;
mod remote;
mod selftest;
mod serve;
mod servers;
mod views;
mod warden;

use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};
use fofa_gate::config;
use tokio::runtime::Builder;

use crate::signals;
use args::{Cli, Command};
use exit::Exit;

pub fn main() -> ExitCode {
    // Any argument may be a key that was pasted in the wrong place, and any message may quote it.
    config::learn_keys_without_waiting();
    let code = match Cli::try_parse() {
        Ok(cli) => exit::code(run_to_end(cli)),
        Err(error) => exit::usage(&error),
    };
    fofa_base::output::flush_stderr();
    code
}

fn run_to_end(cli: Cli) -> Result<Exit> {
    let mut builder = match &cli.command {
        Some(Command::Serve(args)) if args.http.is_some() => Builder::new_multi_thread(),
        // For one user, one thread is the quickest and the smallest: the work is waiting for FOFA,
        // and a busy guest yields.
        _ => Builder::new_current_thread(),
    };
    let runtime = builder.enable_all().build()?;
    let result = runtime.block_on(run(cli));
    // An orderly shutdown would wait for a write to a client that has stopped reading.
    runtime.shutdown_background();
    result
}

async fn run(mut cli: Cli) -> Result<Exit> {
    cli.global.is_serving = matches!(cli.command, None | Some(Command::Serve(_)));
    let global = &cli.global;
    if let Some(name) = cli.command.as_ref().and_then(Command::name_if_for_operator) {
        remote::refuse(&format!("`{name}`"))?;
    }
    match cli.command {
        None => serve::run(global, Default::default()).await,
        Some(Command::Serve(args)) => serve::run(global, args).await,
        Some(Command::Login) => login::run(global).await,
        Some(Command::Health(args)) => health::run(global, args).await,
        Some(Command::Selftest(args)) => selftest::run(global, args).await,
        Some(Command::Backup { file }) => backup::run(global, &file).await,
        Some(Command::Clients(command)) => clients::run(global, command).await,
        Some(Command::Budget(style)) => budget::run(global, style).await,
        Some(Command::Query(command)) => query::run(global, command).await,
        Some(Command::Export(args)) => export::run(global, args).await,
        Some(Command::Inventory(args)) => inventory::run(global, args).await,
        Some(Command::Alerts(command)) => alerts::run(global, command).await,
        Some(Command::Feeds(command)) => feeds::run(global, command).await,
        Some(Command::Warden(command)) => interruptible(warden::run(command)).await,
        Some(Command::Plans(args)) => plans::list(global, args).await,
        Some(Command::Call(args)) => plans::call(global, args).await,
        Some(Command::Servers(command)) => interruptible(servers::run(global, command)).await,
        Some(Command::Audit(args)) => audit::run(global, args).await,
        Some(Command::IconHash { file }) => icon_hash::run(&file),
        Some(Command::ClientConfig { client, url }) => client_config::run(global, client, url),
        Some(Command::Completions { shell }) => completions(shell),
        Some(Command::Guard(command)) => guard::run(global, command).await,
        Some(Command::Policy(command)) => policy::run(global, command).await,
    }
}

/// Runs a command that starts servers. Dropping the work kills them, which a signal alone would not:
/// each has a process group of its own.
async fn interruptible(work: impl Future<Output = Result<Exit>>) -> Result<Exit> {
    let signalled = signals::termination()?;
    signals::enforce_termination(Exit::Interrupted as i32)?;
    tokio::select! {
        result = work => result,
        () = signalled => Ok(Exit::Interrupted),
    }
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    // Into memory first: the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut Cli::command(),
        env!("CARGO_BIN_NAME"),
        &mut script,
    );
    output::line(String::from_utf8_lossy(&script))?;
    Ok(Exit::Success)
}
