//! `warden`: audits MCP clients' configs and pins servers' tool definitions. Its flags, JSON,
//! rule ids and lockfiles are those of mcpwarden; `docs/warden.md` lists the differences.

mod configs;
mod report;
mod rules;
mod saved;
mod survey;

pub use configs::Configs;
pub use report::{human, json, sarif};
pub use rules::{compare, inspect_tools, scan};
pub use survey::{Reach, Survey};

use fofa_upstream::pins::{Finding, Lockfile, Severity};
