//! Runs guests. The only module that knows wasmtime.
//!
//! Every function call gets a fresh instance, so a guest keeps nothing. A result is nested: the
//! outer error is a [`Fault`] of the guest, the inner one its own [`Refusal`].

mod component;
mod engine;
mod instance;
mod limits;
mod plan;
mod policy;
mod ticker;

pub use engine::Sandbox;
pub use instance::Fault;
pub use limits::{MEMORY_BYTES, OUTPUT_BYTES};
pub use plan::PlanGuest;
pub use policy::PolicyGuest;
pub use policy::bindings::fofa::plugin::fofa::{
    HostLookup, Paging, Rejection, Request, Search, Stats,
};
pub use policy::bindings::fofa::plugin::types::{
    Call, Manifest, Reference, Refusal, RefusalKind, Tool,
};
pub use policy::bindings::{Limits, Shaped, Step};
