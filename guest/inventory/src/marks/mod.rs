//! Marks: what people have decided about assets. The host saves them, and says which are in force.

mod listing;
mod making;
pub mod owners;
mod records;

pub use listing::{describe, examples, list, state_name};
pub use making::{make, take_records};

/// The checks that are accepted on an asset. The host fills this field.
pub const ACCEPTED: &str = "accepted";
