//! `fofa-mcp policy check` of a guard: runs it on each kind of request, with plain rows and with
//! those that an author tends to forget.

use std::path::Path;

use anyhow::Result;
use fofa_base::{ErrorKind, text};
use fofa_gate::config::{Config, ConfigFile, GuardSection, GuestSection};
use fofa_sandbox::trial::{RequestKind, TrialRequest, TrialRow};
use fofa_sandbox::{Guard, Policy, Sandbox};

use crate::cli::exit::Exit;
use crate::cli::policy_check::{conclude, print};

const QUERY: &str = r#"domain="example.com""#;

/// Each kind's name, and a request of it: the query and the fields.
const REQUESTS: [(&str, RequestKind, &str, &[&str]); 5] = [
    ("search", RequestKind::Search, QUERY, &["title"]),
    ("saved", RequestKind::Saved, "", &["title"]),
    ("stats", RequestKind::Stats, QUERY, &["port"]),
    ("lookup", RequestKind::Lookup, "www.example.com", &[]),
    ("account", RequestKind::Account, "", &[]),
];

/// What any cell may hold, whatever its column. An earlier guard may have masked it.
const ODD_CELLS: [(&str, &str); 3] = [
    ("empty cells", ""),
    ("masked cells", text::MASK),
    ("text that is not ASCII", "示例 Ünï 🙂"),
];

pub async fn run(config: &Config, file: &Path) -> Result<Exit> {
    let sandbox = Sandbox::new(&config.settings.sandbox)?;
    let mut loaded: Option<Guard> = None;
    let mut problems = 0;
    let configured = ConfigFile::read(&config.file)?;
    let spec = configured.policy.spec();
    for section in sections_of(configured, file) {
        match super::load(&sandbox, &section, loaded.as_slice()).await {
            Ok(guard) => {
                let policy = Policy::load(&sandbox, config.settings.limits, &spec, None).await?;
                if let Some(cause) = policy.with_guards(vec![guard.clone()]).await.guard_error() {
                    print("problem", "fields", &cause)?;
                    problems += 1;
                }
                problems += check_requests(loaded.insert(guard)).await?;
            }
            Err(error) => {
                print("problem", "loading", &format!("{error:#}"))?;
                problems += 1;
            }
        }
    }
    conclude(&format!("1 guard, {problems} problem(s)"), problems)
}

/// The sections that name `file`, or else one with no settings.
fn sections_of(config: ConfigFile, file: &Path) -> Vec<GuardSection> {
    let own_path = file.canonicalize().ok();
    let is_own = |section: &GuardSection| {
        let path = section.guest.path.as_deref();
        path.is_some_and(|path| path.canonicalize().ok() == own_path)
    };
    let of_topics = config.topics.into_values().flat_map(|topic| topic.guards);
    let all = config.policy.guards.into_iter().chain(of_topics);
    let mut sections: Vec<_> = all.filter(is_own).collect();
    for section in &mut sections {
        // The file may be a new build, which is not pinned yet.
        section.guest.sha256 = None;
    }
    if sections.is_empty() {
        sections.push(GuardSection {
            guest: GuestSection {
                path: Some(file.to_owned()),
                ..GuestSection::default()
            },
            fields: Vec::new(),
            allow: Vec::new(),
        });
    }
    sections
}

/// Prints a line for each kind of request, and gives the number of problems.
async fn check_requests(guard: &Guard) -> Result<usize> {
    let mut problems = 0;
    for (name, kind, query, fields) in REQUESTS {
        let request = TrialRequest {
            kind,
            query: query.to_owned(),
            fields: fields.iter().map(|&field| field.to_owned()).collect(),
            full: false,
        };
        let mut refusal = None;
        let mut fault = None;
        for (what, rows) in samples(&request, guard) {
            match guard.try_out(&request, &rows).await {
                Ok(_) => {}
                Err(failure) if failure.kind == ErrorKind::PolicyDenied => {
                    refusal.get_or_insert(failure.message);
                }
                Err(failure) => {
                    fault = Some(format!("with {what}: {failure}"));
                    break;
                }
            }
        }
        problems += usize::from(fault.is_some());
        match (fault, refusal) {
            (Some(fault), _) => print("problem", name, &fault)?,
            (None, Some(refusal)) => print("refused", name, &refusal)?,
            (None, None) => print("ok", name, "")?,
        }
    }
    Ok(problems)
}

/// Results for `request`, each with the words that describe it.
fn samples(request: &TrialRequest, guard: &Guard) -> Vec<(&'static str, Vec<TrialRow>)> {
    let columns = request.columns(&guard.terms.fields).unwrap_or_else(|| {
        let keys = match request.kind {
            RequestKind::Account => ["email", "plan"],
            _ => ["host", "ip"],
        };
        keys.map(String::from).into()
    });
    let row_of = |odd_cell: Option<&str>| {
        let cell = |column: &str| odd_cell.unwrap_or(plain_cell(column)).to_owned();
        let cells = columns.iter().map(|column| (column.clone(), cell(column)));
        vec![cells.collect()]
    };
    let mut samples = vec![("a plain row", row_of(None)), ("no rows", Vec::new())];
    samples.extend(ODD_CELLS.map(|(what, cell)| (what, row_of(Some(cell)))));
    samples
}

fn plain_cell(column: &str) -> &'static str {
    match column {
        "host" => "https://www.example.com",
        "ip" => "192.0.2.10",
        "port" | "value" | "count" => "443",
        "field" => "port",
        "title" => "Welcome",
        _ => "",
    }
}
