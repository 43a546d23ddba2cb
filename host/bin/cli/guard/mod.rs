//! `fofa-mcp guard`: starting a guard and testing it, with no key and no checkout.

mod cases;
pub mod check;
mod new;
mod test;

use std::path::PathBuf;

use anyhow::Result;
use clap::Subcommand;
use fofa_gate::config::GuardSection;
use fofa_sandbox::{Guard, GuardTerms, Sandbox};

use super::args::Global;
use super::exit::Exit;
use super::launch;
use new::Language;

#[derive(Subcommand)]
pub enum GuardCommand {
    /// Write a small project: a rule, its interface, its cases and the command that builds it
    New {
        /// The project's folder, which also names the guard. No file in it is overwritten
        dir: PathBuf,
        /// The language of the rule
        #[arg(long)]
        lang: Language,
    },
    /// Run a built guard on a file of cases, and show each difference
    Test {
        /// The guard's component
        file: PathBuf,
        /// A TOML file of cases, such as the cases.toml that `guard new` writes
        cases: PathBuf,
    },
}

pub async fn run(global: &Global, command: GuardCommand) -> Result<Exit> {
    match command {
        GuardCommand::New { dir, lang } => new::run(&dir, lang),
        GuardCommand::Test { file, cases } => {
            test::run(&launch::config(global).await?, &file, &cases).await
        }
    }
}

/// Loads a guard as the server would load this section. It reuses the code of `previous`.
async fn load(sandbox: &Sandbox, section: &GuardSection, previous: &[Guard]) -> Result<Guard> {
    let mut guard = Guard::load(sandbox, &section.guest.spec(), previous).await?;
    guard.terms = GuardTerms {
        section: "[[policy.guards]]".to_owned(),
        fields: section.fields.clone(),
        allow: section.allow.clone(),
    };
    Ok(guard)
}
