//! Serves a team over HTTP. This crate decides who comes in and as whom; it does not know MCP, and
//! hands each client's requests to an [`Endpoint`] of that client's own.
//!
//! A [`Listener`] accepts connections and passes each request to the axum router in `routes.rs`.
//! Every request has its `Host` and `Origin` checked (`site.rs`). MCP, the command line and downloads
//! then need a client's token (`auth.rs`), and the `pages` a sign-in. The [`Roster`] adds, revokes and
//! lists clients, and a client's [`Access`] ends its calls when it is revoked.

mod access_log;
mod auth;
mod body;
pub mod command_line;
mod connections;
mod expiry;
mod failed_logins;
mod files;
mod listener;
mod mcp;
mod metrics;
mod oidc;
mod online;
mod pages;
mod probes;
mod response;
mod roster;
mod routes;
mod server;
mod site;
mod tls;

use std::convert::Infallible;
use std::sync::Arc;

use async_trait::async_trait;
use fofa_base::Principal;
use fofa_gate::Gate;
use http_body_util::Full;
use http_body_util::combinators::BoxBody;
use hyper::body::Bytes;
use hyper::{Request, Response};

pub use listener::Listener;
pub use online::Access;
pub use roster::{Listed, NewClient, Roster, minute};

/// MCP for one client. Its sessions are nobody else's, and end when it is dropped.
#[async_trait]
pub trait Endpoint: Send + Sync {
    async fn answer(&self, request: Request<Full<Bytes>>) -> Response<BoxBody<Bytes, Infallible>>;
}

pub type OpenEndpoint = fn(Arc<Gate>, Arc<Principal>, Arc<Access>) -> Box<dyn Endpoint>;
