//! How the cells of several rows, such as those of one asset, make one cell.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::{InvalidSelection, Snapshot};

/// An answer may hold no more than a guest may hand back.
const MAX_TABLE_BYTES: usize = 8 << 20;

/// The values of these say the same thing in different forms, so an asset shows only the fullest.
const SINGLE_VALUED: [&str; 4] = ["host", "lastupdatetime", "link", "url"];

/// `wit/inventory/inventory.wit` describes all but the last.
#[derive(Clone, PartialEq, Serialize)]
pub enum Merging {
    Cells,
    Items,
    Greatest,
    FirstOf(Vec<String>),
    Longest,
}

impl Merging {
    /// The values that a cell holds. An empty cell holds the empty one.
    pub(super) fn split<'a>(&self, cell: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        let has_items = *self == Self::Items;
        let most = if has_items { usize::MAX } else { 1 };
        cell.splitn(most, ',')
            .map(move |item| if has_items { item.trim() } else { item })
    }

    /// Whether `new` takes the place of `old`, where only one value is kept.
    fn prefers(&self, new: &str, old: &str) -> Option<bool> {
        match self {
            Self::Cells | Self::Items => None,
            Self::Greatest => Some(new > old),
            Self::Longest => Some((new.len(), new) > (old.len(), old)),
            Self::FirstOf(order) => {
                let place = |value| order.iter().take_while(|known| *known != value).count();
                Some(place(new) < place(old))
            }
        }
    }
}

impl Snapshot {
    pub(super) fn mergings(&self, fields: &[String]) -> Vec<Merging> {
        let merging = |field: &String| match self.derived_field(field) {
            Some((_, _, derived)) => derived.merging.clone(),
            None if SINGLE_VALUED.contains(&field.as_str()) => Merging::Longest,
            None => Merging::Cells,
        };
        fields.iter().map(merging).collect()
    }
}

/// For each field, the values that some rows have for it, less the empty one.
pub(super) struct Values<'a> {
    mergings: &'a [Merging],
    most: usize,
    pub fields: Vec<BTreeSet<String>>,
}

impl<'a> Values<'a> {
    pub fn new(mergings: &'a [Merging]) -> Self {
        Self::up_to(usize::MAX, mergings)
    }

    /// Keeps the first `most` values of each field.
    pub fn up_to(most: usize, mergings: &'a [Merging]) -> Self {
        Self {
            mergings,
            most,
            fields: vec![BTreeSet::new(); mergings.len()],
        }
    }

    pub fn add(&mut self, cells: &[String]) {
        for ((values, merging), cell) in self.fields.iter_mut().zip(self.mergings).zip(cells) {
            for value in merging.split(cell).filter(|value| !value.is_empty()) {
                match values.first().and_then(|old| merging.prefers(value, old)) {
                    Some(false) => continue,
                    Some(true) => values.clear(),
                    None => {}
                }
                if values.len() < self.most {
                    values.insert(value.to_owned());
                }
            }
        }
    }

    pub fn into_cells(self) -> Vec<String> {
        let cell = |values| Vec::from_iter(values).join(", ");
        self.fields.into_iter().map(cell).collect()
    }
}

/// Refuses an answer that has grown too large for a guest.
pub(super) fn count_bytes<'a>(
    bytes: &mut usize,
    cells: impl Iterator<Item = &'a String>,
) -> Result<()> {
    *bytes += cells
        .map(|cell| cell.len() + size_of::<String>())
        .sum::<usize>();
    anyhow::ensure!(*bytes <= MAX_TABLE_BYTES, InvalidSelection::TooLarge);
    Ok(())
}
