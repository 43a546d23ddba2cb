//! Text from an argument or stdin.

use std::io::{self, IsTerminal};

use anyhow::{Context, Result, ensure};
use fofa_base::text;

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
