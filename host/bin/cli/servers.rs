//! `fofa-mcp servers`: the operator's side of `[servers.NAME]`.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::Subcommand;
use fofa_base::{ElicitationModes, Provider, Status, screening, table, text};
use fofa_gate::config::{Config, ConfigFile, ServerSection};
use fofa_keys::scrub;
use fofa_upstream::pins::{self, Finding, Lockfile};
use fofa_upstream::{PinnedServer, ServerSettings, missing_sandbox};
use fofa_warden::{self as warden, Reach, Survey};
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::args::Global;
use super::exit::Exit;
use super::{launch, output};

#[derive(Subcommand)]
pub enum ServersCommand {
    /// Start the pinned servers, and show which tools can be used
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Start the servers, and record their tools as approved
    Pin {
        /// Only these; by default all that are enabled
        names: Vec<String>,
        /// Also approve a finding that would withhold a tool; repeatable
        #[arg(long, value_name = "RULE:TOOL")]
        accept: Vec<String>,
        /// Start servers whose launch command is rated critical
        #[arg(long)]
        allow_critical: bool,
    },
}

pub async fn run(global: &Global, command: ServersCommand) -> Result<Exit> {
    let config = launch::config(global).await?;
    let file = ConfigFile::read(&config.file)?;
    let lock = Lockfile::load(&config.lockfile)?.unwrap_or_default();
    match command {
        ServersCommand::List { json } => list(&config, &file, Arc::new(lock), json).await,
        ServersCommand::Pin {
            names,
            accept,
            allow_critical,
        } => {
            let mut survey = survey(&config, &file, &names, allow_critical).await?;
            survey.align_with(&lock);
            pin(&config, &file, survey, &accept)
        }
    }
}

async fn list(
    config: &Config,
    file: &ConfigFile,
    lock: Arc<Lockfile>,
    as_json: bool,
) -> Result<Exit> {
    let states = file.servers.iter().map(async |(name, section)| {
        let mut state = match section
            .enabled
            .then(|| section.settings(name, config, file))
        {
            None => json!({"name": name, "state": "disabled"}),
            Some(Ok(settings)) => state(name, settings, &lock).await,
            Some(Err(error)) => {
                json!({"name": name, "state": "failed", "error": format!("{error:#}")})
            }
        };
        state["sandbox"] = match (&section.url, section.is_unconfined()) {
            (Some(_), _) => "remote",
            _ if section.lacks_sandbox() => "missing",
            (None, true) => "unconfined",
            (None, false) => "confined",
        }
        .into();
        state
    });
    let states = join_all(states).await;
    if as_json {
        output::json(&states.into())?;
        return Ok(Exit::Success);
    }
    let count = |list: &Value| list.as_array().map_or(0, Vec::len).to_string();
    let rows = states.iter().map(|s| {
        [
            text::cell(&s["name"]),
            text::cell(&s["state"]),
            count(&s["tools"]),
            count(&s["withheld"]),
            text::cell(&s["sandbox"]),
        ]
    });
    output::line(table::render(
        &["server", "state", "tools", "withheld", "sandbox"],
        rows,
    ))?;
    for state in &states {
        let withheld = state["withheld"].as_array().into_iter().flatten();
        let reasons = withheld.map(|tool| {
            format!(
                "{} is withheld: {}",
                tool["name"],
                text::cell(&tool["reason"])
            )
        });
        for line in state
            .get("error")
            .map(text::cell)
            .into_iter()
            .chain(reasons)
        {
            output::line(text::one_line(
                &format!("{}: {line}", text::cell(&state["name"])),
                output::MAX_REMARK_CHARS,
            ))?;
        }
    }
    Ok(Exit::Success)
}

async fn state(name: &str, settings: ServerSettings, lock: &Arc<Lockfile>) -> Value {
    let server = PinnedServer::new(settings, lock, Default::default());
    let refreshed = server.refresh(ElicitationModes::ALL).await;
    server.close().await;
    match (refreshed, server.status()) {
        (Err(failure), _) => {
            json!({"name": name, "state": "failed", "error": failure.shown_message()})
        }
        (_, Some(Status::Running { withheld })) => {
            let tools: Value = server
                .methods()
                .iter()
                .map(|tool| tool["name"].clone())
                .collect();
            json!({"name": name, "state": "ready", "tools": tools, "withheld": withheld})
        }
        _ => json!({"name": name, "state": "not pinned"}),
    }
}

