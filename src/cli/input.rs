//! Text from an argument, a file or stdin.

use std::io::{self, IsTerminal};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fofa_base::text;

pub fn file_or_stdin(path: &Path) -> Result<String> {
    Ok(match path == Path::new("-") {
        true => text::read(io::stdin().lock())?,
        false => text::read_file(path)?,
    })
}

/// Stdin spares the quoting, which Windows shells make hard.
pub fn query(argument: Option<String>) -> Result<String> {
    match argument {
        Some(query) if query != "-" => Ok(query),
        _ => {
            let missing = "give a query, as an argument or on stdin; see --help";
            ensure!(argument.is_some() || !io::stdin().is_terminal(), missing);
            let query = text::read(io::stdin().lock()).context("cannot read stdin")?;
            ensure!(!query.trim().is_empty(), missing);
            Ok(query.trim().to_owned())
        }
    }
}
