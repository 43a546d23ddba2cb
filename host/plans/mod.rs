//! The plans beside FOFA's: components with a store, and other MCP servers.

mod component;
pub mod scrub;
mod server;
mod vetting;

pub use component::ComponentPlan;
pub use server::{ServerPlan, entry};
pub use vetting::{Grant, WITHHOLDING_SEVERITY};
