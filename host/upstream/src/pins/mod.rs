//! Which of a server's tools the operator has approved, and what is wrong with the others.

mod finding;
mod lockfile;
pub mod snapshot;
pub mod tool_rules;
mod vetting;

pub use finding::{Finding, Severity, Subject};
pub use lockfile::{DEFAULT_NAME as LOCKFILE_NAME, Lockfile, Pin, Pins};
pub use vetting::{Grant, withholds};
pub(crate) use vetting::{Screened, Vetted};
