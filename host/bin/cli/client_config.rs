//! `fofa-mcp client-config`: the lines that add this server to a client. They hold no secret.

use std::path::{Path, absolute};

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use fofa_gate::config::{home, is_private};
use fofa_keys::token::VARIABLE as TOKEN_VARIABLE;
use serde_json::{Value, json};
use url::Url;

use super::args::Global;
use super::exit::Exit;
use super::{output, remote};

/// The bridge for a client that starts only local programs. Unpinned, any later version would get the token.
const BRIDGE: &str = "mcp-remote@0.18.3";

/// VS Code asks for this input once, and keeps it among its secrets.
const TOKEN_INPUT: &str = "fofa-mcp-token";

#[derive(Clone, Copy, ValueEnum)]
pub enum Client {
    ClaudeDesktop,
    ClaudeCode,
    Cursor,
    #[value(alias = "vs-code")]
    Vscode,
    Codex,
}

pub fn run(global: &Global, client: Client, url: Option<Url>) -> Result<Exit> {
    let (key, file) = match client {
        Client::ClaudeDesktop => (
            "mcpServers",
            "claude_desktop_config.json (Settings, Developer, Edit Config)",
        ),
        Client::ClaudeCode => ("mcpServers", ".mcp.json in your project"),
        Client::Cursor => ("mcpServers", "~/.cursor/mcp.json"),
        Client::Vscode => ("servers", ".vscode/mcp.json in your project"),
        Client::Codex => ("mcp_servers", "~/.codex/config.toml"),
    };
    let named = remote::named_url().map(|named| named.parse()).transpose();
    let url = url
        .map_or(named, |url| Ok(Some(url)))
        .context("FOFA_MCP_URL is no URL")?;
    let asks_for_token = url.is_some() && matches!(client, Client::Vscode);
    let (server, secret) = match url {
        Some(url) => (
            of_team(client, url)?,
            match client {
                Client::Vscode => "It asks for the token when it first connects.".to_owned(),
                Client::ClaudeDesktop => "Put your token after `Bearer` in AUTH_HEADER.".to_owned(),
                _ => format!("The token goes in the environment variable {TOKEN_VARIABLE}."),
            },
        ),
        None => (
            local(global, client)?,
            format!("The key goes in {}.", home::find()?.join(".env").display()),
        ),
    };
    let mut snippet = json!({key: {"fofa": server}});
    if asks_for_token {
        snippet["inputs"] = json!([{"type": "promptString", "id": TOKEN_INPUT, "description": "Your fofa-mcp token", "password": true}]);
    }
    output::line(match client {
        Client::Codex => toml::to_string(&snippet)?.trim_end().to_owned(),
        _ => serde_json::to_string_pretty(&snippet)?,
    })?;
    output::note(&format!("Add this to {file}. {secret}"));
    Ok(Exit::Success)
}

fn local(global: &Global, client: Client) -> Result<Value> {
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
    let mut server = json!({"command": path_text(&std::env::current_exe()?)?, "args": args});
    // A client does not start the server in this shell's environment.
    if home::is_chosen() {
        server["env"] = json!({"FOFA_HOME": path_text(&home::find()?)?});
    }
    if matches!(client, Client::Vscode) {
        server["type"] = "stdio".into();
    }
    Ok(server)
}

fn of_team(client: Client, mut url: Url) -> Result<Value> {
    ensure!(
        is_private(&url),
        "--url must be https, or the token would cross the network unencrypted"
    );
    let path = url.path().trim_end_matches('/');
    let path = format!("{}/mcp", path.strip_suffix("/mcp").unwrap_or(path));
    url.set_path(&path);
    let bearer = |prefix: &str| format!("Bearer ${{{prefix}{TOKEN_VARIABLE}}}");
    let url = url.as_str();
    Ok(match client {
        Client::Cursor => json!({"url": url, "headers": {"Authorization": bearer("env:")}}),
        Client::Vscode => {
            json!({"type": "http", "url": url, "headers": {"Authorization": format!("Bearer ${{input:{TOKEN_INPUT}}}")}})
        }
        Client::ClaudeCode => {
            json!({"type": "http", "url": url, "headers": {"Authorization": bearer("")}})
        }
        Client::Codex => json!({"url": url, "bearer_token_env_var": TOKEN_VARIABLE}),
        // On Windows it would split an argument that has a space, so the space is in a variable.
        Client::ClaudeDesktop => json!({
            "command": "npx",
            "args": ["-y", BRIDGE, url, "--header", "Authorization:${AUTH_HEADER}"],
            "env": {"AUTH_HEADER": "Bearer <your token>"},
        }),
    })
}

fn path_text(path: &Path) -> Result<String> {
    let text = path
        .to_str()
        .with_context(|| format!("{} is not Unicode", path.display()))?;
    Ok(text.to_owned())
}
