//! `fofa-mcp alerts`.

use anyhow::{Result, bail};
use clap::Subcommand;
use fofa_alerts::Message;
use fofa_gate::config::ConfigFile;
use serde_json::json;

use super::args::Global;
use super::exit::Exit;
use super::outcome::Style;
use super::{launch, output};

#[derive(Subcommand)]
pub enum AlertsCommand {
    /// Send a sample to one destination
    Test {
        /// The NAME of an [alerts.NAME] in fofa-mcp.toml
        name: String,
        #[command(flatten)]
        style: Style,
    },
}

pub async fn run(global: &Global, command: AlertsCommand) -> Result<Exit> {
    let AlertsCommand::Test { name, style } = command;
    let config = launch::config(global).await?;
    let destinations = ConfigFile::read(&config.file)?.alerts;
    let Some(destination) = destinations.get(&name) else {
        let known = Vec::from_iter(
            destinations
                .keys()
                .map(|known| format!(" [alerts.{known}]")),
        );
        let others = if known.is_empty() {
            String::new()
        } else {
            format!(". It has{}", known.join(","))
        };
        bail!(
            "{} has no [alerts.{name}]{others}",
            config.file.path.display()
        );
    };
    let sample = Message::sample(destination.lang);
    let sent = destination.send(&sample, &config.env_file).await;
    let error = sent.err().map(|error| format!("{error:#}"));
    match &error {
        _ if style.json => {
            output::json(&json!({"ok": error.is_none(), "destination": name, "error": error}))?
        }
        Some(cause) => output::remark("error", &format!("{name} did not get the sample: {cause}")),
        None => output::note(&format!("a sample was sent to {name}")),
    }
    Ok(error.map_or(Exit::Success, |_| Exit::Failed))
}
