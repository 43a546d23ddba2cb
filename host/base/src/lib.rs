//! What every layer of the host shares: failures, text and its way out, the plain types of a call
//! and its answer, and the two traits that keep the layers apart, [`Provider`] and [`Store`].

pub mod agent_files;
mod answer;
mod call;
mod client;
pub mod client_files;
mod clock;
mod device_names;
mod failure;
pub mod files;
pub mod json;
mod locked_file;
pub mod output;
mod principal;
mod prompt;
mod provider;
pub mod screening;
mod slots;
mod stderr_queue;
mod store;
pub mod surrogates;
pub mod sync;
pub mod table;
pub mod text;
pub mod tool;

pub use answer::{Answer, BudgetReport, Cost, Data, Page, Source};
pub use call::{Call, Caller, CommandLine, Ids, Progress, Trace};
pub use client::{Client, ELICIT, ElicitationModes};
pub use clock::{Clock, Pause};
pub use device_names::refuse_device_name;
pub use failure::{Cause, ErrorKind, Failure, Rejection, ServerError, within};
pub use locked_file::LockedFile;
pub use principal::{ClientLimits, Principal, RemoteClient};
pub use prompt::{Prompt, PromptArgument};
pub use provider::{Profile, Provider, ProviderKind, Status, Supervisor, Withheld, Work};
pub use slots::Slots;
pub use store::{Document, Store, StoreResult, Transaction};
pub use tool::ToolDefinition;

/// The server's name, to clients and in `fofa_health`.
pub const SERVICE_NAME: &str = "fofa-mcp";
