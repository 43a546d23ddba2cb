//! What all guests have in common outside the sandbox: where their bytes come from, and the
//! rules for what they say about themselves.

pub mod json;
mod manifest;
mod schema;
mod source;

pub use manifest::Description;
pub use source::Source;
