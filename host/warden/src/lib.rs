//! `warden`: audits MCP clients' configs and pins servers' tool definitions. Its flags, JSON,
//! rule ids and lockfiles are those of mcpwarden; `docs/warden.md` lists the differences.

mod configs;
mod finding;
mod lockfile;
mod report;
mod rules;
mod survey;

pub use configs::{Entry, Inventory, resolve};
pub use finding::{Finding, Severity};
pub use lockfile::{DEFAULT_NAME as LOCKFILE_NAME, Lockfile};
pub use report::{human, json, sarif};
pub use rules::secrets::resolved_values as secret_values;
pub use rules::tools::{DUPLICATE_NAME, check as check_tools};
pub use rules::{compare, inspect_tools, scan};
pub use survey::{Reach, Survey};
