//! Inventories on disk. A collect writes a [`Draft`], and seals it into a [`Snapshot`]: a file of
//! its own that never changes again. So readers take no lock, and no crash can touch an earlier one.
//!
//! What must outlive snapshots is in the inventory's [`logbook`].

mod checksum;
mod compare;
mod derived;
mod draft;
mod filter;
mod findings;
pub mod logbook;
mod marked;
mod reading;
mod sealing;
mod sidecar;
mod snapshot;
mod values;

use serde::{Deserialize, Serialize};

pub use compare::{Change, ChangeKind, Changes, Difference, Position};
pub use derived::{Derivation, Derive, DerivedField, DerivedRow, RowFinding, SavedRow, Stage};
pub use draft::{Draft, Lead, Sighting, Step};
pub use filter::{Comparison, InvalidSelection, Selection, Term};
pub use findings::{Finding, FindingCount};
pub use marked::FIRST_SEEN;
pub use reading::{Grouping, Table, Window};
pub use sidecar::Sidecar;
pub use snapshot::{Snapshot, fault_in};
pub use values::Merging;

pub use crate::database::failure;

/// From the strongest claim to the weakest.
pub const OWNERSHIPS: [&str; 3] = ["confirmed", "linked", "candidate"];

/// The fields that every snapshot has besides its columns.
pub const LABEL_FIELDS: [&str; 3] = ["ownership", "evidence", "target"];

/// Why a row is in an inventory. `wit/inventory/inventory.wit` describes each part.
#[derive(Clone, Default, PartialEq)]
pub struct Label {
    /// An index of [`OWNERSHIPS`].
    pub ownership: u32,
    pub evidence: String,
    pub target: String,
    pub route: String,
    pub is_by_address: bool,
}

/// What a snapshot says of itself. This is a stored format.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Header {
    pub inventory: String,
    /// In Unix time.
    pub taken_at: u64,
    pub is_complete: bool,
    pub is_imported: bool,
    /// When a file was imported, if its data has a date of its own, which `taken_at` then is.
    #[serde(default)]
    pub imported_at: Option<u64>,
    /// Stands for what the policy let through when the rows were fetched, and for the rows that
    /// guards dropped, if they dropped any.
    #[serde(rename = "reach")]
    pub scope_hash: String,
    /// The operator's `require`, which FOFA applied when the rows were fetched.
    #[serde(default)]
    pub required: Option<String>,
    /// Stands for the last policy that the rows have passed.
    pub policy: String,
    /// The fingerprints of the guards that judged the rows, with columns that may not have been saved.
    #[serde(default)]
    pub guards: Vec<String>,
    pub columns: Vec<String>,
    /// Sealing lists the columns in which a guard has masked a cell.
    #[serde(default)]
    pub masked: Vec<String>,
    /// Sealing counts these.
    pub assets: u64,
    /// Why a collect's snapshot is incomplete, and what to do about it.
    #[serde(default)]
    pub incomplete_because: Option<String>,
    /// The snapshot is incomplete only in that it has lost most of the assets of the one before.
    #[serde(default)]
    pub is_loss_unconfirmed: bool,
    /// The rows that guards dropped before they could be saved.
    #[serde(default)]
    pub dropped_rows: u64,
}

/// This parts the policy's digest in [`Header::scope_hash`] from that of the dropped rows.
const REACH_SEPARATOR: char = '-';

impl Header {
    /// Records the rows that guards dropped. Their digest joins the scope hash, so an asset is new or
    /// gone only between two snapshots that lack the very same rows.
    pub fn note_dropped_rows(&mut self, count: u64, digest: u64) {
        self.dropped_rows = count;
        if count > 0 {
            self.scope_hash += &format!("{REACH_SEPARATOR}{digest:x}");
        }
    }

    /// The policy's part of [`Self::scope_hash`].
    pub fn policy_scope_hash(&self) -> &str {
        self.scope_hash
            .split(REACH_SEPARATOR)
            .next()
            .unwrap_or_default()
    }
}
