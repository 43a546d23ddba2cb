//! `fofa-mcp clients`. A running server follows each change from its next request.

use anyhow::{Result, ensure};
use clap::Subcommand;
use fofa_base::{ErrorKind, Failure, table};
use fofa_gate::config::{ConfigFile, DEFAULT_TOPIC};
use fofa_http::{Listed, NewClient, Roster, minute};
use serde_json::Value;

use super::args::Global;
use super::exit::Exit;
use super::outcome::Style;
use super::{budget, launch, output};

#[derive(Subcommand)]
pub enum ClientsCommand {
    /// Make a client of the topic that --topic names, and print its token, once
    Add {
        name: String,
        /// End the token after a span such as 90d, or a date such as 2027-03-31 [default: never]
        #[arg(long, value_name = "WHEN")]
        expires: Option<String>,
        /// Let it use the admin page
        #[arg(long)]
        admin: bool,
    },
    /// List the clients, with their topic, expiry, last use and spending
    List(Style),
    /// End a client's token, or bar an OIDC subject (oidc:SUBJECT)
    Revoke { name: String },
    /// Forget a client, which also lifts the bar on an OIDC subject
    Remove { name: String },
}

pub async fn run(global: &Global, command: ClientsCommand) -> Result<Exit> {
    let config = launch::config(global).await?;
    let file = match command {
        ClientsCommand::Revoke { .. } => {
            launch::file_or_default(&config, "This goes into the default audit.")
        }
        _ => ConfigFile::read(&config.file)?,
    };
    let roster = Roster::new(&config, &file);
    let done = match command {
        ClientsCommand::Add {
            name,
            expires,
            admin,
        } => {
            let topic = topic_for(&config.topic, &file, admin)?;
            let new = NewClient {
                name,
                topic,
                is_admin: admin,
                expires,
            };
            roster.add(new, None).await.map(|token| print_token(&token))
        }
        ClientsCommand::List(style) => {
            let clients = roster.list(&config.budgets(&file)).await;
            clients.map(|clients| print_list(&clients, style.json))
        }
        ClientsCommand::Revoke { name } => roster
            .revoke(&name, None)
            .await
            .map(|name| note(&name, "revoked")),
        ClientsCommand::Remove { name } => roster
            .remove(&name)
            .await
            .map(|name| note(&name, "removed")),
    };
    match done {
        Ok(printed) => printed.map(|()| Exit::Success),
        Err(
            failure @ Failure {
                kind: ErrorKind::NotFound,
                ..
            },
        ) => {
            output::remark("error", &failure.shown_message());
            Ok(Exit::Failed)
        }
        Err(failure) => Err(failure.into()),
    }
}

/// Where the config has topics, a client of none can call nothing. Only an admin has a use for that.
fn topic_for(topic: &str, file: &ConfigFile, is_admin: bool) -> Result<String> {
    let topics = Vec::from_iter(file.topics.keys().map(String::as_str)).join(", ");
    ensure!(
        topic != DEFAULT_TOPIC || !file.lacks_default_topic() || is_admin,
        "choose the client's topic with --topic: {topics}"
    );
    ensure!(file.has_topic(topic), "the config has no [topics.{topic}]");
    Ok(topic.to_owned())
}

#[expect(clippy::disallowed_methods, reason = "the token is shown this once")]
fn print_token(token: &str) -> Result<()> {
    fofa_base::output::unfiltered_stdout(format!("{token}\n").as_bytes())?;
    output::note("Hand this token over now: only its digest is kept.");
    Ok(())
}

fn note(name: &str, what: &str) -> Result<()> {
    output::note(&format!("{name} is {what}"));
    Ok(())
}

fn print_list(clients: &[Listed], as_json: bool) -> Result<()> {
    if as_json {
        return Ok(output::json(
            &clients.iter().map(Listed::json).collect::<Value>(),
        )?);
    }
    if clients.is_empty() {
        output::note("there is no client; `fofa-mcp clients add NAME` makes one");
        return Ok(());
    }
    let rows = clients.iter().map(|listed| {
        let client = &listed.client;
        [
            client.name.clone(),
            client.topic.clone(),
            format!(
                "{}{}",
                listed.state(),
                if client.is_admin { ", admin" } else { "" }
            ),
            client
                .digest
                .as_ref()
                .map_or(String::new(), |_| minute(client.expires_at)),
            minute(client.used_at),
            budget::in_words(&listed.spending[0]),
        ]
    });
    Ok(output::line(table::render(
        &[
            "name",
            "topic",
            "state",
            "expires (UTC)",
            "last used (UTC)",
            "spent today",
        ],
        rows,
    ))?)
}
