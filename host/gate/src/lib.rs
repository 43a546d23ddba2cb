//! The one gate that every call passes, from any front and on anyone's behalf, and the config that
//! says what stands behind it.
//!
//! A front starts a [`Gate`], makes a `Principal` for each caller, and hands calls to
//! [`Gate::call`]. `pipeline.rs` is what then happens to each.

mod brief;
mod catalog;
pub mod config;
mod deployment;
mod discovery;
mod envelope;
mod gate;
mod health;
mod ids;
mod links;
mod listing;
mod live;
mod pipeline;
mod policies;
mod reentry;
mod relay;
mod remote;
mod route;
mod topic;
mod watch;

pub use envelope::{Envelope, Form};
pub use gate::{Gate, Overview};
