//! `fofa-mcp health`: a checklist of the set-up, with the fix for each problem.

use std::path::Path;

use anyhow::Result;
use fofa_base::text::{self, cell};
use fofa_gate::config::{Config, ConfigFile};
use fofa_upstream::pins::Lockfile;
use serde_json::{Value, json};

use super::args::Global;
use super::exit::Exit;
use super::launch::{self, Local};
use super::outcome::{self, Style};
use super::output;
use super::views::items;

/// The start of a digest is enough to tell two builds apart.
const DIGEST_CHARS: usize = 12;

enum Check {
    Passed(String),
    Unchecked(String),
    Problem { what: String, fix: String },
}

impl Check {
    fn problem(what: impl Into<String>, fix: impl Into<String>) -> Self {
        Self::Problem {
            what: what.into(),
            fix: fix.into(),
        }
    }

    fn print(&self) -> Result<()> {
        let line = |label: &str, words: &str| {
            output::line(format_args!(
                "{label:<9}{}",
                text::one_line(words, output::MAX_REMARK_CHARS)
            ))
        };
        match self {
            Self::Passed(what) => line("ok", what)?,
            Self::Unchecked(what) => line("untried", what)?,
            Self::Problem { what, fix } => {
                line("PROBLEM", what).and_then(|()| line("    fix", fix))?
            }
        }
        Ok(())
    }
}

pub async fn run(global: &Global, style: Style) -> Result<Exit> {
    let started = async {
        let config = launch::config(global).await?;
        anyhow::Ok((file_checks(&config)?, Local::start(config).await?))
    };
    let started = started.await;
    if started.is_err() && !style.json {
        let fix = "Correct what the error below names. If that is the key, run `fofa-mcp login`.";
        Check::problem("fofa-mcp cannot start, so nothing else was checked.", fix).print()?;
    }
    let (of_files, local) = started?;
    let envelope = style.call(&local, "fofa_health", json!({}), |envelope| {
        let health = &envelope.json;
        output::line(format_args!(
            "fofa-mcp {}{}",
            cell(&health["version"]),
            outcome::demo_mark(health)
        ))?;
        let checks = account_checks(health)
            .into_iter()
            .chain([policy(health), budget(&health["budget"])]);
        checks.chain(of_files).try_for_each(|check| check.print())
    });
    Ok(outcome::exit(envelope.await?))
}

fn account_checks(health: &Value) -> Vec<Check> {
    let env_file = cell(&health["configuration"]["env_file"]);
    if health["demo"] == true {
        return vec![Check::Passed("The demo needs no key.".into())];
    }
    let accounts = items(&health["accounts_state"]);
    if accounts.is_empty() {
        let fix = format!("Run `fofa-mcp login`, which saves it in {env_file}. Or try --demo.");
        return vec![Check::problem("No FOFA key is set.", fix)];
    }
    let account = |state: &Value| {
        let (label, cause) = (cell(&state["account"]), cell(&state["last_error"]));
        if state["available"] == true {
            return Check::Passed(format!("The {label} key is set."));
        }
        let fix = match cause.as_str() {
            "authentication_error" => {
                format!(
                    "Run `fofa-mcp login`, or correct {env_file}. A key in the environment wins over both."
                )
            }
            _ => "Wait, or see what quota is left with `fofa-mcp account`.".to_owned(),
        };
        let seconds = &state["cooldown_sec"];
        Check::problem(
            format!("The {label} key got {cause}, and rests for {seconds} s."),
            fix,
        )
    };
    let untried = Check::Unchecked(format!(
        "{} was not asked. `fofa-mcp account` does that, at no cost.",
        cell(&health["api_base"])
    ));
    accounts.iter().map(account).chain([untried]).collect()
}

fn policy(health: &Value) -> Check {
    let policy = &health["policy"];
    if let Some(cause) = policy["guard_error"].as_str() {
        return Check::problem(
            cause,
            "Correct the guard's `fields`. Until then, every search fails.",
        );
    }
    let digest: String = cell(&policy["sha256"]).chars().take(DIGEST_CHARS).collect();
    let guards = items(&policy["guards"])
        .iter()
        .map(|guard| format!(", guard {}", cell(&guard["name"])));
    Check::Passed(format!(
        "Policy: {} ({digest}){}, topic {}.",
        cell(&policy["source"]),
        guards.collect::<String>(),
        cell(&health["topic"])
    ))
}

fn budget(budget: &Value) -> Check {
    let figure = |key: &str| budget[key].as_u64().unwrap_or(0);
    let left = |used: u64, most: &str| figure(most).saturating_sub(used);
    let requests = left(figure("requests_used"), "max_requests");
    let rows = left(figure("results_seen"), "max_total_results");
    let spent = figure("estimated_fpoints_used").max(figure("actual_fpoints_used"));
    let fpoints = left(spent, "max_estimated_fpoints");
    let what = format!("Budget left: {requests} requests, {rows} rows, {fpoints} F-points.");
    match requests.min(rows) {
        0 => Check::problem(
            what,
            "Wait until it renews, or raise it. `fofa-mcp budget` shows which is spent.",
        ),
        _ => Check::Passed(what),
    }
}

fn file_checks(config: &Config) -> Result<Vec<Check>> {
    let file = ConfigFile::read(&config.file)?;
    let (env_file, path) = (config.env_file.display(), config.file.path.display());
    let mut checks = vec![Check::Passed(match file.is_blank {
        true => format!("No rules are set. A scope would go in {path}."),
        false => format!("The rules are read from {path}."),
    })];
    if is_open_to_others(&config.env_file) {
        let fix = format!("chmod 600 {}", shell_words::quote(&env_file.to_string()));
        checks.push(Check::problem(
            format!("Other users can read {env_file}."),
            fix,
        ));
    }
    for warning in &config.warnings {
        let fix = format!("Correct it in {env_file}, or in the environment.");
        checks.push(Check::problem(format!("{warning}."), fix));
    }
    let servers: Vec<_> = file
        .servers
        .iter()
        .filter(|(_, server)| server.enabled)
        .collect();
    if servers.is_empty() {
        return Ok(checks);
    }
    let lock = Lockfile::load(&config.lockfile)?.unwrap_or_default();
    for (name, server) in servers {
        if server.lacks_sandbox() {
            let what = format!("The server {name} has no sandbox, so it does not start.");
            checks.push(Check::problem(what, fofa_upstream::SANDBOX_ADVICE));
        }
        if !lock.servers.contains_key(name) || lock.has_other_launch(name, &server.launch_digest())
        {
            let what =
                format!("The server {name} is not pinned as it stands, so it does not start.");
            checks.push(Check::problem(what, "Run `fofa-mcp servers pin`."));
        }
    }
    checks.push(Check::Unchecked(
        "No server was started. `fofa-mcp servers list` does that.".into(),
    ));
    Ok(checks)
}

#[cfg(unix)]
fn is_open_to_others(path: &Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    const READABLE_BY_GROUP_OR_ALL: u32 = 0o044;
    path.metadata()
        .is_ok_and(|file| file.permissions().mode() & READABLE_BY_GROUP_OR_ALL != 0)
}

/// Windows goes by the folder's access list, which is not read here.
#[cfg(not(unix))]
fn is_open_to_others(_: &Path) -> bool {
    false
}
