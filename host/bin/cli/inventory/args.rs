//! The flags of `fofa-mcp inventory`. Their comments are the text of `--help`.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{Args, Subcommand, ValueEnum};
use fofa_inventory::ReportFormat;

use super::files::FileArgs;
use super::marks::{MarkArgs, MarksArgs};
use super::verdict::parse_age;
use crate::cli::outcome::Style;

#[derive(Args)]
pub struct InventoryArgs {
    #[command(subcommand)]
    pub verb: Verb,
}

#[derive(Subcommand)]
pub enum Verb {
    /// Save a snapshot of what an organisation exposes; with only a name, do as last time
    Collect(CollectArgs),
    /// Save a snapshot from CSV, JSON or a workbook; needs no key
    Import {
        name: String,
        /// One of our exports or reports, or what FOFA or one of its clients saved
        file: PathBuf,
        /// The day that the data is from, such as 2026-12-01 [default: the newest lastupdatetime]
        #[arg(long, value_name = "DATE")]
        taken: Option<String>,
        #[command(flatten)]
        reading: FileArgs,
        #[command(flatten)]
        style: Style,
    },
    /// List or count an inventory's assets
    Query {
        name: String,
        /// FOFA's syntax, over the saved fields, `software`, `check`, `severity`, `first_seen`, `last_seen`, `owner`, `on_record`, `ownership` and `target`; `-` reads it from stdin
        #[arg(value_name = "WHERE")]
        condition: Option<String>,
        /// Count the assets by these fields
        #[arg(long, short, value_name = "A,B")]
        group_by: Option<String>,
        /// Columns, separated by commas
        #[arg(long, short, value_name = "A,B")]
        fields: Option<String>,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        style: Style,
    },
    /// Show what is risky, or with --top, what to fix first
    Findings {
        name: String,
        /// List this many things to fix, gravest first, in place of a row for each check
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        top: Option<u32>,
        /// The least severity to show
        #[arg(long, ignore_case = true)]
        severity: Option<Severity>,
        /// Exit with 1 if there is a finding this severe, or one could have been missed
        #[arg(long, ignore_case = true, value_name = "SEVERITY")]
        fail_on: Option<Severity>,
        #[command(flatten)]
        freshness: Freshness,
        #[command(flatten)]
        style: Style,
    },
    /// Show what is new, gone or changed
    Changes {
        name: String,
        /// An age such as 7d, or a date [default: the snapshot before]
        #[arg(long)]
        since: Option<String>,
        /// Only the assets that match this, as in `query`
        #[arg(long = "where", value_name = "WHERE")]
        condition: Option<String>,
        /// Also list the assets that only one of the snapshots looked for
        #[arg(long)]
        maybe: bool,
        /// Exit with 1 if there is such a change, or one could have been missed
        #[arg(long, ignore_case = true, value_delimiter = ',', value_name = "CHANGE")]
        fail_on: Vec<Change>,
        #[command(flatten)]
        freshness: Freshness,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        style: Style,
    },
    /// Write a report, or the list of assets
    Report(ReportArgs),
    /// Record a decision: not ours, ours, accepted until a date, or an owner; or give a CMDB's list
    Mark(MarkArgs),
    /// List the marks, show one's assets, or confirm an agent's proposal
    Marks(MarksArgs),
    /// End a mark, or reject a proposal
    Unmark {
        name: String,
        id: u32,
        #[command(flatten)]
        style: Style,
    },
    /// Show assets and findings over time, or all that is known of one host
    History {
        name: String,
        /// A host name or an address
        host: Option<String>,
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        style: Style,
    },
    /// Collect again, and tell each destination in [alerts] what is new; with none, print it
    Watch {
        name: String,
        /// The most F-points to spend in this run [default: FOFA_MAX_ESTIMATED_FPOINTS]
        #[arg(long, value_name = "N")]
        max_fpoints: Option<u64>,
        #[command(flatten)]
        style: Style,
    },
    /// List the inventories
    List {
        #[command(flatten)]
        paging: Paging,
        #[command(flatten)]
        style: Style,
    },
    /// Delete an inventory, with its snapshots, marks and history
    Remove {
        name: String,
        #[command(flatten)]
        style: Style,
    },
}

