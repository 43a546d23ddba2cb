//! `fofa-mcp`: an MCP server and command line for the FOFA search engine.
//! This package holds the fronts. `docs/architecture.md` follows one call through the crates behind.

mod cli;
mod logging;
mod mcp;
mod providers;
mod schedule;
mod signals;

fn main() -> std::process::ExitCode {
    logging::report_panics();
    fofa_upstream::become_server_if_asked().unwrap_or_else(cli::main)
}
