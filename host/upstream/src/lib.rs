//! The client side of MCP: starting, speaking to and pinning other servers, none of which is trusted.
//!
//! This crate speaks JSON-RPC itself, because a tool is hashed as the bytes that were sent, and an SDK's
//! types drop what they do not know.

mod canonical;
mod child;
mod connection;
pub mod entry;
mod message;
pub mod pins;
mod provider;
mod remote;
mod server;
mod stdio;
mod tool;

use std::path::PathBuf;

pub use connection::{Connection, Options};
pub use provider::PinnedServer;
pub use server::{Server, ServerSettings};
pub use tool::{Listing, RemoteTool};

pub type Pairs = Vec<(String, String)>;

#[derive(Clone, PartialEq)]
pub enum Endpoint {
    Stdio(Launch),
    Http { url: String, headers: Pairs },
}

#[derive(Clone, PartialEq)]
pub struct Launch {
    pub program: String,
    pub args: Vec<String>,
    pub env: Pairs,
    pub cwd: Option<PathBuf>,
}

/// Any text in it that came from the server is bounded, and free of secrets and hidden characters
/// once it has left [`Connection`].
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no answer to {0} in time")]
    TimedOut(&'static str),
    /// The server answered, with a JSON-RPC error.
    #[error("{0}")]
    Refused(String),
    /// The connection cannot be used again.
    #[error("{0}")]
    Broken(String),
}
