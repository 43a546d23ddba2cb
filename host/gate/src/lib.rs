//! The one gate that every call passes, from any front and on anyone's behalf, and the config that
//! says what stands behind it.
//!
//! # Main types
//!
//! - [`config::Config`] holds the settings from the environment, and [`config::ConfigFile`] is
//!   `fofa-mcp.toml`.
//! - An [`extension::Extension`] loads the plans of one kind. The executable registers them.
//! - [`Gate`] is what a front uses. It makes a `Principal` for each caller, lists the tools of that
//!   caller's topic, and runs calls.
//! - [`Envelope`] is the result of a call, whether it succeeded or failed.
//!
//! ```text
//! let gate = Gate::start(Config::load(&home)?, PROVIDERS).await?;
//! let caller = Caller::new(gate.principal("default", None)?);
//! let envelope = gate.call("fofa_search", arguments, caller).await;
//! ```
//!
//! # Inside
//!
//! A `Deployment` is an immutable snapshot of the policies, plans and topics. `Live` replaces it
//! when a file has changed. For each call, `Route` finds the plan and method in the deployment's
//! `Catalog`, and `pipeline.rs` audits, checks, runs and logs the call.

mod brief;
mod catalog;
pub mod config;
mod deployment;
mod discovery;
mod envelope;
pub mod extension;
pub mod free_calls;
mod gate;
mod health;
mod ids;
mod links;
mod listing;
mod live;
pub mod metrics;
mod pipeline;
mod policies;
mod registry;
mod relay;
mod remote;
mod route;
mod subcall;
mod topic;
mod watch;

pub use envelope::{Envelope, Form};
pub use gate::{Gate, Overview};
