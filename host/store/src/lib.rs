//! What is kept in SQLite: plans' documents, the audit, inventories, the ledger and the HTTP front's
//! clients. This is the only crate that knows SQLite.

pub mod audit;
pub mod clients;
mod database;
mod database_files;
mod documents;
pub mod inventory;
pub mod ledger;
mod parameters;
mod search;
mod transaction;
mod worker;

pub use database::copy_database;
pub use transaction::PlanStore;
pub use worker::Queued;

/// Runs a fixture's SQL on the database at `path`.
#[cfg(feature = "fixtures")]
pub fn run_script(path: &std::path::Path, sql: &str) -> anyhow::Result<()> {
    Ok(rusqlite::Connection::open(path)?.execute_batch(sql)?)
}
