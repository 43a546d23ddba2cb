//! What is kept in SQLite: each plan's documents, in a file of its own, the audit, and inventories. This is the
//! only crate that knows SQLite.

pub mod audit;
mod database;
mod database_files;
mod documents;
pub mod inventory;
mod parameters;
mod search;
mod transaction;

pub use transaction::PlanStore;

/// Runs a fixture's SQL on the database at `path`.
#[cfg(feature = "fixtures")]
pub fn run_script(path: &std::path::Path, sql: &str) -> anyhow::Result<()> {
    Ok(rusqlite::Connection::open(path)?.execute_batch(sql)?)
}
