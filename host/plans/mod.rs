//! The plans beside FOFA's: components with a store, and other MCP servers.

mod component;
mod server;
mod vetting;

pub use component::ComponentPlan;
pub use server::{ServerPlan, entry};
pub use vetting::{Grant, withholds};
