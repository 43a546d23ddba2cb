//! `fofa-mcp warden`. It needs no key and reads none of the server's settings.

mod args;

use std::path::Path;

use anyhow::{Result, ensure};
use fofa_base::{files, table};
use fofa_gate::config;
use fofa_upstream::pins::{Finding, Lockfile};
use fofa_warden::{self as warden, Configs, Reach, Survey};

pub use args::WardenCommand;

use super::exit::Exit;
use super::output;
use args::{Audit, Contact, Reporting, Selection};

pub async fn run(command: WardenCommand) -> Result<Exit> {
    // Only so that they can be kept from children and from the output.
    config::learn_keys();
    match command {
        WardenCommand::Scan {
            selection,
            reporting,
        } => scan(&selection, &reporting),
        WardenCommand::Inspect(audit) => inspect(&audit).await,
        WardenCommand::Pin(contact) => pin(&contact).await,
        WardenCommand::Verify(audit) => verify(&audit).await,
        WardenCommand::Accept {
            rule,
            tool,
            contact,
        } => accept(&rule, &tool, &contact).await,
    }
}

fn scan(selection: &Selection, reporting: &Reporting) -> Result<Exit> {
    let configs = selection.configs()?;
    output::note(&format!(
        "{} server(s) in {} config(s)",
        configs.entries.len(),
        configs.files
    ));
    let findings = [&configs.unread[..], &warden::scan(&configs)].concat();
    report(findings, &Lockfile::default(), reporting)
}

async fn inspect(Audit { contact, reporting }: &Audit) -> Result<Exit> {
    let lock = Lockfile::load(&contact.lock)?.unwrap_or_default();
    let (configs, survey) = survey(contact, &lock).await?;
    if reporting.is_for_a_person() {
        print_tools(&survey)?;
    }
    let scanned = warden::scan(&configs);
    report(
        [about_servers(&configs, &survey), scanned].concat(),
        &lock,
        reporting,
    )
}

async fn pin(contact: &Contact) -> Result<Exit> {
    let earlier = Lockfile::load(&contact.lock)?.unwrap_or_default();
    let (configs, survey) = survey(contact, &earlier).await?;
    let (lock, tools) = Lockfile::update(&contact.lock, |lock| {
        // A pin is dropped only when its server is known to be gone.
        if contact.selection.server.is_empty()
            && contact.tools.is_empty()
            && configs.unread.is_empty()
        {
            lock.retain_servers(|name| survey.servers.iter().any(|server| server.label == name));
        }
        let tools: usize = survey
            .reached()
            .map(|(server, listing)| lock.pin(&server.label, listing))
            .sum();
        Ok((lock.clone(), tools))
    })?;
    let findings = unaccepted(about_servers(&configs, &survey), &lock);
    if !findings.is_empty() {
        output::line(format_args!("{}\n", warden::human(&findings)))?;
    }
    let (servers, path) = (survey.reached().count(), contact.lock.display());
    output::line(format_args!(
        "pinned {tools} tool(s) across {servers} server(s) -> {path}"
    ))?;
    Ok(Exit::Success)
}

async fn verify(Audit { contact, reporting }: &Audit) -> Result<Exit> {
    let Some(lock) = Lockfile::load(&contact.lock)? else {
        // On stdout, where mcpwarden puts it.
        let path = contact.lock.display();
        output::line(format_args!(
            "no lockfile at {path}. Run `fofa-mcp warden pin` first."
        ))?;
        return Ok(Exit::Unusable);
    };
    let (configs, survey) = survey(contact, &lock).await?;
    let is_selected = |name: &str| contact.tools.is_empty() && contact.selection.includes(name);
    let drift = warden::compare(
        &lock,
        &contact.lock,
        &survey,
        !configs.unread.is_empty(),
        is_selected,
    );
    report(
        [about_servers(&configs, &survey), drift].concat(),
        &lock,
        reporting,
    )
}

