//! Calling a tool from the command line, and saying how it went.

use anyhow::Result;
use clap::Args;
use fofa_base::{ErrorKind, text};
use fofa_gate::Envelope;
use serde_json::Value;

use super::connection::Connection;
use super::exit::Exit;
use super::output;

/// Messages speak of a tool's arguments. These are the flags that stand for them.
const FLAG_HINTS: [(&str, &str); 3] = [
    ("confirm=true", "here, confirm=true is --confirm"),
    (
        "fofa_search_next",
        "here, --page and `fofa-mcp export` get more rows",
    ),
    (
        "fofa_account_info",
        "here, fofa_account_info is `fofa-mcp account`",
    ),
];

#[derive(Args)]
pub struct Style {
    /// Print the whole result as JSON
    #[arg(long)]
    pub json: bool,
}

impl Style {
    /// Calls `tool` with those `arguments` that are set, and prints the result with `view`.
    pub async fn call(
        &self,
        connection: &Connection,
        tool: &str,
        arguments: Value,
        view: impl FnOnce(&Envelope) -> Result<()>,
    ) -> Result<Envelope> {
        let mut given = arguments.as_object().cloned().unwrap_or_default();
        given.retain(|_, value| !value.is_null() && *value != false);
        let envelope = connection.call(tool, given).await;
        self.show(envelope, arguments["query"].as_str(), view)
    }

    /// Prints a result with `view`. `query` is the one that was typed, if any.
    pub fn show(
        &self,
        envelope: Envelope,
        query: Option<&str>,
        view: impl FnOnce(&Envelope) -> Result<()>,
    ) -> Result<Envelope> {
        if self.json {
            output::json(&envelope.json)?;
            print_quoting_hint(&envelope, query);
        } else if envelope.error().is_some() {
            print_error(&envelope, query);
        } else {
            view(&envelope)?;
            print_warnings(&envelope);
        }
        Ok(envelope)
    }
}

pub fn exit(envelope: Envelope) -> Exit {
    envelope.error().map_or(Exit::Success, |_| Exit::Failed)
}

pub fn print_error(envelope: &Envelope, query: Option<&str>) {
    let message = envelope.message();
    output::remark(&text::cell(&envelope.json["error"]["type"]), &message);
    for (_, hint) in FLAG_HINTS
        .iter()
        .filter(|(words, _)| message.contains(words))
    {
        output::remark("hint", hint);
    }
    print_quoting_hint(envelope, query);
}

/// The hint is only for a mistake in the query itself, whose message quotes it.
fn print_quoting_hint(envelope: &Envelope, query: Option<&str>) {
    if envelope.error() == Some(ErrorKind::InvalidQuery)
        && let Some(query) = query.filter(|query| envelope.message().contains(query))
    {
        hint_at_lost_quotes(query);
    }
}

pub fn hint_at_lost_quotes(query: &str) {
    if !query.contains('"') {
        output::remark(
            "hint",
            "a shell removes quotes. Put the query in single quotes, as in 'app=\"Example\"', or \
             give it on stdin",
        );
    }
}

pub fn print_warnings(envelope: &Envelope) {
    for warning in envelope.json["warnings"].as_array().into_iter().flatten() {
        output::remark("warning", &text::cell(warning));
    }
}

pub fn demo_mark(result: &Value) -> &'static str {
    if result["demo"] == true {
        " (demo data)"
    } else {
        ""
    }
}
