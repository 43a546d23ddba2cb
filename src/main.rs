//! `fofa-mcp`: an MCP server and command line for the FOFA search engine.
//! `docs/architecture.md` follows one call through these modules.

mod audit;
mod cli;
mod config;
mod demo;
mod export;
mod failure;
mod files;
mod fofa;
mod guests;
mod http;
mod keys;
mod logging;
mod mcp;
mod plans;
mod policy;
mod registry;
mod sandbox;
mod screening;
mod signals;
mod store;
mod surrogates;
mod sync;
mod table;
mod text;
mod upstream;
mod warden;

fn main() -> std::process::ExitCode {
    cli::main()
}
