//! `fofa-mcp client-config`: the lines that add this server to a client. They hold no key.

use std::path::{Path, absolute};

use anyhow::{Context, Result};
use clap::ValueEnum;
use fofa_gate::config::home;
use serde_json::json;

use super::args::Global;
use super::exit::Exit;
use super::output;

#[derive(Clone, Copy, ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
}

pub fn run(global: &Global, client: Client) -> Result<Exit> {
    let mut args = Vec::new();
    if global.demo {
        args.push("--demo".to_owned());
    }
    if let Some(policy) = &global.policy {
        args.extend(["--policy".to_owned(), path_text(&absolute(policy)?)?]);
    }
    if let Some(topic) = &global.topic {
        args.extend(["--topic".to_owned(), topic.clone()]);
    }
    let home = home::find()?;
    let mut server = json!({"command": path_text(&std::env::current_exe()?)?, "args": args});
    // A client does not start the server in this shell's environment.
    if home::is_chosen() {
        server["env"] = json!({"FOFA_HOME": path_text(&home)?});
    }
    let (key, file) = match client {
        Client::ClaudeDesktop => (
            "mcpServers",
            "claude_desktop_config.json (Settings, Developer, Edit Config)",
        ),
        Client::ClaudeCode => ("mcpServers", ".mcp.json in your project"),
        Client::Cursor => ("mcpServers", "~/.cursor/mcp.json"),
        Client::Vscode => {
            server["type"] = "stdio".into();
            ("servers", ".vscode/mcp.json in your project")
        }
        Client::Codex => ("mcp_servers", "~/.codex/config.toml"),
    };
    let snippet = json!({key: {"fofa": server}});
    output::line(match client {
        Client::Codex => toml::to_string(&snippet)?.trim_end().to_owned(),
        _ => serde_json::to_string_pretty(&snippet)?,
    })?;
    output::note(&format!(
        "Add this to {file}. The key goes in {}.",
        home.join(".env").display()
    ));
    Ok(Exit::Success)
}

fn path_text(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .with_context(|| format!("{} is not Unicode", path.display()))?;
    Ok(text.to_owned())
}
