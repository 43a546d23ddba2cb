//! `fofa-mcp policy`: looking at a policy before trusting it.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Subcommand;
use fofa_base::{table, text};
use fofa_gate::config::Config;
use fofa_sandbox::{Sandbox, World};
use serde_json::{Value, json};

use super::args::Global;
use super::exit::Exit;
use super::launch::{self, Local};
use super::{guard, output, policy_check};

#[derive(Subcommand)]
pub enum PolicyCommand {
    /// Print a policy's digest, imports, guards, tools and limits
    Show {
        /// A component; by default the one that the server would use
        file: Option<PathBuf>,
        /// Print JSON, with each tool's whole definition
        #[arg(long)]
        json: bool,
    },
    /// Run a policy or a guard on made-up data, and report what is wrong
    Check {
        /// A component
        file: PathBuf,
    },
}

pub async fn run(global: &Global, command: PolicyCommand) -> Result<Exit> {
    match command {
        PolicyCommand::Show { file, json } => {
            let mut config = launch::config(global).await?;
            if let Some(file) = file {
                config.look_only_at(file);
            }
            show(config, json).await
        }
        PolicyCommand::Check { file } => {
            // The operator's own settings, so that the policy meets what the server would give it.
            let mut config = launch::config(global).await?;
            if is_guard(&config, &file).await? {
                return guard::check::run(&config, &file).await;
            }
            if !config.is_demo() {
                launch::start_demo(&mut config).await?;
            }
            config.look_only_at(file);
            policy_check::run(config).await
        }
    }
}

/// A file that does not load is none. Loading it as a policy then reports why.
async fn is_guard(config: &Config, file: &Path) -> Result<bool> {
    let sandbox = Sandbox::new(&config.settings.sandbox)?;
    Ok(matches!(
        sandbox.world_of(file).await,
        Ok(Some(World::Guard))
    ))
}

async fn show(config: Config, as_json: bool) -> Result<Exit> {
    let time_limit = config.settings.sandbox.time_limit;
    let policy = Local::start(config).await?.policy().await;
    let tools = &policy.description.tools;
    let mut report = policy.report();
    report["imports"] = policy.imports().into();
    for (at, guard) in policy.guards().iter().enumerate() {
        report["guards"][at]["imports"] = guard.imports().into();
    }
    let limits = json!({
        "seconds_per_step": time_limit.as_secs_f64(),
        "memory_bytes": fofa_sandbox::MEMORY_BYTES,
        "output_bytes": fofa_sandbox::OUTPUT_BYTES,
        "default_page_size": policy.limits.default_page_size,
        "max_page_size": policy.limits.max_page_size,
        "max_query_length": policy.limits.max_query_length,
        "max_result_bytes": policy.limits.max_result_bytes,
    });
    if as_json {
        report["tools"] = policy.description.listings().into();
        report["limits"] = limits;
        output::json(&report)?;
        return Ok(Exit::Success);
    }
    if policy.imports().is_empty() {
        report["imports"] = Value::from("none");
    }
    let tool_rows = tools
        .iter()
        .map(|tool| [tool.name.clone(), tool.description().to_owned()]);
    let guards = report
        .as_object_mut()
        .and_then(|report| report.shift_remove("guards"));
    output::line(table::of_object(&report))?;
    if let Some(Value::Array(guards)) = guards {
        let row = |guard: &Value| ["name", "sha256", "source"].map(|key| text::cell(&guard[key]));
        let listed = table::render(&["guard", "sha256", "source"], guards.iter().map(row));
        output::line(format_args!("\n{listed}"))?;
    }
    output::line(format_args!(
        "\n{}",
        table::render(&["tool", "description"], tool_rows)
    ))?;
    output::line(format_args!("\n{}", table::of_object(&limits)))?;
    Ok(Exit::Success)
}
