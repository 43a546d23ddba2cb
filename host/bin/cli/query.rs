//! Commands that call one of the FOFA tools.

use anyhow::Result;
use clap::{Args, Subcommand};
use serde_json::json;

use super::args::Global;
use super::connection::Connection;
use super::exit::Exit;
use super::outcome::{self, Style};
use super::{input, views};

#[derive(Subcommand)]
pub enum QueryCommand {
    /// Print one page of the assets that match a query
    Search {
        #[command(flatten)]
        asked: Asked,
        /// Rows a page
        #[arg(long, short = 'n')]
        size: Option<u32>,
        /// The page to show, from 1
        #[arg(long)]
        page: Option<u32>,
        /// Go ahead with a query of high risk
        #[arg(long)]
        confirm: bool,
    },
    /// Count the assets that match a query, by field
    Stats {
        #[command(flatten)]
        asked: Asked,
        /// Values to show for each field
        #[arg(long, short = 'n', alias = "top-n", value_name = "N")]
        top: Option<u32>,
    },
    /// Check a query at no cost: its mistakes, its risk and the plan that it needs
    Check(Asked),
    /// Print what FOFA knows of one host
    Host {
        /// An IP address or a host name
        host: String,
        /// List the products on each port
        #[arg(long)]
        detail: bool,
        #[command(flatten)]
        style: Style,
    },
    /// Print the account's plan and quota
    Account(Style),
}

#[derive(Args)]
pub struct Asked {
    /// A FOFA query, such as 'domain="example.com"'; `-` or nothing reads it from stdin
    query: Option<String>,
    /// Fields, separated by commas
    #[arg(long, short, value_name = "A,B")]
    fields: Option<String>,
    #[command(flatten)]
    style: Style,
}

pub async fn run(global: &Global, command: QueryCommand) -> Result<Exit> {
    let connection = &match command {
        QueryCommand::Check(_) => Connection::keyless(global).await?,
        _ => Connection::with_key(global).await?,
    };
    let envelope = match command {
        QueryCommand::Search {
            asked,
            size,
            page,
            confirm,
        } => {
            let query = input::query(asked.query)?;
            let arguments = json!({
                "query": query, "fields": asked.fields, "size": size, "page": page, "confirm": confirm,
            });
            asked
                .style
                .call(connection, "fofa_search", arguments, views::search)
                .await?
        }
        QueryCommand::Stats { asked, top } => {
            let query = input::query(asked.query)?;
            let arguments = json!({"query": query, "fields": asked.fields, "top_n": top});
            asked
                .style
                .call(connection, "fofa_stats", arguments, views::stats)
                .await?
        }
        QueryCommand::Check(asked) => {
            let query = input::query(asked.query)?;
            let arguments = json!({"query": query, "fields": asked.fields});
            let envelope = asked
                .style
                .call(connection, "fofa_check_query", arguments, views::check)
                .await?;
            if envelope.json["data"]["valid"] == false {
                if query.ends_with('=') {
                    outcome::hint_at_lost_quotes(&query);
                }
                return Ok(Exit::Failed);
            }
            envelope
        }
        QueryCommand::Host {
            host,
            detail,
            style,
        } => {
            let arguments = json!({"host": host, "detail": detail});
            style
                .call(connection, "fofa_host", arguments, views::host)
                .await?
        }
        QueryCommand::Account(style) => {
            style
                .call(connection, "fofa_account_info", json!({}), views::data)
                .await?
        }
    };
    Ok(outcome::exit(envelope))
}
