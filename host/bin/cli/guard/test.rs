//! `fofa-mcp guard test`: runs a guard on each case, and reports where the two differ.

use std::path::Path;

use anyhow::{Context, Result, bail};
use fofa_base::{ErrorKind, Failure, text};
use fofa_gate::config::Config;
use fofa_sandbox::trial::{RowOutcome, TrialOutcome};
use fofa_sandbox::{Guard, Sandbox, World};

use super::cases::{self, Case, ExpectedRow};
use crate::cli::exit::Exit;
use crate::cli::output::{self, MAX_REMARK_CHARS};
use crate::cli::policy_check::{conclude, print};

/// A line of the file of cases, and how the guard departs from it.
type Difference = (usize, String);

pub async fn run(config: &Config, file: &Path, cases_file: &Path) -> Result<Exit> {
    let sandbox = Sandbox::new(&config.settings.sandbox)?;
    require_guard(&sandbox, file)
        .await
        .with_context(|| format!("cannot load the guard ({})", file.display()))?;
    let cases = cases::read(cases_file, file)?;
    let mut loaded: Option<Guard> = None;
    let mut failed = 0;
    for case in &cases {
        let differences = match super::load(&sandbox, &case.section, loaded.as_slice()).await {
            Ok(guard) => {
                let guard = loaded.insert(guard);
                compare(case, guard.try_out(&case.request, &case.rows).await)
            }
            Err(error) => vec![(case.line, format!("{error:#}"))],
        };
        let label = if differences.is_empty() {
            "ok"
        } else {
            "failed"
        };
        print(label, &text::one_line(&case.name, MAX_REMARK_CHARS), "")?;
        for (line, difference) in &differences {
            let report = format!("{:9}{}:{line}: {difference}", "", cases_file.display());
            output::line(text::one_line(&report, MAX_REMARK_CHARS))
                .or_else(output::ignore_closed_pipe)?;
        }
        failed += usize::from(!differences.is_empty());
    }
    conclude(&format!("{} case(s), {failed} failed", cases.len()), failed)
}

async fn require_guard(sandbox: &Sandbox, file: &Path) -> Result<()> {
    match sandbox.world_of(file).await? {
        Some(World::Guard) => Ok(()),
        Some(other) => bail!("it is built for the world `{}`, not `guard`", other.name()),
        None => bail!("it does not implement the world `guard`"),
    }
}

fn compare(case: &Case, outcome: Result<TrialOutcome, Failure>) -> Vec<Difference> {
    let difference = match (outcome, &case.refusal) {
        (Ok(outcome), None) => return compare_result(case, &outcome),
        (Ok(_), Some(_)) => "this should be refused, but passed".to_owned(),
        (Err(fault), _) if fault.kind != ErrorKind::PolicyDenied => fault.message,
        (Err(refusal), None) => format!("this should pass, but was refused: {refusal}"),
        (Err(refusal), Some(part)) if refusal.message.contains(part) => return Vec::new(),
        (Err(refusal), Some(part)) => {
            format!("the refusal should say \"{part}\", but says: {refusal}")
        }
    };
    vec![(case.line, difference)]
}

fn compare_result(case: &Case, outcome: &TrialOutcome) -> Vec<Difference> {
    let mut differences = Vec::new();
    let warnings = &outcome.warnings;
    if let Some(part) = &case.warning
        && !warnings.iter().any(|warning| warning.contains(part))
    {
        let difference =
            format!("a warning should say \"{part}\", but the guard gave {warnings:?}");
        differences.push((case.line, difference));
    }
    for (expected, actual) in case.expected_rows.iter().zip(&outcome.rows) {
        let of_row = compare_row(expected, actual).into_iter();
        differences.extend(of_row.map(|difference| (expected.line, difference)));
    }
    differences
}

fn compare_row(expected: &ExpectedRow, actual: &RowOutcome) -> Vec<String> {
    match actual {
        RowOutcome::Dropped if expected.is_dropped => Vec::new(),
        RowOutcome::Dropped => vec!["this row should be kept, but was dropped".to_owned()],
        RowOutcome::Kept { .. } if expected.is_dropped => {
            vec!["this row should be dropped, but was kept".to_owned()]
        }
        RowOutcome::Kept { masked } => {
            let shown = expected.masked.iter().filter(|name| !masked.contains(name));
            let hidden = masked.iter().filter(|name| !expected.masked.contains(name));
            shown
                .map(|name| format!("`{name}` should be masked, but was shown"))
                .chain(hidden.map(|name| format!("`{name}` should be shown, but was masked")))
                .collect()
        }
    }
}