async fn accept(rule: &str, tool: &str, contact: &Contact) -> Result<Exit> {
    let earlier = Lockfile::load(&contact.lock)?.unwrap_or_default();
    let (_, survey) = survey(contact, &earlier).await?;
    let mut findings = warden::inspect_tools(&survey);
    findings
        .retain(|finding| finding.rule == rule && finding.subjects.iter().any(|s| s.tool == tool));
    ensure!(
        !findings.is_empty(),
        "`{tool}` has no {rule} finding that can be accepted. See `warden inspect`."
    );
    Lockfile::update(&contact.lock, |lock| {
        findings.iter().for_each(|finding| lock.accept(finding));
        Ok(())
    })?;
    let shown = warden::human(&unaccepted(findings, &Lockfile::default()));
    output::line(format_args!(
        "{shown}\n\naccepted -> {}",
        contact.lock.display()
    ))?;
    Ok(Exit::Success)
}

async fn survey(contact: &Contact, lock: &Lockfile) -> Result<(Configs, Survey)> {
    let configs = match contact.tools.is_empty() || !contact.selection.config.is_empty() {
        true => contact.selection.configs()?,
        false => Configs::default(),
    };
    let reach = Reach {
        timeout: contact.timeout,
        timeout_setting: "--timeout",
        allows_critical: contact.allow_critical,
        allows_remote: !contact.no_remote,
        offers_elicitation: false,
    };
    let mut survey = Survey::of(&configs.entries, &reach).await;
    contact
        .tools
        .iter()
        .try_for_each(|path| survey.add_saved(path))?;
    survey.align_with(lock);
    Ok((configs, survey))
}

fn print_tools(survey: &Survey) -> Result<()> {
    let rows = survey.reached().flat_map(|(server, listing)| {
        listing
            .tools
            .iter()
            .map(|tool| [&server.label, &tool.name, tool.description()].map(str::to_owned))
    });
    let shown = table::render(&["server", "tool", "description"], rows);
    Ok(output::line(format_args!("{shown}\n")).or_else(output::ignore_closed_pipe)?)
}

fn unaccepted(mut findings: Vec<Finding>, lock: &Lockfile) -> Vec<Finding> {
    let accepted = findings
        .extract_if(.., |finding| lock.accepts(finding))
        .count();
    if accepted > 0 {
        output::note(&format!(
            "{accepted} finding(s) are accepted in the lockfile, and left out"
        ));
    }
    findings
}

fn report(findings: Vec<Finding>, lock: &Lockfile, reporting: &Reporting) -> Result<Exit> {
    let findings = unaccepted(findings, lock);
    let shown = match &reporting.sarif {
        Some(path) if is_stdout(path) => warden::sarif(&findings),
        file => {
            if let Some(path) = file {
                files::replace(path, warden::sarif(&findings).as_bytes())?;
            }
            if reporting.json {
                warden::json(&findings)
            } else {
                warden::human(&findings)
            }
        }
    };
    let fails = |threshold| findings.iter().any(|finding| finding.severity >= threshold);
    let exit = if reporting.fail_on.0.is_some_and(fails) {
        Exit::Failed
    } else {
        Exit::Success
    };
    // A closed pipe must not turn a failed audit into a passed one.
    output::line(shown).or_else(output::ignore_closed_pipe)?;
    Ok(exit)
}

fn about_servers(configs: &Configs, survey: &Survey) -> Vec<Finding> {
    [
        &configs.unread[..],
        &survey.findings,
        &warden::inspect_tools(survey),
    ]
    .concat()
}

impl Selection {
    fn configs(&self) -> Result<Configs> {
        let mut configs = match self.config.is_empty() {
            true => Configs::discover(),
            false => Configs::of_files(&self.config)?,
        };
        for name in &self.server {
            let mut entries = configs.entries.iter().chain(&configs.inactive);
            ensure!(
                entries.any(|entry| entry.name == *name),
                "no config names a server `{name}`"
            );
        }
        configs.retain_servers(|name| self.includes(name));
        if !configs.inactive.is_empty() {
            output::note(&format!(
                "{} server(s) are switched off, built in or out of place: only their secrets are checked",
                configs.inactive.len()
            ));
        }
        if configs.entries.is_empty() {
            output::note("no server was found to check");
        }
        Ok(configs)
    }

    fn includes(&self, name: &str) -> bool {
        self.server.is_empty() || self.server.iter().any(|chosen| chosen == name)
    }
}

impl Reporting {
    fn is_for_a_person(&self) -> bool {
        !self.json && !self.sarif.as_deref().is_some_and(is_stdout)
    }
}

/// Written to as a file, stdout would get the usual output mixed into the SARIF.
fn is_stdout(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/fd/1"]
        .map(Path::new)
        .contains(&path)
}
