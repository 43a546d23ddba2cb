//! Loads guests, runs them, and checks what they say. This is the only crate that knows wasmtime.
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

pub use engine::{Sandbox, Settings};
pub use guard::Guard;
pub use limits::{MEMORY_BYTES, OUTPUT_BYTES};
pub use manifest::Description;
pub use plan::Component;
pub use policy::{DroppedRows, FieldAccess, FilteredRows, Output, Policy, PolicyCall, Prepared};
pub use source::GuestSpec;

pub use bindings::Limits;
pub use bindings::fofa::plugin::fofa::{HostLookup, Paging, Request, Search, Stats};
pub use bindings::fofa::plugin::types::Reference;

use bindings::fofa::plugin::fofa::Rejection;
use bindings::fofa::plugin::types::{Call, Manifest, Refusal, RefusalKind, Tool};
use bindings::{Shaped, Step};
use instance::Fault;
use policy::guest::bindings;
