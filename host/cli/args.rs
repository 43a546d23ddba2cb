//! The commands and flags. Their comments are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use super::policy::PolicyCommand;
use super::query::SearchArgs;

/// Query FOFA from an AI agent or a shell. With no command, serves MCP over stdio.
#[derive(Parser)]
#[command(version)]
pub struct Cli {
    #[command(flatten)]
    pub global: Global,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(Args)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Use made-up assets in place of FOFA; needs no key
    #[arg(long, global = true)]
    pub demo: bool,
    /// Use this component in place of the built-in policy
    #[arg(long, global = true, value_name = "FILE")]
    pub policy: Option<PathBuf>,
    #[arg(skip)]
    pub is_serving: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print one page of the assets that match a query
    Search(SearchArgs),
    /// Look at a policy before trusting it
    #[command(subcommand)]
    Policy(PolicyCommand),
}