#[derive(Args)]
pub struct CollectArgs {
    pub name: String,
    /// Domains, host names, addresses, blocks, ranges or URLs; !TARGET leaves one out
    #[arg(value_name = "TARGET")]
    pub words: Vec<String>,
    /// A list or table of targets, in addition; `-` for stdin
    #[arg(long, value_name = "FILE")]
    pub targets: Option<PathBuf>,
    #[command(flatten)]
    pub reading: FileArgs,
    /// A FOFA query whose assets are ours
    #[arg(long, short)]
    pub query: Option<String>,
    /// A FOFA query for guesses: its assets are candidates, and their addresses are not followed
    #[arg(long, value_name = "QUERY")]
    pub candidates: Option<String>,
    /// Add these targets or queries to those that the inventory has
    #[arg(long, conflicts_with = "replace")]
    pub add: bool,
    /// Replace the inventory's targets or queries with these; `none` removes them
    #[arg(long)]
    pub replace: bool,
    /// Any of address, certificate, icp and icon; or none [default: address]
    #[arg(long, value_name = "A,B")]
    pub follow: Vec<String>,
    /// Fields to save besides the usual ones
    #[arg(long, short, value_name = "A,B")]
    pub fields: Option<String>,
    /// The most rows to fetch from FOFA in this run [default: 10000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub limit: Option<u64>,
    /// The most F-points to spend in this run [default: FOFA_MAX_ESTIMATED_FPOINTS]
    #[arg(long, value_name = "N")]
    pub max_fpoints: Option<u64>,
    /// Save nothing: ask for one row a search, and say what the collect would take
    #[arg(long)]
    pub estimate: bool,
    /// Go ahead with a query of high risk
    #[arg(long)]
    pub confirm: bool,
    #[command(flatten)]
    pub style: Style,
}

#[derive(Args)]
pub struct ReportArgs {
    pub name: String,
    /// The file, whose extension gives the format [default: Markdown on stdout]
    #[arg(long, short, value_name = "FILE", value_parser = crate::cli::export::output_parser())]
    pub output: Option<PathBuf>,
    /// The format, whatever the extension
    #[arg(long, ignore_case = true, value_parser = PossibleValuesParser::new(ReportFormat::NAMES))]
    pub format: Option<String>,
    /// Only the assets that match this, as in `query`
    #[arg(long = "where", value_name = "WHERE")]
    pub condition: Option<String>,
    /// The assets' columns; for txt, the one field to list
    #[arg(long, short, value_name = "A,B")]
    pub fields: Option<String>,
    /// Compare with the snapshot of this long ago, such as 7d, or of a date [default: the one before]
    #[arg(long)]
    pub since: Option<String>,
    /// en or zh
    #[arg(long)]
    pub lang: Option<String>,
    /// Write a file for each owner, named after --output
    #[arg(long, value_parser = ["owner"], requires = "output")]
    pub split_by: Option<String>,
    /// Replace the file if it exists
    #[arg(long)]
    pub force: bool,
    #[command(flatten)]
    pub style: Style,
}

#[derive(Args)]
pub struct Freshness {
    /// With --fail-on, also exit with 1 if the snapshot is older than this
    #[arg(long, value_name = "AGE", default_value = "30d", value_parser = parse_age, requires = "fail_on")]
    pub max_age: Duration,
}

#[derive(Args)]
pub struct Paging {
    /// Rows on a page, up to 10000
    #[arg(long, short = 'n', value_name = "N", default_value_t = 100)]
    pub size: u32,
    #[arg(long, value_name = "N")]
    pub page: Option<u32>,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, ValueEnum, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Change {
    New,
    Gone,
    Changed,
    Any,
}