async fn survey(
    config: &Config,
    file: &ConfigFile,
    names: &[String],
    allows_critical: bool,
) -> Result<Survey> {
    let path = &config.file.path;
    for name in names {
        ensure!(
            file.servers.contains_key(name),
            "{} has no [servers.{name}]",
            path.display()
        );
    }
    let is_chosen = |name: &String, section: &ServerSection| {
        names.contains(name) || (names.is_empty() && section.enabled)
    };
    let chosen: Vec<_> = file
        .servers
        .iter()
        .filter(|(name, section)| is_chosen(name, section))
        .collect();
    ensure!(
        !chosen.is_empty(),
        "{} names no server to pin. Add a [servers.NAME].",
        path.display()
    );
    for (name, section) in &chosen {
        ensure!(!section.lacks_sandbox(), missing_sandbox(name));
    }
    let entries = chosen
        .iter()
        .map(|(name, section)| Ok(section.settings(name, config, file)?.entry));
    let entries = entries.collect::<Result<Vec<_>>>()?;
    let reach = Reach {
        timeout: Duration::from_secs_f64(
            chosen
                .iter()
                .map(|(_, section)| section.timeout_sec)
                .fold(0.0, f64::max),
        ),
        timeout_setting: "timeout_sec",
        allows_critical,
        allows_remote: true,
        offers_elicitation: true,
    };
    Ok(Survey::of(&entries, &reach).await)
}

/// A finding as `--accept` names it.
fn acceptance(finding: &Finding) -> String {
    let tool = finding.location.as_deref().unwrap_or_default();
    format!("{}:{tool}", finding.rule)
}

/// Shows what is new, changed or suspect, since this is the operator's one look at it.
fn pin(config: &Config, file: &ConfigFile, survey: Survey, accepted: &[String]) -> Result<Exit> {
    let mut findings = warden::inspect_tools(&survey);
    for wanted in accepted {
        ensure!(
            findings.iter().any(|f| *wanted == acceptance(f)),
            "there is no finding {wanted} to accept"
        );
    }
    let sections = survey
        .reached()
        .filter_map(|(server, _)| file.servers.get_key_value(&server.label));
    let sections: Vec<_> = sections.collect();
    // `lock` has the new acceptances and the old pins, to which the changes are compared.
    let (lock, tools) = Lockfile::update(&config.lockfile, |lock| {
        let is_wanted = |finding: &&Finding| accepted.contains(&acceptance(finding));
        findings
            .iter()
            .filter(is_wanted)
            .for_each(|f| lock.accept(f));
        let before = lock.clone();
        for &(name, section) in &sections {
            lock.launches.insert(name.clone(), section.launch_digest());
        }
        let pinned = survey
            .reached()
            .map(|(server, listing)| lock.pin(&server.label, listing));
        Ok((before, pinned.sum::<usize>()))
    })?;
    findings.retain(|finding| !lock.accepts(finding));
    let withholding: BTreeSet<_> = findings
        .iter()
        .filter(|f| pins::withholds(f))
        .filter(|f| f.location.as_deref() != Some(screening::INSTRUCTIONS))
        .map(acceptance)
        .collect();
    let changes = warden::compare(&lock, &config.lockfile, &survey, false, |_| false);
    findings.extend(
        changes
            .into_iter()
            .filter(|finding| finding.location.is_some()),
    );
    findings.extend(survey.findings.iter().cloned());
    for finding in &mut findings {
        finding.detail = scrub::without_keys(&finding.detail);
    }

    output::line(format_args!("\n{}\n", warden::human(&findings)))?;
    let (servers, path) = (survey.reached().count(), config.lockfile.display());
    output::line(format_args!(
        "pinned {tools} tool(s) across {servers} server(s) -> {path}"
    ))?;
    for (name, section) in sections {
        if lock.has_other_launch(name, &section.launch_digest()) {
            output::line(format_args!(
                "{name}: its command, arguments, URL or sandbox have changed since the last pin."
            ))?;
        }
        if section.is_unconfined() {
            output::line(format_args!(
                "{name} is unconfined: it can read .env, and change any file that you can. Give \
                 [servers.{name}] a `sandbox`."
            ))?;
        }
    }
    for finding in withholding {
        output::note(&format!(
            "{finding} withholds that tool. If it is harmless, pin again with --accept and this \
             name."
        ));
    }
    output::note("A running fofa-mcp takes up new pins when it is restarted.");
    Ok(if servers == survey.servers.len() {
        Exit::Success
    } else {
        Exit::Failed
    })
}
