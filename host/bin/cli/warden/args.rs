//! warden's flags. They are mcpwarden's, which may be shortened to any unambiguous prefix.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use fofa_upstream::pins::{LOCKFILE_NAME, Severity};

/// Longer than any server takes to start, downloads included.
const MAX_TIMEOUT_SEC: f64 = 3600.0;

#[derive(Subcommand)]
pub enum WardenCommand {
    /// Look for secrets and risky launch commands in configs; starts nothing
    Scan {
        #[command(flatten)]
        selection: Selection,
        #[command(flatten)]
        reporting: Reporting,
    },
    /// Scan, then start the servers and screen their tools
    Inspect(Audit),
    /// Record the servers' tool definitions in a lockfile
    Pin(Contact),
    /// Compare the servers' tool definitions with a lockfile
    Verify(Audit),
    /// Accept one rule's finding for one tool, until that tool changes
    Accept {
        /// A rule id, such as poison.directive
        rule: String,
        /// The tool's name, or "(instructions)"
        tool: String,
        #[command(flatten)]
        contact: Contact,
    },
}

#[derive(Args)]
pub struct Selection {
    /// Read this config in place of looking for them; repeatable
    #[arg(long, short, value_name = "PATH")]
    pub config: Vec<PathBuf>,
    /// Only this server; repeatable
    // `--s` was unambiguous before `--sarif`.
    #[arg(long, short, value_name = "NAME", alias = "s")]
    pub server: Vec<String>,
}

#[derive(Args)]
pub struct Contact {
    #[command(flatten)]
    pub selection: Selection,
    /// Read a saved tools/list result in place of starting servers; repeatable
    #[arg(long, value_name = "FILE")]
    pub tools: Vec<PathBuf>,
    /// How long to wait for each answer
    // `--t` was unambiguous before `--tools`.
    #[arg(long, value_name = "SECONDS", default_value = "20", value_parser = seconds, alias = "t")]
    pub timeout: Duration,
    /// The file of pins and accepted findings
    #[arg(long, value_name = "PATH", default_value = LOCKFILE_NAME)]
    pub lock: PathBuf,
    /// Start servers whose launch command is rated critical
    #[arg(long)]
    pub allow_critical: bool,
    /// Contact no server over HTTP
    #[arg(long)]
    pub no_remote: bool,
}

#[derive(Args)]
pub struct Audit {
    #[command(flatten)]
    pub contact: Contact,
    #[command(flatten)]
    pub reporting: Reporting,
}

#[derive(Args)]
pub struct Reporting {
    /// Print the findings as JSON
    #[arg(long)]
    pub json: bool,
    /// Write the findings as SARIF, to FILE or in place of the usual output
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    pub sarif: Option<PathBuf>,
    /// Exit with 1 from this severity up: info, low, medium, high, critical or never
    #[arg(long, value_name = "LEVEL", default_value = "medium", value_parser = threshold)]
    pub fail_on: Threshold,
}

/// The severity from which findings fail the run. `never` has none.
#[derive(Clone, Copy)]
pub struct Threshold(pub Option<Severity>);

fn threshold(text: &str) -> Result<Threshold, &'static str> {
    match Severity::named(text) {
        Some(severity) => Ok(Threshold(Some(severity))),
        None if text == "never" => Ok(Threshold(None)),
        None => Err("choose info, low, medium, high, critical or never"),
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text
        .parse()
        .ok()
        .filter(|&seconds| seconds > 0.0 && seconds <= MAX_TIMEOUT_SEC);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or(format!("give a number above 0, up to {MAX_TIMEOUT_SEC}"))
}
