//! What can be called, and the one gate that every call passes, from MCP or the command line.

mod arguments;
mod catalog;
mod context;
mod deployment;
mod discovery;
mod envelope;
mod gate;
mod hub;
mod live;
mod route;
mod slots;
mod tool;
mod topic;
mod watch;

pub use arguments::Arguments;
pub use context::{CallContext, Caller, Progress};
pub use envelope::{Answer, Envelope, RESULT_SCHEMA_VERSION};
pub use hub::Hub;
pub use slots::Slots;
pub use tool::{
    CALL_PLAN, DISCOVER_PLANS, EXPORT, HOST_ARGUMENTS, HOST_TOOLS, MAX_NAME_CHARS,
    TOOL_SCHEMA_VERSION, ToolDefinition, is_legal_name,
};
