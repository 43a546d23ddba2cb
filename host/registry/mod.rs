//! What can be called, and the one gate that every call passes, from MCP or the command line.

mod context;
mod envelope;
mod hub;
mod tool;

pub use context::CallContext;
pub use envelope::{Answer, Envelope, RESULT_SCHEMA_VERSION};
pub use hub::Hub;
pub use tool::{TOOL_SCHEMA_VERSION, ToolDefinition};
