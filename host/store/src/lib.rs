//! What is kept in SQLite: each plan's documents, in a file of its own, and the audit.

pub mod database;
mod documents;
mod search;
mod session;

pub use documents::{Document, Documents, StoreError};
pub use session::{PlanStore, Session};
