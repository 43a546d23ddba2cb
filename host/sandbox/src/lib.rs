//! Loads guests, runs them, and checks what they say. This is the only crate that knows wasmtime.
//!
//! # Main types
//!
//! - [`Sandbox`] is the engine and the cache of compiled code. A process has one.
//! - [`GuestSpec`] says which component to load, with what digest and settings.
//! - There is one type for each world of the WIT: [`Policy`], [`Guard`], [`Component`] (a plan) and
//!   [`inventory::InventoryComponent`]. Each has a `load` that compiles and links the guest.
//! - [`Description`] is a guest's manifest, and [`Output`] its answer, once the host has checked them.
//! - [`PolicyCall`] takes one tool call through the policy and its guards:
//!
//! ```text
//! let policy = Policy::load(&sandbox, limits, &spec, None).await?;
//! let call = policy.call("fofa_search", &arguments);
//! let output = match call.prepare().await? {
//!     Prepared::Answer(output) => output,
//!     Prepared::Fetch(request) => call.shape(&request, &fetch(&request).await?).await?,
//! };
//! ```
//!
//! Every function call gets a fresh instance, so a guest keeps nothing. Inside the crate a result
//! is nested: the outer error is a fault of the guest, and the inner one is its own refusal.

mod code_cache;
mod component;
mod embedded;
mod engine;
mod guard;
mod instance;
pub mod inventory;
mod limits;
mod manifest;
mod plan;
mod policy;
mod schema;
mod source;
mod ticker;

pub use component::World;
pub use engine::{Sandbox, Settings};
pub use guard::trial;
pub use guard::{Aggregate, Guard, GuardTerms};
pub use limits::{MEMORY_BYTES, OUTPUT_BYTES};
pub use manifest::Description;
pub use plan::Component;
pub use policy::{
    DroppedRows, FieldAccess, FilteredRows, Output, Policy, PolicyCall, Prepared, SavedColumns,
};
pub use source::GuestSpec;

pub use bindings::Limits;
pub use bindings::fofa::plugin::fofa::{HostLookup, Paging, Request, Search, Stats};
pub use bindings::fofa::plugin::types::Reference;

use bindings::fofa::plugin::fofa::Rejection;
use bindings::fofa::plugin::types::{Call, Manifest, Refusal, RefusalKind, Tool};
use bindings::{Shaped, Step};
use instance::Fault;
use policy::guest::bindings;
