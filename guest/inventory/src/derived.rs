//! The fields that are worked out from saved rows, and not saved. The host keeps them in two stages:
//! [`software`] reads each asset's texts, and [`classify`] judges each address. Only the second
//! depends on the day and on the feeds, so only that is done again when they change. A third stage,
//! [`owners`], applies the standing rules.
//!
//! A field whose name starts with `@` is for this guest alone.

use crate::marks::{self, owners};
use crate::snapshot::Snapshot;
use crate::wit::saved::{self, DerivedField, Merging};
use crate::wit::{SavedRow, Stage};
use crate::{classify, history, software};

/// The fields that callers may name, besides the saved ones.
pub const COLUMNS: [&str; 8] = [
    software::SOFTWARE,
    classify::CHECK,
    classify::SEVERITY,
    software::LAST_SEEN,
    history::FIRST_SEEN,
    marks::ACCEPTED,
    owners::OWNER,
    owners::ON_RECORD,
];

/// Whether the field comes from marks or from the history, and so can be no part of a check.
pub fn is_from_logbook(field: &str) -> bool {
    [history::FIRST_SEEN, marks::ACCEPTED].contains(&field) || owners::OUTPUTS.contains(&field)
}

pub fn stage_of(field: &str) -> Option<Stage> {
    if software::OUTPUTS.contains(&field) {
        Some(Stage::Assets)
    } else if owners::OUTPUTS.contains(&field) {
        Some(Stage::Owners)
    } else {
        classify::OUTPUTS
            .contains(&field)
            .then_some(Stage::Addresses)
    }
}

/// The one saved field that a field stands for, if there is one.
pub fn saved_source(field: &str) -> Option<&str> {
    if field == software::LAST_SEEN {
        Some("lastupdatetime")
    } else {
        stage_of(field).is_none().then_some(field)
    }
}

/// Lets selections of the snapshot name the fields of this stage, and of those that it is worked out from.
pub fn add(snapshot: &Snapshot, stage: Stage) {
    let add = |derivation| {
        saved::add_derived(&snapshot.inventory, snapshot.record.number, &derivation);
    };
    if stage == Stage::Owners {
        return snapshot
            .owners()
            .derivation(snapshot)
            .into_iter()
            .for_each(add);
    }
    if snapshot.derived.get().is_none() {
        add(software::derivation(&snapshot.rules));
        snapshot.derived.set(Some(Stage::Assets));
    }
    if stage == Stage::Addresses && !snapshot.is_judged() {
        add(classify::derivation(snapshot));
        snapshot.derived.set(Some(Stage::Addresses));
    }
}

pub fn outputs<const N: usize>(names: [&str; N], mergings: [Merging; N]) -> Vec<DerivedField> {
    let field = |(name, merging): (&str, Merging)| DerivedField {
        name: name.to_owned(),
        merging,
    };
    names.into_iter().zip(mergings).map(field).collect()
}

/// A row's cells, in the order of the derivation's `N` inputs.
pub fn inputs<const N: usize>(row: &SavedRow) -> [&str; N] {
    std::array::from_fn(|place| row.cells.get(place).map_or("", |cell| cell.trim()))
}
