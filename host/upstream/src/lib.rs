//! The client side of MCP: other servers, none of which is trusted.
//!
//! It speaks JSON-RPC itself, because a tool is hashed as the bytes that were sent, and an SDK's
//! types drop what they do not know.

mod canonical;
mod child;
mod connection;
mod message;
mod remote;
mod stdio;
mod tool;

use std::path::PathBuf;

pub use child::inherited_variable;
pub use connection::{Connection, Options};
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
