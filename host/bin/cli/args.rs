//! The commands and flags. Their comments are the text of `--help`.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use clap_complete::Shell;

use super::alerts::AlertsCommand;
use super::audit::AuditArgs;
use super::client_config::Client;
use super::clients::ClientsCommand;
use super::export::ExportArgs;
use super::feeds::FeedsCommand;
use super::guard::GuardCommand;
use super::health::HealthArgs;
use super::inventory::InventoryArgs;
use super::outcome::Style;
use super::plans::{CallArgs, PlansArgs};
use super::policy::PolicyCommand;
use super::query::QueryCommand;
use super::selftest::SelftestArgs;
use super::serve::ServeArgs;
use super::servers::ServersCommand;
use super::warden::WardenCommand;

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
    /// Narrow what may be called to this topic of fofa-mcp.toml [default: FOFA_TOPIC]
    #[arg(long, global = true, value_name = "NAME")]
    pub topic: Option<String>,
    /// Use the notes, inventories and files that the topic's HTTP clients share, not your own
    #[arg(long, global = true)]
    pub team: bool,
    #[arg(skip)]
    pub is_serving: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Ask for your FOFA key, check it at no cost, and save it
    Login,
    /// Check the set-up and say how to fix it, without asking FOFA
    Health(HealthArgs),
    /// Try on your own account what fofa-mcp assumes of FOFA, in at most 20 small requests
    Selftest(SelftestArgs),
    #[command(flatten)]
    Query(QueryCommand),
    /// Save every asset that matches a query, as CSV, JSON Lines, XLSX or a plain list
    Export(ExportArgs),
    /// Save what an organisation exposes, and ask what is risky and what changed
    Inventory(InventoryArgs),
    /// Update the facts on exploited flaws and ends of support that findings rest on
    #[command(subcommand)]
    Feeds(FeedsCommand),
    /// Try a destination of an inventory's alerts
    #[command(subcommand)]
    Alerts(AlertsCommand),
    /// Audit MCP clients' configs, and pin their servers' tool definitions
    #[command(subcommand, version, infer_long_args = true)]
    Warden(WardenCommand),
    /// List the plans, or one plan's methods
    Plans(PlansArgs),
    /// Call one method of a plan
    Call(CallArgs),
    /// Pin and list the other MCP servers of fofa-mcp.toml
    #[command(subcommand)]
    Servers(ServersCommand),
    /// Serve MCP: to one user over stdio, or with --http to a team
    Serve(ServeArgs),
    /// Add, list and revoke the clients of `serve --http`
    #[command(subcommand)]
    Clients(ClientsCommand),
    /// Print what has been spent today and this month, beside the budgets
    Budget(Style),
    /// Print the record of calls
    Audit(AuditArgs),
    /// Copy the home's rules and data into an archive, also while a server runs. It holds no key
    Backup {
        /// A new .tar.gz file
        file: PathBuf,
    },
    /// Print the icon_hash query for an icon on this machine
    IconHash {
        /// An ICO, PNG, SVG or other image
        file: PathBuf,
    },
    /// Print the lines that add this server to an MCP client
    ClientConfig {
        client: Client,
        /// Connect to a team's server at this URL, in place of starting one
        #[arg(long)]
        url: Option<url::Url>,
    },
    /// Print a shell's completion script
    Completions { shell: Shell },
    /// Start a guard of your own, and test it
    #[command(subcommand)]
    Guard(GuardCommand),
    /// Look at a policy before trusting it
    #[command(subcommand)]
    Policy(PolicyCommand),
}

impl Command {
    /// Such a command works on the files of a home, which a client of a team's server does not have.
    pub fn name_if_for_operator(&self) -> Option<&'static str> {
        match self {
            Self::Login => Some("login"),
            Self::Selftest(_) => Some("selftest"),
            Self::Feeds(_) => Some("feeds"),
            Self::Alerts(_) => Some("alerts"),
            Self::Servers(_) => Some("servers"),
            Self::Clients(_) => Some("clients"),
            Self::Budget(_) => Some("budget"),
            Self::Audit(_) => Some("audit"),
            Self::Backup { .. } => Some("backup"),
            _ => None,
        }
    }
}
