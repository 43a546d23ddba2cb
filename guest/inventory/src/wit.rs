//! The world `inventory` of `wit/inventory/inventory.wit`.

use fofa_arguments::ArgumentError;
use serde::de::DeserializeOwned;

pub use bindings::fofa::inventory::model::{
    Answer, Comparison, Job, Need, Ownership, Search, Selection, Stage, Term, Test, Window,
};
pub use bindings::fofa::inventory::{document, feeds, history, marks, planning, saved};
pub use bindings::fofa::plugin::types::{Call, Manifest, Refusal, RefusalKind, Tool};
pub use bindings::{
    Action, AlertEntry, Audience, BadSettings, Conclusion, Context, DerivedRow, Estimate, Event,
    Guest, Kept, Label, Marking, Message, Move, News, Outcome, Page, Recording, RowFinding,
    SavedRow,
};

#[allow(
    unsafe_code,
    clippy::too_many_arguments,
    reason = "the generated code implements the canonical ABI"
)]
mod bindings {
    wit_bindgen::generate!({
        path: ["../../wit", "../../wit/inventory"],
        world: "fofa:inventory/inventory@0.2.0",
        generate_all,
    });

    #[cfg(target_family = "wasm")]
    use crate::Inventory;
    #[cfg(target_family = "wasm")]
    export!(Inventory);
}

pub type Result<T> = std::result::Result<T, Refusal>;

impl Refusal {
    pub fn new(kind: RefusalKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }

    pub fn argument(message: impl Into<String>) -> Self {
        Self::new(RefusalKind::InvalidArgument, message)
    }
}

impl From<ArgumentError> for Refusal {
    fn from(error: ArgumentError) -> Self {
        Self::argument(error.to_string())
    }
}

impl Window {
    pub fn first(limit: u32) -> Self {
        Self { offset: 0, limit }
    }
}

/// Reads a recipe, a state or notes, which the host has kept for this guest.
pub fn stored<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|_| {
        let message = "Another component saved this inventory. Collect it under a new name.";
        Refusal::new(RefusalKind::Storage, message)
    })
}
