//! `fofa-mcp health`: a checklist of the set-up, with the fix for each problem.

use std::path::Path;

use anyhow::Result;
use clap::Args;
use fofa_base::json::items;
use fofa_base::text::{self, cell};
use fofa_base::tool::HEALTH;
use fofa_gate::config::{Config, ConfigFile};
use fofa_store::audit::Audit;
use fofa_upstream::pins::Lockfile;
use serde_json::{Map, Value};

use super::args::Global;
use super::connection::Connection;
use super::exit::Exit;
use super::launch::{self, Local};
use super::outcome::{self, Style};
use super::remote::Remote;
use super::{network_mount, output};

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

#[derive(Args)]
pub struct HealthArgs {
    /// Exit with 1 on any problem
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    style: Style,
}

pub async fn run(global: &Global, HealthArgs { strict, style }: HealthArgs) -> Result<Exit> {
    let (of_files, connection) = match start(global).await {
        Ok(started) => started,
        Err(error) => {
            if !style.json {
                let fix =
                    "Correct what the error below names. If that is the key, run `fofa-mcp login`.";
                Check::problem("fofa-mcp cannot start, so nothing else was checked.", fix)
                    .print()?;
            }
            if !strict {
                return Err(error);
            }
            output::remark("error", &format!("{error:#}"));
            return Ok(Exit::Failed);
        }
    };
    let envelope = connection.call(HEALTH, Map::new()).await;
    let health = &envelope.json;
    let mut checks = match &connection {
        Connection::Local(_) => account_checks(health),
        Connection::Remote(remote) => server_checks(remote, health),
    };
    checks.extend([policy(health), budget(&health["budget"])]);
    checks.extend(of_files);
    let envelope = style.show(envelope, None, |envelope| {
        let health = &envelope.json;
        output::line(format_args!(
            "fofa-mcp {}{}",
            cell(&health["version"]),
            outcome::demo_mark(health)
        ))?;
        checks.iter().try_for_each(Check::print)
    })?;
    let has_problem = checks
        .iter()
        .any(|check| matches!(check, Check::Problem { .. }));
    Ok(if strict && has_problem {
        Exit::Failed
    } else {
        outcome::exit(envelope)
    })
}

async fn start(global: &Global) -> Result<(Vec<Check>, Connection)> {
    if let Some(remote) = Remote::find(global)? {
        return Ok((Vec::new(), Connection::Remote(remote)));
    }
    let config = launch::config(global).await?;
    let file = ConfigFile::read(&config.file)?;
    let mut checks = file_checks(&config, &file)?;
    checks.extend(storage_checks(&config, &file).await);
    Ok((checks, Connection::Local(Local::start(config).await?)))
}

fn server_checks(remote: &Remote, health: &Value) -> Vec<Check> {
    let known = Check::Passed(format!(
        "{} knows you as {}.",
        remote.url,
        cell(&health["client"])
    ));
    let is_available = items(&health["accounts_state"])
        .iter()
        .any(|state| state["available"] == true);
    let resting = (!is_available).then(|| {
        Check::problem(
            "The server can use none of its FOFA keys.",
            "Tell its operator.",
        )
    });
    [known].into_iter().chain(resting).collect()
}

async fn storage_checks(config: &Config, file: &ConfigFile) -> Vec<Check> {
    let mut checks = Vec::new();
    if let Some(kind) = network_mount::kind_at(&config.data_folder) {
        checks.push(Check::problem(
            format!("The home is on a network file system ({kind}), where SQLite's locks and its WAL do not work."),
            "Set FOFA_HOME to a folder on a local disk.",
        ));
    }
    let audit = Audit::new(config.audit_settings(file));
    if audit.path().exists() && !audit.can_write().await {
        checks.push(Check::problem(
            format!(
                "The audit in {} cannot be written, so no call that needs a record runs.",
                audit.path().display()
            ),
            "Check the disk's space and the file's owner.",
        ));
    }
    checks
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
    if let Some(cause) = policy["reload_error"].as_str() {
        return Check::problem(
            format!("An edit of the rules was refused: {cause}"),
            "The operator must correct it. Until then, the earlier rules hold.",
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

fn file_checks(config: &Config, file: &ConfigFile) -> Result<Vec<Check>> {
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
