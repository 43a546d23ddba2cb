//! The client side of MCP: starting, confining, speaking to and pinning other servers, none of
//! which is trusted.
//!
//! This crate speaks JSON-RPC itself, because a tool is hashed as the bytes that were sent, and an SDK's
//! types drop what they do not know.

mod canonical;
mod child;
mod confine;
mod connection;
pub mod entry;
mod error;
mod events;
mod headers;
mod inbox;
mod invocation;
mod message;
mod oversized;
pub mod pins;
mod provider;
mod remote;
mod required_order;
mod screen;
mod server;
mod stdio;
mod tool;

use std::path::PathBuf;

pub use confine::{Access, Confinement, SANDBOX_ADVICE, become_server_if_asked, missing_sandbox};
pub use connection::{Connection, Options};
pub use error::Error;
pub use provider::PinnedServer;
pub use server::ServerSettings;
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
    pub confinement: Option<Confinement>,
}
